"""Binary edits: their meaning against Python protobuf, and their bytes against the wire format."""

import base64
import json
import os
from random import Random

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from tests.support.cli import ROOT, failure, pbwalk, protoc

FOLDER = ROOT / "tests/edit"
OPTIONS = ["-s", FOLDER / "kinds.proto", "-t", "kinds.Item", "--from=binary", "--framing=single"]


def edit(expression, data):
    return pbwalk("edit", expression, *OPTIONS, "-o", "-", stdin=data, binary=True)


@pytest.fixture(scope="module")
def item_class():
    files = protoc("-I", FOLDER, "kinds.proto", "--include_imports", "-o", "/dev/stdout")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(files).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("kinds.Item"))


SCALARS = {
    "small": [0, -1, 2**31 - 1],
    "text": ["", "é", "x" * 200],
    "second": [0, 2**64 - 1],
    "third": [b"", b"\xff\x00"],
    "open": [0, 1, 7],
    "closed": [1, 2],
    "ratio": [0.0, -1.5],
    "precise": [0.0, 0.1],
    "flag": [False, True],
}
LISTS = {
    "packed": [0, -1, -(2**63)],
    "expanded": [0, 2**32 - 1],
    "names": ["", "a"],
    "closeds": [1, 2],
}


def literal(value):
    return json.dumps(base64.b64encode(value).decode() if isinstance(value, bytes) else value)


def change(random, message, depth=0):
    """Makes a random change in Python, and returns the same as an edit of `@`."""
    kind = random.randrange(12 if depth < 4 else 7)
    if kind < 2:
        name = random.choice(list(SCALARS))
        value = random.choice(SCALARS[name])
        setattr(message, name, value)
        return f"@.{name} {random.choice(['=', '|='])} {literal(value)}"
    if kind == 2:
        name = random.choice(message.DESCRIPTOR.fields).name
        message.ClearField(name)
        return f"del(@.{name})"
    if kind < 5:
        name = random.choice(list(LISTS))
        values, value = getattr(message, name), random.choice(LISTS[name])
        index = random.randrange(len(values) + 2)
        if index >= len(values):
            values.append(value)
            return f"@.{name} += [{literal(value)}]"
        if kind == 3:
            values[index] = value
            return f"@.{name}[{index}] = {literal(value)}"
        del values[index : index + 2]
        return f"del(@.{name}[{index}:{index + 2}])"
    if kind == 5:
        key = random.choice([-1, 0, 5])
        if message.by_number.pop(key, None) is not None:
            return f'del(@.by_number["{key}"])'
        message.by_number[key] = "v"
        return f'@.by_number[{key}] = "v"'
    if kind == 6:
        if len(message.items) > 1:
            del message.items[0]
            return "del(@.items[0])"
        added = {"small": 3, "byName": {"k": {"names": ["n"]}}, "closed": "CLOSED_TWO"}
        json_format.ParseDict(added, message.items.add())
        return f"@.items += [{json.dumps(added)}]"
    if kind == 7 and message.items:
        step, child = ".items[-1]", message.items[-1]
    elif kind == 8:
        key = random.choice("ab")
        step, child = f".by_name.{key}", message.by_name[key]
    else:
        name = random.choice(["child", "first", "group"])
        step, child = f".{name}", getattr(message, name)
    child.SetInParent()
    return f"@{step} //= {{}} | " + change(random, child, depth + 1).replace("@", "@" + step)


def test_random_edits_mean_what_they_do_in_python(item_class):
    for seed in range(60 * int(os.environ.get("PBWALK_EFFORT", "1"))):
        random = Random(seed)
        # Messages that follow one another merge, which splits, repeats and reorders fields.
        data = b"\xf8\x7f\x01"
        for _ in range(random.randint(1, 3)):
            part = item_class()
            for _ in range(25):
                change(random, part)
            data += part.SerializeToString()
        expected = item_class.FromString(data)
        expression = " | ".join(change(random, expected) for _ in range(12)).replace("@", "")
        assert item_class.FromString(edit(expression, data)) == expected, expression


UNKNOWN = "f87f8100 "


