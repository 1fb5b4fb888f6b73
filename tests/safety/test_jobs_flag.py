"""Commands give with -j what they give on one thread. Under --config=tsan, races fail them."""

import gzip
import json

import pytest

from tests.support.cli import SAMPLES, run


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    data = (SAMPLES / "trees.tfrecord").read_bytes() * 300
    (folder / "plain.tfrecord").write_bytes(data)
    (folder / "packed.tfrecord.gz").write_bytes(gzip.compress(data, 1))
    (folder / "damaged.tfrecord").write_bytes(data[:700_000] + b"!" + data[700_001:])
    return [*sorted(folder.iterdir()), *sorted(SAMPLES.glob("*.onnx")), SAMPLES / "convnet.meta"]


@pytest.mark.parametrize(
    "command",
    [
        ["check"],
        ["query", "--skip-corrupt", '[(keys | length), (type_name | sub("^.*[.]"; ""))]'],
        ["convert", "--to", "json", "--to-framing", "lines"],
        ["show", "--limit", 2000],
        ["summary"],
    ],
    ids=lambda command: command[0],
)
def test_threads_change_nothing(command, files):
    one, many = (run(*command, "-j", jobs, *files) for jobs in (1, 4))
    assert len(one.stdout) > 500
    assert (many.returncode, many.stderr, many.stdout) == (one.returncode, one.stderr, one.stdout)


@pytest.mark.parametrize("name", ["plain.tfrecord", "packed.tfrecord.gz", "damaged.tfrecord"])
@pytest.mark.parametrize(
    "command",
    [
        ["edit", "select(byte_size % 5 > 0) | del(.features.feature.label)", "-o-"],
        ["edit", "--skip-corrupt", ".", "-o-"],
        ["size", "--skip-corrupt", "--to", "json", "--top", 300],
        ["query", ".", "--to", "binary", "--to-framing", "grpc"],
    ],
    ids=lambda command: command[0],
)
def test_threads_change_nothing_in_one_file(command, name, files):
    one, many = (run(*command, "-j", jobs, files[0].with_name(name)) for jobs in (1, 4))
    assert len(one.stdout) > 500
    assert (many.returncode, many.stderr, many.stdout) == (one.returncode, one.stderr, one.stdout)


def field(number, payload):
    size = len(payload)
    return bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + payload


@pytest.mark.parametrize("form", [["json"], ["json", "--indent", 2], ["text"]], ids=str)
@pytest.mark.parametrize("fault", [b"", b"\x78\x01", b"\x0a\x01\xff", b"\x22\x01\x80"], ids=repr)
def test_threads_change_nothing_in_one_message(form, fault, tmp_path):
    (tmp_path / "m.proto").write_text(
        'syntax = "proto3"; message M { string name = 1; repeated M parts = 2;'
        "repeated fixed64 fixed = 3; repeated int64 numbers = 4; }"
    )
    parts = [field(2, field(1, b"%d" % i * 20)) + b"\x0a\x01x" * (i % 2) for i in range(13_000)]
    parts[7000] = field(2, field(3, bytes(range(256)) * 2200))
    parts[9000] = field(2, b"\x0a\x01y" + fault)
    parts[10] = field(2, field(4, b"\xff\xff\xff\xff\x07\x81\x80\x80\x01" * 61_000 + fault[2:]))
    if fault.startswith(b"\x0a"):
        del parts[10]
    (tmp_path / "m").write_bytes(b"".join(parts) + b"".join(parts[11:6000]))
    command = ["convert", "-s", tmp_path / "m.proto", "-tM", tmp_path / "m", "--to", *form]
    one, many = (run(*command, "-j", jobs) for jobs in (1, 3))
    assert len(one.stdout) > 500_000 and one.returncode == (2 if len(fault) == 3 else 0)
    assert (many.returncode, many.stderr) == (one.returncode, one.stderr)
    assert many.stdout == one.stdout


def test_threads_change_nothing_in_compressed_output(files, tmp_path):
    plain = files[0].with_name("plain.tfrecord")
    command = ["convert", plain, "--to", "json", "--to-framing", "lines"]
    one, many = (run(*command, "--compression", "gzip", "-j", jobs).stdout for jobs in (1, 3))
    assert one == many and gzip.decompress(one) == run(*command).stdout


@pytest.mark.parametrize("keys", [10, 64, 70, 5000])
def test_sizes_give_rows_to_the_first_keys_whatever_the_threads(keys, tmp_path):
    path = tmp_path / "keys.jsonl"
    with path.open("w") as file:
        for i in range(30_000):
            inner = {
                "structValue": {"fields": {f"in{i * 7 % 67}": {"stringValue": "x" * (i % 90)}}}
            }
            print(json.dumps({"fields": {f"k{i * keys // 30_000}": inner}}), file=file)
    (tmp_path / "s.proto").write_text(
        'syntax = "proto3"; message S { map<string, V> fields = 1; }'
        "message V { S struct_value = 1; string string_value = 2; }"
    )
    command = ["size", "-s", tmp_path / "s.proto", "-tS", "--to", "json", path]
    one, many = (run(*command, "-j", jobs) for jobs in (1, 4))
    assert b"k9" in one.stdout and many.stdout == one.stdout


def test_a_warning_comes_once_whatever_the_threads(tmp_path):
    schema = tmp_path / "old.proto"
    schema.write_text('syntax = "proto2"; message Old { optional int32 size = 2 [default = 5]; }')
    (tmp_path / "old.jsonl").write_text("{}\n" * 400_000)
    result = run("query", "-s", schema, "-tOld", ".size == 5", *[tmp_path / "old.jsonl"] * 2, "-j4")
    assert result.stderr.count(b"warning") == 1 and result.stdout == b"false\n" * 800_000


def test_files_are_edited_in_place_on_threads_and_one_named_twice_twice(tmp_path):
    paths = [tmp_path / f"{i}.json" for i in range(40)]
    for number, path in enumerate(paths):
        path.write_text(f'{{"producer": {number}}}')
    for named in paths, paths[:1] * 3:
        assert run("edit", "-tVersionDef", ".producer += 1", "-i", *named, "-j4").stderr == b""
    assert [json.loads(path.read_text())["producer"] for path in paths] == [4, *range(2, 41)]
