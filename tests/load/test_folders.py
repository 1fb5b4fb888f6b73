"""Schemas from a folder, and imports that are missing."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.load.trees import proto, write
from tests.support.cli import failure, pbwalk, protoc, run

ANY = "google/protobuf/any.proto"
ORDER = {"id": 7, "price": {"units": 3}}
BROKEN = "message Other { int32 a = ; }"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proto(
        "repo/api/shop/order.proto",
        "shop",
        "message Order { int32 id = 1; dep.Money price = 2; google.protobuf.Any extra = 3; "
        "bytes blob = 4; }",
        "dep/money.proto",
        ANY,
    )
    proto("repo/third_party/x/dep/money.proto", "dep", "message Money { int32 units = 1; }")
    proto(
        "repo/api/post/note.proto",
        "post",
        "message Note { dep.Money fee = 1; }",
        "dep/money.proto",
    )
    write("order.bin", encode("shop.Order", "id: 7 price { units: 3 }"))


def encode(name, text):
    files = ["shop/order.proto", "post/note.proto"]
    flags = ["-Irepo/api", "-Irepo/third_party/x", f"--encode={name}"]
    return protoc(*flags, *files, stdin=text.encode())


def query(expression, *arguments, schema="repo", name="Order", data="order.bin", warning=None):
    result = run("query", "-s", schema, "-t", name, expression, data, *arguments)
    said = result.stderr.decode()
    assert result.returncode == 0, said
    assert said.count("warning:") == 1 and warning in said if warning else not said, said
    return json.loads(result.stdout)


@pytest.mark.parametrize("folder", ["repo", "repo/", "./repo/.", "."])
def test_roots_follow_from_the_imports(folder):
    assert query(".", schema=folder) == ORDER


def test_files_that_are_not_needed_do_no_harm():
    write("repo/junk.proto", b"\0\xff message {")
    proto("repo/api/shop/other.proto", "shop", BROKEN)
    proto("repo/api/shop/clash.proto", "dep", "message Money { string units = 1; }")
    proto("repo/.cache/order.proto", "shop", "message Order {}")
    write("repo/examples/buf.yaml", "version: v1\n")
    Path("repo/loop").symlink_to(".")
    Path("repo/endless.proto").symlink_to("/dev/zero")
    assert query(".") == ORDER


def test_without_a_type_all_that_compiles_is_loaded():
    proto("repo/api/shop/other.proto", "shop", BROKEN)
    result = run("describe", "-s", "repo")
    assert result.returncode == 0 and b"other.proto:3:" in result.stderr
    assert {b"shop.Order\tmessage", b"post.Note\tmessage"} < set(result.stdout.splitlines())
    assert pbwalk("query", "-s", "repo", ".id", "order.bin") == "7\n"


def test_the_types_own_fault_is_an_error():
    proto("repo/api/shop/other.proto", "shop", BROKEN)
    assert "other.proto:3:" in failure("query", "-s", "repo", "-t", "Other", ".", "order.bin")


def test_names_that_fit_none_or_several():
    proto("repo/api/shop/other.proto", "shop", BROKEN)
    assert failure("query", "-srepo", "-tUnheardOf", ".", "order.bin").count("\n") == 1
    assert pbwalk("describe", "-s", "repo", "fee") == "dep.Money fee = 1;\n"
    assert pbwalk("query", "-srepo", "-tgoogle.rpc.Status", ".code", stdin=b"\x08\5") == "5\n"
    assert 'did you mean "shop.Order"' in failure("query", "-srepo", "-tOrdr", ".", "order.bin")
    proto("repo/api/bank/order.proto", "bank", "message Order {}")
    error = failure("query", "-srepo", "-tOrder", ".", "order.bin")
    assert "could be any of bank.Order, shop.Order" in error
    assert query(".id", name="shop.Order") == 7
    Path("empty").mkdir()
    assert "no .proto files" in failure("describe", "-s", "empty")


def test_a_second_definition_is_reported_unless_it_is_a_copy():
    shutil.copytree("repo/api", "repo/build/api")
    shutil.copytree("repo/third_party/x", "repo/third_party/y")
    assert query(".") == ORDER
    proto("repo/a/vendor/order.proto", "shop", "message Order { string id = 1; }")
    assert query(".", warning="vendor/order.proto:3") == ORDER


def test_an_import_that_fits_two_files_is_a_reported_guess():
    proto("repo/third_party/y/dep/money.proto", "dep", "message Money { sint32 units = 1; }")
    assert query(".price.units", warning="could as well be repo/third_party/y") == 3
    assert query(".price.units", "-I", "repo/third_party/y") == -2


def test_each_tree_has_its_own_file_of_a_name():
    for side, kind in ("a", "int32"), ("b", "sint32"):
        proto(f"two/{side}/common.proto", side, f"message Id {{ {kind} n = 1; }}")
        proto(f"two/{side}/api.proto", side, "message Top { Id id = 1; }", "common.proto")
    write("top.bin", b"\n\2\x08\3")
    assert query(".id.n", schema="two", name="a.Top", data="top.bin") == 3
    assert query(".id.n", schema="two", name="b.Top", data="top.bin") == -2
    assert not run("describe", "-s", "two").stderr


@pytest.mark.parametrize("flags", [[], ["-s", "repo"]])
def test_describing_what_is_built_in_as_source(flags):
    names = ["google.rpc.Status", "google.rpc.Code.NOT_FOUND", "google.type.Date.year"]
    text = pbwalk("describe", *flags, *names)
    assert "message Status {" in text and "NOT_FOUND = 5;" in text and "int32 year = 1;" in text
    assert '"google.rpc.Status.code"' in failure("describe", *flags, "google.rpc.Status.cod")


def test_imports_among_many_files_of_one_name():
    for i in range(40):
        proto(f"repo/lib/p{i}/money.proto", f"p{i}", "message Money { sint32 units = 1; }")
    assert query(".") == ORDER
    proto("repo/third_party/y/dep/money.proto", "dep", "message Money { sint32 units = 1; }")
    assert query(".price.units", warning="could as well be repo/third_party/y") == 3


def test_a_doubt_about_a_type_that_is_met_later_is_an_error():
    def box(*imports):
        proto("repo/box.proto", "", "message Box { extensions 9; }", *imports, syntax="proto2")

    def lid(more):
        body = "extend Box { optional int32 lid = 9; }" + more
        proto("repo/lid.proto", "", body, "box.proto", syntax="proto2")

    write("order.bin", encode("shop.Order", r'blob: "\x48\5"'))
    expression = '.blob | decode("Box")'
    box()
    lid(BROKEN)
    assert "repo/lid.proto:4:" in failure("query", "-srepo", "-tOrder", expression, "order.bin")
    lid("")
    assert query(expression) == {"[lid]": 5}
    box("tag.proto")
    for side in "ab":
        proto(f"repo/{side}/tag.proto", side, "")
    assert '"tag.proto" could be repo/a' in failure(
        "query", "-srepo", "-tOrder", expression, "order.bin"
    ).replace(f"{Path.cwd()}/", "")
    assert query(expression, "-I", "repo/b") == {"[lid]": 5}


def test_a_late_number_of_a_missing_type_is_warned_of():
    proto("late.proto", "", "message Late { lib.Tone tone = 1; int32 id = 2; }", "lib/tone.proto")
    write("late.bin", b"\2\x10\1" * 16 + b"\2\x08\4")
    flags = ["-slate.proto", "-tLate", "--allow-missing-imports", "--framing", "delimited"]
    result = run("convert", *flags, "late.bin", "--to", "text")
    assert b"a number that first comes later is an unknown field" in result.stderr
    assert b"1: 4" in result.stdout


def test_types_that_an_any_a_query_or_hints_name():
    note = encode("post.Note", "fee { units: 9 }")
    blob = "".join(f"\\{byte:03o}" for byte in note)
    text = "extra { [type.googleapis.com/post.Note] { fee { units: 9 } } }"
    write("order.bin", encode("shop.Order", f'price {{ units: 3 }} {text} blob: "{blob}"'))
    assert query(".extra.fee.units") == 9
    assert query('.blob | decode("Note").fee.units') == 9
    assert query('[find("Money").units]') == [3, 9]
    assert query('[find("post.Note").fee.units]') == [9]
    write(
        "hints.txtpb",
        'format_version: 1 field { name: "shop.Order.blob" message: "post.Note" }\n'
        'field { name: "dep.Money.units" enum: "post.Size" }',
    )
    proto("repo/api/post/size.proto", "post", "enum Size { NONE = 0; LARGE = 9; }")
    assert query("[.blob, .extra | .fee.units]", "--hints", "hints.txtpb") == ["LARGE"] * 2
    converted = pbwalk("convert", "-srepo", "-tOrder", "order.bin", "--to", "json")
    back = pbwalk("convert", "-srepo", "-tOrder", "--to", "binary", stdin=converted, binary=True)
    assert back == Path("order.bin").read_bytes()
    edited = pbwalk(
        "edit", "-srepo", "-tOrder", ".price = .extra.fee", "order.bin", "-o-", binary=True
    )
    assert pbwalk("query", "-srepo", "-tOrder", ".price.units", stdin=edited) == "9\n"


def test_files_that_extend_its_messages():
    extendable = "{ extensions 10 to 20; }"
    two = {"syntax": "proto2"}
    proto("ext/p/base.proto", "p", f"message Base {extendable}", **two)
    body = f"message More {extendable} message In {{ extend p.Base {{ optional More m = 10; }} }}"
    proto("ext/q/more.proto", "q", body, "p/base.proto", **two)
    proto(
        "ext/r/last.proto", "q.r", "extend More { optional int32 n = 11; }", "q/more.proto", **two
    )
    proto("ext/s/unrelated.proto", "s", "extend Base { oops }", **two)
    write("base.bin", b"\x52\2\x58\5")
    found = {"[q.In.m]": {"[q.r.n]": 5}}
    assert query(".", schema="ext", name="Base", data="base.bin") == found
    proto("ext/p/bad.proto", "p", "extend Base { optional int32 low = 1; }", "p/base.proto", **two)
    assert query(".", schema="ext", name="Base", data="base.bin", warning="bad.proto") == found


V2 = "version: v2\nmodules:\n  - path: api\n    excludes: [api/old]\n  - path: ./third_party/y/\n"


@pytest.mark.parametrize(
    "configs",
    [
        {"buf.yaml": V2},
        {"buf.yaml": "\ufeff" + V2.replace("\n", "\r\n")},
        {"buf.yaml": V2.replace("excludes: [api/old]", "includes:\n      - api/shop # Only.")},
        {
            "buf.work.yaml": "version: v1\ndirectories:\n  - api\n  - 'third_party/y'\n",
            "api/buf.yaml": "version: v1\nbuild:\n  excludes:\n    - old\n",
        },
    ],
)
def test_buf_states_roots_and_excludes(configs):
    proto("repo/third_party/y/dep/money.proto", "dep", "message Money { sint32 units = 1; }")
    proto("repo/api/old/order.proto", "shop", "message Order { string id = 1; }")
    for name, text in configs.items():
        write(f"repo/{name}", text)
    assert query(".price.units") == query(".price.units", schema=".") == -2
    assert pbwalk("describe", "-s", "repo", "shop/order.proto").startswith("syntax")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version: v2\nmodules: [", "buf.yaml:2:"),
        ("version: v3\n", "buf.yaml:1:10: unknown version"),
        ("version: v2\nmodules:\n  - path: ../x\n", "buf.yaml:3:11: the path must stay"),
        ("version: v2\nmodules: api\n", "expected a list"),
        ("lint: " + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_faulty_buf_yaml(text, words):
    write("repo/buf.yaml", text)
    assert words in failure("describe", "-s", "repo", "Order")


def test_a_file_finds_its_root_above_it():
    shutil.move("repo/third_party/x/dep", "repo/api/dep")
    assert query(".", schema="repo/api/shop/order.proto") == ORDER
    assert query(".", schema="repo/api/shop") == ORDER
    assert "Money" in pbwalk("describe", "-s", "order.proto", "Order", cwd="repo/api/shop")
    assert "cannot find" in failure("compile", "repo/api/shop/order.proto", "-o", "x.pb")


def test_a_broken_file_of_a_set_costs_itself_and_its_importers():
    files = FileDescriptorSet()
    bad = files.file.add(name="bad.proto").message_type.add(name="A")
    bad.field.add(name="x", number=1, label=1, type=11, type_name=".Nowhere")
    files.file.add(name="user.proto", dependency=["bad.proto"]).message_type.add(name="User")
    good = files.file.add(name="good.proto").message_type.add(name="A")
    good.field.add(name="id", number=1, label=1, type=5)
    write("set.pb", files.SerializeToString())
    result = run("describe", "-s", "set.pb")
    assert result.stdout == b"A\tmessage\n" and result.stderr.count(b"warning:") == 1
    assert b"Nowhere" in result.stderr
    assert "Nowhere" in failure("compat", "set.pb", "set.pb")


# ---- Missing imports ----


def test_googles_common_files_are_built_in():
    proto(
        "rpc.proto",
        "",
        "message R { google.type.Date day = 1 [(google.api.field_behavior) = REQUIRED]; "
        "google.protobuf.Any why = 2; }",
        "google/api/field_behavior.proto",
        "google/type/date.proto",
        ANY,
    )
    value = {"day": {"year": 2024}, "why": {"@type": "x/google.rpc.ErrorInfo", "reason": "late"}}
    wire = pbwalk(
        "convert", "-srpc.proto", "-tR", "--to=binary", stdin=json.dumps(value), binary=True
    )
    assert wire == b"\n\3\x08\xe8\x0f\x12\x20\n\x16x/google.rpc.ErrorInfo\x12\6\n\4late"
    assert pbwalk("query", "-t", "google.rpc.Status", ".code", stdin=b"\x08\5") == "5\n"
    assert "google.rpc" not in pbwalk("describe")
    assert "cannot find" in failure("compile", "rpc.proto", "-o", "x.pb")


def test_each_missing_file_is_reported_once_with_its_folder():
    files = ["-s", "repo/api/shop/order.proto", "-s", "repo/api/post/note.proto"]
    error = failure("describe", *files)
    assert error.count("cannot find") == 1
    assert "-I repo/third_party/x," in error and "--allow-missing-imports" in error
    assert "post.Note" in pbwalk("describe", *files, "-I", "repo/third_party/x")


@pytest.mark.parametrize("source", ["m.proto", "m.pb", "alone"])
def test_reading_on_without_imports(source):
    proto(
        "lib/lib.proto",
        "lib",
        "message Box { optional int32 n = 1; extensions 9; } enum Colour { RED = 0; BLUE = 2; }\n"
        "extend google.protobuf.FieldOptions { optional Box rule = 5000; }",
        "google/protobuf/descriptor.proto",
        syntax="proto2",
    )
    proto("lib/tone.proto", "lib", "enum Tone { LOW = 0; HIGH = 4; }")
    proto(
        "m.proto",
        "",
        "message M { int32 a = 1 [(lib.rule) = { n: 1 }, json_name = 'first']; lib.Box box = 2;\n"
        "lib.Tone tone = 3; repeated lib.Tone tones = 4; map<string, lib.Box> by = 5;\n"
        "lib.Box empty = 6; } service S { rpc Get(lib.Box) returns (M); }",
        "lib.proto",
        "tone.proto",
    )
    protoc("-I.", "-Ilib", "m.proto", "-om.pb")
    text = b"a: 1 box { n: 5 } tone: HIGH tones: [HIGH, LOW] by { key: 'k' value {} } empty {}"
    write("m.bin", protoc("-I.", "-Ilib", "m.proto", "--encode=M", stdin=text))
    write("alone/m.proto", Path("m.proto").read_text())
    box = base64.b64encode(b"\x08\5").decode()
    expected = {"a": 1, "box": box, "tone": 4, "tones": [4, 0], "by": {"k": ""}, "empty": ""}
    names = '"lib.proto", "tone.proto"'
    arguments = {"schema": source, "name": "M", "data": "m.bin", "warning": names}
    assert query(".", "--allow-missing-imports", **arguments) == expected


def test_only_a_file_that_lacks_an_import_may_lack_a_type():
    proto("a.proto", "", "extend Gone { optional int32 x = 1; }", "gone.proto", syntax="proto2")
    proto("b.proto", "", "message B { Typo t = 1; }", "a.proto")
    assert pbwalk("describe", "-s", "a.proto", "--allow-missing-imports") == ""
    assert '"Typo" is not defined' in failure("describe", "-sb.proto", "--allow-missing-imports")


def test_a_schema_that_a_header_names_may_lack_imports():
    write("o.txtpb", "# proto-file: repo/api/shop/order.proto\n# proto-message: Order\nid: 7")
    assert pbwalk("query", ".id", "o.txtpb", "--allow-missing-imports") == "7\n"


# ---- Names ----


def test_a_text_header_names_imports_and_its_own_type():
    two = {"syntax": "proto2"}
    proto("lib.proto", "lib", "message P {}", **two)
    body = "message P { extensions 9; } message Q { message P {} }"
    proto("own.proto", "own", body, "lib.proto", **two)
    proto("more.proto", "own", "extend P { optional int32 e = 9; }", "own.proto", **two)
    header = "# proto-file: own.proto\r\n# proto-import: more.proto\r\n# proto-message: P\r\n"
    write("p.txtpb", header + "[own.e]: 2")
    assert json.loads(pbwalk("query", "[type_name, .]", "p.txtpb")) == ["own.P", {"[own.e]": 2}]


@pytest.mark.parametrize("flags", [[], ["--no-hints"]])
def test_an_ending_prefers_a_root_type(flags):
    assert pbwalk("query", "-rtModelProto", "type_name", *flags, stdin=b"\x08\1") == (
        "onnx.ModelProto\n"
    )
    assert pbwalk("describe", "ModelProto") == pbwalk("describe", "onnx.ModelProto")


@pytest.mark.parametrize("name", ["Till/Pay", "shop.Till/Pay", "/shop.Till/Pay"])
def test_a_method_as_grpc_names_it(name):
    body = "service Till { rpc Pay(Order) returns (Order); }"
    proto("repo/api/shop/till.proto", "shop", body, "shop/order.proto")
    assert pbwalk("describe", "-s", "repo", name) == "rpc Pay(Order) returns (Order);\n"
