"""--split: an output in numbered files."""

import gzip
import json

import pytest

from tests.records.records import SCHEMA, delimited, item, tfrecord
from tests.support.cli import failure, pbwalk, run

ITEM = ("-s", "shop.proto", "-t", "Item")
RECORDS = [item("oak", i) for i in range(1, 6)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA)
    (tmp_path / "in.tfrecord").write_bytes(b"".join(map(tfrecord, RECORDS)))
    (tmp_path / "out").mkdir()
    return tmp_path


def written(folder):
    return {path.name: path.read_bytes() for path in sorted((folder / "out").iterdir())}


def test_records_are_numbered_from_zero(folder):
    pbwalk("convert", *ITEM, "in.tfrecord", "--split", 2, "-o", "out/100%%-%03d.tfrecord")
    assert written(folder) == {
        f"100%-00{i}.tfrecord": b"".join(map(tfrecord, RECORDS[2 * i : 2 * i + 2]))
        for i in range(3)
    }


@pytest.mark.parametrize(
    "options",
    [
        "-o out/%d.jsonl.gz",
        "-o out/%d.tfrecord.zst",
        "-o out/%d.json --to-framing array",
        "-o out/%d.txtpb --to-framing separated",
        "-o out/%d --to base64 --to-framing grpc",
        "-o out/%d --to hex",
    ],
)
def test_each_file_is_what_its_records_alone_would_give(folder, options):
    command = ("convert", *ITEM, "in.tfrecord")
    pbwalk(*command, "--split", 2, *options.split())
    files = written(folder)
    assert len(files) == 3
    for i in range(3):
        pbwalk(*command, "--skip", 2 * i, "--limit", 2, *options.replace("%d", str(i)).split())
    assert written(folder) == files


@pytest.mark.parametrize("command", [("convert",), ("query", ".")])
def test_a_file_for_each_message(folder, command):
    command += (*ITEM, "in.tfrecord", "--split", 1)
    assert run(*command, "-o", "out/%d.pb", "--to-framing", "single").stderr == b""
    assert run(*command, "-o", "out/%d.txtpb").stderr == b""
    files = written(folder)
    assert [files[f"{i}.pb"] for i in range(5)] == RECORDS
    assert files["4.txtpb"] == b'name: "oak"\ncount: 5\n' and len(files) == 10


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("copies", [1, 40])
def test_results_are_counted_across_parts_and_threads(folder, jobs, copies):
    records = [item("n" * 60, i) for i in range(12_000)]
    (folder / "in.bin").write_bytes(b"".join(map(delimited, records)))
    # With many copies, a part gives more than a thread holds back.
    command = ("query", *ITEM, "--framing", "delimited", f"range({copies}) as $_ | .count")
    size = 1000 * copies + 1
    pbwalk(*command, "in.bin", "-j", jobs, "--split", size, "-o", "out/%02d.gz")
    numbers = [i for i in range(12_000) for _ in range(copies)]
    assert [list(map(int, gzip.decompress(data).split())) for data in written(folder).values()] == [
        numbers[at : at + size] for at in range(0, len(numbers), size)
    ]


def test_a_full_file_starts_no_empty_one_and_no_result_gives_one(folder):
    pbwalk("query", "-n", "range(4) | [.]", "--split", 2, "-o", "out/a%d")
    pbwalk("query", "-n", "empty", "--split", 2, "-o", "out/b%d")
    assert written(folder) == {"a0": b"[0]\n[1]\n", "a1": b"[2]\n[3]\n", "b0": b""}


def test_a_failure_leaves_only_whole_files_and_says_which(folder):
    query = 'if .count == 4 then error("no") else .count end'
    said = failure("query", *ITEM, query, *["in.tfrecord"] * 2, "--split", 2, "-o", "out/%d")
    assert 'file 0 of "out/%d" was complete' in said and written(folder) == {"0": b"1\n2\n"}


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_file_that_cannot_be_started_is_named(folder, jobs):
    (folder / "out/0").mkdir()
    inputs = ["in.tfrecord"] * 3
    said = failure("convert", *ITEM, *inputs, "-j", jobs, "--split", 7, "-o", "out/%d/a.jsonl.gz")
    assert said.startswith("pbwalk: out/1/a.jsonl.gz: cannot write") and said.count("\n") == 2
    assert gzip.decompress((folder / "out/0/a.jsonl.gz").read_bytes()).count(b"\n") == 7


def test_messages_that_would_read_as_one_are_refused_at_once(folder):
    options = ("in.tfrecord", "--split", 2, "-o", "out/%d.pb", "--to-framing", "single")
    assert "would read as one" in failure("query", *ITEM, ".", *options)
    assert "holds one message" in failure("convert", *ITEM, *options)
    assert written(folder) == {}


def test_a_file_of_an_earlier_run_is_pointed_out(folder):
    pbwalk("convert", *ITEM, "in.tfrecord", "--split", 2, "-o", "out/%d.jsonl")
    said = run("convert", *ITEM, "in.tfrecord", "--split", 3, "-o", "out/%d.jsonl").stderr
    assert b"out/2.jsonl: this file was there before" in said
    assert json.loads(written(folder)["1.jsonl"].splitlines()[0])["count"] == "4"


def test_no_number_may_replace_an_input(folder):
    content = (folder / "in.tfrecord").read_bytes()
    (folder / "out/v1-0072.tfrecord").write_bytes(content)
    options = ("--split", 1, "-o", "./out/v1-%03d2.tfrecord")
    assert "would destroy" in failure(
        "convert", *ITEM, "in.tfrecord", "out/v1-0072.tfrecord", *options
    )
    assert written(folder) == {"v1-0072.tfrecord": content}
    (folder / "out/v1-0012.tfrecord").symlink_to("../in.tfrecord")
    assert "would destroy" in failure("convert", *ITEM, "in.tfrecord", *options)
    assert (folder / "in.tfrecord").read_bytes() == content


def test_names_that_cannot_be_numbered(folder):
    command = ("query", "-n", "1", "--split", 1)
    for name in ("out/a", "out/%d-%d", "out/%s%d", "out/%5d", "out/%d%", "out/%099d"):
        assert "needs one %d" in failure(*command, "-o", name)
    assert "needs names" in failure(*command)
    assert "at least 1" in failure("query", "-n", "1", "--split", 0, "-o", "out/%d")
    assert written(folder) == {}
