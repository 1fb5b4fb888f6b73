"""pbwalk describe."""

import os

import pytest

from tests.compiler.generator import OPTIONS, Generator
from tests.support.cli import failure, pbwalk, protoc

SHOP = """\
syntax = "proto3";

package shop;

// What a customer asked for.
message Order {
  uint64 id = 1;  // Never reused.
  map<string, Line> lines = 2 [json_name = "items"];

  oneof payment {
    string card = 3;
    bool cash = 4 [deprecated = true];
  }

  message Line {
    optional double price = 1;
  }

  reserved 5 to max;
}

service Till {
  // Rings it up.
  rpc Pay(stream Order) returns (Order.Line);
}
"""


@pytest.fixture
def describe(tmp_path):
    (tmp_path / "shop.proto").write_text(SHOP)
    return lambda *arguments, **options: pbwalk(
        "describe", "-s", tmp_path / "shop.proto", *arguments, **options
    )


def test_a_file_reads_as_it_was_written(describe):
    assert describe("shop.proto") == SHOP


def test_members(describe):
    assert describe("Order.id", ".shop.Till.Pay") == (
        "uint64 id = 1;  // Never reused.\n\n"
        "// Rings it up.\nrpc Pay(stream Order) returns (Order.Line);\n"
    )


def test_listing_and_searching(describe):
    assert describe() == "shop.Order\tmessage\nshop.Order.Line\tmessage\nshop.Till\tservice\n"
    assert describe("--search", "PAY") == "shop.Order.payment\toneof\nshop.Till.Pay\tmethod\n"
    assert describe("--search", "reused", status=1) == ""
    assert describe("--search", "reused", "--comments") == "shop.Order.id\tfield\n"


def test_built_in_schemas_have_their_comments():
    text = pbwalk("describe", "onnx.TensorProto.DataType")
    assert "half-precision" in text[text.index("BOOL = 9;") : text.index("FLOAT16 = 10;")]


def test_an_enum_value_is_found_without_its_enum():
    assert pbwalk("describe", "onnx.TensorProto.FLOAT16").endswith("FLOAT16 = 10;\n")
    assert "DT_HALF = 19;" in pbwalk("describe", "tensorflow.DT_HALF")
    assert "has no symbol" in failure("describe", "onnx.DT_HALF")


def test_a_misspelt_or_ambiguous_symbol():
    assert 'did you mean "onnx.ModelProto"?' in failure("describe", "ModlProto")
    assert "onnx.TensorProto, tensorflow.TensorProto" in failure("describe", "TensorProto")


def test_control_characters_are_escaped(tmp_path):
    (tmp_path / "a.proto").write_text(
        '// \x1b[2J\nmessage A { optional string a = 1 [default = "\x1b\\xc2\\x9b"]; }'
    )
    assert pbwalk("describe", "-s", "a.proto", "A", cwd=tmp_path) == (
        '// \\x1b[2J\nmessage A {\n  optional string a = 1 [default = "\\033\\302\\233"];\n}\n'
    )


@pytest.mark.parametrize(
    "seed", range(*map(int, os.environ.get("PBWALK_SEEDS", "0:30").split(":")))
)
def test_the_text_of_a_file_compiles_to_the_same_descriptor(seed, tmp_path):
    generator = Generator(seed)
    (tmp_path / "options.proto").write_text(OPTIONS)
    (tmp_path / "a.proto").write_text(generator.layout(generator.tokens()))
    expected = protoc("a.proto", "-o/dev/stdout", cwd=tmp_path)
    (tmp_path / "a.proto").write_text(pbwalk("describe", "-s", "a.proto", "a.proto", cwd=tmp_path))
    assert protoc("a.proto", "-o/dev/stdout", cwd=tmp_path) == expected
