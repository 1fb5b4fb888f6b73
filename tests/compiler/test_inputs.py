"""Finding files as protoc does, and descriptor sets as untrusted input."""

import os
import random

import pytest
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.compiler.compare import compare
from tests.compiler.generator import OPTIONS, Generator
from tests.support.cli import failure, pbwalk, protoc, run


@pytest.fixture
def tree(tmp_path):
    files = {
        "src/shop/a.proto": 'import "shop/b.proto"; message A { optional B b = 1; }',
        "src/shop/b.proto": 'import "shop/c.proto"; message B {}',
        "src/shop/c.proto": "// C.\nmessage C {}",
        "other/shop/c.proto": "message Other {}",
        "flags": "-Isrc\n--include_imports\nshop/a.proto\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    protoc("-Isrc", "shop/b.proto", "--include_imports", "-ob.pb", cwd=tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "is_valid"),
    [
        ("src/shop/c.proto", True),
        ("-I src shop/a.proto", True),
        ("-I ./src/ ./src//shop/a.proto --include_imports", True),
        ("-Isrc shop/a.proto shop/c.proto", True),
        ("-Isrc shop/a.proto shop/b.proto shop/c.proto shop/a.proto", True),
        ("--proto_path=other:src shop/a.proto --include_imports", True),
        ("-Ishop=src/shop src/shop/a.proto", True),
        ("-Isrc google/protobuf/api.proto --include_imports --include_source_info", True),
        ("@flags", True),
        ("--descriptor_set_in=b.pb shop/b.proto --include_imports", True),
        ("--descriptor_set_in=b.pb:b.pb -Isrc shop/a.proto --include_imports", True),
        ("-Iother -Isrc src/shop/c.proto", False),
        ("-Iother src/shop/c.proto", False),
        ("-Isrc shop/d.proto", False),
        ("--descriptor_set_in=flags shop/b.proto", False),
    ],
)
def test_arguments(arguments, is_valid, tree):
    assert (compare(*arguments.split(), cwd=tree) is not None) == is_valid


def test_a_failure_leaves_the_output_alone(tree):
    failure("compile", "src/shop/a.proto", "--descriptor_set_out=flags", cwd=tree)
    assert (tree / "flags").read_text().startswith("-Isrc")


def test_a_file_reached_by_two_names_loads_once(tree):
    listed = pbwalk("describe", "-s", "shop/a.proto", "-s", "shop/c.proto", cwd=tree / "src")
    assert listed == "C\tmessage\nB\tmessage\nA\tmessage\n"


def write_set(folder, text):
    files = text_format.Parse(f'file {{ name: "a.proto" {text} }}', FileDescriptorSet())
    (folder / "set.pb").write_bytes(files.SerializeToString())


def message(text, field="type: TYPE_INT32"):
    return f'message_type {{ name: "M" field {{ name: "a" number: 1 {field} }} {text} }}'


def entry(key=1, label="LABEL_REPEATED"):
    fields = (
        f'field {{ name: "key" number: {key} type: 5 }} field {{ name: "value" number: 2 type: 5 }}'
    )
    nested = f'nested_type {{ name: "AEntry" {fields} options {{ map_entry: true }} }}'
    return message(nested, f'type_name: "AEntry" label: {label}')


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        (message(""), True),
        (message("", 'type: TYPE_INT32 default_value: "0x10"'), True),
        (message("", r'type: TYPE_BYTES default_value: "\\x41\"\n"'), True),
        (message("", r'type: TYPE_BYTES default_value: "\\3777\\u00e9f\\\\777"'), True),
        *(
            (message("", f'type: TYPE_BYTES default_value: "\\\\{escape}"'), False)
            for escape in ("400", "x100", "ud800", "U00110000")
        ),
        ("edition: EDITION_2023", True),
        ('syntax: "proto3" edition: EDITION_2023', True),
        ('syntax: "editions" edition: EDITION_PROTO3', True),
        ('syntax: "proto3" edition: EDITION_2026', False),
        (message("", 'type_name: "M"'), True),
        (entry(), True),
        (entry(key=3), False),
        (entry(label="LABEL_OPTIONAL"), False),
        (message("reserved_range { start: 1 end: 2 }"), False),
        (message("extension_range { start: 1 end: 2 }"), False),
        (message('reserved_name: "a"'), False),
        (message("", 'type: TYPE_INT32 type_name: "M"'), False),
        (message("", "type: TYPE_MESSAGE"), False),
        (message("", 'type: TYPE_ENUM type_name: "M"'), False),
        (message("", 'type: TYPE_INT32 extendee: "M"'), False),
        (message("", "type: TYPE_INT32 oneof_index: 0"), False),
        (message("", "type: TYPE_INT32 proto3_optional: true"), False),
        (message("", 'type: TYPE_BOOL default_value: "1"'), False),
        (message("", "type: TYPE_STRING label: LABEL_REPEATED options { packed: true }"), False),
        (
            message('oneof_decl { name: "o" }', "type: 5 oneof_index: 0 label: LABEL_REPEATED"),
            False,
        ),
        ('message_type { name: "a.b" }', False),
        ('package: "a..b"', False),
        ('syntax: "proto4"', False),
        ('syntax: "editions" edition: EDITION_2026', False),
        ('syntax: "editions" edition: EDITION_2023 ' + message("", "type: 5 label: 2"), False),
        ("public_dependency: -1", False),
        ('dependency: "a.proto"', False),
        ('enum_type { name: "E" value { name: "A" } value { name: "B" } }', False),
    ],
)
def test_descriptor_sets_get_protocs_verdict(text, is_valid, tmp_path):
    write_set(tmp_path, text)
    assert (compare("--descriptor_set_in=set.pb", "a.proto", cwd=tmp_path) is not None) == is_valid
    assert run("describe", "-s", "set.pb", cwd=tmp_path).returncode == (0 if is_valid else 2)


