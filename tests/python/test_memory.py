"""A message frees what its edits replace, and nothing that was read from it notices."""

import random
import sys

import numpy
import pbwalk

ONNX = pbwalk.Schema.builtin("onnx")
Graph, Tensor = ONNX.message("GraphProto"), ONNX.message("TensorProto")
LARGE = "x" * 100_000


def churn(message):
    """Enough for it to reclaim its memory several times."""
    for _ in range(30):
        message.doc_string = LARGE
    del message.doc_string
    assert sys.getsizeof(message) < 20 * len(LARGE)


def test_a_million_replacements_stay_in_bounded_memory():
    graph = Graph.parse(Graph(name="first").serialize())
    for _ in range(1_000_000):
        graph.name = "a name of some forty characters, or so"
    assert sys.getsizeof(graph) < 200_000


def test_so_do_those_of_messages_and_lists():
    graph = Graph()
    for i in range(3000):
        graph.node = [{"name": "n" * 200}]
        graph.node[0].input = ["i" * 200]
        graph.node[0] = {"name": str(i)}
    assert sys.getsizeof(graph) < 200_000 and graph.node[0].name == "2999"


def test_the_size_is_the_roots():
    graph = Graph(node=[{"name": LARGE}])
    assert sys.getsizeof(graph.node[0]) < 1000 < len(LARGE) < sys.getsizeof(graph)


def test_views_and_arrays_keep_their_bytes():
    values = numpy.arange(1000, dtype=numpy.float32)
    tensor = Tensor(dims=[1000], data_type="FLOAT", raw_data=values)
    array = tensor.to_numpy()
    tensor.raw_data = bytes(4000)
    churn(tensor)
    tensor.string_data = [b"kept" * 100]
    view = tensor.string_data.view(0)
    del tensor.string_data
    churn(tensor)
    assert array.tolist() == values.tolist() and view == b"kept" * 100


def test_a_message_inside_hinted_bytes_keeps_them(tmp_path):
    hints = tmp_path / "box.hints"
    hints.write_text('format_version: 1 field { name: "Box.sealed" message: "Box" }')
    source = 'syntax = "proto3"; message Box { bytes sealed = 1; string doc_string = 2; }'
    box_type = pbwalk.Schema.from_source({"box.proto": source}, hints=hints).message("Box")
    box = box_type(sealed=box_type(doc_string="inside" * 100).serialize())
    inner = box.with_hints().sealed
    del box.sealed
    churn(box)
    assert inner.doc_string == "inside" * 100


def test_parts_stay_live_through_swaps_that_reclaim():
    graph = Graph(node=[{"name": str(i), "doc_string": "d" * 5000} for i in range(9)])
    nodes, model = graph.node, list(graph.node)
    removed = model.pop()
    del nodes[-1]
    for seed in range(40):
        random.Random(seed).shuffle(nodes)
        random.Random(seed).shuffle(model)
    for node in *model, removed:
        node.name += "!"
    assert [node.name for node in nodes] == [node.name for node in model]
    assert removed.name == "8!" and sys.getsizeof(graph) < 400_000
