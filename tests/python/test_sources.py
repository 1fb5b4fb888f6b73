"""File objects, sockets, lists and patterns, as sources and targets of records."""

import bz2
import contextlib
import gzip
import io
import json
import socket
import threading

import onnx
import pbwalk
import pytest

from tests.support.cli import SAMPLES

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MODEL = SAMPLES / "control_flow.onnx"
TREES = (SAMPLES / "trees.tfrecord").read_bytes()
EXAMPLES = list(pbwalk.records(SAMPLES / "trees.tfrecord"))
VERSION = pbwalk.Schema.builtin("tensorflow").message("VersionDef")
LINES = {"type": VERSION, "format": "json", "framing": "lines"}


def lines(numbers):
    return "".join(f'{{"producer": {number}}}\n' for number in numbers).encode()


def producers(records):
    return [record.producer for record in records]


class Trickle:
    """Gives its pieces one by one, and raises those that are exceptions."""

    def __init__(self, *pieces):
        self.pieces = list(pieces)
        self.threads = set()

    def read(self, size):
        self.threads.add(threading.get_ident())
        piece = self.pieces.pop(0) if self.pieces else b""
        if isinstance(piece, BaseException):
            raise piece
        if isinstance(piece, bytes) and len(piece) > size:
            self.pieces.insert(0, piece[size:])
            return piece[:size]
        return piece


def test_load_reads_a_file_object_from_its_position_and_leaves_it_open():
    file = io.BytesIO(b"head" + MODEL.read_bytes())
    file.read(4)
    model = pbwalk.load(file)
    assert not file.closed
    assert onnx.load_from_string(model.serialize()) == onnx.load(MODEL)


@pytest.mark.parametrize("jobs", [1, 3])
def test_compression_is_undone_once_whoever_does_it(jobs, tmp_path):
    (tmp_path / "t.tfrecord.bz2").write_bytes(bz2.compress(TREES))
    path = SAMPLES / "trees.tfrecord.gz"
    for file in open(path, "rb"), gzip.open(path), bz2.open(tmp_path / "t.tfrecord.bz2"):  # noqa: SIM115
        with file:
            assert list(pbwalk.records(file, jobs=jobs)) == EXAMPLES


def test_the_name_of_a_file_object_is_in_its_errors(tmp_path):
    (tmp_path / "cut.tfrecord").write_bytes(TREES[:-3])
    with open(tmp_path / "cut.tfrecord", "rb") as file, pytest.raises(pbwalk.DataError) as error:
        list(pbwalk.records(file))
    assert (error.value.file, error.value.record) == (file.name, 20)


@pytest.mark.parametrize("jobs", [1, 4])
def test_file_objects_are_read_on_the_calling_thread_and_in_order(jobs):
    files = [Trickle(lines(range(start, start + 40000))) for start in (1, 40001, 80001)]
    assert list(pbwalk.records(files, jobs=jobs, **LINES).query(".producer")) == [*range(1, 120001)]
    assert all(file.threads == {threading.get_ident()} for file in files)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("wrap", [lambda peer: peer, lambda peer: peer.makefile("rb")])
def test_a_live_peer_is_answered_record_by_record(wrap, jobs):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.settimeout(20)
        pbwalk.write_records(theirs, EXAMPLES[:1])
        records = pbwalk.records(wrap(ours), type="tensorflow.Example", jobs=jobs)
        for sent, following in zip(EXAMPLES, EXAMPLES[1:4], strict=False):
            assert next(records) == sent
            pbwalk.write_records(theirs, [following])
        theirs.close()
        assert list(records) == [EXAMPLES[3]]


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("failure", [TimeoutError("slow"), KeyboardInterrupt()])
def test_a_loop_goes_on_after_what_its_file_raised(failure, jobs):
    data = lines(range(1, 9))
    records = pbwalk.records(Trickle(data[:40], failure, data[40:]), jobs=jobs, **LINES)
    seen = []
    with pytest.raises(type(failure)) as raised:
        seen.extend(record.producer for record in records)
    assert raised.value is failure
    assert (seen, producers(records)) == ([1, 2], [3, 4, 5, 6, 7, 8])


def test_a_query_gives_the_results_before_the_exception():
    seen = []
    with pytest.raises(ConnectionError):
        file = Trickle(lines([1, 2]), ConnectionError())
        seen.extend(pbwalk.records(file, **LINES).query(".producer"))
    assert seen == [1, 2]


def test_a_file_that_failed_to_open_is_not_passed_over():
    files = [Trickle(lines([1])), Trickle(TimeoutError(), lines([2])), Trickle(lines([3]))]
    records = pbwalk.records(files, **LINES)
    assert next(records).producer == 1
    with pytest.raises(TimeoutError):
        next(records)
    assert list(records) == []


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        (io.StringIO("{}"), TypeError, 'open it with "rb"'),
        (Trickle("{}"), TypeError, 'open it with "rb"'),
        (Trickle(None), BlockingIOError, "not ready"),
        (Trickle(OSError("gone")), OSError, "gone"),
        (Trickle(bytearray(1 << 20)), ValueError, "gave 1048576 bytes"),
        (3, TypeError, "not int"),
        ([EXAMPLES[0]], TypeError, "not a message"),
        ([], pbwalk.Error, "no files"),
        (pbwalk.records(MODEL), TypeError, "open already"),
        (memoryview(TREES), TypeError, "not memoryview"),
        (TREES, ValueError, "null byte"),
    ],
)
def test_what_cannot_be_read_says_why(source, kind, words):
    with pytest.raises(kind, match=words):
        pbwalk.records(source)


