"""Messages as Python objects, against Google's runtime and Python's own containers."""

import copy
import gc
import itertools
import pickle
import random
import subprocess
import sys
from collections.abc import MutableMapping, MutableSequence
from functools import partial
from types import SimpleNamespace

import numpy
import pbwalk
import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory, text_format

SOURCE = """
syntax = "proto2";
package t;
import "google/protobuf/any.proto";
enum Colour { option allow_alias = true; RED = 0; GREEN = 1; LIME = 1; }
message All {
  optional int32 small = 1 [default = 7]; optional uint64 large = 2; optional float real = 3;
  optional bool flag = 4; optional string text = 5; optional bytes data = 6;
  optional Colour colour = 7; optional All child = 8;
  repeated sint64 numbers = 9; repeated All children = 10; repeated string words = 11;
  map<string, All> named = 12; map<int32, string> numbered = 13;
  oneof choice { string left = 14; int32 right = 15; }
  optional string query = 16; optional google.protobuf.Any any = 17;
  repeated float floats = 18 [packed = true]; repeated bytes blobs = 19;
  extensions 100 to 199;
}
extend All { repeated int32 extra = 100; }
message Strict { required int32 id = 1; repeated Strict list = 2; }
"""
SCHEMA = pbwalk.Schema.from_source({"all.proto": SOURCE})
All = SCHEMA.message("t.All")
FILES = descriptor_pb2.FileDescriptorSet.FromString(SCHEMA.descriptor_set).file
GoogleAll = message_factory.GetMessages(FILES)["t.All"]
FIELDS = {
    "small": -1,
    "large": 2**64 - 1,
    "real": 0.5,
    "flag": False,
    "text": "é",
    "data": b"\0\xff",
    "colour": "GREEN",
    "child": {"child": {}},
    "numbers": [-(2**63), 0],
    "children": [{"text": "a"}, {}],
    "named": {"k": {"small": 1}},
    "numbered": {5: "five"},
    "right": 0,
}


def test_every_form_agrees_with_googles():
    ours, theirs = All.new(**FIELDS), GoogleAll(**FIELDS)
    assert ours.serialize() == theirs.SerializeToString()
    assert ours.byte_size() == theirs.ByteSize()
    assert All.parse(theirs.SerializeToString()).to_dict() == FIELDS
    assert json_format.Parse(ours.to_json(), GoogleAll()) == theirs
    assert text_format.Parse(str(ours), GoogleAll()) == theirs
    assert All.parse_json(json_format.MessageToJson(theirs)) == ours
    assert All.parse_text(text_format.MessageToString(theirs)) == ours


def test_attributes_items_and_presence():
    message = All.new(query="hidden")
    assert (message.small, "small" in message, message.child.child.text) == (7, False, "")
    assert message["query"] == "hidden" and callable(message.query)
    message.child.child.text = "set"
    message["[t.extra]"].append(1)
    message.left = "l"
    assert list(message) == ["child", "left", "query", "[t.extra]"]
    assert message.which("choice") == "left"
    message.clear("choice")
    message.query = None
    del message.child
    assert message.to_dict() == {"[t.extra]": [1]}
    assert {"numbered", "serialize"} <= set(dir(message))
    assert not hasattr(message, "absent") and not hasattr(message, "small\0")
    assert All.parse(b"\x2a\x01\xff").text == b"\xff"
    with pytest.raises(TypeError):
        hash(message)
    with pytest.raises(TypeError):
        pbwalk.Message()


@pytest.mark.parametrize(
    ("name", "value", "kind", "words"),
    [
        ("smal", 1, AttributeError, 'did you mean "small"'),
        ("small", 2**31, ValueError, "out of range"),
        ("large", 2**64, ValueError, "out of range"),
        ("large", -1, ValueError, "out of range"),
        ("small", 1.0, TypeError, "takes int32, not a float"),
        ("small", [1], TypeError, "not a list"),
        ("small", object(), TypeError, "object"),
        ("data", "text", TypeError, "takes bytes"),
        ("data", numpy.array(["a", None], object), TypeError, "ndarray"),
        ("data", memoryview(numpy.array([None], object)), TypeError, "addresses"),
        ("colour", 5, ValueError, "closed enum"),
        ("colour", pbwalk.Schema.builtin().enum("onnx.Version").values[1], TypeError, "Version"),
        ("child", {"children": [{"txt": ""}]}, KeyError, 'did you mean "text"'),
        ("words", "abc", TypeError, "takes a list, not str"),
        ("words", ["a", 1], TypeError, "takes string"),
        ("numbers", 1, TypeError, "takes a list"),
        ("numbers", numpy.array([0.5]), TypeError, "not a float"),
        ("numbered", {1: "a", "2": "b"}, TypeError, "a key of"),
        ("numbered", [1], TypeError, "takes a mapping"),
    ],
)
def test_a_bad_value_changes_nothing(name, value, kind, words):
    message = All.new(**FIELDS)
    with pytest.raises(pbwalk.Error, match=words) as caught:
        setattr(message, name, value)
    assert isinstance(caught.value, kind)
    assert message.to_dict() == FIELDS


