"""The C programs of the manual, against the onnx package."""

import os
import re
import subprocess
from pathlib import Path

import onnx

from tests.support.cli import ROOT, SAMPLES

EXAMPLES = ROOT / "docs/examples"
PROTO = Path(onnx.__file__).parent / "onnx.proto"


def example(name):
    emulator = os.environ.get("PBWALK_EMULATOR")
    return [emulator, EXAMPLES / name] if emulator else [EXAMPLES / name]


def test_print_field_lists_the_operators():
    model = SAMPLES / "control_flow.onnx"
    output = subprocess.check_output([*example("print_field"), PROTO, model], text=True)
    assert output.split() == [node.op_type for node in onnx.load(model).graph.node]


def test_print_field_reports_a_cut_file(tmp_path):
    cut = tmp_path / "cut.onnx"
    cut.write_bytes((SAMPLES / "control_flow.onnx").read_bytes()[:300])
    result = subprocess.run([*example("print_field"), PROTO, cut], capture_output=True, text=True)
    assert result.returncode == 2
    assert "byte 300" in result.stderr


def test_build_message_writes_what_onnx_would():
    expected = onnx.helper.make_tensor("bias", onnx.TensorProto.FLOAT, [3], [0.5, 1, 2])
    assert subprocess.check_output([*example("build_message")]) == expected.SerializeToString()


def test_run_query_prints_for_each_file():
    model = SAMPLES / "control_flow.onnx"
    printed = subprocess.check_output([*example("run_query"), ".ir_version", model, model])
    assert printed == b"%d\n" % onnx.load(model).ir_version * 2


def test_the_page_quotes_the_examples_and_names_only_real_calls():
    page = (ROOT / "docs/c-api.md").read_text()
    sources = " ".join(" ".join(path.read_text().split()) for path in EXAMPLES.glob("*.c"))
    blocks = re.findall(r"```c\n(.*?)```", page, re.DOTALL)
    assert blocks
    assert all(" ".join(block.split()) in sources for block in blocks)
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    names = r"\b(?:pbw|PBW)_\w+"
    page += (ROOT / "docs/embedding.md").read_text()
    assert set(re.findall(names, page)) <= set(re.findall(names, headers))
