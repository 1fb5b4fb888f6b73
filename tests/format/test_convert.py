"""The convert command: files as people save them, streams, and its options."""

import gzip
import json
import random
import zlib

import pytest

from tests.support.cli import SAMPLES, failure, pbwalk, protoc, run

MODEL = SAMPLES / "control_flow.onnx"
RECORDS = SAMPLES / "trees.tfrecord"


@pytest.mark.parametrize("form", ["json", "text"])
def test_saved_variants_read_like_clean_files(convert, form):
    clean = {"json": '{\n  "name": "é"\n}\n', "text": '# note\nname: "é"\n'}[form]
    for variant in ["\ufeff" + clean, clean.replace("\n", "\r\n"), f"\n\n\t{clean}\n\n"]:
        assert convert(variant, form, "binary") == b"\x32\x02\xc3\xa9"
    for encoding in ["utf-16", "utf-16-be", "utf-16-le"]:
        assert "UTF-16" in convert.failure(clean.encode(encoding), form, "binary")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_headers_name_the_schema_and_the_type(tmp_path, newline):
    (tmp_path / "own.proto").write_text(
        "syntax = 'proto3'; message A {} message B { int32 n = 1; }"
    )
    lines = ["\ufeff# Notes.", "# proto-file: own.proto", "#proto-message:  B ", "", "n: 5"]
    (tmp_path / "b.txtpb").write_bytes(newline.join(lines).encode())
    assert pbwalk("convert", tmp_path / "b.txtpb", "--to", "json") == '{"n":5}\n'


def test_a_header_whose_lines_end_in_cr_alone(tmp_path):
    (tmp_path / "a.txtpb").write_bytes(b"# proto-file: own.proto\r# proto-message: A\rn: 5\r")
    assert "CR alone" in failure("convert", tmp_path / "a.txtpb", "--to", "json")


def test_a_header_is_looked_for_above_the_working_folder(tmp_path):
    (tmp_path / "own.proto").write_text("syntax = 'proto3'; message A { int32 n = 1; }")
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/a.txtpb").write_text("# proto-file: own.proto\nn: 5")
    assert pbwalk("convert", "a.txtpb", "--to", "json", cwd=tmp_path / "inner") == '{"n":5}\n'


@pytest.mark.parametrize(
    "data",
    [b" \n", b" #0AHB", b"\n#This is a line of thirty-five long\n", b'\n\t{"abc":1}\n\t{"abc":2}'],
)
def test_binary_that_looks_like_text(tmp_path, data):
    fields = "repeated string s = 1; int32 a = 4; int32 b = 6; int32 c = 9;"
    (tmp_path / "p.proto").write_text(f"syntax = 'proto3'; message P {{ {fields} }}")
    expected = protoc("--decode=P", "p.proto", stdin=data, cwd=tmp_path).decode()
    flags = ["-s", "p.proto", "-t", "P", "--to", "text"]
    assert pbwalk("convert", *flags, stdin=data, cwd=tmp_path) == expected


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_and_no_name(encoding):
    data = '{"name": "input"}'.encode(encoding)
    assert "UTF-16" in failure("convert", "-t", "ValueInfoProto", "--to", "text", stdin=data)


def test_several_messages_in_one_text_file_get_a_warning(tmp_path):
    assert b"read back as one" in run("convert", MODEL, MODEL, "-o", tmp_path / "m.txtpb").stderr
    assert run("convert", MODEL, "-o", tmp_path / "m.txtpb").stderr == b""


@pytest.mark.parametrize("name", ["m.json", "m.TEXTPROTO", "m.pbtext", "m.json.gz", "m.binpb.zz"])
def test_the_output_name_gives_the_format(tmp_path, name):
    pbwalk("convert", MODEL, "-o", tmp_path / name)
    back = pbwalk(
        "convert", tmp_path / name, "-t", "onnx.ModelProto", "--to", "binary", binary=True
    )
    assert back == MODEL.read_bytes()


