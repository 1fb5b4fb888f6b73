"""Hints files reach every way of loading a schema, and travel in pickles."""

import gc
import pickle
import subprocess
import sys

import pbwalk
import pytest

from tests.support.cli import SAMPLES

SOURCE = 'syntax = "proto3"; enum Unit { VOLT = 0; KELVIN = 1; } message Trace { int32 unit = 1; }'
WIRE = b"\x08\x01"


@pytest.fixture
def hints(tmp_path):
    (tmp_path / "lab.hints").write_text('format_version: 1 field {name: "Trace.unit" enum: "Unit"}')
    return tmp_path / "lab.hints"


def test_every_loader_takes_them(hints, tmp_path):
    proto = tmp_path / "lab.proto"
    proto.write_text(SOURCE)
    plain = pbwalk.Schema.load(proto)
    schemas = [
        pbwalk.Schema.load(proto, hints=hints),
        pbwalk.Schema.from_source({"lab.proto": SOURCE}, hints=[hints]),
        pbwalk.Schema.from_descriptor_set(plain.descriptor_set, hints=hints),
    ]
    traces = [schema.message("Trace").parse(WIRE) for schema in schemas]
    traces.append(pbwalk.loads(WIRE, schema=proto, type="Trace", hints=hints))
    assert [str(next(trace.query(".unit"))) for trace in traces] == ["KELVIN"] * 4
    for options in {"schema": plain}, {"type": plain.message("Trace")}:
        with pytest.raises(pbwalk.Error, match="no more hints"):
            pbwalk.loads(WIRE, hints=hints, **options)
    with pytest.raises(FileNotFoundError) as caught:
        pbwalk.Schema.load(proto, hints=tmp_path / "absent")
    assert isinstance(caught.value, pbwalk.FileError)
    with pytest.warns(UserWarning, match="Trace"):
        pbwalk.Schema.builtin("onnx", hints=hints)


def test_a_pickle_carries_them_when_only_the_message_is_left(hints, tmp_path):
    trace = pbwalk.Schema.from_source({"x.proto": SOURCE}, hints=hints).message("Trace").parse(WIRE)
    hints.write_text(
        'format_version: 1 field { name: "onnx.ModelProto.ir_version" enum: "onnx.Version" }'
    )
    model = pbwalk.load(SAMPLES / "mlp_external.onnx", hints=hints)
    hints.unlink()
    for _ in range(600):  # More than the caches hold.
        pbwalk.Schema.from_source({"x.proto": SOURCE}).message("Trace")
    gc.collect()
    script = """if True:
        import pickle, sys
        trace, model = pickle.load(sys.stdin.buffer)
        print(trace.with_hints().unit, model.with_hints().ir_version.enum.name)
    """
    sent = pickle.dumps((trace, model))
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=sent) == b"KELVIN Version\n"
    )