@pytest.mark.parametrize(
    ("expression", "before", "after"),
    [
        # Order, unknown fields, padded varints and a wrong wire type all stay.
        ('.text = "bc"', UNKNOWN + "120161 088100 1005", UNKNOWN + "12026263 088100 1005"),
        (".child.small = 2", "1a06 120161 08 8100" + UNKNOWN, "1a05 120161 0802" + UNKNOWN),
        (".small = 1", "0805 088100", "0805 088100"),
        (".small = 2", "0805 120161 0801", "120161 0802"),
        ('.text = "a"', "0801 1a00", "0801 120161 1a00"),
        (".child.child.open = 0", "", "1a02 1a00"),
        (".open = 0", "6801", ""),
        (".child.text = null | del(.items[3], .first.small)", "0801", "0801"),
        (".. |= .", "22820008 01 2a0101 2802" + UNKNOWN, "22820008 01 2a0101 2802" + UNKNOWN),
        ('.child = {small: 1, text: "a"}', "1a05 120161 0801", "1a05 120161 0801"),
        # Elements stay in their places, in the encoding they had.
        ("del(.items[0])", "2200 0801 2282000802", "0801 2282000802"),
        ('.names[1] = "c"', "3a810061 0801 3a0162", "3a810061 0801 3a0163"),
        (".packed += [1]", "2801 0801", "2801 2802 0801"),
        (".packed += [1]", "0801", "0801 2a0102"),
        (".expanded += [1]", "", "3501000000"),
        (
            '.by_number[0] = "b"',
            "4a05 120161 0802 4a03 120161",
            "4a05 120161 0802 4a05 0800 120162",
        ),
        # A member of a oneof that was replaced must not come back.
        ("del(.second)", "52020801 5801", ""),
        ('.first.text = "a"', "52020801 5801", "5203 120161"),
        ("del(.first)", "52020801 5801", "52020801 5801"),
        # Numbers that a closed enum lacks are unknown fields.
        ('.closed = "CLOSED_TWO"', "7001 7009", "7009 7002"),
        ("del(.closeds)", "7a03 010902", "7809"),
        (".group.small = 1", "9b01" + UNKNOWN + "9c01", "9b01 0801" + UNKNOWN + "9c01"),
        ('.["[kinds.note]"] = "a"', "", "a206 0161"),
        (".child += {small: 1}", "1a04" + UNKNOWN, "1a06 0801" + UNKNOWN),
        ("walk(numbers += 1)", "1a06 0801" + UNKNOWN, "1a06 0802" + UNKNOWN),
    ],
)
def test_bytes(expression, before, after):
    assert edit(expression, bytes.fromhex(before)).hex() == bytes.fromhex(after).hex()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('.names += ["a"] | .names += ["b"] | .names += []', {"names": ["a", "b"]}),
        ('.names += ["a"] | .names |= empty', {}),
        ('.names += ["a"] | .names |= []', {}),
        (
            '.names += ["a"] | . as $old | .names += ["b"] | .child = $old',
            {"names": ["a", "b"], "child": {"names": ["a"]}},
        ),
        ('.names += ["a"] | (try (.names += [1]) catch empty) // .', {"names": ["a"]}),
        (".child.small = 1 | .child |= empty", {}),
        (".child.small = 1 | .child |= (.small += 1)", {"child": {"small": 2}}),
        (
            ".items += [{small: 1}, {small: 2}] | .items[] |= select(.small > 1)",
            {"items": [{"small": 2}]},
        ),
        (
            ".precise = 0 | .small = 1 | .precise = 1 | .precise = 0 | .precise |= . * 2",
            {"small": 1},
        ),
        ('.third = "AQID" | .third |= .[:1] + .[1:] + .[:1]', {"third": "AQIDAQ=="}),
    ],
)
def test_updates_of_what_was_already_changed(item_class, expression, expected):
    assert item_class.FromString(edit(expression, b"")) == json_format.ParseDict(
        expected, item_class()
    )


@pytest.mark.parametrize(
    "step", [".child.items += [{small: $i}]", ".child |= (.items += [{small: $i}])"]
)
def test_appending_in_a_loop(item_class, step):
    expression = f"reduce range(3000) as $i (.; {step})"
    items = item_class.FromString(edit(expression, b"")).child.items
    assert [each.small for each in items] == list(range(3000))