def test_a_failure_leaves_no_file(tmp_path):
    cut = MODEL.read_bytes()[:-9]
    assert "byte" in failure(
        "convert", "-t", "onnx.ModelProto", "-o", tmp_path / "m.json", stdin=cut
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("framing", ["delimited", "tfrecord", "grpc", "lines"])
def test_records_survive_every_framing(framing):
    lines = pbwalk("convert", RECORDS, "--to", "json")
    assert all("features" in json.loads(line) for line in lines.splitlines())
    framed = pbwalk("convert", RECORDS, "--to-framing", framing, binary=True)
    command = ["convert", "-t", "tensorflow.Example", "--framing", framing, "--to", "json"]
    assert pbwalk(*command, stdin=framed) == lines


def test_binary_keeps_the_framing_and_can_be_compressed():
    command = ["convert", RECORDS, "--to", "binary"]
    plain = pbwalk(*command, binary=True)
    assert plain == pbwalk(*command, "--to-framing", "tfrecord", binary=True)
    assert gzip.decompress(pbwalk(*command, "--compression", "gzip", binary=True)) == plain
    assert zlib.decompress(pbwalk(*command, "--compression", "zlib", binary=True)) == plain


def test_text_tells_messages_apart(convert):
    text = convert(b"\x02\x08\x01\x02\x08\x02", "binary", "text", "--framing", "delimited")
    assert text == "# record 1\nsmall: 1\n# record 2\nsmall: 2\n"
    assert pbwalk("convert", MODEL, MODEL, "--to", "text").count(f"# {MODEL}\n") == 2


def test_the_single_framing_takes_one_message():
    command = ["convert", RECORDS, "--to", "json", "--to-framing", "single"]
    assert "--limit 1" in failure(*command)
    assert pbwalk(*command, "--limit", "1").count("\n") == 1


@pytest.mark.parametrize("jobs", [1, 3])
def test_losses_of_a_stream_are_reported_once(convert, jobs):
    data = b"\x02\x08\x01" * 150_000 + b"\x05\x4a\x03\xa0\x03\x01" * 50_000
    result = convert.run(data, "binary", "json", "--framing", "delimited", "-j", str(jobs))
    assert result.stdout == b'{"small":1}\n' * 150_000 + b'{"child":{}}\n' * 50_000
    assert result.stderr.count(b"\n") == 1
    assert b"50000 unknown fields" in result.stderr
    assert b".child of record 150001" in result.stderr


@pytest.mark.parametrize("target", ["binary", "json", "text"])
def test_text_that_lacks_a_required_field_is_refused(convert, target):
    assert "id" in convert.failure("{}", "json", target, "-t", "Strict")
    assert convert.run("{}", "json", target, "-t", "Strict", "--partial").returncode == 0


def test_a_loss_is_found_through_lists_and_maps():
    text = 'node {} node { attr { key: "a" value {} } attr { key: "b" value { 99: 1 } } }'
    result = run("convert", "-t", "tensorflow.GraphDef", "--to", "json", stdin=text)
    assert b'it is in .node[1].attr["b"]' in result.stderr


def test_binary_that_lacks_a_required_field_is_shown_with_a_warning(convert):
    result = convert.run(b"\x10\x01", "binary", "text", "-t", "Strict")
    assert (result.returncode, result.stdout) == (0, b"2: 1\n")
    assert b"required" in result.stderr


@pytest.mark.parametrize("target", ["binary", "json", "text"])
def test_memory_does_not_grow_with_the_output(convert, target):
    data = b"\x3a\x80\x80\x80\x02" + bytes(4 << 20)
    assert len(convert(data, "binary", target, "--max-memory", "6M")) >= 4 << 20


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "--to"),
        (["--to", "jsno"], "binary, json, text, hex, base64, yaml"),
        (["--to", "text", "--indent", "2"], "--to json"),
        (["--to", "json", "--indent", "17"], "at most 16"),
        (["--to", "json", "--omit-unknown"], "--to text"),
        (["--to", "text", "--to-framing", "lines"], "only JSON"),
        (["--to", "binary", MODEL], "--to-framing"),
    ],
)
def test_options_that_do_not_agree(arguments, complaint):
    result = run("convert", MODEL, *arguments)
    assert (result.returncode, result.stdout) == (2, b"")
    assert complaint in result.stderr.decode()


