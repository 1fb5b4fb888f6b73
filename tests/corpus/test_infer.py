"""How often a length-delimited field is rightly taken for a message, with the schema withheld.

A field counts once in each file where it is ever not empty, and is right only if every such
occurrence is. What lies inside a message that was missed is wrong too. Run with -s for the figures.
"""

import csv
import os
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, empty_pb2
from google.protobuf.unknown_fields import UnknownFieldSet

from tests.support.cli import pbwalk, protoc

CORPUS = Path(os.environ["CORPUS"])
MESSAGES = CORPUS / "messages"
ROWS = list(csv.DictReader((MESSAGES / "MANIFEST.tsv").read_text().splitlines(), delimiter="\t"))
LENGTH, GROUP = 2, 3


def type_in(folder, file, name):
    content = protoc("-I", folder, file, "--include_imports", "-o/dev/stdout")
    pool = descriptor_pool.DescriptorPool()
    for each in descriptor_pb2.FileDescriptorSet.FromString(content).file:
        pool.Add(each)
    return pool.FindMessageTypeByName(name)


def records_of(data):
    return UnknownFieldSet(empty_pb2.Empty.FromString(data))


def raw_tree(data):
    """For each record that protoc prints, the same for its content, or None."""
    stack = [[]]
    for line in map(bytes.strip, protoc("--decode_raw", stdin=data).splitlines()):
        if line == b"}":
            stack.pop()
        else:
            stack[-1].append([] if line.endswith(b" {") else None)
            stack += [stack[-1][-1]] if line.endswith(b" {") else []
    return stack[0]


def judge(records, truth, guess, raw, verdicts):
    """`guess` and `raw` are None inside a message that they missed."""
    extensions = {it.number: it for it in truth.file.pool.FindAllExtensions(truth)}
    for index, record in enumerate(records):
        field = truth.fields_by_number.get(record.field_number) or extensions[record.field_number]
        if record.wire_type != GROUP and (record.wire_type != LENGTH or not record.data):
            continue
        ours = guess and guess.fields_by_number[record.field_number].message_type
        theirs = raw and raw[index]
        if record.wire_type == LENGTH:
            verdict = verdicts.setdefault(field.full_name, [True, True])
            verdict[0] &= guess is not None and bool(ours) == bool(field.message_type)
            verdict[1] &= raw is not None and (theirs is not None) == bool(field.message_type)
        if field.message_type:
            inner = record.data if record.wire_type == GROUP else records_of(record.data)
            judge(inner, field.message_type, ours, theirs, verdicts)


def test_accuracy(tmp_path):
    everything = {}
    rows = [row for row in ROWS if row["format"] == "binary"]
    for row in rows:
        data = (MESSAGES / row["path"]).read_bytes()
        pbwalk("infer", "-o", tmp_path / "guess.proto", stdin=data)
        truth = type_in(CORPUS / "proto" / row["proto_set"], row["proto_file"], row["type"])
        guess = type_in(tmp_path, "guess.proto", "Root")
        verdicts = {}
        judge(records_of(data), truth, guess, raw_tree(data), verdicts)
        everything |= {(row["path"], name): verdict for name, verdict in verdicts.items()}
    ours, theirs = (
        sum(column) / len(everything) for column in zip(*everything.values(), strict=True)
    )
    print(f"{len(everything)} fields in {len(rows)} files: {ours:.1%}; protoc {theirs:.1%}")
    assert ours >= 0.98, [key for key, verdict in everything.items() if not verdict[0]]
