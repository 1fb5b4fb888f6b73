"""The corpus's messages in every format, against protoc and Python's protobuf."""

import csv
import functools
import json
import os
import re
from pathlib import Path

import pytest
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    json_format,
    message_factory,
    text_format,
)

from tests.support.cli import pbwalk, protoc
from tests.support.typed import typed

CORPUS = Path(os.environ["CORPUS"])
with (CORPUS / "messages/MANIFEST.tsv").open() as manifest:
    ROWS = list(csv.DictReader(manifest, delimiter="\t"))
BINARY = [row for row in ROWS if row["format"] == "binary"]


def name_of(row):
    return row["path"]


def content(row):
    return (CORPUS / "messages" / row["path"]).read_bytes()


def convert(row, data, source, target):
    root = CORPUS / "proto" / row["proto_set"]
    schema = ["-I", root, "-s", row["proto_file"], "-t", row["type"]]
    return pbwalk("convert", *schema, "--from", source, "--to", target, stdin=data, binary=True)


@functools.cache
def pool_of(proto_set, proto_file):
    root = CORPUS / "proto" / proto_set
    files = protoc("-I", root, proto_file, "--include_imports", "-o", "/dev/stdout")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(files).file:
        pool.Add(file)
    return pool


def read_by_python(row, data, form):
    """Its content, as bytes that are equal for equal messages."""
    pool = pool_of(row["proto_set"], row["proto_file"])
    message = message_factory.GetMessageClass(pool.FindMessageTypeByName(row["type"]))()
    if form == "binary":
        message.ParseFromString(data)
    else:
        reader = json_format if form == "json" else text_format
        reader.Parse(data, message, descriptor_pool=pool)
    return message.SerializeToString(deterministic=True)


@pytest.mark.parametrize("row", BINARY, ids=name_of)
def test_text_and_raw_equal_protoc(row):
    data = content(row)
    schema = ["-I", CORPUS / "proto" / row["proto_set"], row["proto_file"]]
    assert convert(row, data, "binary", "text") == protoc(
        *schema, "--decode", row["type"], stdin=data
    )
    assert pbwalk("raw", stdin=data, binary=True) == protoc("--decode_raw", stdin=data)


@pytest.mark.parametrize("row", ROWS, ids=name_of)
def test_content_survives_text_and_json(row):
    expected = read_by_python(row, content(row), row["format"])
    binary = convert(row, content(row), row["format"], "binary")
    assert read_by_python(row, binary, "binary") == expected
    for form in ["text", "json"]:
        written = convert(row, binary, "binary", form)
        back = convert(row, written, form, "binary")
        if form == "json" and b'"@type"' in written:
            # The bytes inside an Any come back in canonical order.
            assert convert(row, back, "binary", form) == written
        else:
            assert back == binary
    # No other reader takes an Any whose type no schema has.
    if b'"@value"' not in written:
        assert read_by_python(row, written, "json") == expected


@pytest.mark.parametrize("row", ROWS, ids=name_of)
def test_queries_read_what_python_reads(row):
    message_type = pool_of(row["proto_set"], row["proto_file"]).FindMessageTypeByName(row["type"])
    data = read_by_python(row, content(row), row["format"])
    expected = typed(message_factory.GetMessageClass(message_type).FromString(data))
    schema = ["-I", CORPUS / "proto" / row["proto_set"], "-s", row["proto_file"], "-t", row["type"]]
    path = CORPUS / "messages" / row["path"]
    query = "., (to_entries | map({(.key): .value}) | add // {})"
    whole, by_field = pbwalk("query", *schema, "--no-hints", query, path, binary=True).splitlines()
    assert expected == json.loads(whole)
    assert expected == json.loads(by_field)


WRITTEN = [row for row in ROWS if row["format"] != "binary"]
# Neither the names of enum values nor base64.
STRINGS = 'strings | select(test("[a-z]") and (split("") | length) % 4 > 0)'
EDITS = [
    f'(.. | {STRINGS}) |= . + "é"',
    "(.. | arrays) |= reverse",
    "(.. | arrays) |= . + .[:1]",
    "del(.. | arrays | .[0])",
    "del(.. | objects | .[]? | numbers, booleans)",
]


def edit(row, expression, data, form):
    root = CORPUS / "proto" / row["proto_set"]
    schema = ["-I", root, "-s", row["proto_file"], "-t", row["type"], "--no-hints"]
    return pbwalk("edit", expression, *schema, "--from", form, "-o-", stdin=data, binary=True)


@pytest.mark.parametrize("expression", EDITS)
@pytest.mark.parametrize("row", WRITTEN, ids=name_of)
def test_an_edit_of_text_reads_as_that_of_binary(row, expression):
    binary = convert(row, content(row), row["format"], "binary")
    expected = read_by_python(row, edit(row, expression, binary, "binary"), "binary")
    edited = edit(row, expression, content(row), row["format"])
    assert read_by_python(row, edited, row["format"]) == expected
    in_yaml = edit(row, expression, convert(row, binary, "binary", "yaml"), "yaml")
    assert read_by_python(row, convert(row, in_yaml, "yaml", "binary"), "binary") == expected


@pytest.mark.parametrize("which", ["first", "last"])
@pytest.mark.parametrize("row", WRITTEN, ids=name_of)
def test_changing_one_scalar_changes_only_its_text(row, which):
    before = content(row)
    path = f"{which}(path(.. | numbers, ({STRINGS})))"
    change = f'getpath({path}) |= if type == "number" then 987654 else "987654" end'
    head, tail = re.split(rb'"?987654"?', edit(row, change, before, row["format"]))
    assert before.startswith(head) and before.endswith(tail)
    assert re.fullmatch(rb'"([^"\\]|\\.)*"|[-.\w]+', before[len(head) : len(before) - len(tail)])
