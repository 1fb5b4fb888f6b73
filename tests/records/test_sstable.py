"""Sorted tables, written here from LevelDB's format. tests/checkpoints has TensorFlow's own."""

import json
import os
import shutil
import struct

import pytest

from tests.records.records import SCHEMA, field, item, masked_crc, varint
from tests.support.cli import SAMPLES, failure, pbwalk, run

HEADER = (b"", b"\x08\x01")
SHOP = ["-s", "shop.proto", "-t", "Item"]


def block(entries):
    data, last = b"", b""
    for key, value in entries:
        shared = len(os.path.commonprefix([last, key]))
        data += varint(shared) + varint(len(key) - shared) + varint(len(value))
        data += key[shared:] + value
        last = key
    return data + struct.pack("<II", 0, 1)


def table_of(blocks, compression=0, handles=None):
    def add(content, kind=0):
        nonlocal data
        handle = varint(len(data)) + varint(len(content))
        data += content + bytes([kind]) + masked_crc(content + bytes([kind]))
        return handle

    data = b""
    own = [add(each, compression) for each in blocks]
    footer = add(block([])) + add(block([(b"k", each) for each in handles or own]))
    return data + footer.ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57)


def table(entries, size=3):
    return table_of([block(entries[i : i + size]) for i in range(0, len(entries), size)])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA)
    (tmp_path / "shop.hints").write_text(
        'format_version: 1 type { name: "shop.Item" sstable { key_field: "name" } }'
    )
    return tmp_path


# ---- Any schema ----


def test_keys_go_where_a_hint_says(folder):
    entries = [(b"shelf/%05d" % i, b"\x10" + varint(i) + field(3, b"") * 150) for i in range(1500)]
    (folder / "stock").write_bytes(table(entries, 100))
    expected = "".join(f"shelf/{i:05} {i}\n" for i in range(1500))
    query = ["query", *SHOP, "--hints", "shop.hints", "-r", r'"\(.name) \(.count)"']
    assert pbwalk(*query, "-j1", "stock") == pbwalk(*query, "-j3", "stock") == expected
    assert pbwalk(*query, stdin=(folder / "stock").read_bytes()) == expected


def test_keys_that_are_no_text_stay_apart():
    data = table([(b"\0a", b""), (b"\xc3\xa9", b""), (b"\xff\\", b"")])
    names = pbwalk("query", *SHOP, "--hints", "shop.hints", "-r", ".name", stdin=data)
    assert names.split() == [r"\x00a", "é", r"\xff\x5c"]


def test_without_a_hint_the_keys_are_said_to_be_left_out():
    result = run("query", *SHOP, ".count", stdin=table([(b"", item("a", 1)), (b"k", item("b", 2))]))
    assert result.stdout == b"1\n2\n"
    assert b"keys are left out" in result.stderr


@pytest.mark.parametrize(
    ("hint", "words"),
    [
        ('key_field: "count"', "must be a string or bytes"),
        ('file_part { field: "name" }', "must be a varint"),
        ('unsupported_field: "count"', "needs the table's header"),
    ],
)
def test_a_hint_that_does_not_suit(folder, hint, words):
    (folder / "bad.hints").write_text(
        f'format_version: 1 type {{ name: "shop.Item" sstable {{ {hint} }} }}'
    )
    assert words in failure("check", *SHOP, "--hints", "bad.hints", stdin=item("a", 1))