def outcome(operation, target):
    try:
        return operation(target)
    except (IndexError, KeyError, ValueError):
        return "refused"


def test_a_repeated_field_behaves_as_a_list():
    rng = random.Random(1)
    ours, model = All.parse(b"\x48\x02\x48\x04").numbers, [1, 2]
    assert isinstance(ours, MutableSequence)
    for _ in range(3000):
        i = rng.randint(-8, 8)
        cut = slice(*(rng.choice([None, rng.randint(-6, 6) or 1]) for _ in range(3)))
        new = [rng.randint(0, 9) for _ in range(rng.randint(0, 4))]
        name, *arguments = rng.choice(
            [
                *(("__getitem__", i), ("__getitem__", cut), ("__delitem__", i), ("pop", i)),
                *(("__setitem__", i, 5), ("__setitem__", cut, new), ("__delitem__", cut)),
                *(("insert", i, 6), ("append", i), ("extend", new), ("remove", i), ("index", i)),
                *(("reverse",), ("sort",), ("__contains__", i), ("count", i)),
            ]
        )

        def operation(target, name=name, arguments=arguments):
            return getattr(target, name)(*arguments)

        assert outcome(operation, ours) == outcome(operation, model), (name, arguments)
        assert ours == model, (name, arguments)


def test_a_map_behaves_as_a_dict():
    rng = random.Random(2)
    ours, model = All.new().numbered, {}
    assert isinstance(ours, MutableMapping)
    for step in range(1000):
        key = rng.randint(-4, 4)
        name, *arguments = rng.choice(
            [
                *(("__getitem__", key), ("__setitem__", key, str(step)), ("__delitem__", key)),
                *(("get", key), ("pop", key), ("setdefault", key, "d"), ("__contains__", key)),
                *(("update", {key: "u", 0: "z"}), ("__contains__", "text")),
            ]
        )

        def operation(target, name=name, arguments=arguments):
            return getattr(target, name)(*arguments)

        assert outcome(operation, ours) == outcome(operation, model), (name, arguments)
        assert list(ours.items()) == sorted(model.items())


def test_the_rest_of_list_and_dict():
    message = All.new(words=["a"], numbered={1: "a", 2: "b"})
    assert ["<"] + message.words + message.words + [">"] == ["<", "a", "a", ">"]  # noqa: RUF005
    numbered = message.numbered
    assert 2**40 not in numbered and numbered.get(2**70) is None
    assert numbered.popitem() == (1, "a")
    numbered.update({0: "z", 2: "c"})
    assert {numbered.popitem(), numbered.popitem()} == {(0, "z"), (2, "c")}
    with pytest.raises(KeyError):
        numbered.popitem()


def test_to_dict_reaches_the_deepest_message_and_warns_of_unknown_fields():
    message = leaf = All.new()
    for _ in range(250):
        leaf = leaf.children.add()
    leaf.set_unknown_fields(b"\x98\x06\x01")
    with pytest.warns(UserWarning, match="unknown fields"):
        fields = message.to_dict()
    for _ in range(250):
        (fields,) = fields["children"]
    assert fields == {}


def test_submessages_are_live_and_outlast_their_removal():
    message = All.parse(All.new(children=[{"small": n} for n in range(3)]).serialize())
    first, _, last = message.children
    for child in message.children:
        child.small += 10
    assert message.children.pop(0) == first
    first.text = last.text = "x"
    message.children += [first]
    message.children.add(small=1).flag = True
    message.named.setdefault("k").small = 2
    assert message.to_dict() == {
        "children": [
            *({"small": 11}, {"small": 12, "text": "x"}),
            *({"small": 10, "text": "x"}, {"small": 1, "flag": True}),
        ],
        "named": {"k": {"small": 2}},
    }


def swap(items, i, j):
    items[i], items[j] = items[j], items[i]


