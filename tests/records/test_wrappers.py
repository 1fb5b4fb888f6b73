"""Messages as they arrive: each wrapper is written here from its specification."""

import base64
import gzip
import json
import re
import shlex
import struct
import subprocess

import pytest

from tests.records.records import FIXED, FRAMINGS, SCHEMA, field, grpc, item, varint
from tests.support.cli import failure, pbwalk, run

OAK, ELM = item("oak", 1), item("elm", 2)
MORE = "message Lot { message Bin { string label = 1; } uint64 size = 1; }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA + MORE)
    return tmp_path


def shop(command, *arguments, stdin, type="Item"):
    return run(
        command, "-s", "shop.proto", *(["-t", type] if type else []), *arguments, stdin=stdin
    )


def output(command, *arguments, **options):
    result = shop(command, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def names(data, *arguments, **options):
    return output("query", "-r", ".name", *arguments, stdin=data, **options).decode().split()


def edited(data, *arguments, expression=".count += 200"):
    return output("edit", expression, "-o-", *arguments, stdin=data)


def zstd(data, *options):
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


def confluent(message, indexes=(), schema_id=7):
    path = b"".join(varint(2 * index) for index in (len(indexes), *indexes))
    return struct.pack(">BI", 0, schema_id) + path + message


def k8s(message, kind="Item", version="shop/v1"):
    meta = field(1, version.encode()) + field(2, kind.encode())
    return b"k8s\0" + field(1, meta) + field(2, message) + field(3, b"") + field(4, b"")


def last_frame(flags, content):
    return struct.pack(">BI", flags, len(content)) + content


def unchecked(record):
    return struct.pack("<QI", len(record), 0) + record + bytes(4)


def each(wrap):
    return lambda messages: b"".join(map(wrap, messages))


def lines(encode, end=b"\n"):
    return each(lambda message: encode(message) + end)


b64 = base64.b64encode
b16 = base64.b16encode
TRAILER = last_frame(0x80, b"grpc-status: 0\r\n")

# The options, and how messages are written for them. Those without a mark must be advised.
UNMARKED = {
    **{f"--framing {name}": each(frame) for name, frame in FIXED.items()},
    "--framing delimited": each(FRAMINGS["delimited"]),
    "--framing grpc": lambda messages: each(grpc)(messages) + TRAILER,
    "--from base64 --framing grpc": lambda messages: b64(each(grpc)(messages) + TRAILER) + b"\n",
    "--from hex --framing u64be": lambda messages: b16(each(FIXED["u64be"])(messages)) + b"\n",
    "--from hex --framing lines": lines(b16, b"\r\n"),
    "--from base64 --framing lines": lines(b64),
    "--framing u32be --envelope confluent": each(lambda it: FIXED["u32be"](confluent(it))),
    "--from base64 --framing lines --envelope confluent": lines(lambda it: b64(confluent(it))),
}
WRAPPERS = UNMARKED | {
    "--framing u32le --envelope 3": each(lambda it: FIXED["u32le"](b"\xff\0a" + it)),
    "--framing grpc --envelope k8s": each(lambda it: grpc(k8s(it))),
    "--framing=u32be": each(lambda it: FIXED["u32be"](k8s(it))),
}
SINGLES = {
    "--envelope confluent": confluent,
    "--from hex": lambda message: message.hex().encode() + b"\n",
    "--from base64": lambda message: b64(message) + b"\n",
    "--from hex --envelope confluent": lambda message: b16(confluent(message)) + b"\n",
}


@pytest.mark.parametrize("options", WRAPPERS)
def test_a_wrapper_is_read_and_written_back(folder, options):
    wrap, flags = WRAPPERS[options], options.split()
    data = wrap([OAK, ELM])
    assert names(data, *flags) == names(zstd(data), *flags) == ["oak", "elm"]
    assert edited(data, *flags) == wrap([item("oak", 201), item("elm", 202)])
    assert pbwalk("raw", *flags, stdin=data).count('1: "') == 2
    assert b"2 records" in output("check", *flags, stdin=data)
    assert b"name" in output("size", *flags, stdin=data)
    (folder / "other").write_bytes(wrap([OAK, item("elm", 3)]))
    assert b".count: 2 -> 3" in shop("diff", "-", "other", *flags, stdin=data).stdout


@pytest.mark.parametrize("options", [*SINGLES, ""])
def test_one_wrapped_message(options):
    wrap = SINGLES.get(options, k8s)
    assert names(wrap(OAK), *options.split()) == ["oak"]
    assert edited(wrap(OAK), *options.split()) == wrap(item("oak", 201))


@pytest.mark.parametrize("command", ["raw", "check", "query -s shop.proto -t Item ."])
def test_the_error_names_the_options_that_read_it(command):
    inputs = {options: wrap([OAK, ELM]) for options, wrap in UNMARKED.items()}
    inputs |= {options: wrap(OAK) for options, wrap in SINGLES.items()}
    for options, data in (inputs | {"--no-checksums": each(unchecked)([OAK, ELM])}).items():
        result = run(*shlex.split(command), stdin=data)
        said = (result.stdout + result.stderr).decode()
        assert result.returncode and "read it with " in said, (options, said)
        assert re.search("read it with (.*)", said)[1].replace(" and ", " ") == options


def test_a_wrong_framing_that_reads_is_doubted():
    result = shop("query", ".", "--framing=delimited", stdin=each(FIXED["u32be"])([OAK, ELM]))
    assert b"warning" in result.stderr and b"--framing u32be" in result.stderr


def test_the_other_armor_is_advised():
    assert b"--from hex" in shop("check", "--from=base64", stdin=b16(OAK).lower()).stdout
    assert b"--from base64" in shop("check", "--from=hex", stdin=b64(OAK)).stdout


@pytest.mark.parametrize("command", ["query .", "query -n [inputs]", "summary"])
def test_zeros_after_records_are_doubted(command):
    data = each(FIXED["u32be"])([OAK, ELM]) + bytes(12)
    assert b"--framing u32be" in shop(*command.split(), stdin=data).stderr
    said = shop(*command.split(), "--framing=u32be", stdin=data).stderr
    assert said.count(b"the last 3 records are empty, and may be zero padding") == 1


@pytest.mark.parametrize("end", [b"\n", b"\r"])
def test_lines_that_would_merge_are_doubted(end):
    data = lines(b16, end)([OAK, ELM])
    assert names(data, "--from=hex", "--framing=lines") == ["oak", "elm"]
    result = shop("query", ".name", "--from=hex", stdin=data)
    assert b"warning" in result.stderr and b"--framing lines" in result.stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_many_parts_keep_their_order(jobs):
    def wrap(step):
        others = (confluent(b"\x08\1", [1]), *(confluent(item("n", i + step)) for i in range(9)))
        return lines(b64)(others) * 4000

    flags = ["--from=base64", "--framing=lines", "--envelope=confluent", f"-j{jobs}"]
    result = shop("edit", ".count += 1", "-o-", *flags, stdin=wrap(1))
    assert result.stdout == wrap(2)
    assert result.stderr.count(b"\n") == 1 and b"4000 records of another type" in result.stderr


# ---- Hex and base64 ----


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("hex", "0A 03 6f 61 6B"),
        ("hex", "\ufeff0x0a036f\r\n616b\r\n\r\n"),
        ("hex", "0x0a, 0x03, 0X6f, 0x61, 0x6b"),
        ("hex", "0a:03:6f:61:6b"),
        ("hex", r"\x0a036f616b"),
        ("base64", "CgNv\r\n YWs=\n"),
        ("base64", "CgNvYWs"),
    ],
)
def test_spellings(form, text):
    assert names(text, "--from", form) == ["oak"]


