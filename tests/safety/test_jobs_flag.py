"""Commands give with -j what they give on one thread. Under --config=tsan, races fail them."""

import gzip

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
    ],
    ids=lambda command: command[0],
)
def test_threads_change_nothing(command, files):
    one, many = (run(*command, "-j", jobs, *files) for jobs in (1, 4))
    assert len(one.stdout) > 500
    assert (many.returncode, many.stderr, many.stdout) == (one.returncode, one.stderr, one.stdout)