def rotate(items):
    items.append(items[0])
    del items[0]


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda m: m.children.sort(key=lambda child: -child.small % 3),
        lambda m: m.children.sort(key=lambda child: child.small % 2, reverse=True),
        lambda m: m.children.reverse(),
        lambda m: setattr(m, "children", list(m.children)),
        lambda m: setattr(m, "children", [child for child in m.children if child.small % 2]),
        lambda m: m.children.__setitem__(2, m.children[2]),
        lambda m: m.children.__setitem__(slice(1, 4), m.children[3:0:-1]),
        lambda m: m.children.__setitem__(slice(None, None, 2), m.children[4::-2]),
        lambda m: m.children.__delitem__(slice(None, None, -2)),
        lambda m: swap(m.children, 0, 3),
        lambda m: rotate(m.children),
        lambda m: random.Random(3).shuffle(m.children),
    ],
)
def test_messages_follow_a_rearranged_list_as_objects_do(rearrange):
    ours = All.parse(All.new(children=[{"small": n} for n in range(5)]).serialize())
    model = SimpleNamespace(children=[SimpleNamespace(small=n) for n in range(5)])
    for message in ours, model:
        held = list(message.children)
        rearrange(message)
        for child in held:
            child.small += 100
    assert [child.small for child in ours.children] == [child.small for child in model.children]


def test_a_message_assigned_to_its_own_field_stays_live():
    message = All.new(child={}, named={"a": {}, "b": {}})
    child, a, b = message.child, *message.named.values()
    message.child = message.child
    message.named["a"] = message.named["a"]
    message.named.update(message.named)
    message.named = {key.upper(): value for key, value in message.named.items()}
    message.children.append(child)
    child.small, a.small, b.small = 1, 2, 3
    assert message.to_dict() == {
        "child": {"small": 1},
        "children": [{}],
        "named": {"A": {"small": 2}, "B": {"small": 3}},
    }


def test_a_large_map_is_emptied_through_ever_new_views():
    """Sorting the keys for each pop would take this test past its time limit."""
    keys = range(-50_000, 50_000)
    message = All.parse(All.new(numbered=dict.fromkeys(keys, "v")).serialize())
    while message.numbered:
        key, _ = message.numbered.popitem()
        message.numbers.append(key)
        if key < 0:
            message.numbered[key + len(keys)] = "later"
    assert message.numbers == range(-50_000, 100_000)


def test_an_aligned_array_is_copied_only_if_need_be():
    values = numpy.arange(6, dtype=numpy.float32)
    tensor_type = pbwalk.Schema.builtin("onnx").message("TensorProto")
    seen = set()
    for padding in ("x" * size for size in range(8)):
        wire = All.new(text=padding, data=values, floats=values, blobs=[values]).serialize()
        message = All.parse(wire)
        tensor = tensor_type.new(name=padding, dims=[6], data_type="FLOAT", raw_data=values)
        for read, alignment in [
            (tensor_type.parse(tensor.serialize()).to_numpy, 4),
            (partial(message.view, "floats"), 4),
            (partial(message.view, "data"), 8),
            (partial(message.blobs.view, 0), 8),
        ]:
            lent, aligned = (numpy.frombuffer(read(aligned=x), "f4") for x in (False, True))
            assert aligned.ctypes.data % alignment == 0 and aligned.tolist() == values.tolist()
            was_aligned = lent.ctypes.data % alignment == 0
            assert numpy.shares_memory(lent, aligned) == was_aligned
            seen.add(was_aligned)
    assert seen == {False, True}


def test_whole_messages():
    message = All.new(numbers=[1])
    for clone in copy.copy(message), copy.deepcopy(message), message.copy():
        assert clone == message and clone.content_hash() == message.content_hash()
        clone.numbers.append(2)
        assert clone != message
    message.merge(message)
    message.merge({"small": 1})
    message.merge(bytearray(b"\x98\x06\x01"))
    assert (message.numbers, message.unknown_fields()) == ([1, 1], b"\x98\x06\x01")
    with pytest.warns(UserWarning, match="1 unknown field"):
        message.to_json()
    message.set_unknown_fields(b"\x90\x06\x02")
    assert message.serialize().endswith(b"\x02\x90\x06\x02")
    message.discard_unknown_fields()
    message.any.pack(All.new(text="in"))
    assert message.any.unpack().text == "in" and not message.unknown_fields()

    strict = SCHEMA.message("Strict").new(list=[{"id": 1}, {}])
    assert strict.missing_fields() == [".id", ".list[1].id"]
    with pytest.raises(pbwalk.DataError, match="required"):
        strict.serialize()
    assert strict.descriptor.parse(strict.serialize(partial=True), partial=True) == strict


def test_repr_stays_short():
    assert repr(All.new(colour=1, words=["a"])) == "t.All(colour='GREEN', words=['a'])"
    assert len(repr(All.new(data=bytes(10**6), numbers=range(10**4)))) < 500
    assert "cannot be read" in repr(All.parse(b"\x0f", lazy=True))


