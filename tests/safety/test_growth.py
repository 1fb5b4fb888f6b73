"""Loops whose every turn once cost as much as all their data. At these sizes that took minutes, so
the cap on time tells the two apart on any machine."""

import json
import random

import pytest

from tests.safety.capped import INSTRUMENTED, PLAIN_CRATE, capped, head, meets, succeeds, varint
from tests.support.cli import protoc, run

CRATE = [*PLAIN_CRATE, "--from", "binary"]
COUNT = 20_000 if INSTRUMENTED else 100_000


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def field(number, payload):
    return head(number, len(payload)) + payload


def answer(expression, data, *flags):
    return json.loads(succeeds("query", "-c", expression, *(flags or CRATE), stdin=data))


def notes(pairs):
    return b"".join(field(10, b"\x08" + varint(k) + field(2, v.encode())) for k, v in pairs.items())


@pytest.mark.parametrize("order", ["$i", "(-$i - 1)", "($i * 7919 % $n)"])
def test_slices_of_a_list(order):
    data = field(4, b"".join(varint(2 * i) for i in range(COUNT)))
    expression = f"{COUNT} as $n | [range($n) as $i | .counts[{order}:{order} + 2] | add]"
    starts = [{"$i": i, "(-$i - 1)": -i - 1}.get(order, i * 7919 % COUNT) for i in range(COUNT)]
    parts = [range(COUNT)[start : start + 2] for start in starts]
    assert answer(expression, data) == [sum(part) if part else None for part in parts]


def test_slices_of_a_list_are_set_in_place():
    expression = "reduce range(.counts | length) as $i (.; .counts[$i:$i + 1] = [$i]) | .counts"
    data = field(4, b"\x02" * 50)
    assert answer(expression, data) == list(range(50))
    expression = f"[range({COUNT})] | reduce .[] as $i (.; .[$i:$i + 1] = [-$i]) | add"
    assert answer(expression, b"", "-n") == -sum(range(COUNT))


@pytest.mark.parametrize("letters", ["ab", "aé€😀"])
@pytest.mark.parametrize("source", [".name", '(.name + "")', '("" + .name)'])
def test_slices_of_a_string(letters, source):
    text = "".join(random.Random(1).choices(letters, k=2 * COUNT))
    data = field(1, text.encode())
    both_ends = "[range(0; length - 1; 2) as $i | .[$i:$i + 2] + .[-$i - 2:-$i - 1]]"
    assert answer(f"{source} | {both_ends}", data) == [
        text[i : i + 2] + text[-i - 2] for i in range(0, len(text) - 1, 2)
    ]
    tails = '[while(length > 0; .[2:]) | .[:1]] | join("")'
    assert answer(f"{source} | {tails}", data) == text[::2]


def test_a_string_that_is_cut_and_extended_in_place():
    expression = """reduce range(3000) as $i ({text: ("é" * 1000 + "x"), seen: []};
        .text |= .[:-($i % 3 + 1)] + ["ab€", "😀😀", "cdef"][$i % 3]
        | .seen += [.text | length, .[-3:]])"""
    text, seen = "é" * 1000 + "x", []
    for i in range(3000):
        text = text[: -(i % 3 + 1)] + ["ab€", "😀😀", "cdef"][i % 3]
        seen += [len(text), text[-3:]]
    assert answer(expression, b"", "-n") == {"text": text, "seen": seen}


def test_strings_of_one_size_in_successive_records():
    texts = ["é" * count + "ab" * (1000 - count) for count in range(0, 1000, 50)] * 20
    data = b"".join(varint(2003) + field(1, text.encode()) for text in texts)
    for expression in ["inputs.name", "inputs | [.name][0]"]:
        flags = ["-n", *CRATE, "--framing", "delimited"]
        assert answer(f"[{expression} | length]", data, *flags) == list(map(len, texts))
    flags = [*CRATE, "--framing", "delimited", "-j1"]
    lengths = succeeds("query", ".name | length", *flags, stdin=data).split()
    assert list(map(int, lengths)) == list(map(len, texts))


