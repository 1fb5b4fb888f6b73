"""--skip, --sample and --byte-range."""

import gzip
import itertools
import json
import random
import struct

import pytest

from tests.records.records import SCHEMA, delimited, field, item, masked_crc, tfrecord
from tests.support.cli import failure, pbwalk, run

ITEM = ("-s", "shop.proto", "-t", "Item")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.proto").write_text(SCHEMA)
    return tmp_path


def counts(*arguments, **options):
    return [int(line) for line in pbwalk("query", *ITEM, ".count", *arguments, **options).split()]


@pytest.fixture
def shards(folder):
    """Records 0 to 29,999 in three files, each of several parts."""
    for shard in range(3):
        records = (item("n" * 50, shard * 10_000 + i) for i in range(10_000))
        (folder / f"{shard}.bin").write_bytes(b"".join(map(delimited, records)))
    return ["--framing", "delimited", "0.bin", "1.bin", "2.bin"]


# ---- Skipping and sampling ----


@pytest.mark.parametrize("skip", [0, 1, 9_999, 10_000, 25_000, 30_000, 40_000])
def test_a_skip_is_counted_over_all_the_files(shards, skip):
    expected = list(range(skip, 30_000))
    for jobs in (1, 4):
        assert counts(*shards, "--skip", skip, "-j", jobs) == expected
    total = pbwalk("query", *ITEM, "-n", "[inputs.count] | add // 0", *shards, "--skip", skip)
    assert int(total) == sum(expected)
    assert counts(*shards, "--skip", skip, "--limit", 3) == expected[:3]


def test_a_file_of_one_message_is_one_record(folder):
    for i in range(9):
        (folder / f"{i}.pb").write_bytes(item("a", i))
    for jobs in (1, 4):
        assert counts(*[f"{i}.pb" for i in range(9)], "--skip", 7, "-j", jobs) == [7, 8]


