// The API on TensorFlow's and ONNX's own types, against the bytes and text of Python protobuf.
#include <fstream>
#include <functional>
#include <map>
#include <sstream>

#include "tests/message/handy.h"

namespace pbwtest {
namespace {

std::string FromHex(const std::string& hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += char(std::stoi(hex.substr(i, 2), nullptr, 16));
  return bytes;
}

struct Expected {
  std::string bytes;
  std::string text;
};

Expected Python(const std::string& wanted) {
  std::ifstream file("tests/message/expected.tsv");
  std::string name, bytes, text;
  while (std::getline(file, name, '\t') && std::getline(file, bytes, '\t') &&
         std::getline(file, text)) {
    if (name == wanted) return {FromHex(bytes), FromHex(text)};
  }
  throw std::runtime_error("expected.py has no case " + wanted);
}

const pbw_type* Type(const char* name) {
  static const Schema schema = Builtin(nullptr);
  return FindType(schema, name);
}

void FillShape(const Message& shape) {
  Set(AddMessage(shape, "dim"), "size", -1);
  Message colours = AddMessage(shape, "dim");
  Set(colours, "size", 3);
  Set(colours, "name", "rgb");
}

void FillTensor(const Message& tensor) {
  Set(tensor, "dtype", "DT_FLOAT");
  FillShape(Mutable(tensor, "tensor_shape"));
  const float numbers[] = {0.5, -2.25};
  MUST(pbw_message_add_numbers(tensor.get(), "float_val", numbers, PBW_TYPE_FLOAT, 2, error));
}

Message Structured(const char* member, const Value& value) {
  Message made = New(Type("tensorflow.StructuredValue"));
  Set(made, member, value);
  return made;
}

Message One() { return Structured("int64_value", 1); }
Message Word() { return Structured("string_value", "word"); }

void SetMember(const Message& value, const std::string& member) {
  static const std::map<std::string, Value> kScalars = {
      {"float64_value", 1.5},
      {"int64_value", INT64_MIN},
      {"string_value", ""},
      {"bool_value", false},
      {"tensor_dtype_value", "DT_BFLOAT16"},
  };
  if (kScalars.count(member)) return Set(value, member.c_str(), kScalars.at(member));
  Message content = Mutable(value, member.c_str());
  if (member == "tensor_shape_value") {
    FillShape(content);
  } else if (member == "tensor_spec_value") {
    Set(content, "dtype", 3);
    Set(content, "name", "x");
    FillShape(Child(content, "shape"));
  } else if (member == "type_spec_value") {
    Set(content, "type_spec_class", "RAGGED_TENSOR_SPEC");
    Set(content, "type_state", One());
  } else if (member == "bounded_tensor_spec_value") {
    Set(content, "name", "b");
    FillTensor(Mutable(content, "minimum"));
  } else if (member == "list_value" || member == "tuple_value") {
    Add(content, "values", member == "list_value" ? One() : Word());
    Add(content, "values", member == "list_value" ? Word() : One());
  } else if (member == "dict_value") {
    MUST(pbw_message_put(content.get(), "fields", Value("z"), Value(One()), error));
    Set(PutMessage(content, "fields", "a"), "string_value", "word");
  } else if (member == "named_tuple_value") {
    Set(content, "name", "Point");
    Message pair = AddMessage(content, "values");
    Set(pair, "key", "x");
    Set(pair, "value", One());
  } else if (member == "tensor_value" || member == "numpy_value") {
    FillTensor(content);
  }
}

void ExpectAsInPython(const Message& message, const std::string& name) {
  SCOPED_TRACE(name);
  Expected expected = Python(name);
  EXPECT_EQ(Serialize(message), expected.bytes);
  EXPECT_TRUE(Equal(message, Parse(pbw_message_type(message.get()), expected.bytes)));
}

TEST(StructuredValue, EveryMemberOfKind) {
  const pbw_type* type = Type("tensorflow.StructuredValue");
  const pbw_oneof* kind = pbw_type_oneof(type, 0);
  ASSERT_EQ(pbw_oneof_field_count(kind), 16u);
  Message reused = New(type);
  std::string last;
  for (size_t i = 0; i < pbw_oneof_field_count(kind); i++) {
    std::string member = pbw_field_key(pbw_oneof_field(kind, i));
    Message value = New(type);
    SetMember(value, member);
    EXPECT_EQ(Which(value, "kind"), member);
    ExpectAsInPython(value, member);
    EXPECT_EQ(Print(value), Python(member).text);

    Message outer = New(type);
    Add(Mutable(PutMessage(Mutable(outer, "dict_value"), "fields", "k"), "list_value"), "values",
        value);
    ExpectAsInPython(outer, member + " nested");
    EXPECT_EQ(Print(outer), Python(member + " nested").text);

    Message clone = Clone(value);
    MUST(pbw_message_merge(clone.get(), value.get(), error));
    ExpectAsInPython(clone, member + " merged");
    ExpectAsInPython(value, member);

    EXPECT_FALSE(Equal(reused, value)) << member;
    Message merged = Clone(reused);
    MUST(pbw_message_merge(merged.get(), value.get(), error));
    ExpectAsInPython(merged, member);
    SetMember(reused, member);
    EXPECT_FALSE(i && Has(reused, last.c_str())) << last;
    ExpectAsInPython(reused, member);
    last = member;
  }
  MUST(pbw_message_clear_oneof(reused.get(), "kind", error));
  EXPECT_EQ(Which(reused, "kind"), "");
  EXPECT_EQ(Serialize(reused), "");
}

TEST(BytesList, EachBuilderOperation) {
  const pbw_type* type = Type("tensorflow.CollectionDef.BytesList");
  Message list = New(type);
  pbw_message* handle = list.get();
  Add(list, "value", Bytes("a"));
  ExpectAsInPython(list, "add");
  const pbw_value more[] = {Bytes(""), Bytes({"\0\xff", 2}), Bytes("d")};
  MUST(pbw_message_add_all(handle, "value", more, 3, error));
  ExpectAsInPython(list, "add all");
  EXPECT_EQ(Count(list, "value"), 4u);
  EXPECT_EQ(Text(At(list, "value", 2)), std::string("\0\xff", 2));
  MUST(pbw_message_set_at(handle, "value", 1, Bytes("b"), error));
  ExpectAsInPython(list, "set at");
  MUST(pbw_message_remove(handle, "value", 0, error));
  ExpectAsInPython(list, "remove");
  MUST(pbw_message_splice(handle, "value", 1, 0, Bytes("inserted"), 1, error));
  ExpectAsInPython(list, "insert");
  MUST(pbw_message_merge(handle, FromText(type, "value: 'e'").get(), error));
  ExpectAsInPython(list, "merge");
  MUST(pbw_message_merge_bytes(handle,
                               "\x0a\x01"
                               "f\x10\x07",
                               5, error));

  const pbw_value mixed[] = {Bytes("fine"), Value(7)};
  EXPECT_FAILS(pbw_message_add_all(handle, "value", mixed, 2, error), PBW_ERROR_TYPE,
               "takes bytes, not an integer");
  EXPECT_FAILS(pbw_message_set(handle, "value", Bytes("x"), error), PBW_ERROR_TYPE, "is a list");
  EXPECT_FAILS(pbw_message_set_at(handle, "value", 6, Bytes("x"), error), PBW_ERROR_RANGE,
               "has 6 elements");
  EXPECT_FAILS(pbw_message_remove(handle, "value", -7, error), PBW_ERROR_RANGE, "index -7");
  ExpectAsInPython(list, "merge bytes");

  MUST(pbw_message_clear_field(handle, "value", error));
  ExpectAsInPython(list, "clear field");
  MUST(pbw_message_clear(handle, error));
  EXPECT_EQ(Serialize(list), "");
}

TEST(BytesList, TextHoldsAVariable) {
  Message list = FromText(
      Type("tensorflow.CollectionDef.BytesList"),
      R"(value: "\n\017conv1/weights:0\022\024conv1/weights/Assign\032\024conv1/weights/read:0")");
  ExpectAsInPython(list, "variable list");
  Message variable = Parse(Type("tensorflow.VariableDef"), Text(At(list, "value", 0)));
  EXPECT_EQ(Print(variable), Python("variable").text);
  EXPECT_EQ(Text(Get(variable, "variable_name")), "conv1/weights:0");
  EXPECT_EQ(Text(Get(variable, "snapshot_name")), "conv1/weights/read:0");
}

TEST(ValueInfo, PresenceAndNumbers) {
  Message info = New(Type("onnx.ValueInfoProto"));
  for (auto [name, number] : {std::pair("name", 1u), {"type", 2u}, {"doc_string", 3u}}) {
    const pbw_field* field = pbw_type_field_by_number(pbw_message_type(info.get()), number);
    EXPECT_STREQ(pbw_field_key(field), name);
    EXPECT_TRUE(pbw_field_has_presence(field));
    EXPECT_FALSE(Has(info, name));
  }
  EXPECT_EQ(Text(Get(info, "name")), "");
  Message tensor_type = Child(Child(info, "type"), "tensor_type");
  EXPECT_FALSE(Has(info, "type"));

  Set(info, "name", "x");
  Set(info, "docString", "");
  Set(tensor_type, "elem_type", 1);
  Message entry = AddMessage(info, "metadata_props");
  Set(entry, "key", "k");
  Set(entry, "value", "v");
  EXPECT_TRUE(Has(info, "name") && Has(info, "type") && Has(info, "doc_string"));
  ExpectAsInPython(info, "value info");
  MUST(pbw_message_clear_field(info.get(), "doc_string", error));
  EXPECT_FALSE(Has(info, "doc_string"));
}

int ReadOneByte(void* context, char* data, size_t, size_t* size) {
  *size = static_cast<std::istream*>(context)->read(data, 1).gcount();
  return 0;
}

TEST(ValueInfo, EveryWayToParseAndWrite) {
  const pbw_type* type = Type("onnx.ValueInfoProto");
  const std::string bytes = Python("value info").bytes;
  for (pbw_parse_mode mode : {PBW_PARSE_CHECKED, PBW_PARSE_LAZY, PBW_PARSE_TREE}) {
    ExpectAsInPython(Parse(type, bytes, mode), "value info");
  }
  Message info = FromText(type, Python("value info").text);
  ExpectAsInPython(info, "value info");
  EXPECT_EQ(Print(info), Python("value info").text);

  Collector json;
  pbw_message* message;
  MUST(pbw_message_write_json(info.get(), nullptr, &json.sink, error));
  MUST(pbw_message_parse_json(type, json.text.data(), json.text.size(), nullptr, &message, error));
  ExpectAsInPython(Own(message), "value info");

  std::string path = testing::TempDir() + "/info.pb";
  pbw_output* output;
  MUST(pbw_output_open(path.c_str(), &output, error));
  MUST(pbw_message_serialize(info.get(), nullptr, pbw_output_sink(output), error));
  MUST(pbw_output_commit(output, error));
  pbw_stream_options options = {};
  options.struct_size = sizeof options;
  options.type = type;
  MUST(pbw_message_open(path.c_str(), &options, &message, error));
  ExpectAsInPython(Own(message), "value info");

  Collector delimited;
  pbw_writer_options writing = {
      sizeof writing, PBW_FORMAT_BINARY, PBW_FRAMING_DELIMITED, {}, {}, {}, {}};
  pbw_writer* writer;
  MUST(pbw_writer_open(&delimited.sink, &writing, &writer, error));
  MUST(pbw_writer_write(writer, info.get(), error));
  MUST(pbw_writer_write(writer, New(type).get(), error));
  MUST(pbw_writer_finish(writer, error));
  EXPECT_EQ(delimited.text, Varint(bytes.size()) + bytes + Varint(0));

  std::istringstream input(delimited.text);
  pbw_source source = {ReadOneByte, static_cast<std::istream*>(&input)};
  options.framing = PBW_FRAMING_DELIMITED;
  pbw_stream* stream;
  MUST(pbw_stream_open_source(&source, &options, &stream, error));
  MUST(pbw_stream_next(stream, &message, error));
  ExpectAsInPython(Own(message), "value info");
  MUST(pbw_stream_next(stream, &message, error));
  EXPECT_EQ(Serialize(Own(message)), "");
  EXPECT_EQ(pbw_stream_next(stream, &message, nullptr), PBW_END);
  pbw_stream_close(stream);
}

TEST(ValueInfo, UnknownFieldsSurviveAnOlderSchema) {
  Schema older = LoadSchema(R"(syntax = "proto2"; package onnx;
    message TypeProto {}
    message ValueInfoProto { optional string name = 1; optional TypeProto type = 2; })");
  Message info = Parse(FindType(older, "ValueInfoProto"), Python("value info").bytes);
  Set(info, "name", "y");
  EXPECT_EQ(Unknown(Child(info, "type")), BytesField(1, VarintField(1, 1)));
  ExpectAsInPython(info, "value info renamed");

  Message newer = New(Type("onnx.ValueInfoProto"));
  MUST(pbw_message_merge(newer.get(), info.get(), error));
  EXPECT_EQ(Print(newer), Python("value info renamed").text);

  MUST(pbw_message_discard_unknown(info.get(), error));
  EXPECT_EQ(Serialize(info), BytesField(1, "y") + BytesField(2, ""));
}

}  // namespace
}  // namespace pbwtest