def test_the_url_alphabet_is_kept():
    def encode(count):
        return base64.urlsafe_b64encode(item("a???>>>", count)).rstrip(b"=") + b"\n"

    assert re.search(b"[-_]", encode(1))
    assert edited(encode(1), "--from=base64", expression=".count = 2") == encode(2)


@pytest.mark.parametrize(
    ("options", "text", "said"),
    [
        ("--from hex", "0a03\n6fg1", "2:3: this is not a hex digit"),
        ("--from hex", "a 3 6f 61 6b", "only one hex digit"),
        ("--from hex", "0x8\n0x1\n0x8\n0x01\n", "2:2: a byte has only one hex digit"),
        ("--from hex", "0a03x6f616b", "1:5: this is not a hex digit"),
        ("--from hex", "0a036", "ends inside a byte"),
        ("--from base64 --framing lines", "CgNvYWs=\n\nCg*v", "3:3: this is not base64"),
        ("--from hex", "0a036f616b".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_armor_has_its_position(options, text, said):
    assert said in shop("query", ".", *options.split(), stdin=text).stderr.decode()


@pytest.mark.parametrize("form", ["hex", "base64"])
@pytest.mark.parametrize("command", ["convert", "query ."])
def test_writing_armor(form, command):
    encode = b64 if form == "base64" else lambda data: data.hex().encode()
    words = [*command.split(), "--to", form]
    assert output(*words, stdin=OAK) == encode(OAK) + b"\n"
    stream = '{"name": "oak", "count": 1}\n{}\n{"name": "elm", "count": 2}\n'
    framed = output(*words, "--to-framing=grpc", stdin=stream)
    assert framed == encode(each(grpc)([OAK, b"", ELM])) + b"\n"
    back = output("check", "--from", form, "--framing=lines", stdin=output(*words, stdin=stream))
    assert b"3 records" in back


@pytest.mark.parametrize("framing", ["single", "lines"])
def test_compression_inside_armor(framing):
    flags = ["--from=base64", "--framing", framing]
    written = edited(b64(gzip.compress(OAK)), *flags)
    assert gzip.decompress(base64.b64decode(written)) == item("oak", 201)


# ---- Envelopes ----


@pytest.mark.parametrize(("name", "indexes"), [("Item", ()), ("Lot", [1]), ("Lot.Bin", [1, 0])])
def test_message_indexes_name_the_type(name, indexes):
    written = output("convert", "--to=binary", "--to-envelope=confluent:258", stdin="{}", type=name)
    assert written == confluent(b"", indexes, 258)
    found = output("query", "-r", "type_name", "--envelope=confluent", stdin=written, type=None)
    assert found.decode() == f"shop.{name}\n"


def test_api_version_and_kind_name_the_type(folder):
    schemas = []
    for package in ("core.v1", "apps.v1", "apps.v1beta1"):
        text = f'syntax = "proto3"; package k8s.io.api.{package}; message Set {{}}'
        (folder / f"{package}.proto").write_text(text)
        schemas += ["-s", f"{package}.proto"]
    for version, package in {"v1": "core.v1", "apps/v1beta1": "apps.v1beta1"}.items():
        found = pbwalk("query", "-r", "type_name", *schemas, stdin=k8s(b"", "Set", version))
        assert found == f"k8s.io.api.{package}.Set\n"
    assert '"Pod" of "v1"' in failure("check", *schemas, stdin=k8s(b"", "Pod", "v1"))
    assert output("convert", "--to=binary", "--to-envelope=k8s:shop/v1", stdin=OAK) == k8s(OAK)


def test_mixed_types(folder):
    data = each(grpc)([k8s(b"\x08\1", "Lot"), k8s(OAK), k8s(b"", "Pod"), k8s(ELM)])
    for command in ("query .name", "query -n [inputs]|length", "check", "size", "summary"):
        result = shop(*command.split(), "--framing=grpc", stdin=data)
        assert result.returncode == 0 and result.stderr.count(b"\n") == 1
        assert b'2 records of another type than "shop.Item"' in result.stderr
    unchosen = shop("query", ".", "--framing=grpc", stdin=data, type=None)
    assert unchosen.returncode == 2 and b"record 2" in unchosen.stderr
    (folder / "topic").write_bytes(data)
    refused = shop("convert", "topic", "--framing=grpc", "--to=binary", "-otopic", stdin=b"")
    assert refused.returncode == 2 and (folder / "topic").read_bytes() == data


def test_a_lone_message_is_read_as_the_given_type():
    result = shop("query", ".name", stdin=k8s(OAK, "Lot"))
    assert result.stdout == b'"oak"\n' and b'holds a "shop.Lot"' in result.stderr


def test_offsets_count_the_envelope():
    result = shop("check", "--envelope=confluent", stdin=confluent(OAK + b"\x0f"))
    assert f"byte {6 + len(OAK)}".encode() in result.stdout


# ---- gRPC ----


@pytest.mark.parametrize(
    ("end", "said"),
    [
        (
            last_frame(0x80, b"Grpc-Status: 5\r\ngrpc-message: no%20oak\r\n"),
            "5 (NOT_FOUND): no oak",
        ),
        (last_frame(2, b'{"error": {"code": "aborted", "message": "late"}}'), "aborted: late"),
        (last_frame(3, gzip.compress(b'{"error": {"code": "aborted"}}')), "aborted"),
    ],
)
def test_a_failed_call_is_reported(end, said):
    result = shop("query", ".name", "--framing=grpc", stdin=grpc(OAK) + end)
    assert result.stdout == b'"oak"\n'
    assert result.stderr.decode().endswith(f"the call failed with status {said}\n")
    written = shop("edit", ".count = 9", "-o-", "--framing=grpc", stdin=grpc(OAK) + end).stdout
    assert written == grpc(item("oak", 9)) + end


TOMBSTONE = struct.pack(">i", -1)  # What kcat's %R writes for a null value.


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
@pytest.mark.parametrize(
    ("envelope", "wrap"), [([], bytes), (["--envelope=confluent"], confluent), ([], k8s)]
)
def test_tombstones_are_counted_and_kept(folder, envelope, wrap, jobs):
    def dump(*messages):
        frames = [FIXED["u32be"](wrap(message)) for message in messages]
        return (TOMBSTONE + (TOMBSTONE * 2).join(frames) + TOMBSTONE) * 5_000

    (folder / "dump").write_bytes(dump(OAK, ELM))
    options = ["--framing=u32be", *envelope, jobs, "dump"]
    result = shop("query", "-r", ".name", *options, stdin=b"")
    assert (result.returncode, result.stdout) == (0, b"oak\nelm\n" * 5_000)
    assert result.stderr.endswith(b"dump: 20000 tombstones (a length of -1) were not read\n")
    assert result.stderr.count(b"\n") == 1
    total = shop("query", "-n", "[inputs.count] | add", *options, stdin=b"")
    assert (total.stdout, total.stderr) == (b"15000\n", result.stderr)
    assert shop("convert", "--to=binary", *options, "-odump", stdin=b"").returncode == 2
    assert shop("edit", "-i", ".count += 200", *options, stdin=b"").returncode == 0
    assert (folder / "dump").read_bytes() == dump(item("oak", 201), item("elm", 202))


def test_a_dump_of_tombstones_alone_has_no_records():
    result = shop("query", ".", "--framing=u32be", stdin=TOMBSTONE)
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"1 tombstone (a length of -1) was not read" in result.stderr


def test_a_dump_that_starts_with_a_tombstone_is_recognised():
    data = TOMBSTONE + each(FIXED["u32be"])([confluent(OAK), confluent(ELM)])
    advice = shop("query", ".", stdin=data).stderr
    assert b"--framing u32be and --envelope confluent" in advice


def test_the_type_is_found_after_any_run_of_tombstones():
    data = TOMBSTONE * 100_000 + each(FIXED["u32be"])([confluent(OAK)])
    options = ["--framing=u32be", "--envelope=confluent"]
    assert shop("query", ".name", *options, stdin=data, type=None).stdout == b'"oak"\n'


def test_grpc_web_text_comes_in_padded_pieces():
    data = b64(grpc(item("oak", 300))) + b64(grpc(ELM)) + b64(last_frame(2, b"{}"))
    assert names(data, "--from=base64", "--framing=grpc") == ["oak", "elm"]


def test_compressed_frames_stay_so():
    written = edited(grpc(zstd(OAK), True), "--framing=grpc")
    assert written == grpc(written[5:], True) and zstd(written[5:], "-d") == item("oak", 201)


# ---- Compression and checksums ----


@pytest.mark.parametrize(("armor", "text"), [("hex", "1001\n1002\n"), ("base64", "EJYB\nEJcB\n")])
@pytest.mark.parametrize("job", ["edit -i .count=3", "convert --to hex -o log"])
def test_lines_that_may_be_messages_are_not_joined_in_place(folder, armor, text, job):
    (folder / "log").write_text(text)
    result = shop(*job.split(), "--from", armor, "log", stdin=b"")
    assert result.returncode == 2 and b"--framing lines" in result.stderr
    assert (folder / "log").read_text() == text


def test_a_conversion_in_place_does_not_drop_the_status_of_a_call(folder):
    body = grpc(OAK) + last_frame(0x80, b"grpc-status: 0\r\n")
    (folder / "body").write_bytes(body)
    result = shop("convert", "--framing=grpc", "--to=binary", "body", "-obody", stdin=b"")
    assert result.returncode == 2 and b"the status of its call" in result.stderr
    assert (folder / "body").read_bytes() == body


def test_zstd(folder):
    data = each(FRAMINGS["tfrecord"])([OAK, ELM])
    assert names(zstd(data[:9]) + zstd(data[9:])) == ["oak", "elm"]
    output("convert", "-o", "out.tfrecord.zst", stdin=data)
    assert zstd((folder / "out.tfrecord.zst").read_bytes(), "-d") == data
    assert zstd(edited(zstd(OAK)), "-d") == item("oak", 201)
    assert b"is cut" in shop("query", ".", stdin=zstd(data)[:-5]).stderr


def test_limits_hold_inside_wrappers():
    bomb = zstd(field(1, bytes(8 << 20)))
    assert b"--max-expansion" in shop("query", "1", "--max-expansion=2", stdin=bomb).stderr
    for flags, data in {
        "--framing=u64be": b"\x7f" * 8,
        "--framing=array": '[{"name": "' + "a" * 999,
        "--framing=separated": "#" * 999,
        "--from=base64 --framing=lines": b64(zstd(field(1, b"a" * 999))),
    }.items():
        result = shop("query", "1", "--max-record-size=99", *flags.split(), stdin=data)
        assert b"--max-record-size" in result.stderr, flags


def test_no_checksums():
    assert names(each(unchecked)([OAK, ELM]), "--no-checksums") == ["oak", "elm"]
    assert b"has no effect" in shop("query", ".", "--no-checksums", stdin=OAK).stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (OAK + b"\n", "a final newline"),
        (OAK + b"\r\n", "a final newline"),
        (k8s(OAK) + b"\n", "a final newline"),
        (OAK + bytes(9), "zero padding"),
        (b"\xff\6\0\0sNaPpY\1\2\3", "snappy"),
        (bytes([len(OAK), len(OAK) - 1 << 2]) + OAK, "snappy"),
        (b"\4\x22\x4d\x18\x64\x40\xa7", "lz4"),
    ],
)
def test_a_cause_is_named(data, cause):
    assert cause in shop("query", ".name", stdin=data).stderr.decode()
    assert cause in failure("raw", stdin=data)


# ---- JSON and text ----

VALUES = [{"name": 'o}a"k]', "count": "1"}, {}, {"name": "elm", "count": "2"}]
JSON_STREAMS = {
    "indented": lambda values: "".join(json.dumps(it, indent=2) + "\n" for it in values),
    "one line": lambda values: " ".join(json.dumps(it, separators=",:") for it in values),
    "array": lambda values: json.dumps(values, indent=4) + "\n",
    "compact array": lambda values: json.dumps(values, separators=",:"),
    "sequence": lambda values: "".join(f"\x1e{json.dumps(it, separators=',:')}\n" for it in values),
}


@pytest.mark.parametrize("write", JSON_STREAMS.values(), ids=JSON_STREAMS)
def test_json_streams_need_no_option(write):
    for values in (VALUES, VALUES[1:]):
        printed = output("convert", "--to=json", stdin=write(values))
        assert list(map(json.loads, printed.splitlines())) == values
    changed = [*VALUES[:2], {"name": "ash", "count": "2"}]
    rename = 'if .count == 2 then .name = "ash" end'
    assert edited(write(VALUES), expression=rename).decode() == write(changed)


@pytest.mark.parametrize("kept", [0, 2, 7])
def test_an_array_stays_one_when_items_go(kept):
    result = shop("edit", f"select(.count == {kept})", "-o-", stdin=json.dumps(VALUES))
    assert json.loads(result.stdout) == [it for it in VALUES if int(it.get("count", 0)) == kept]


def test_a_long_array_on_threads():
    values = [{"count": str(i + 1)} for i in range(40000)]
    written = output("convert", "--to-framing=array", "-j3", stdin=json.dumps(values))
    assert json.loads(written) == values


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{},\n  {"nome": 1}]', "<stdin>:2:4:"),
        ("[{} {}]", '<stdin>:1:5: expected ","'),
        ("[{}, {}", "never closed"),
        ("count: 1\n\x1ecount: 2\nnome: 1", "<stdin>:3:1:"),
    ],
)
def test_faults_in_text_streams_have_their_position(text, said):
    assert said in shop("query", ".", stdin=text).stderr.decode()


def test_an_array_is_one_list_value():
    assert pbwalk("convert", "-tprotobuf.ListValue", "--to=json", stdin="[{}, 1]") == "[{},1]\n"


@pytest.mark.parametrize("message", ['name: "oak"\n', '{"name":"oak"}\n'])
def test_a_byte_order_mark_before_the_first_separator_is_no_message(message):
    text = "\ufeff" + f"\x1e{message}" * 2
    assert output("query", "-c", ".", stdin=text) == b'{"name":"oak"}\n' * 2
    assert edited(text, expression='.name = "elm"').decode() == text.replace("oak", "elm")


def test_separated_text():
    text = 'name: "oak"\n\x1ename: "elm"\ncount: 2\n'
    assert names(text) == ["oak", "elm"]
    assert output("convert", "--to-framing=separated", stdin=text).decode() == text
    assert edited(text, expression="del(.count)").decode() == text.replace("count: 2\n", "")


def test_the_marker_of_debug_output_is_passed_over():
    assert names('goo.gle/debugonly  \nname: "oak"\n') == ["oak"]
