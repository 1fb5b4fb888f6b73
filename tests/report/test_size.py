"""pbwalk size."""

import json
import shutil
from xml.etree import ElementTree

import numpy
import onnx
import pytest

from tests.support.cli import ROOT, SAMPLES, failure, pbwalk

HERE = ROOT / "tests/report"
SHOP = ["-s", HERE / "shop.proto", "--hints", HERE / "shop.txtpb", "-t", "Shop"]
BINARY = [
    "control_flow.onnx",
    "convnet.meta",
    "classifier_savedmodel/saved_model.pb",
    "trees.tfrecord",
    "events.out.tfevents.train.v1",
]


def measure(*arguments, **options):
    return json.loads(pbwalk("size", "--to", "json", *arguments, **options))


def nodes(node):
    yield node
    for child in node.get("children", []):
        yield from nodes(child)


def fields(report):
    return {
        node["path"]: node for node in nodes(report["tree"]) if node["kind"] in ("field", "key")
    }


@pytest.mark.parametrize("name", BINARY)
def test_the_parts_add_up_to_the_file(name):
    size = (SAMPLES / name).stat().st_size
    report = measure(SAMPLES / name)
    assert report["bytes"] == report["tree"]["bytes"] == size
    for node in nodes(report["tree"]):
        if "children" in node:
            assert sum(child["bytes"] for child in node["children"]) == node["bytes"]

    table = pbwalk("size", SAMPLES / name).split("\n\n")[1].splitlines()
    column = table[0].index("field")
    rows = [(len(row) - len(row[column:].lstrip("│├└ ")), row.split()[0]) for row in table[1:]]
    leaves = [a[1] for a, b in zip(rows, [*rows[1:], (0,)], strict=True) if b[0] <= a[0]]
    assert sum(int(each.replace(",", "")) for each in leaves) == size


def test_sizes_and_counts_equal_those_of_python_protobuf():
    path = SAMPLES / "low_precision.onnx"
    graph = onnx.load(path).graph
    report = measure(path, "--top", "1000")
    found = fields(report)
    for name in ["node", "initializer", "output"]:
        only = onnx.GraphProto(**{name: getattr(graph, name)})
        node = found[f".graph.{name}[]"]
        assert (node["bytes"], node["count"]) == (only.ByteSize(), len(getattr(graph, name)))
    counted = found[".graph.initializer[].int32_data[]"]["count"]
    assert counted == sum(len(tensor.int32_data) for tensor in graph.initializer)

    largest = {each["path"]: each for each in report["largest"]}
    for index, tensor in enumerate(graph.initializer):
        element = largest[f".graph.initializer[{index}]"]
        assert element["bytes"] == onnx.GraphProto(initializer=[tensor]).ByteSize()
        type_name = onnx.TensorProto.DataType.Name(tensor.data_type)
        assert element["description"] == f'"{tensor.name}" {type_name}[5]'
    sizes = [each["bytes"] for each in report["largest"]]
    assert sizes == sorted(sizes, reverse=True)
    assert measure(path, "--top", "3")["largest"] == report["largest"][:3]


def test_streams_are_measured_by_key_and_as_plain_binary():
    plain, packed = measure(SAMPLES / "trees.tfrecord"), measure(SAMPLES / "trees.tfrecord.gz")
    assert packed["tree"] == plain["tree"]
    assert packed["stored_bytes"] == (SAMPLES / "trees.tfrecord.gz").stat().st_size
    assert fields(plain)['.features.feature["label"]']["count"] == plain["records"] == 20
    assert plain["tree"]["children"][-1] == {"path": ".", "kind": "framing", "bytes": 20 * 16}
    assert (
        measure(SAMPLES / "trees.tfrecord", "--limit", "2")["tree"]["children"][-1]["bytes"] == 32
    )
    binary, text = (measure(SAMPLES / f"convnet_frozen.{end}") for end in ["pb", "pbtxt"])
    assert text["tree"] == binary["tree"]


def test_depth_limits_the_paths():
    assert set(fields(measure(SAMPLES / "trees.tfrecord", "--depth", "2"))) == {
        ".features",
        ".features.feature",
    }


def test_hinted_bytes_unknown_fields_and_merged_messages():
    content = b"\x4a\3\n\1a" + b"\xf8\1\1" + b"\x5a\2\x12\0" + b"\x5a\6\x12\4\n\2ab"
    report = measure(*SHOP, "--from", "binary", stdin=content)
    assert fields(report)[".sealed.name"]["bytes"] == 3
    assert {"path": ".", "kind": "unknown", "bytes": 3, "count": 1} in report["tree"]["children"]
    assert report["largest"][0] == {"path": ".branch.items[1]", "bytes": 6}


def test_a_map_with_many_keys_makes_few_rows():
    content = json.dumps({"by_name": {str(n): {"count": 1} for n in range(1000)}})
    (by_name,) = measure(*SHOP, "--from", "json", stdin=content)["tree"]["children"]
    assert len(by_name["children"]) == 65
    assert (by_name["children"][0]["kind"], by_name["children"][0]["count"]) == ("other_keys", 936)


def test_the_picture_is_well_formed_and_names_stay_text(tmp_path):
    content = json.dumps({"by_name": {"<script>&\x1b\uffff": {"note": "x" * 99}}, "name": "a" * 50})
    pbwalk("size", *SHOP, "--from", "json", "--svg", tmp_path / "p.svg", stdin=content)
    picture = ElementTree.parse(tmp_path / "p.svg").getroot()
    tags = {element.tag.split("}")[1] for element in picture.iter()}
    assert tags == {"svg", "style", "g", "rect", "title", "text"}
    heights = {
        box[1].text.split("\n")[0]: int(box[0].get("height")) for box in picture.findall("{*}g")
    }
    assert '.by_name["<script>&\\u001b\ufffd"].note' in heights
    assert heights[".name"] / heights[".by_name"] == pytest.approx(52 / 120, abs=0.01)


def test_the_picture_splits_the_weights_by_name(tmp_path):
    counts = {"small": 1000, "large": 6000, "middle": 3000}
    weights = [
        onnx.numpy_helper.from_array(numpy.zeros(n, "f"), name) for name, n in counts.items()
    ]
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], weights))
    onnx.save(model, tmp_path / "m.onnx")
    pbwalk("size", tmp_path / "m.onnx", "--svg", tmp_path / "p.svg")
    boxes = ElementTree.parse(tmp_path / "p.svg").getroot().findall("{*}g")
    heights = {box[2].text: int(box[0].get("height")) for box in boxes if len(box) > 2}
    for name, count in counts.items():
        share = heights[f'"{name}" FLOAT[{count}]'] / heights["raw_data"]
        assert share == pytest.approx(count / 10000, abs=0.01)


def test_an_element_without_a_key_goes_by_that_of_its_head():
    library = {"function": [{"signature": {"name": "f"}}]}
    report = measure("-t", "FunctionDefLibrary", "--from", "json", stdin=json.dumps(library))
    assert report["largest"][0]["description"] == '"f"'


def test_damage_and_overwriting_the_input_are_refused(tmp_path):
    model = shutil.copyfile(SAMPLES / "control_flow.onnx", tmp_path / "m.onnx")
    assert "is an input" in failure("size", model, "--svg", model)
    model.write_bytes(model.read_bytes()[:500])
    assert "cut short" in failure("size", model, "--svg", tmp_path / "p.svg")
    assert not (tmp_path / "p.svg").exists()
