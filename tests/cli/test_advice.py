"""Provokes each piece of advice that the engine can give, and follows it."""

import gzip
import re
import shlex
import zlib
from typing import NamedTuple

import pytest

from tests.support.cli import SAMPLES, pbwalk, program_bytes, run

SCHEMA = """
syntax = "proto3";
import "google/protobuf/any.proto";
message Item { string name = 1; Kind kind = 2; Item inner = 3; google.protobuf.Any extra = 4; }
message Tag { string name = 1; }
enum Kind { PLAIN = 0; }
"""
OAK = b"\n\3oak"
MODEL = (SAMPLES / "control_flow.onnx").read_bytes()
SAVED_MODEL = (SAMPLES / "classifier_savedmodel/saved_model.pb").read_bytes()
BULKY = zlib.compress(b"\n\x80\x10" + b"a" * 2048)
FILES = {
    "item.proto": SCHEMA,
    "note.proto": 'syntax = "proto3"; message Note { int32 page = 1; }',
    "api/order.proto": 'syntax = "proto3"; import "lot.proto"; message Order { Lot lot = 1; }',
    "lib/lot.proto": 'syntax = "proto3"; message Lot { int32 size = 1; }',
    "v1/order.proto": 'syntax = "proto3"; import "lib/lot.proto";',
    "v2/order.proto": 'syntax = "proto3"; import "lib/lot.proto"; message Added {}',
    "old.proto": 'syntax = "proto2"; message Old { optional int32 size = 2 [default = 5]; }',
    "oak.bin": OAK,
    "failing.hints": 'format_version: 1 type { name: "Item" rule { name: "r" query: "error" } }',
    "odd.bin": b"\xf8\7\1",
    "any.bin": b'"\x0c\n\6x/Note\x12\2\x08\2',
    "strict.proto": 'syntax = "proto2"; message Strict { required int32 size = 2; }',
    "cut.bin": OAK + b"\x1a\5",
    "deep.bin": b"\x1a\4\x1a\2\x1a\0",
    "delimited.bin": (b"\5" + OAK) * 2,
    "grpc.bin": (b"\0\0\0\0\5" + OAK) * 2,
    "bulky.bin": b"\1" + len(BULKY).to_bytes(4, "big") + BULKY,
    "models.bin": (b"\0" + len(MODEL).to_bytes(4, "big") + MODEL) * 2,
    "item.txtpb": '# proto-file: item.proto\n# proto-message: Item\nname: "oak"',
    "tag.txtpb": '# proto-file: item.proto\n# proto-message: Tag\nname: "elm"',
    "row.proto": 'syntax = "proto3"; message Row { string a = 1; int32 b = 2; bytes c = 3; }',
    "saved.bin": SAVED_MODEL,
    "sequence.bin": b"\n\1x\x10\1\x1a\x0a\x08\1\x10\1\x4a\4\0\0\0\0",
    "graphless.bin": b"\x08\x08" + b"\x42\5\n\1a\x10\1" * 4,
    "lines.json": '{"name": "oak"}\n{"name": "elm"}\n',
    "row.json": '{"name": "oak"} {"name": "elm"}',
    "lines.hex": f"{OAK.hex()}\n" * 2,
    "joined.hex": f"{OAK.hex()}\n1a00\n",
    "indexless.bin": b"\0\0\0\0\7\x12\3oak",
    "mixed.bin": b"\x0b\0\0\0\0\7\0" + OAK + b"\x0c\0\0\0\0\7\2\2" + OAK,
    "lines.b64": "CgNvYWs=\n" * 2,
    "field.json": '{"name": "oak", "colour": 1}',
    "enum.json": '{"name": "oak", "kind": "UNHEARD_OF"}',
    "any.json": '{"name": "oak", "extra": {"@type": "x/Note", "page": 2}}',
    "deep.json": '{"inner": {"inner": {"inner": {}}}}',
    "field.txtpb": 'name: "oak" colour { red: 1 }',
    "deep.txtpb": "inner { inner { inner {} } }",
    "anchor.yaml": "name: &tree oak\ninner: {name: *tree}\n",
    "two.yaml": "name: oak\n---\nname: elm\n",
    "header.txtpb": "# proto-file: lot.proto\n# proto-message: Lot\nsize: 2\n",
    "zeros.txtpb": "dtype: DT_INT32 tensor_shape { dim { size: 3 } }",
    "c.json": "{}",
    "large.txtpb": f'data_type: 2 dims: 1024 raw_data: "{"a" * 1024}"',
    "cache/linked.txtpb": "data_type: 2 dims: 5 data_location: EXTERNAL"
    ' external_data { key: "location" value: "oak.bin" }',
    "d.json": "{}",
    "a.jsonl": "".join(f'{{"name": "a{i}"}}\n' for i in range(150)),
    "b.jsonl": "".join(f'{{"name": "b{i}"}}\n' for i in range(150)),
}