@pytest.mark.parametrize("name", ["Timestamp", "Any", "Struct", "Value", "Int64Value"])
def test_a_well_known_type_must_have_its_fields(name, tmp_path):
    write_set(tmp_path, 'package: "google.protobuf"' + message("").replace('"M"', f'"{name}"'))
    assert "is a well-known type" in failure("describe", "-s", "set.pb", cwd=tmp_path)


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("PBWALK_SEEDS", "0:4").split(":"))))
def test_a_damaged_set_is_loaded_or_refused(seed, tmp_path):
    (tmp_path / "options.proto").write_text(OPTIONS)
    (tmp_path / "a.proto").write_text(" ".join(Generator(seed).tokens()))
    whole = pbwalk("compile", "a.proto", "--retain_options", cwd=tmp_path, binary=True)
    dice = random.Random(seed)
    statuses = set()
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[dice.randrange(len(whole))] ^= 1 << dice.randrange(8)
        (tmp_path / "set.pb").write_bytes(damaged)
        statuses.add(run("describe", "-s", "set.pb", "a.proto", cwd=tmp_path).returncode)
    assert {2} <= statuses <= {0, 2}


def test_corrupt_source_info(tmp_path):
    (tmp_path / "set.pb").write_bytes(b"\n\x0d\n\x07a.proto\x4a\x02\n\x05")
    assert "source info of a descriptor are corrupt" in failure(
        "describe", "-s", "set.pb", cwd=tmp_path
    )


def test_a_map_entry_cannot_be_forged_with_a_custom_option(tmp_path):
    (tmp_path / "a.proto").write_text(
        'import "google/protobuf/descriptor.proto";'
        "message A { option (google.protobuf.MessageOptions.map_entry) = true; }"
    )
    assert "cannot be set as custom options" in failure("describe", "-s", "a.proto", cwd=tmp_path)


def fields(count, declaration):
    numbers = (i + 1 if i < 18000 else i + 2000 for i in range(count))
    return "message M {" + "".join(f"{declaration} f{n} = {n};" for n in numbers) + "}"


@pytest.mark.parametrize("count", [64, 200])
@pytest.mark.parametrize("is_edition", [False, True])
def test_more_required_fields_than_upb_holds(count, is_edition, tmp_path):
    text = fields(count, "required int32")
    if is_edition:
        required = " [features.field_presence = LEGACY_REQUIRED];"
        text = 'edition = "2023";' + fields(count, "int32").replace(";", required)
    (tmp_path / "a.proto").write_text(text)
    lines = [f"f{n}: 0\n" for n in range(1, count + 1)]
    schema = ["-s", tmp_path / "a.proto", "-t", "M"]
    whole = protoc("a.proto", "--encode=M", stdin="".join(lines).encode(), cwd=tmp_path)
    assert pbwalk("convert", *schema, "--from=binary", "--to=text", stdin=whole) == "".join(lines)
    partial = protoc("a.proto", "--encode=M", stdin="".join(lines[:-1]).encode(), cwd=tmp_path)
    report = run("check", *schema, "--from=binary", stdin=partial)
    assert report.returncode == 1
    assert f"lacks the required field .f{count}" in (report.stdout + report.stderr).decode()
    described = pbwalk("describe", "-s", "a.proto", "M", cwd=tmp_path)
    assert described.lower().count("required") == count


@pytest.mark.parametrize(
    ("count", "declaration"),
    [(4100, "optional string"), (70000, "optional bool")],
)
def test_what_upb_cannot_load_compiles_but_is_refused(count, declaration, tmp_path):
    (tmp_path / "a.proto").write_text(fields(count, declaration))
    assert pbwalk("compile", "a.proto", cwd=tmp_path, binary=True)
    assert "past what upb can load" in failure("describe", "-s", "a.proto", cwd=tmp_path)


@pytest.mark.parametrize("is_nested", [False, True])
def test_of_two_files_with_one_extension_number_the_first_keeps_it(tmp_path, is_nested):
    for package, kind, value in [("x", "string", '"1"'), ("y", "int32", "2")]:
        extension = f"extend google.protobuf.FileOptions {{ {kind} tag = 50000; }}"
        (tmp_path / f"{package}.proto").write_text(f"""
            syntax = "proto3";
            package {package};
            import "google/protobuf/descriptor.proto";
            option ({"M." * is_nested}tag) = {value};
            {"" if is_nested else extension}
            message M {{ int32 a = 1; {extension if is_nested else ""} }}""")
    top = tmp_path / "top.proto"
    top.write_text("""syntax = "proto3"; import "x.proto"; import "y.proto";
        message Top { x.M a = 1; y.M b = 2; }""")
    result = run("query", "-s", top, "-t", "Top", "-c", ".", stdin=b"\n\2\b\1\x12\2\b\2")
    assert (result.returncode, result.stdout) == (0, b'{"a":{"a":1},"b":{"a":2}}\n')
    assert b'warning: the extension "tag" of "y.proto" is left out: number 50000' in result.stderr
    assert "string tag" in pbwalk("describe", "-s", top, "x.proto")
    assert "tag =" not in pbwalk("describe", "-s", top, "y.proto")
