"""Schemas inside programs, generated code and images, and decompile."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from tests.load.trees import proto, write
from tests.support.cli import failure, pbwalk, protoc, run

SHOP = """
extend google.protobuf.FieldOptions { optional string unit = 5000; }
message Order {
  message First {}
  optional int32 id = 1 [(unit) = "it's \\"one\\""];
  map<string, First> by = 2;
  message Between {}
  oneof which { int32 none = 3; group Extra = 4 {} }
  message Last {}
}
"""
ELF = b"\x7fELF\2\1\1\0"


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proto("src/shop/shop.proto", "shop", SHOP, "google/protobuf/descriptor.proto", syntax="proto2")
    protoc("-Isrc", "shop/shop.proto", "-oshop.pb", "--python_out=.")
    write("order.bin", b"\x08\7")
    return FileDescriptorSet.FromString(Path("shop.pb").read_bytes()).file[0].SerializeToString()


def go_bytes(data):
    rows = (data[i : i + 16] for i in range(0, len(data), 16))
    return "".join("\t" + " ".join(f"0x{byte:02x}," for byte in row) + "\n" for row in rows)


def go_strings(data):
    pieces = ("".join(f"\\x{byte:02x}" for byte in piece) for piece in data.split(b"\n"))
    return '"" +\n\t"' + '\\n" +\n\t"'.join(pieces) + '"\n'


def image(name):
    subprocess.run(["buf", "build", "src", "-o", name], check=True, env=BUF)
    return Path(name).read_bytes()


BUF = os.environ | {"BUF_CACHE_DIR": "cache"}
HOLDERS = {
    "a_pb2.py": lambda _: b"raise SystemExit('run')\n" + Path("shop/shop_pb2.py").read_bytes(),
    "crlf_pb2.py": lambda _: Path("shop/shop_pb2.py").read_bytes().replace(b"\n", b"\r\n"),
    "old_pb2.py": lambda d: f"serialized_options=b'\\n\\7a.protoP\\1',\nserialized_pb=_b({d!r})",
    "list.pb.go": lambda d: f"// It's generated.\nvar x_rawDesc = []byte{{\n{go_bytes(d)}}}\n",
    "text.pb.go": lambda d: f"const x_rawDesc = {go_strings(d)}\nvar (\n)\n",
    "gzip.pb.go": lambda d: f"var d = []byte{{\n\t// gzipped\n{go_bytes(gzip.compress(d))}}}\n",
    "plain": lambda d: ELF + b"\n\7x.proto\0" + d + b'"Press any key',
    "gzipped.so": lambda d: ELF + gzip.compress(b"x" * 9999) + gzip.compress(d) + b"\0",
    "lone.pb": lambda d: d,
    "image.json": lambda _: image("made.json"),
    "image.json.gz": lambda _: image("made.json.gz"),
    "image.binpb.gz": lambda _: image("made.binpb.gz"),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_each_holder_as_a_file_in_a_folder_and_on_standard_input(name, shop):
    write(f"held/deep/{name}", HOLDERS[name](shop))
    write("held/data.bin", b"\n\3abc")
    content = Path("held/deep", name).read_bytes()
    for source in f"held/deep/{name}", "held", "-":
        result = run("query", "-s", source, "-t", "Order", ".id", "order.bin", stdin=content)
        assert (result.stdout, result.stderr) == (b"7\n", b"")
    result = run("decompile", f"held/deep/{name}", "-o", "out/new")
    assert b"shop/shop.proto\n" in result.stdout and not result.stderr
    protoc("-Iout/new", "shop/shop.proto", "-oagain.pb")
    assert Path("again.pb").read_bytes() == Path("shop.pb").read_bytes()


def test_source_on_standard_input():
    source = Path("src/shop/shop.proto").read_text()
    assert pbwalk("query", "-s-", "-tOrder", ".id", "order.bin", stdin=source) == "7\n"
    assert "standard input has the schema" in failure("query", "-s-", ".", stdin=source)


def test_source_and_generated_files_in_one_folder():
    proto("mixed/top.proto", "", "message Top { shop.Order order = 1; }", "shop/shop.proto")
    shutil.copytree("shop", "mixed/gen")
    assert "shop.Order order" in pbwalk("describe", "-s", "mixed", "Top")
    shutil.copytree("src", "mixed/src")
    assert not run("describe", "-s", "mixed").stderr


def without_json_names(descriptor):
    """Programs in C++ and Python store only those that are set."""
    for field in [*getattr(descriptor, "field", []), *descriptor.extension]:
        field.ClearField("json_name")
    for message in getattr(descriptor, "message_type", None) or getattr(
        descriptor, "nested_type", []
    ):
        without_json_names(message)
    return descriptor


PREFIX = Path(shutil.which("protoc")).parents[1]


@pytest.mark.parametrize(
    ("source", "holder", "name"),
    [
        (PREFIX / "bin/buf", None, "buf/alpha/image/v1/image.proto"),
        (PREFIX / "lib/libprotoc.so", None, "google/protobuf/compiler/plugin.proto"),
        (Path(onnx.__file__).parent, PREFIX / "lib/libonnx_proto.so", "onnx/onnx-ml.proto"),
    ],
    ids=["buf", "libprotoc", "onnx"],
)
def test_real_programs_compile_back_to_the_bytes_that_they_hold(source, holder, name):
    result = run("decompile", source, "-o", "out")
    names = result.stdout.decode().split()
    assert name in names and not result.stderr
    protoc("-Iout", *names, "-oagain.pb")
    program = Path(holder or source).read_bytes()
    files = FileDescriptorSet.FromString(Path("again.pb").read_bytes()).file
    (file,) = (each for each in files if each.name == name)
    whole = file.SerializeToString()
    assert whole in program or without_json_names(file).SerializeToString() in program


@pytest.mark.parametrize(
    "source",
    [
        "",
        'edition = "2024"; import "inner.proto"; message M { Outer.Inner inner = 1; }',
        'edition = "2024"; option features.enforce_naming_style = STYLE_LEGACY; message low {}',
    ],
)
def test_what_a_descriptor_does_not_keep_of_its_source(source):
    exported = "option features.default_symbol_visibility = EXPORT_ALL;"
    write("in/inner.proto", f'edition = "2024"; {exported} message Outer {{ message Inner {{}} }}')
    write("in/file.proto", source)
    protoc("-Iin", "file.proto", "--include_imports", "-ofirst.pb")
    result = run("decompile", "first.pb", "-o", "out")
    assert (result.returncode, result.stderr) == (0, b"")
    protoc("-Iout", "file.proto", "--include_imports", "-oagain.pb")
    assert Path("again.pb").read_bytes() == Path("first.pb").read_bytes()


def named(name):
    return FileDescriptorProto(name=name, package=f"p{len(name)}", message_type=[{"name": "M"}])


def test_nothing_is_written_outside_the_folder(tmp_path):
    unsafe = [
        "../up.proto",
        f"{tmp_path}/absolute.proto",
        "a/../../b.proto",
        ".git/c.proto",
        "x.sh",
    ]
    files = [named(name) for name in [*unsafe, "kept.proto"]]
    write("set.pb", FileDescriptorSet(file=files).SerializeToString())
    write("outside/target", "mine")
    Path("out").mkdir()
    Path("out/kept.proto").symlink_to("../outside/target")
    before = set(Path().rglob("*"))
    result = run("decompile", "set.pb", "-o", "out")
    assert result.stdout == b"kept.proto\n" and result.stderr.count(b"is not written") == 5
    Path("out/link").symlink_to("../outside")
    write("link.pb", named("link/in.proto").SerializeToString())
    assert "links below out are not followed" in failure("decompile", "link.pb", "-o", "out")
    assert set(Path().rglob("*")) - before == {Path("link.pb"), Path("out/link")}
    assert Path("outside/target").read_text() == "mine"


def test_what_cannot_be_written_as_source_is_reported():
    file = named("a.proto")
    file.options.MergeFromString(b"\xc0\xb8\2\1")
    write("a.pb", file.SerializeToString())
    assert b"compiles to another descriptor" in run("decompile", "a.pb", "-o", "out").stderr


def test_a_program_with_two_files_of_one_name(shop):
    other = named("shop/shop.proto").SerializeToString()
    write("twice", ELF + b"\0".join([shop, shop, other]))
    result = run("describe", "-s", "twice", "Order")
    assert result.returncode == 0 and result.stderr.count(b"in two forms") == 1


def test_what_holds_no_descriptor(shop):
    write("lite", ELF + b"\n\7a.proto")
    write("a_pb2_grpc.py", "import grpc\n")
    write("cut_pb2.py", f"\nAddSerializedFile({shop[:-9]!r})")
    write("cut.gz", gzip.compress(shop)[:-9])
    write("data.json", '{"id": 1}')
    for name, words in [
        ("lite", "holds no descriptors"),
        ("a_pb2_grpc.py", "holds no descriptor"),
        ("cut_pb2.py", "cut_pb2.py:2:20: the descriptor that starts here is cut"),
        ("cut.gz", "cut or corrupt"),
        ("data.json", "no descriptor set"),
    ]:
        assert words in failure("describe", "-s", name)
    assert "no compiled descriptor" in failure("decompile", "src", "-o", "out")
    assert "no compiled descriptor" in failure("decompile", "src/shop/shop.proto", "-o", "out")
    assert not Path("out").exists()


def test_limits(shop):
    write("bomb", ELF + gzip.compress(shop + bytes(20 << 20)))
    assert "--max-expansion raises" in failure("decompile", "bomb", "-oout", "--max-expansion", 2)
    assert "--max-memory raises" in failure("describe", "-s", "bomb", "--max-memory", "4M")
    # Each start claims options that cover all the others, and is then refused.
    start = b"\n\7a.protoB\x80\x80\x40"
    write("overlaps", ELF + start * 20_000 + bytes(1 << 20))
    assert "too much of it starts as a descriptor" in failure("describe", "-s", "overlaps")