def test_an_opener_is_open_only_during_its_turn():
    events = []

    @contextlib.contextmanager
    def opener(number):
        events.append(f"open {number}")
        try:
            yield io.BytesIO(lines([number]))
        finally:
            events.append(f"close {number}")

    records = pbwalk.records([opener(1), opener(2), opener(3)], **LINES)
    assert [next(records).producer, next(records).producer] == [1, 2]
    records.close()
    assert events == ["open 1", "close 1", "open 2", "close 2"]


@pytest.fixture
def shards(tmp_path, monkeypatch):
    """Their names promise nothing, and two are empty."""
    monkeypatch.chdir(tmp_path)
    for index, numbers in enumerate([[], [1, 2], [], [3], [4, 5]]):
        pbwalk.write_records(f"part-{index}", [VERSION.new(producer=each) for each in numbers])


@pytest.mark.parametrize("jobs", [1, 3])
def test_patterns_and_lists_are_one_sequence(jobs, shards, tmp_path):
    def read(source):
        return pbwalk.records(source, type=VERSION, jobs=jobs)

    assert producers(read("part-*")) == [1, 2, 3, 4, 5]
    assert producers(read(tmp_path / "**/part-[34]")) == [3, 4, 5]
    assert producers(read(iter(["part-4", io.BytesIO(), b"part-[01]"]))) == [4, 5, 1, 2]
    assert list(read("part-*").query("[., inputs] | map(.producer) | add")) == [15]
    assert read("part-*").framing == "tfrecord"


def test_the_type_is_detected_past_an_empty_file(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "b").write_bytes(TREES)
    records = pbwalk.records(tmp_path / "?")
    assert records.type.full_name == "tensorflow.Example"
    assert list(records) == EXAMPLES


def test_a_query_takes_the_rest_of_a_list(shards):
    records = pbwalk.records("part-*", type=VERSION)
    assert next(records).producer == 1
    assert list(records.query(".producer")) == [2, 3, 4, 5]
    for again in next, lambda records: records.query("."):
        with pytest.raises(ValueError, match="open them again"):
            again(records)


def test_a_query_fails_on_a_file_of_another_type():
    results = pbwalk.records([SAMPLES / "trees.tfrecord", MODEL]).query(".features | length")
    with pytest.raises(pbwalk.Error, match=r"onnx\.ModelProto"):
        list(results)


def test_one_type_is_inferred_for_all(shards):
    other = io.BytesIO()
    pbwalk.write_records(other, [VERSION.new(min_consumer=7)])
    other.seek(0)
    records = pbwalk.records(["part-1", other], no_schema=True)
    assert list(records.query("[.f1, .f2]")) == [[1, None], [2, None], [None, 7]]
    other.seek(0)
    assert "f2 = 2" in pbwalk.infer(["part-*", other])


def test_a_name_is_no_pattern_if_it_exists(shards, tmp_path):
    for name in "part-[1]", "-":
        pbwalk.write_records(name, [VERSION.new(producer=9)])
        assert producers(pbwalk.records([name, name], type=VERSION)) == [9, 9]
    with pytest.raises(FileNotFoundError, match="no file matches 'shard-"):
        pbwalk.records("shard-*")


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_missing_file_fails_in_its_turn(jobs, shards):
    seen = []
    with pytest.raises(FileNotFoundError, match="absent"):
        seen.extend(pbwalk.records(["part-1", "absent", "part-3"], type=VERSION, jobs=jobs))
    assert producers(seen) == [1, 2]


def test_closing_stops_threads_that_wait_for_a_file_object():
    files = [Trickle(lines(range(1, 50000))) for _ in range(3)]
    with pbwalk.records(files, jobs=3, **LINES) as records:
        assert next(records).producer == 1
    with pytest.raises(ValueError, match="closed"):
        next(records)


def test_a_file_object_gets_what_its_name_promises(tmp_path):
    for opener in open, gzip.open:
        with opener(tmp_path / "v.jsonl.gz", "wb") as file:
            pbwalk.write_records(file, [VERSION.new(producer=1), VERSION.new(producer=2)])
        text = gzip.decompress((tmp_path / "v.jsonl.gz").read_bytes())
        assert list(map(json.loads, text.splitlines())) == [{"producer": 1}, {"producer": 2}]
    file = io.BytesIO()
    pbwalk.load(MODEL).save(file)
    assert file.getvalue() == MODEL.read_bytes()


def test_a_raw_file_may_take_a_little_at_a_time():
    class Narrow(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += data[:700]
            return len(data[:700])

    file = Narrow()
    pbwalk.write_records(file, EXAMPLES)
    assert file.taken == TREES


def test_what_a_target_raises_reaches_the_caller():
    class Full:
        def write(self, data):
            raise OSError("quota")

    for count in 1, 100:
        with pytest.raises(OSError, match=r"^quota$"):
            pbwalk.write_records(Full(), EXAMPLES * count)
    with pytest.raises(TypeError, match='open it with "wb"'):
        pbwalk.write_records(io.StringIO(), EXAMPLES)