def test_every_field_of_a_wide_type(tmp_path):
    numbers = range(1, 5001)
    fields = "".join(f"int32 f{n} = {n};" for n in numbers)
    (tmp_path / "wide.proto").write_text(f'syntax = "proto3"; message Wide {{ {fields} }}')

    def records(added):
        record = b"".join(varint(n << 3) + varint(n + added) for n in numbers)
        return (varint(len(record)) + record) * (COUNT // 2500)

    flags = ["-s", "wide.proto", "-t", "Wide", "--framing", "delimited", "-o", "/dev/stdout"]
    assert succeeds("edit", ".[] += 1", *flags, stdin=records(0)) == records(1)


def test_many_fields_of_a_long_message_follow_the_rules_of_merging(tmp_path):
    singles = "".join(f"optional int32 f{n} = {n};" for n in range(20, 60))
    (tmp_path / "m.proto").write_text(
        f"""syntax = "proto2"; enum E {{ A = 1; B = 2; }}
        message M {{ optional M inner = 1; optional E e = 2; {singles}
          oneof pick {{ M left = 3; E right = 4; string word = 5; }} }}"""
    )
    rng = random.Random(2)
    for _ in range(6):
        records = [varint(rng.randrange(20, 60) << 3) + varint(i) for i in range(300)]
        for _ in range(12):
            inner = varint(rng.randrange(20, 60) << 3) + b"\x01"
            choices = [field(1, inner), field(3, inner), field(3, inner), field(5, b"w")]
            choices += [bytes([tag, rng.randrange(4)]) for tag in (0x10, 0x20)]
            records.insert(rng.randrange(len(records)), rng.choice(choices))
        data = b"".join(records)
        text = protoc("--decode=M", "m.proto", stdin=data).decode()
        known = "\n".join(line for line in text.splitlines() if not line[0].isdigit())
        clean = protoc("--encode=M", "m.proto", stdin=known.encode())
        expression = '[.["f\\(range(20; 60))", "inner", "e", "left", "right", "word"]]'
        flags = ["-s", "m.proto", "-t", "M"]
        assert answer(expression, data, *flags) == answer(expression, clean, *flags)


def edited(expression, data):
    return succeeds("edit", expression, *CRATE, "-o", "/dev/stdout", stdin=data)


def test_adding_to_a_map():
    expression = f'reduce range(1; {COUNT}) as $i (.; .notes += {{"\\($i)": "x", "1": "\\($i)"}})'
    expected = dict.fromkeys(range(1, COUNT), "x") | {1: str(COUNT - 1)}
    assert edited(expression, b"") == notes(expected)


def test_what_is_added_to_a_map_is_still_checked():
    start = '.notes += {"1": "a", "2": "b"} | '
    assert edited(start + '.notes += {"1.0": "c"}', b"") == notes({1: "c", 2: "b"})
    for added, fault in [('{"1": 5}', b"cannot put number (5)"), ('{x: "y"}', b"cannot be a")]:
        result = run("edit", start + f".notes += {added}", *CRATE, "-o", "/dev/stdout")
        assert result.returncode == 2 and fault in result.stderr


def test_deleting_from_a_map():
    pairs = dict.fromkeys(range(1, COUNT + 1), "x")
    expression = f"reduce range({COUNT * 3 // 4}) as $i (.; del(.notes[$i * 7919 % {COUNT} + 1]))"
    data = notes(pairs)
    for i in range(COUNT * 3 // 4):
        del pairs[i * 7919 % COUNT + 1]
    assert edited(expression, data) == notes(pairs)


def test_an_object_with_keys_deleted_and_added_keeps_its_order():
    expression = """reduce range(3000) as $i ({pairs: {}, copies: []};
        .pairs += {"\\($i * 7 % 211)": $i} | del(.pairs["\\($i * $i % 211)"])
        | if $i % 97 == 0 then del(.pairs["1", "2"]) else . end
        | if $i % 50 == 0 then .copies += [.pairs, (.pairs | length, has("5"))] else . end
        | if $i % 400 == 0 then .copies += [.pairs | keys_unsorted] else . end)"""
    pairs, copies = {}, []
    for i in range(3000):
        pairs[str(i * 7 % 211)] = i
        for key in [i * i % 211, *([1, 2] if i % 97 == 0 else [])]:
            pairs.pop(str(key), None)
        copies += [dict(pairs), len(pairs), "5" in pairs] if i % 50 == 0 else []
        copies += [list(pairs)] if i % 400 == 0 else []
    expected = json.dumps({"pairs": pairs, "copies": copies})
    assert json.dumps(answer(expression, b"", "-n")) == expected


def test_deleting_below_each_element():
    expression = "reduce range(.parts | length) as $i (.; del(.parts[$i].name))"
    assert edited(expression, field(8, field(1, b"x")) * COUNT) == field(8, b"") * COUNT


def test_many_hints(tmp_path):
    count = COUNT // 10
    types = "".join(f"message Type{i} {{ bytes b = 1; }}" for i in range(count))
    wide = "".join(f"bytes f{n} = {n};" for n in range(1, 1001))
    (tmp_path / "many.proto").write_text(
        f"""syntax = "proto3"; package many; {types} message Wide {{ {wide} }}
        message Top {{ map<string, bytes> blobs = 1; map<string, Wide> wides = 2; }}"""
    )
    hint = """type {{ name: "many.Type{i}" root {{}} }}
        type {{ name: "many.Top" definitions: "def f{i}: {i};" summary: "{{last: f{i}}}" }}
        field {{ name: "many.Top.blobs" key: "k{i}" text: true }}
        field {{ name: "many.Top.wides" key: "k" path: "f{n}" text: true }}
        field {{ name: "other.Type{i}.b" name: "many.Typo{i}.b" text: true }}"""
    hints = "".join(hint.format(i=i, n=i % 1000 + 1) for i in range(count))
    (tmp_path / "many.hints").write_text("format_version: 1\n" + hints)
    data = b"".join(field(1, field(1, key) + field(2, b"hi")) for key in (b"k777", b"plain"))
    data += field(2, field(1, b"k") + field(2, field(1, b"a") + field(1000, b"z")))
    flags = ["-s", "many.proto", "--hints", "many.hints", "-t", "Top"]
    result = capped("query", "-c", ".", *flags, stdin=data)
    assert json.loads(result.stdout) == {
        "blobs": {"k777": "hi", "plain": "aGk="},
        "wides": {"k": {"f1": "a", "f1000": "z"}},
    }
    assert result.stderr.count(b"hint skipped") == count
    assert b'did you mean "many.Type0"' in result.stderr and b'other.Type0"' not in result.stderr


def test_records_that_are_kept_cost_their_own_size():
    record = field(12, bytes(997))
    data = (varint(len(record)) + record) * 60_000
    flags = ["-n", "-j1", *CRATE, "--framing", "delimited"]
    sample = "[inputs | select(input_record_number % 200 == 0)] | map(.stamp | length) | add"
    limits = {"stdin": data, "memory": 24 << 20}
    assert succeeds("query", sample, *flags, "--max-memory", "2M", **limits) == b"299100\n"
    large = field(12, bytes(50_000))
    data = (varint(len(large)) + large) * 400
    every = "[inputs] | map(tojson | length) | length"
    meets("--max-memory", "query", every, *flags, "--max-memory", "8M", stdin=data)
    assert succeeds("query", every, *flags, "--max-memory", "32M", stdin=data) == b"400\n"