def test_a_sample_depends_on_its_seed_alone(shards):
    sample = counts(*shards, "--sample", 0.1, "-j1")
    # Five standard deviations of a binomial distribution.
    assert abs(len(sample) - 3000) < 5 * 52 and sample == sorted(set(sample))
    assert counts(*shards, "--sample", "10%", "--seed", 0, "-j4") == sample
    listed = pbwalk("query", *ITEM, "-n", "[inputs.count]", *shards, "--sample", 0.1)
    assert json.loads(listed) == sample
    converted = pbwalk("convert", *ITEM, *shards, "--sample", 0.1, "--to", "json").splitlines()
    assert [int(json.loads(line).get("count", 0)) for line in converted] == sample
    assert counts(*shards, "--sample", 0.1, "--skip", 15_000) == [n for n in sample if n >= 15_000]
    assert counts(*shards, "--sample", 0.1, "--limit", 5) == sample[:5]

    # Independent draws share a tenth.
    other = counts(*shards, "--sample", 0.1, "--seed", 1)
    assert abs(len(set(sample) & set(other)) - 300) < 5 * 18
    first, second = ({n % 10_000 for n in sample if n // 10_000 == shard} for shard in (0, 1))
    assert abs(len(first & second) - 100) < 5 * 10
    assert len(counts(*shards, "--sample", 1)) == 30_000


def test_a_sample_is_the_same_in_every_format(shards):
    pbwalk("convert", *ITEM, *shards[:3], "-o", "0.jsonl.gz")
    options = ("--sample", 0.01, "--seed", 7, "--skip", 5)
    assert counts("0.jsonl.gz", *options) == counts(*shards[:3], *options) != []


def test_every_command_reads_the_subset(shards, folder):
    files = shards[:4]
    assert pbwalk("check", *ITEM, *files, "--skip", 9_998).count("ok (shop.Item, 2 records)") == 2
    kept = len(counts(*shards[:3], "--sample", 0.5))
    assert f"{kept} records" in pbwalk("check", *ITEM, *shards[:3], "--sample", 0.5)
    assert pbwalk("raw", *shards[:3], "--skip", 9_999).startswith("# record 10000\n")
    assert "record 10000:" in pbwalk("show", *ITEM, *shards[:3], "--skip", 9_999)
    sizes = json.loads(pbwalk("size", *ITEM, *shards[:3], "--skip", 9_999, "--to", "json"))
    assert (sizes["records"], sizes["bytes"]) == (1, len(item("n" * 50, 9_999)))
    summaries = pbwalk("summary", *ITEM, *files, "--skip", 9_998, "--to", "json").splitlines()
    assert [json.loads(line)["records"] for line in summaries] == [2, 2]
    assert pbwalk("diff", *ITEM, *shards[:3], "0.bin", "--sample", 0.5, "--skip", 3) == ""
    pbwalk("edit", *ITEM, ".count += 1", *shards[:3], "--skip", 9_999, "-o", "last.bin")
    assert (folder / "last.bin").read_bytes() == delimited(item("n" * 50, 10_000))


@pytest.mark.parametrize("option", ["--skip=1", "--sample=0.5", "--byte-range=0:20"])
def test_a_subset_never_replaces_its_file(folder, option):
    content = b"".join(tfrecord(item("a", i)) for i in range(1, 9))
    (folder / "a.tfrecord").write_bytes(content)
    assert "would destroy" in failure("convert", *ITEM, "a.tfrecord", option, "-o", "a.tfrecord")
    assert "would destroy" in failure("edit", *ITEM, ".", "a.tfrecord", option, "-o", "a.tfrecord")
    assert "would lose" in failure("edit", *ITEM, ".count = 1", "a.tfrecord", option, "-i")
    assert (folder / "a.tfrecord").read_bytes() == content
    pbwalk("edit", *ITEM, ".", "a.tfrecord", option, "-o", "b.tfrecord")
    assert counts("b.tfrecord") == counts("a.tfrecord", option) != counts("a.tfrecord")


def test_what_is_left_out_is_verified_but_not_parsed(folder):
    good = tfrecord(item("a", 3))
    (folder / "odd.tfrecord").write_bytes(tfrecord(b"\xff") + good)
    assert counts("odd.tfrecord", "--skip", 1) == [3]
    (folder / "bad.tfrecord").write_bytes(good[:-1] + b"?" + good * 2)
    assert "record 1" in failure("query", *ITEM, ".", "bad.tfrecord", "--skip", 2)
    assert counts("bad.tfrecord", "--skip", 2, "--skip-corrupt") == [3]


def test_options_that_are_wrong_or_idle(shards):
    for value in ("0", "1.5", "-0.1", "nan", "half", "", "0,5"):
        assert "takes a fraction" in failure("raw", "0.bin", f"--sample={value}")
    assert "takes START:END" in failure("raw", "0.bin", "--byte-range", "5")
    assert "before its start" in failure("raw", "0.bin", "--byte-range", "5:4")
    said = run("check", *ITEM, *shards, "--seed", 3).stderr.decode()
    assert said == "pbwalk: warning: no sample is taken, so --seed has no effect\n"
    assert b"--skip has no effect" in run("query", "-n", "1", "--skip", 3).stderr


# ---- Byte ranges ----


def starts_of(frames):
    return [0, *itertools.accumulate(map(len, frames))][:-1]


def in_range(start, end, *options):
    return counts("a.tfrecord", "--byte-range", f"{start}:{end}", *options)


def check_tiling(frames, numbers, cuts, *options):
    starts = starts_of(frames)
    for start, end in itertools.pairwise([0, *sorted(cuts), sum(map(len, frames)) + 5]):
        expected = [n for n, at in zip(numbers, starts, strict=True) if start <= at < end]
        assert in_range(start, end, *options) == expected, (start, end)


def holder(count, content):
    """An item with the content in an unknown field, at its very end."""
    return item("holder", count) + field(9, content)


def test_a_record_belongs_to_the_range_in_which_it_starts(folder):
    inner = b"".join(tfrecord(item("inner", 99)) for _ in range(3))
    # Whole frames, frames without their last checksum, and a header that claims much.
    records = [item("a", 1), holder(2, inner), b"", holder(4, inner[:-4]), holder(5, inner[:15])]
    frames = list(map(tfrecord, records))
    (folder / "a.tfrecord").write_bytes(b"".join(frames))
    cuts = [at + step for at in starts_of(frames)[1:] for step in (-1, 0, 1, 14, 30)]
    check_tiling(frames, [1, 2, 0, 4, 5], cuts)
    assert in_range("", "") == [1, 2, 0, 4, 5] and in_range(9, 9) == in_range("1G", "") == []
    assert in_range(1, "", "--skip", 1, "--limit", 2) == [0, 4]


@pytest.fixture(scope="module")
def filler():
    """More than the 16 MiB that are walked from the start of a file."""
    return [tfrecord(holder(1, bytes(60_000)))] * 300


@pytest.mark.parametrize("has_small_start", [False, True], ids=["mapped", "read"])
def test_far_into_a_file_frames_in_a_record_are_not_taken_for_records(
    folder, filler, has_small_start
):
    inner = tfrecord(item("inner", 99)) * 40
    middle = [item("a", 2), holder(3, inner), holder(4, inner[:-4]), item("a", 5)]
    head = [tfrecord(item("a", 1))] * has_small_start + filler
    frames = [*head, *map(tfrecord, middle), *filler]
    (folder / "a.tfrecord").write_bytes(b"".join(frames))
    at, size = sum(map(len, head)), sum(map(len, frames))
    cuts = [at - 99, at, at + 30, at + 500, at + 1300, at + 1900, size - 70_000, size - 3]
    check_tiling(frames, [1] * len(head) + [2, 3, 4, 5] + [1] * len(filler), cuts)


def frame_by_pbwalk(record):
    """For a record that is too long for a checksum in Python."""
    options = ("--from", "binary", "--to-framing", "tfrecord", "--framing", "single")
    return pbwalk("convert", *ITEM, *options, stdin=record, binary=True)


def test_records_that_hold_whole_shards(folder, filler):
    shard = frame_by_pbwalk(holder(7, b"".join(filler)))
    (folder / "a.tfrecord").write_bytes(shard * 3)
    check_tiling([shard] * 3, [7] * 3, [len(shard) + 5, 2 * len(shard) + 5])

    # Here the search is misled, which must not pass in silence.
    head = b"".join(filler)
    (folder / "a.tfrecord").write_bytes(head + shard)
    said = failure("query", *ITEM, ".count", "a.tfrecord", f"--byte-range=:{len(head) + 5}")
    assert "read the file without ranges" in said


@pytest.mark.parametrize("is_far", [False, True])
def test_damage_is_reported_by_one_range(folder, filler, is_far):
    frames = [tfrecord(item("name", i)) for i in range(2, 10)]
    frames[2] = b"?" + frames[2][1:]
    frames[5] = frames[5][:-1] + b"?"
    frames[7] = frames[7][:-3]
    head = b"".join(filler) * is_far
    (folder / "a.tfrecord").write_bytes(head + b"".join(frames))
    command = ("query", *ITEM, ".count", "a.tfrecord", "--skip-corrupt")
    whole = run(*command)
    assert whole.stdout.split()[-5:] == [b"2", b"3", b"5", b"6", b"8"]
    cuts = [len(head) + at for at in random.Random(1).sample(range(190), 9)]
    ends = itertools.pairwise(["", *sorted(cuts), ""])
    parts = [run(*command, f"--byte-range={start}:{end}") for start, end in ends]
    assert b"".join(part.stdout for part in parts) == whole.stdout
    assert sum(part.stderr.count(b"warning") for part in parts) == whole.stderr.count(b"warning")


def test_a_file_without_checksums_is_walked(folder):
    records = [holder(i, bytes(60_000)) for i in range(1, 301)]
    frames = [struct.pack("<QI", len(record), 0) + record + masked_crc(b"") for record in records]
    (folder / "a.tfrecord").write_bytes(b"".join(frames))
    check_tiling(frames, range(1, 301), [17_000_000, 17_500_000], "--no-checksums")


def test_what_has_no_byte_ranges(folder):
    content = tfrecord(item("a", 1))
    (folder / "a.gz").write_bytes(gzip.compress(content))
    (folder / "a.pb").write_bytes(item("a", 1))
    for source, cause in [("a.gz", "compressed"), ("a.pb", "not TFRecord"), ("-", "not a regular")]:
        assert f"this is {cause}" in failure("raw", source, "--byte-range=0:9", stdin=content)


def test_check_says_that_it_skipped_a_files_one_message(folder):
    (folder / "cut.binpb").write_bytes(b"\n\5a")
    assert "0 records" in pbwalk("check", *ITEM, "cut.binpb", "--skip", 1)
