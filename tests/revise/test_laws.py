"""What holds for every edit of every text, on seeded random ones."""

import json
import os
import re
from collections import Counter
from functools import cache
from random import Random

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf import text_format as text_oracle

from tests.revise import scribe
from tests.support.cli import ROOT, pbwalk, protoc

FOLDER = ROOT / "tests/revise"
SCHEMA = ("-s", FOLDER / "config.proto", "-t", "c.Node")
COUNT = 25 * int(os.environ.get("PBWALK_EFFORT", "1"))
SCRIBES = {"text": scribe.TextScribe, "json": scribe.JsonScribe, "yaml": scribe.YamlScribe}
EVERYWHERE = 'find("c.Node") |= ({})'
NEW = '{name: "new: #1", dims: [1, 2], child: {is_on: true}, by_number: {"4": "x\\ny"}}'

ADDITIONS = [
    ".max_size = 5",
    '.blob = "AP8=" | .span = "1.5s" | .boxed = 3 | .data = {k: [1, {a: null}, "no"]}',
    '.dims += [8, 9] | .tags = ["first"] + .tags',
    f".items += [{NEW}]",
    f".items = [{NEW}, {{}}] + .items",
    f".items |= .[:1] + [{NEW}] + .[1:]",
    f'.by_name.z = {NEW} | .by_number["9"] = ""',
]
MOVES = [
    ".items |= reverse",
    ".items |= sort_by(.name) | .tags |= sort",
    ".dims |= sort",
    ".items |= .[1:] + .[:1] | .dims |= reverse",
]
OTHERS = [
    "del(.n, .name)",
    "del(.child, .items, .is_on, .tags)",
    "del(.items[0], .dims[0], .tags[-1])",
    'del(.items[-1], .dims[1:3], .by_name.a, .by_number["1"])',
    ".dims |= map(select(. > 1)) | .items |= map(select(.n > 0))",
    '.dims |= unique | .tags |= map(. + "\\nz")',
    ".items |= (reverse | map(.n += 1 | del(.name, .dims)))",
    '.n = 0 | .name = "" | .is_on = false | .ratio = 1e20 | .mode = 2',
    ".right = {n: 1}",
    'del(.dims, .mode) | .max_size = 1 | .tags |= .[1:] + ["t"]',
    '.by_name |= with_entries(.key += "x") | .by_number["2"] = ""',
    '.any = {"@type": "type.googleapis.com/google.protobuf.Duration", value: "2s"}',
    ".items |= map({name, dims})",
    "{}",
]


@cache
def node_class():
    pool = descriptor_pool.DescriptorPool()
    stored = protoc(f"-I{FOLDER}", "--include_imports", "-o/dev/stdout", "config.proto")
    for file in descriptor_pb2.FileDescriptorSet.FromString(stored).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("c.Node"))


@cache
def documents(format):
    """Pairs of a message and its text."""
    pairs = []
    for seed in range(COUNT):
        random = Random(seed)
        message = scribe.random_node(random)
        text = SCRIBES[format](random).document(message)
        pairs.append((message, text.replace("\n", "\r\n") if seed % 7 == 6 else text))
    return pairs


def edit_all(format, expression):
    """Each document as it is edited. They go through one stream."""
    texts = [text for _, text in documents(format)]
    if format == "yaml":
        edited = pbwalk("edit", expression, *SCHEMA, "--from=yaml", "-o-", stdin="".join(texts))
        return re.split(r"(?m)^(?=---)", edited)[1:]
    framing = (f"--from={format}", "--framing=separated")
    return pbwalk("edit", expression, *SCHEMA, *framing, "-o-", stdin="\x1e".join(texts)).split(
        "\x1e"
    )


@cache
def binary_stream():
    lines = "".join(json.dumps(message) + "\n" for message, _ in documents("json"))
    flags = ("--from=json", "--framing=lines", "--to=binary")
    return pbwalk("convert", *SCHEMA, *flags, stdin=lines, binary=True)


def as_dicts(data, *flags):
    lines = pbwalk("convert", *SCHEMA, *flags, "--to=json", stdin=data).splitlines()
    return [json.loads(line) for line in lines]


@cache
def edited_in_binary(expression):
    flags = ("--from=binary", "--framing=delimited")
    edited = pbwalk("edit", expression, *SCHEMA, *flags, "-o-", stdin=binary_stream(), binary=True)
    return as_dicts(edited, *flags)


def read_back(format, texts):
    """By Python's protobuf, which has no reader of YAML."""
    if format == "yaml":
        return as_dicts("".join(texts), "--from=yaml")
    pool = node_class().DESCRIPTOR.file.pool
    parse = text_oracle.Parse if format == "text" else json_format.Parse
    messages = [parse(text, node_class()(), descriptor_pool=pool) for text in texts]
    return [json_format.MessageToDict(message, descriptor_pool=pool) for message in messages]


def comments_of(text):
    return Counter(re.findall(r"# c\d+", text))


def is_within(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


@pytest.mark.parametrize("format", SCRIBES)
@pytest.mark.parametrize("change", ADDITIONS + MOVES + OTHERS)
def test_the_result_reads_as_the_same_edit_on_binary(format, change):
    expression = EVERYWHERE.format(change)
    results = edit_all(format, expression)
    pairs = zip(read_back(format, results), edited_in_binary(expression), strict=True)
    for (_, before), after, (read, wanted) in zip(documents(format), results, pairs, strict=True):
        both = f"{before}\n========\n{after}"
        assert read == wanted, both
        assert not comments_of(after) - comments_of(before), both
        if change not in OTHERS:
            assert comments_of(after) == comments_of(before), both
        if change in ADDITIONS:
            assert is_within("".join(before.split()), after), both
        if "\r" in before and after.strip():
            assert after.count("\n") == after.count("\r\n"), both
        assert not re.search(r"(?m)[ \t]\r?$", after) or re.search(r"(?m)[ \t]\r?$", before), both


@pytest.mark.parametrize("format", SCRIBES)
def test_changing_a_scalar_changes_only_its_text(format):
    expression = (
        f"(.. | numbers | select(. == {scribe.NUMBER})) = 123456"
        f' | (.. | strings | select(. == "{scribe.WORD}")) = "other"'
    )
    before = [text for _, text in documents(format)]
    wanted = [t.replace(str(scribe.NUMBER), "123456").replace(scribe.WORD, "other") for t in before]
    assert wanted != before
    for result, each in zip(edit_all(format, expression), wanted, strict=True):
        assert result == each
