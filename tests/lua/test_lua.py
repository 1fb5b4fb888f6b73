"""Runs the Lua module in the real interpreter."""

import os
import re
import subprocess

import onnx
import pytest

from tests.support.cli import ROOT, SAMPLES

SUITE = ROOT / "tests/lua/binding_test.lua"


def lua(*arguments, script="", warning=""):
    result = subprocess.run(
        [os.environ["LUA"], *arguments],
        input=script.encode(),
        cwd=SAMPLES,
        env=os.environ | {"LUA_CPATH": f"{ROOT}/bindings/lua/?.so"},
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr.decode()
    assert warning in result.stderr.decode()
    return result.stdout


@pytest.mark.parametrize("case", re.findall(r"^function cases\.(\w+)", SUITE.read_text(), re.M))
def test_case(case, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    assert lua(SUITE, case) == b"passed\n"


def test_reading_agrees_with_onnx():
    script = """
      local model = require("pbwalk").load("control_flow.onnx")
      for _, node in ipairs(model.graph.node) do
        print(node.op_type, table.concat(node.input, ","))
      end
      for op_type in model:query(".graph.node[].op_type") do print(op_type) end
    """
    nodes = onnx.load(SAMPLES / "control_flow.onnx").graph.node
    expected = [f"{node.op_type}\t{','.join(node.input)}" for node in nodes]
    assert lua("-", script=script).decode().splitlines() == expected + [n.op_type for n in nodes]


def test_building_agrees_with_onnx():
    script = """
      local type = require("pbwalk").Schema.builtin():message("onnx.ValueInfoProto")
      local info = type:new { name = "x" }
      info.type.tensor_type.elem_type = "FLOAT"
      info.type.tensor_type.shape.dim = { { dim_param = "batch" }, { dim_value = 3 } }
      io.write(info:serialize())
    """
    expected = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 3])
    assert lua("-", script=script) == expected.SerializeToString()


def test_warnings_reach_warn(tmp_path):
    (tmp_path / "cut.tfrecord").write_bytes((SAMPLES / "trees.tfrecord").read_bytes()[:-1])
    script = f"""
      local pbwalk = require "pbwalk"
      for _ in pbwalk.records("{tmp_path}/cut.tfrecord", {{ skip_corrupt = true }}) do end
    """
    lua("-W", "-", script=script, warning="record 20")
    script = f'require("pbwalk").load("mlp_external.onnx"):save("{tmp_path}/moved.onnx")'
    lua("-W", "-", script=script, warning="mlp_external.onnx.data")


def test_a_folder_is_compiled_as_far_as_it_is_needed(tmp_path):
    (tmp_path / "a.proto").write_text('import "gone.proto"; message A { optional Kind kind = 1; }')
    (tmp_path / "c.proto").write_text("message {")
    (tmp_path / "a.bin").write_bytes(b"\x08\2")
    script = f"""
      local options = {{ schema = "{tmp_path}", type = "A", allow_missing_imports = true }}
      io.write(require("pbwalk").load("{tmp_path}/a.bin", options).kind)
    """
    assert lua("-W", "-", script=script, warning="gone.proto") == b"2"


def test_the_manual_runs():
    blocks = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/lua.md").read_text(), re.DOTALL)
    assert lua("-", script="".join(blocks)).startswith(b"1\tGemm\n")
