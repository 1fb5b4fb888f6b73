"""Packs the Node.js package, installs it in a project of its own, and runs everything there."""

import json
import os
import re
import shutil
import subprocess

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory, text_format

from tests.support.cli import ROOT, SAMPLES, pbwalk, protoc

HERE = ROOT / "tests/node"
ENVIRONMENT = os.environ | {"PATH": f"{os.environ['NODE_PREFIX']}/bin:{os.environ['PATH']}"}
PRELUDE = """
  import assert from "node:assert/strict";
  import { readFileSync } from "node:fs";
  import * as pbwalk from "pbwalk";
  import { All } from "./support.mjs";
"""


def run(folder, *command, stdin=b""):
    result = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, input=stdin, capture_output=True, timeout=600
    )
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")
    return result.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("node")
    shutil.copytree(ROOT / "bindings/node", root / "package")
    folder = shutil.copytree(SAMPLES, root / "project")
    for path in [*HERE.glob("*.mjs"), HERE / "all.proto"]:
        shutil.copy(path, folder)
    (folder / "package.json").write_text("{}")
    # Bazel has done what the scripts would.
    npm = ["npm", "--ignore-scripts", "--offline", "--no-audit", f"--cache={root}/cache"]
    archive = run(root, *npm, "pack", "./package").decode().strip()
    shutil.rmtree(root / "package")
    run(folder, *npm, "install", root / archive)
    return folder


@pytest.fixture(scope="module")
def node(project):
    def run_script(script, stdin=b"", prelude=PRELUDE):
        return run(project, "node", "--input-type=module", "-e", prelude + script, stdin=stdin)

    return run_script


@pytest.mark.parametrize("suite", ["messages", "records", "runtime"])
def test_suite(project, suite):
    assert b"\n# fail 0\n" in run(project, "node", "--test-reporter=tap", f"{suite}.mjs")


def test_the_package_has_the_version_and_the_licences(project, node):
    package = project / "node_modules/pbwalk"
    version = json.loads((package / "package.json").read_text())["version"]
    assert node("console.log(pbwalk.version)").decode() == f"{version}\n"
    assert "Apache License" in (package / "NOTICE").read_text()


TEXT = r"""
  i32: -2147483648 u32: 4294967295 i64: -9223372036854775807 u64: 18446744073709551615
  f: 0.5 d: 1e300 flag: true full_text: "é😀" data: "\000\377" level: HIGH child { right: 0 }
  numbers: [9007199254740993, -1] items { sku: "a" } items { count: 2 }
  counts { key: "k" value: 1 } by_id { key: -9007199254740993 value { sku: "b" } }
  levels { key: true value: LOW } at { seconds: -2 nanos: 500000000 } boxed { value: 7 }
  [t.extra]: 5
"""
OBJECT = """{
  i32: -(2 ** 31), u32: 2 ** 32 - 1, i64: 1n - 2n ** 63n, u64: 2n ** 64n - 1n,
  f: 0.5, d: 1e300, flag: true, full_text: "é😀", data: Uint8Array.of(0, 255), level: "HIGH",
  child: { right: 0 }, numbers: [2n ** 53n + 1n, -1n], items: [{ sku: "a" }, { count: 2 }],
  counts: { k: 1 }, by_id: { "-9007199254740993": { sku: "b" } }, levels: { true: "LOW" },
  at: { seconds: -2n, nanos: 5e8 }, boxed: { value: 7n }, "[t.extra]": 5,
}"""


@pytest.fixture(scope="module")
def expected():
    data = protoc(f"-I{HERE}", "--include_imports", "-o/dev/stdout", "all.proto")
    files = descriptor_pb2.FileDescriptorSet.FromString(data).file
    return text_format.Parse(TEXT, message_factory.GetMessages(files)["t.All"]())


def test_reading_and_building_agree_with_protobuf(node, expected):
    script = f"""
      const [message, object] = [All.parse(readFileSync(0)), {OBJECT}];
      assert.deepEqual(message.toDict(), object);
      for (const name of ["i32", "u32", "i64", "u64", "f", "d", "flag", "full_text", "data"]) {{
        assert.deepEqual(message[name], object[name]);
      }}
      assert.ok(All.fromDict(object).equals(message));
      process.stdout.write(All.new({{ ...object, at: new Date(-1500), boxed: 7n }}).serialize());
    """
    assert type(expected).FromString(node(script, expected.SerializeToString())) == expected


def test_formats_agree_with_protobuf(node, expected):
    script = """
      const { json, text } = JSON.parse(readFileSync(0, "utf8"));
      const message = All.parseText(text);
      assert.ok(All.fromDict(json, { json: true }).equals(message));
      assert.ok(All.parseYaml(message.toYaml()).equals(message));
      console.log(JSON.stringify({ json: message, text: message.toText() }));
    """
    given = {"json": json_format.MessageToDict(expected), "text": TEXT}
    printed = json.loads(node(script, json.dumps(given).encode()))
    assert printed["json"] == given["json"]
    assert text_format.Parse(printed["text"], type(expected)()) == expected


def test_records_come_from_standard_input(node):
    script = """
      const records = pbwalk.records(process.stdin);
      await pbwalk.writeRecords(process.stdout, records, { compression: "none" });
    """
    written = node(script, (SAMPLES / "trees.tfrecord.gz").read_bytes())
    assert written == (SAMPLES / "trees.tfrecord").read_bytes()


def test_reports_are_those_of_the_command(project, node):
    (project / "new.proto").write_text(
        (SAMPLES / "orders.proto").read_text().replace("int32 cents", "string cents")
    )
    calls = {
        'summary("trees.tfrecord")': ("summary trees.tfrecord", 0),
        'size("mlp_external.onnx", { top: 2 })': ("size --top 2 mlp_external.onnx", 0),
        'diff("mlp_external.onnx", "low_precision.onnx", { summary: true })': (
            "diff --summary mlp_external.onnx low_precision.onnx",
            1,
        ),
        'compat("orders.proto", "new.proto")': ("compat orders.proto new.proto", 1),
        'describe("Order", { schema: "orders.proto" })': ("describe -s orders.proto Order", 0),
    }
    awaited = ", ".join(f"await pbwalk.{call}" for call in [*calls, 'infer("trees.tfrecord")'])
    *reports, inferred = json.loads(node(f"console.log(JSON.stringify([{awaited}]))"))
    for report, (command, status) in zip(reports, calls.values(), strict=True):
        printed = pbwalk(*command.split(), "--to", "json", status=status, cwd=project)
        assert report == json.loads(printed)
    assert inferred == pbwalk("infer", "trees.tfrecord", cwd=project)


def test_the_manual_prints_what_its_comments_say(node):
    blocks = re.findall(r"```js\n(.*?)```", (ROOT / "docs/node.md").read_text(), re.DOTALL)
    script = "".join(blocks)
    promised = re.findall(r"console\.log\(.*; // (.*)", script)
    assert node(script, prelude="").decode().splitlines() == promised