def test_maps_are_written_in_the_order_of_their_keys(tmp_path):
    (tmp_path / "m.proto").write_text(
        """syntax = "proto3"; message M { int32 a = 1; map<string, M> names = 2;
        map<int64, M> signed = 3; map<fixed64, string> large = 4; map<sint32, bool> small = 5;
        map<bool, M> flags = 6; repeated M parts = 7; }"""
    )
    rng = random.Random(1)
    starts = ["", "a", "a\0", "abcdefg", "abcdefgh", "abcdefgh\0", "é"]
    keys = {
        "names": lambda: rng.choice(starts) + rng.choice(["", "b", "z", str(rng.random())]),
        "signed": lambda: rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
        "large": lambda: rng.randrange(2**64) >> rng.randrange(3),
        "small": lambda: rng.randrange(-50, 50),
        "flags": lambda: rng.random() < 0.5,
    }

    def message(depth):
        """Twice: with the keys as they came, and in order."""
        given, ordered = {"a": 1}, {"a": 1}
        for name in keys if depth else []:
            count = 50 if depth == 3 and name != "flags" else rng.randrange(4)
            scalar = {"large": ("x", "x"), "small": (False, False)}.get(name)
            pairs = {keys[name](): scalar or message(depth - 1) for _ in range(count)}
            given[name] = {key: both[0] for key, both in pairs.items()}
            ordered[name] = {key: pairs[key][1] for key in sorted(pairs)}
        return given, ordered

    def text(fields):
        parts = [f"a: {fields['a']}"]
        for name in keys:
            for key, value in fields.get(name, {}).items():
                spelt = f"{{ {text(value)} }}" if isinstance(value, dict) else json.dumps(value)
                parts.append(f"{name} {{ key: {json.dumps(key)} value: {spelt} }}")
        return " ".join(parts)

    given, ordered = message(3)
    flags = ["-I", tmp_path, "m.proto", "--encode=M", "--deterministic_output"]
    expected = protoc(*flags, stdin=text(ordered).encode())
    convert = ["convert", "-s", tmp_path / "m.proto", "-t", "M", "--to", "binary"]
    for limit in ["8G", "2M"]:  # Under the second, the message is too large to sort in a copy.
        arguments = [*convert, "--max-memory", limit, "--from", "json"]
        assert pbwalk(*arguments, stdin=json.dumps(given), binary=True) == expected

    def entry(key, value):
        return b"\x2a\x04\x08" + bytes([key, 0x10, value])

    twice = entry(4, 0) + entry(2, 1) + entry(4, 1)
    assert pbwalk(*convert, stdin=twice, binary=True) == entry(2, 1) + entry(4, 1)


@pytest.mark.parametrize("count", [1, 7, 8, 9, 30])
def test_a_key_that_is_given_twice_is_found_among_any_number(convert, count):
    pairs = "".join(f'"k{i}": 1, ' for i in range(count))
    for repeated in {0, count - 1}:
        twice = f'{{"byName": {{{pairs}"k{repeated}": 2}}}}'
        assert f'"k{repeated}" is given twice' in convert.failure(twice, "json", "binary")


def test_padding_is_taken_out_of_a_packed_run_wherever_it_is(tmp_path):
    (tmp_path / "m.proto").write_text('syntax = "proto3"; message M { repeated int64 n = 1; }')

    def records(odd_ones):
        runs = [
            b"\x01" * before + odd + b"\x01" * after
            for before in range(16)
            for after in range(9)
            for odd in odd_ones
        ]
        return b"".join(bytes([len(run) + 2, 10, len(run)]) + run for run in runs)

    flags = ["-s", tmp_path / "m.proto", "-t", "M", "--framing", "delimited", "--to", "binary"]
    given = records([b"\x85\x00", b"\xff" * 9 + b"\x7f"])
    expected = records([b"\x05", b"\xff" * 9 + b"\x01"])
    assert pbwalk("convert", *flags, stdin=given, binary=True) == expected