class Case(NamedTuple):
    command: str  # ITEM stands for the schema and the type.
    clause: str  # As the engine has it.
    result: str  # In the output once the advice is followed.
    choice: str = ""  # The values that are the user's to choose.
    status: int = 0
    before: tuple = ()  # Clauses that are followed too, each with its value.
    warning: str = ""  # The one that remains.


RAISES = "; {} raises the limit"
CASES = [
    Case("edit ITEM '.name = \"elm\"' anchor.yaml -o-", "; {} prints the whole file anew", "elm"),
    Case("query ITEM .name two.yaml --framing single", "; for several, use {}", '"elm"'),
    Case("query ITEM .name --framing single lines.json", "; for one a line, use {}", '"elm"'),
    Case("query -s old.proto -t Old .size==5 odd.bin", "; {} reads the default", "true"),
    Case("query ITEM '\"=1\"' oak.bin --to csv", "; {} leaves that out", "\n=1"),
    Case(
        "query ITEM '[range(70000) | {key: tostring}] | from_entries' oak.bin --to csv",
        "; choose some with {}",
        "7\n",
        "7",
    ),
    Case("edit ITEM .kind=7 field.json -o-", "; {} leaves it in place", '"colour": 1'),
    Case("edit ITEM .kind=7 field.txtpb --diff", "; {} leaves it in place", "kind: 7"),
    Case("edit ITEM .inner={} enum.json -o-", "; {} leaves it in place", "UNHEARD_OF"),
    Case("edit ITEM .kind=7 any.json -o-", "; {} leaves it in place", '"page": 2'),
    Case(
        "edit ITEM .kind=7 field.json -o- --drop-comments",
        "; {} skips it",
        "7}",
        warning="deletes",
    ),
    Case("query ITEM .name field.json", "; {} skips it", '"oak"'),
    Case("query ITEM .name field.txtpb", "; {} skips it", '"oak"'),
    Case("query ITEM .name enum.json", "; {} skips it", '"oak"'),
    Case("query ITEM .name any.json", "; {} skips the Any", '"oak"'),
    Case(
        "query ITEM .extra.page any.json",
        "; give both its file and the message's with {}",
        "2",
        "note.proto",
    ),
    Case("show ITEM cut.bin", "; {} shows what can be read", '"oak"', status=1),
    Case(
        "diff item.txtpb tag.txtpb",
        "; {} reads both as one type",
        ".name",
        "Item",
        1,
    ),
    Case("check ITEM --hints failing.hints oak.bin", "; {} skips the rules", "ok (Item)"),
    Case("diff ITEM a.jsonl b.jsonl", "; {} lists them", '"b149"', status=1),
    Case("query ITEM .name --framing single row.json", "; for several in a row, use {}", '"elm"'),
    Case("query ITEM .name delimited.bin", "; read it with {}", '"oak"\n"oak"'),
    Case("query ITEM .name grpc.bin", "; read it with {}", '"oak"\n"oak"'),
    Case("raw lines.hex", " and {}", '"oak"', before=(("; read it with {}", ""),)),
    Case(
        "edit ITEM '.name = \"elm\"' --from hex -i joined.hex",
        "; {} makes one message of them",
        "",
    ),
    Case(
        "raw indexless.bin --envelope confluent",
        "; if its writer leaves them out, read it with {}",
        '2: "oak"',
    ),
    Case(
        "query ITEM .name lines.b64 --from base64 --framing single",
        "; if each line is a message, read it with {}",
        '"oak"',
    ),
    Case(
        "check -s item.proto --envelope confluent --framing delimited mixed.bin",
        "; of mixed types, select one with {}",
        "ok (Item, 1 record)",
        "Item",
        warning="1 record of another type",
    ),
    Case("convert ITEM lines.json -o two.txtpb", "; {} keeps them apart", ""),
    Case("check -t onnx.ModelProto saved.bin", "; did you mean {}?", "ok (tensorflow.SavedModel)"),
    Case("check models.bin", "; read it with {}", "ok (onnx.ModelProto, 2 records)"),
    Case("query .size header.txtpb", "; give that with {}", "2", "lib/lot.proto"),
    Case("query .size header.txtpb", ", or its root with {}", "2", "lib"),
    Case("check -s item.proto oak.bin", "; choose with {}", "ok (Tag)", "Tag"),
    Case("check sequence.bin", "; choose with {}", "ok", "onnx.SequenceProto"),
    Case("check graphless.bin", "; choose with {}", "ok", "onnx.ModelProto"),
    Case("check sequence.bin", ", or give its own schema with {}", "ok (Row)", "row.proto"),
    Case("check -s item.proto odd.bin", "; name one with {} to see why", "unknown field", "Item"),
    Case("check deep.bin", ", or do without with {}", "ok (Root)"),
    Case("query .name field.json", ", or do without with {}", '"oak"'),
    Case("query .name anchor.yaml", ", or do without with {}", '"oak"'),
    Case("check deep.bin", "; give its schema with {}", "ok (Item)", "item.proto"),
    Case(
        "check oak.bin",
        " and its type with {}",
        "ok (Tag)",
        "Tag",
        before=(("; give its schema with {}", "item.proto"),),
    ),
    Case(
        "describe -s api/order.proto Lot",
        "; add the folder that it is under with {}",
        "size",
    ),
    Case("describe -s order.pb Lot", ", or add the import's root with {}", "size"),
    Case(
        "describe -s api/order.proto Order",
        ", or read on without it with {}",
        "bytes lot",
        warning="lot.proto",
    ),
    Case("compat v1/order.proto v2/order.proto", ", or share it on purpose with {}", "Added"),
    Case("convert ITEM oak.bin", "; name it with {}", 'name: "oak"', "text"),
    Case("convert ITEM oak.bin --to text --indent 1", " needs {}", ' "name": "oak"'),
    Case("convert ITEM oak.bin --to json --omit-unknown", " needs {}", 'name: "oak"'),
    Case("convert ITEM lines.json --to text --to-framing single", "; {} takes the first", "oak"),
    Case("convert ITEM oak.bin oak.bin --to binary", "; use {}", "\5\n\3oak\5\n\3oak"),
    Case(
        "convert ITEM any.bin --to json", "; add the type's file with {}", '"page":2', "note.proto"
    ),
    Case("query ITEM . oak.bin oak.bin --to binary", ", or give {}", "\5\n\3oak\5\n\3oak"),
    Case("query ITEM . oak.bin --to-framing grpc", "; ask for those with {}", "\0\5\n\3oak"),
    Case("query ITEM .,1 oak.bin -o mixed.pb", "; {} prints them all", ""),
    Case("query ITEM {name} oak.bin -o object.pb", "; {} prints them all", ""),
    Case("query ITEM {name} oak.bin -o object.txtpb", "; {} prints them all", ""),
    Case(
        "query -c elements -t onnx.TensorProto cache/linked.txtpb",
        "; {} names a folder that links may lead into",
        "[10,3,111,97,107]",
        ".",
    ),
    Case("check ITEM deep.bin --max-depth 2", RAISES, "ok", "9"),
    Case("check ITEM deep.json --max-depth 2", RAISES, "ok", "9"),
    Case("check ITEM deep.txtpb --max-depth 2", RAISES, "ok", "9"),
    Case("query -n -c [[[[1]]]] --max-depth 2", RAISES, "[[[[1]]]]", "99"),
    Case("query -n '[range(1e5)] | length' --max-memory 1M", RAISES, "100000", "1G"),
    Case("describe -s item.proto Tag --max-memory 1K", RAISES, "name", "1G"),
    Case("query -n 'last(range(999))' --max-steps 9", RAISES, "998", "99999"),
    Case(
        "query -c elements -t tensorflow.TensorProto zeros.txtpb --max-elements 2",
        RAISES,
        "[0,0,0]",
        "3",
    ),
    Case("check ITEM --framing grpc grpc.bin --max-record-size 4", RAISES, "2 records", "5"),
    Case("check ITEM --framing grpc bulky.bin --max-record-size 99", RAISES, "1 record", "9K"),
    Case("check ITEM zeros.gz --max-expansion 1", RAISES, "ok", "9"),
]
# These tell what an option did.
# The command always gives a query its environment and a log.
NO_ADVICE = {" {} skipped", ", and {}", ", so {} has no effect", ", stopped at {}"}
NO_ADVICE |= {", so {} cannot work", ", and {} is for another format"}
NO_ADVICE |= {"; {} gives them one", "; {} gives it a place", " under {}, whatever the plan says"}
NO_ADVICE |= {", so {}", " does not go with {}"}
# These lead to another command line: the first, the clause, the second, and what that prints.
REPLACEMENTS = [
    (
        "convert -s strict.proto odd.bin -t Strict --to text",
        "; {} names it",
        "check -s strict.proto odd.bin -t Strict",
        "size",
    ),
    (
        "query -n 1,2 -o x.npy",
        ", or number the files with {}",
        "query -n 1,2 -o x%d.npy --split 1",
        "",
    ),
    (
        "convert -t onnx.TensorProto large.txtpb --external-data large.data",
        "; name the model's file with {}",
        "convert -t onnx.TensorProto large.txtpb --external-data large.data --output large.pb",
        "",
    ),
    (
        "edit ITEM .kind=7 c.json -o- --keep-unknown --ignore-unknown",
        "; give {}",
        "edit ITEM .kind=7 c.json -o- --keep-unknown",
        "7",
    ),
    (
        "edit ITEM .kind=7 c.json -o- --keep-unknown --ignore-unknown",
        " or {}",
        "edit ITEM .kind=7 c.json -o- --ignore-unknown",
        "7",
    ),
    ("edit ITEM . oak.bin -o x.json", "; {} changes it", "convert ITEM oak.bin -o x.json", ""),
    ("query . TREES -o x.jsonl", "; {} writes that", "convert TREES -o x.jsonl", ""),
    (
        "edit ITEM .kind=7 a.jsonl --limit 1 -i",
        "; write to another with {} instead",
        "edit ITEM .kind=7 a.jsonl --limit 1 --output -",
        '"kind": 7',
    ),
    (
        "edit ITEM .kind=7 c.json d.json -o x.json",
        "; edit several with {} instead",
        "edit ITEM .kind=7 c.json d.json --in-place",
        "",
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    for name, content in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (folder / "cache/oak.bin").symlink_to("../oak.bin")
    (folder / "zeros.gz").write_bytes(gzip.compress(b"\n\x80\x80\x80\2" + b"0" * (4 << 20)))
    pbwalk("compile", "-Iapi", "-Ilib", "order.proto", "-o", "order.pb", cwd=folder)
    return folder


def words_of(command):
    command = command.replace("TREES", shlex.quote(str(SAMPLES / "trees.tfrecord")))
    return shlex.split(command.replace("ITEM", "-s item.proto -t Item"))


VALUES = [
    "lib",
    "single",
    "lines",
    "grpc",
    "delimited",
    "concatenated",
    "separated",
    "documents",
    "json",
    "text",
    "binary",
    "hex",
    "1",
    "5",
]


def advised(clause, result):
    """The option, and its value if it has one, that the output gives in such a clause."""
    option = r'(-I|--[a-z-]+)( "[^"]*"| (?:' + "|".join(VALUES) + "))?"
    found = re.search(
        re.escape(clause).replace(r"\{\}", option), (result.stdout + result.stderr).decode()
    )
    return found and [found[1], *shlex.split(found[2] or "")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.command)
def test_advice_works_when_it_is_followed(folder, case):
    command = words_of(case.command)
    first = run(*command, cwd=folder)
    more = []
    for clause, choice in [*case.before, (case.clause, case.choice)]:
        option = advised(clause, first)
        assert option, first
        more += option + choice.split()
    second = run(*command, *more, cwd=folder)
    assert second.returncode == case.status and case.warning in second.stderr.decode()
    assert second.stderr.count(b"\n") == bool(case.warning)
    assert case.result in second.stdout.decode() and not advised(case.clause, second)


@pytest.mark.parametrize(("first", "clause", "second", "result"), REPLACEMENTS)
def test_advice_to_do_otherwise_works(folder, first, clause, second, result):
    said = run(*words_of(first), cwd=folder).stderr.decode()
    found = re.search(re.escape(clause).replace(r"\{\}", r'(?:"pbwalk )?([a-z-]+)"?'), said)
    assert found and found[1] in words_of(second), said
    followed = run(*words_of(second), cwd=folder)
    assert followed.stderr == b"" and result in followed.stdout.decode()


def test_every_clause_in_the_command_has_a_case():
    program = program_bytes()
    # The linker may put a number, and so no NUL, before a string.
    start = rb"(?:(?<=\0)|(?=;))"
    clauses = re.findall(start + rb"(?! \{\}\0)[;, ][a-z ',]*\{\}[a-zA-Z ?]*(?=\0)", program)
    tried = {case.clause for case in CASES} | {clause for _, clause, _, _ in REPLACEMENTS}
    assert set(map(bytes.decode, clauses)) - NO_ADVICE == tried


def test_what_cannot_be_skipped_is_not_said_to_be(folder):
    result = run(*words_of("query ITEM . --from text"), stdin="some.host/path\n", cwd=folder)
    assert b'no field "some"' in result.stderr and b"--ignore-unknown" not in result.stderr