def test_enums_and_descriptors():
    colour = SCHEMA.enum("Colour")
    assert [(v.name, v.number, v.index) for v in colour] == [
        *(("RED", 0, 0), ("GREEN", 1, 1), ("LIME", 1, 2))
    ]
    assert colour.for_number(1).name == "GREEN" and colour.from_name("LIME").enum == colour
    assert colour.from_value(0).name == "RED" and colour.from_name("red") is None
    assert colour.for_number(99) is None and colour.from_value(99).number == 99
    assert All.new(colour=colour.from_name("LIME")).colour.name == "GREEN"
    assert All.field(7).enum == colour and All.field("named").is_map
    assert [field.name for field in All.oneofs["choice"]] == ["left", "right"]
    expected = [(field.name, field.number) for field in GoogleAll.DESCRIPTOR.fields]
    assert [(field.name, field.number) for field in All.fields] == expected
    assert All in SCHEMA.messages and colour in SCHEMA.enums and All.schema == SCHEMA


def test_a_pickle_carries_a_schema_loaded_at_run_time():
    message = All.new(**FIELDS)
    script = """if True:
        import pickle, sys
        message, colour, numbers, query = pickle.load(sys.stdin.buffer)
        message.text = f"{colour.name} {numbers} {next(query.run(message))}"
        pickle.dump(message, sys.stdout.buffer)
    """
    query = pbwalk.Query(".small + $n", variables={"n": 3})
    sent = pickle.dumps((message, message.colour, message.numbers, query))
    received = subprocess.check_output([sys.executable, "-c", script], input=sent)
    message.text = f"GREEN {FIELDS['numbers']} 2"
    assert pickle.loads(received) == message


def test_numbers_and_bytes_reach_numpy_without_a_copy():
    values = numpy.arange(5, dtype=numpy.float32)
    wire = All.new(floats=values, numbers=numpy.arange(3), data=b"abc", blobs=[b"x"]).serialize()
    assert GoogleAll.FromString(wire).floats == list(values)
    message = All.parse(wire)
    source = numpy.frombuffer(wire, numpy.uint8)
    floats = numpy.asarray(message.floats)
    assert floats.dtype == numpy.float32 and not floats.flags.writeable
    for view in floats, message.view("data"), message.blobs.view(0):
        assert numpy.shares_memory(view, source)
    assert numpy.asarray(message.numbers).tolist() == [0, 1, 2]
    assert numpy.asarray(All.new(words=["a"]).words).tolist() == ["a"]
    assert numpy.asarray(All.new().floats).shape == (0,)
    message.floats[0] = numpy.float32(9)
    message.small, message.flag = numpy.int8(3), numpy.True_
    message.numbers.extend(numpy.arange(6, dtype=numpy.int16)[::3])
    assert (message.floats[0], message.small, message.numbers) == (9, 3, [0, 1, 2, 0, 3])
    assert All.new(data=values, real=2**70).to_dict() == {"data": values.tobytes(), "real": 2**70}
    del message, wire, source
    gc.collect()
    assert floats.tolist() == list(values)


def test_objects_may_be_collected_in_any_order():
    for order in itertools.permutations(range(4)):
        wire = All.new(children=[{"words": ["a", "b"]}]).serialize()
        references = sys.getrefcount(wire)
        root = All.parse(wire)
        child = root.children[0]
        objects = dict(enumerate([root, child, child.words, iter(child.words)]))
        readers = [lambda r: r.children[0].words, lambda c: c.words, list, lambda i: ["a", next(i)]]
        next(objects[3])
        del root, child
        for index in order:
            assert readers[index](objects.pop(index)) == ["a", "b"]
        assert sys.getrefcount(wire) == references


def test_a_built_in_type_in_an_any_outlives_the_schema_that_found_it():
    holder = pbwalk.Schema.load(["google/protobuf/any.proto"]).message("Any")
    content = holder.parse(b"\n\x1ax/google.protobuf.Duration\x12\x02\x08\x03").unpack()
    del holder
    gc.collect()
    assert (content.descriptor.full_name, content.seconds) == ("google.protobuf.Duration", 3)


def test_yaml_and_readable_text(tmp_path):
    node_type = pbwalk.Schema.builtin().message("onnx.NodeProto")
    node = node_type.parse_yaml("name: é\ninput: [no, 007]\n")
    assert list(node.input) == ["no", "007"]
    assert node.to_yaml(indent=4) == 'input:\n    - "no"\n    - "007"\nname: é\n'
    assert node.to_text(readable=True).endswith('name: "é"\n')
    pbwalk.write_records(tmp_path / "nodes.yaml", [node, node])
    assert list(pbwalk.records(tmp_path / "nodes.yaml", type=node_type)) == [node, node]
    assert pbwalk.loads(node.to_yaml().encode(), type=node_type, format="yaml") == node
