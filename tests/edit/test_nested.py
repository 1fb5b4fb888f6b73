"""Edits whose paths lie inside one another, against the same changes made with onnx."""

import onnx
import pytest

from tests.support.cli import SAMPLES, pbwalk

MODEL = SAMPLES / "control_flow.onnx"
NODES = 'find("onnx.NodeProto")'


def rebuild(owner, keeps, attributes):
    """Filters the nodes of a graph or function, and rearranges their attributes, at every depth."""
    for index in reversed(range(len(owner.node))):
        node = owner.node[index]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                rebuild(attribute.g, keeps, attributes)
        kept = [each.SerializeToString() for each in attributes(list(node.attribute))]
        del node.attribute[:]
        node.attribute.extend(map(onnx.AttributeProto.FromString, kept))
        if not keeps(node.op_type):
            del owner.node[index]


@pytest.mark.parametrize(
    ("expression", "dropped", "part"),
    [
        ('find("onnx.GraphProto").node |= map(select(.op_type != "If"))', "If", slice(None)),
        ('find("onnx.GraphProto").node[] |= select(.op_type != "Neg")', "Neg", slice(None)),
        (f"{NODES}.attribute = []", "", slice(0)),
        (f"{NODES}.attribute[:1] = []", "", slice(1, None)),
        (f"{NODES}.attribute |= .[1:]", "", slice(1, None)),
        (f"{NODES}.attribute |= reverse", "", slice(None, None, -1)),
        (f"{NODES} |= del(.attribute)", "", slice(0)),
        ("(.. | select(.op_type?).attribute) |= .[1:]", "", slice(1, None)),
        (
            f'{NODES} |= (select(.op_type != "Neg") | .attribute |= reverse)',
            "Neg",
            slice(None, None, -1),
        ),
    ],
)
def test_a_change_does_not_move_the_paths_below_it(expression, dropped, part):
    expected = onnx.load(MODEL)
    for owner in [expected.graph, *expected.functions]:
        rebuild(owner, lambda name: name != dropped, lambda attributes: attributes[part])
    edited = pbwalk("edit", expression, MODEL, "-o", "-", binary=True)
    assert onnx.ModelProto.FromString(edited) == expected