MESSAGE_SET = """
    syntax = "proto2";
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    message Part { optional int32 n = 1; }
    extend Set { optional Part a = 5; optional Part b = 6; }
"""
ITEM_A, ITEM_B, ITEM_UNKNOWN = "0b 1005 1a020801 0c ", "0b 1006 1a020802 0c ", "0b 1009 1a00 0c "


@pytest.mark.parametrize(
    ("expression", "before", "after"),
    [
        (
            '.["[a]"].n = 3',
            ITEM_B + ITEM_A + ITEM_UNKNOWN,
            ITEM_B + "0b 1005 1a020803 0c" + ITEM_UNKNOWN,
        ),
        ('.["[a]"].n += 2', "0b 1a020801 1005 0c", "0b 1005 1a020803 0c"),
        ('.["[b]"] = {n: 2}', ITEM_A, ITEM_A + ITEM_B),
        ('del(.["[a]"])', ITEM_A + ITEM_UNKNOWN + ITEM_A + ITEM_B, ITEM_UNKNOWN + ITEM_B),
    ],
)
def test_items_of_a_message_set(tmp_path, expression, before, after):
    (tmp_path / "set.proto").write_text(MESSAGE_SET)
    options = ["-s", tmp_path / "set.proto", "-t", "Set", "--from=binary", "--framing=single"]
    edited = pbwalk("edit", expression, *options, "-o-", stdin=bytes.fromhex(before), binary=True)
    assert edited.hex() == bytes.fromhex(after).hex()


def test_any_is_edited_as_what_it_holds(item_class):
    url = "type.googleapis.com/kinds.Item"
    made = edit(f'.any = {{"@type": "{url}", small: 1}}', b"")
    message = item_class.FromString(edit('.any.text = "a" | .any.small += 1', made))
    assert message.any.type_url == url
    assert item_class.FromString(message.any.value) == item_class(small=2, text="a")


def test_later_stages_read_the_edit():
    expression = """
        .first.small = 1 | .second = 2 | .names += ["a"] | .by_number[3] = "c" | .open = 1
        | [which("choice"), .first, .names[-1], .by_number[3], .open, has("names"), keys, byte_size]
    """
    keys = ["by_number", "names", "open", "second"]
    answer = json.loads(pbwalk("query", expression, *OPTIONS))
    assert answer == ["second", None, "a", "c", "OPEN_ONE", True, keys, 14]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (".small = 2147483648", "out of range"),
        (".second = -1", "out of range"),
        (".second = 18446744073709551616", "out of range"),
        (".packed = [-9223372036854775809]", "out of range"),
        (".ratio = 1e39", "out of range"),
        (".small = 1.5", "not a whole number"),
        ('.small = "1"', 'cannot put string ("1") in the int32 field "kinds.Item.small"'),
        (".flag = 1", "in the bool field"),
        ('.third = "no base64!"', "is not base64"),
        ('.open = "OPEN_ON"', 'did you mean "OPEN_ONE"?'),
        (".closed = 9", "closed enum"),
        ('.names = "a"', "takes an array"),
        (".names = [null]", "cannot put null"),
        ('.names[1] = "a"', "out of range for 0 elements"),
        ('.by_number.x = "a"', "cannot be a sint32 key"),
        (".child = {smal: 1}", 'did you mean "small"?'),
        ('setpath(["child", "smal"]; 1)', 'did you mean "small"?'),
        (".child = {first: {}, second: 1}", 'two members of the oneof "choice"'),
        (".strict = {id: 1} | .child = .strict", "type kinds.Item, not message (kinds.Strict)"),
        (".strict = {other: 1}", 'required field "kinds.Strict.id"'),
        (".strict.other = 1", 'required field "kinds.Strict.id"'),
        (".strict.id = 1 | del(.strict.id)", 'required field "kinds.Strict.id"'),
        ("(.small + 1) = 2", "must select parts of its input"),
        (".small", "must give the whole kinds.Item"),
        (".small = 1, .flag = true", "gives several"),
        ("empty", "gives no message"),
        ('("x" * 1048576) as $s | .child.names = [range(2048) | $s]', "2 GiB or more"),
        ('("x" * 1048576) as $s | .names = [range(2048) | $s]', "a message of 2 GiB or more"),
        ('.names += ["a"] | .names += [1]', "in the string field"),
    ],
)
def test_refusals(expression, message):
    assert message in failure("edit", expression, *OPTIONS, "-o", "-")