GOOD = block([(b"a", item("a", 1))])
LONG = b"\0" + varint(50_000) + b"\0" + b"k" * 50_000 + (varint(50_000) + b"\0\0") * 2000


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (table_of([GOOD])[:-1], "may be cut short"),
        (table_of([GOOD]).replace(b"\x10\x01", b"\x10\x02"), "byte 0: a block of the table does"),
        (table_of([GOOD], compression=1), "snappy"),
        (table_of([GOOD, b"\0\0\0\1"]), "too short for its offsets"),
        (table_of([GOOD, b"\0\1\x7f" + GOOD[-8:]]), f"byte {len(GOOD) + 5}: an entry"),
        (table_of([GOOD, b"\1\0\0" + GOOD[-8:]]), "shares more than"),
        (table_of([GOOD], handles=[b"\0" + varint(len(GOOD))] * 2), "where none can be"),
        (table_of([GOOD], handles=[b"\1" + varint(2**64 - 1)]), "where none can be"),
        (table_of([LONG + GOOD[-8:]]), "--max-expansion"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_damage(data, words):
    options = ["--hints", "shop.hints", "--framing", "sstable"]
    assert words in failure("query", *SHOP, *options, "empty", stdin=data)


# ---- Checkpoints ----


def write_checkpoint(folder, tensors, header=HEADER):
    """Each tensor is a vector of floats."""
    folder.mkdir(exist_ok=True)
    shard, entries = b"", [header]
    for name, values in tensors.items():
        data = struct.pack(f"<{len(values)}f", *values)
        entry = b"\x08\x01" + field(2, field(2, b"\x08" + varint(len(values))))
        entry += b"\x20" + varint(len(shard)) + b"\x28" + varint(len(data))
        entries.append((name.encode(), entry + b"\x35" + masked_crc(data)))
        shard += data
    (folder / "variables.index").write_bytes(table(entries))
    (folder / "variables.data-00000-of-00001").write_bytes(shard)
    return folder


def test_values_and_their_checksums(folder):
    write_checkpoint(folder / "v", {"a": [1, 2], "b": list(range(20_000))})
    assert pbwalk("query", "[.name, stats.max]", "v") == '["a",2]\n["b",19999]\n'
    assert pbwalk("check", "v") == "v/variables.index: ok (pbwalk.CheckpointTensor, 2 records)\n"
    with (folder / "v/variables.data-00000-of-00001").open("r+b") as shard:
        shard.seek(70_000)
        shard.write(b"\1")
    words = '80000 bytes at byte 8 of "variables.data-00000-of-00001" do not match their checksum'
    assert words in failure("query", "elements[0]", "v")
    assert f"record 2: the tensor's {words}" in pbwalk("check", "v", status=1)
    assert pbwalk("query", "-r", ".name", "v") == "a\nb\n"


def test_what_cannot_be_read_is_named(folder):
    write_checkpoint(folder / "big", {"a": [1]}, header=(b"", b"\x08\x01\x10\x01"))
    assert '"endianness" is BIG' in failure("query", ".name", "big")
    index = write_checkpoint(folder / "cut", {"a": [1]}) / "variables.index"
    index.write_bytes(index.read_bytes()[:-9])
    assert "may be cut short" in failure("query", ".name", "cut")


def test_nothing_writes_one_or_over_its_shards(folder):
    write_checkpoint(folder / "v", {"a": [1]})
    assert "not written" in failure("edit", '.name = "b"', "v", "-o", "x")
    assert "not written" in failure("convert", "v", "--to-framing", "sstable", "-o", "x")
    failure("query", ".name", "v", "-o", "v/variables.data-00000-of-00001")
    assert pbwalk("query", "elements", "v") == "[1]\n"
    pbwalk("convert", "v", "-o", "v/list.jsonl")
    assert pbwalk("query", "elements", "v/list.jsonl") == "[1]\n"


def test_saved_models_are_checked_and_compared_by_their_variables(folder):
    tensors = {"A": {"b": [1, 2], "c": [3]}, "B": {"a": [0], "b": [1, 2.5], "c": [3]}}
    for name, own in tensors.items():
        (folder / name).mkdir()
        shutil.copyfile(SAMPLES / "classifier_savedmodel/saved_model.pb", f"{name}/saved_model.pb")
        write_checkpoint(folder / name / "variables", own)
    added, changed = pbwalk("diff", "A", "B", status=1).splitlines()
    assert added.startswith("variables/variables.index: [inputs][0]: added ")
    assert changed == (
        "variables/variables.index: [inputs][0] | elements: 1 of 2 elements differs, "
        'by at most 0.5; [1] 2.0 -> 2.5  # "b"'
    )
    (only,) = json.loads(pbwalk("diff", "A", "B", "--tolerance", 1, "--to", "json", status=1))
    assert (only["file"], only["new"]["name"]) == ("variables/variables.index", "a")
    lines = pbwalk("diff", "--summary", "A/variables", "B/variables", status=1).splitlines()
    assert lines[0] == "summary .parameters: 3 -> 4"

    assert run("check", "A").stderr == b""
    write_checkpoint(folder / "B/variables", {"a": [0, float("nan")]})
    assert '"a" has NaN at index [1]' in pbwalk("check", "--finite", "B", status=1)
    (folder / "A/variables/variables.data-00000-of-00001").write_bytes(bytes(12))
    assert pbwalk("check", "A", status=1).endswith("2 faults (tensorflow.SavedModel)\n")


def write_saved_model(folder, tensors):
    folder.mkdir()
    shutil.copyfile(SAMPLES / "classifier_savedmodel/saved_model.pb", folder / "saved_model.pb")
    write_checkpoint(folder / "variables", tensors)


def test_shards_in_a_download_cache_are_no_fault_and_no_difference(folder):
    write_saved_model(folder / "blobs", {"a": [1, float("nan")]})
    write_saved_model(folder / "other", {"a": [1, 2]})
    shutil.copytree(folder / "blobs", folder / "linked", copy_function=os.symlink)
    for words in ["check --strict linked", "diff blobs linked", "diff linked blobs"]:
        result = run(*words.split())
        assert result.returncode == 0 and b"--data-root names a folder" in result.stderr
        result = run(*words.split(), "--data-root", "blobs")
        assert (result.returncode, result.stderr) == (0, b"")
    assert ".crc32c: " in run("diff", "linked", "other").stdout.decode()
    assert "--data-root" in pbwalk("check", "--finite", "linked", status=1)
    assert "has NaN" in pbwalk("check", "--finite", "linked", "--data-root", "blobs", status=1)


def test_a_saved_models_figures_include_its_variables_or_say_so(folder):
    write_saved_model(folder / "m", {"a": [1, float("nan"), 4]})
    stats = json.loads(pbwalk("summary", "--stats", "--to", "json", "m"))["stats"]
    assert [(each["nan"], each["mean"]) for each in stats if each["name"] == "a"] == [(1, 2.5)]
    for command in [["summary", "--stats"], ["check", "--finite"]]:
        assert b'name the folder "m/"' in run(*command, "m/saved_model.pb").stderr
    assert run("check", "m/saved_model.pb").stderr == b""
