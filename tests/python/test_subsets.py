"""Reading part of a file of records, and writing several."""

import itertools
import os

import pbwalk
import pytest

from tests.support.cli import SAMPLES
from tests.support.cli import pbwalk as command

TREES = SAMPLES / "trees.tfrecord"


def read(path=TREES, **options):
    return [record.serialize() for record in pbwalk.records(path, **options)]


@pytest.mark.parametrize("options", [{}, {"mmap": False}, {"jobs": 3}])
@pytest.mark.parametrize("step", [7, 216, 1000, 10**6])
def test_ranges_that_tile_a_file_read_each_record_once(options, step):
    ends = range(0, os.path.getsize(TREES) + step, step)
    parts = [read(byte_range=part, **options) for part in itertools.pairwise(ends)]
    assert list(itertools.chain(*parts)) == read()


def test_skipping_and_sampling_are_the_commands(tmp_path):
    assert read(skip=17) == read(skip=17, jobs=2) == read()[17:]
    assert read([TREES] * 3, skip=57) == read([TREES] * 3, skip=57, jobs=3) == read()[17:]
    command("edit", ".", TREES, "--sample", 0.5, "--seed", 3, "-o", tmp_path / "some.tfrecord")
    expected = read(tmp_path / "some.tfrecord")
    assert read(sample=0.5, seed=3) == read(sample=0.5, seed=3, jobs=2) == expected
    assert 0 < len(expected) < 20


@pytest.mark.parametrize(
    "options",
    [{"skip": -1}, {"sample": 0}, {"sample": 2}, {"byte_range": (5, 4)}, {"byte_range": (-1, 4)}],
)
def test_options_out_of_range(options):
    with pytest.raises(pbwalk.Error):
        read(**options)


def test_a_subset_is_not_saved_over_its_file(tmp_path):
    path = tmp_path / "trees-0.tfrecord"
    path.write_bytes(TREES.read_bytes())
    with pytest.raises(pbwalk.Error, match="left out"):
        pbwalk.write_records(path, pbwalk.records(path, skip=1))
    with pytest.raises(pbwalk.Error, match="would destroy"):
        pbwalk.write_records(tmp_path / "trees-%d.tfrecord", pbwalk.records(path), split=5)
    assert read(path) == read()


def test_records_are_split_into_files(tmp_path):
    pbwalk.write_records(tmp_path / "%02d.tfrecord.gz", pbwalk.records(TREES), split=8)
    assert sorted(os.listdir(tmp_path)) == [f"0{i}.tfrecord.gz" for i in range(3)]
    shards = [read(tmp_path / f"0{i}.tfrecord.gz") for i in range(3)]
    assert shards == [read()[:8], read()[8:16], read()[16:]]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_key_that_no_record_had_is_a_warning(jobs):
    with pytest.warns(Warning, match='key "lable".*did you mean "label"'):
        results = list(pbwalk.records(TREES, jobs=jobs).query(".features.feature.lable"))
    assert results == [None] * 20
