// Tensors, showing, comparing and measuring through the public API.

#include <cstring>
#include <functional>
#include <vector>

#include "tests/support/random.h"
#include "tests/support/stack.h"
#include "tests/support/support.h"

namespace pbwtest {
namespace {

using Tensor = std::unique_ptr<pbw_tensor, decltype(&pbw_tensor_free)>;

Message FromText(const pbw_type* type, const std::string& text) {
  pbw_message* message;
  MUST(pbw_message_parse_text(type, text.data(), text.size(), nullptr, &message, error));
  return Own(message);
}

Message OnnxTensor(const std::string& text) {
  return FromText(FindType(Builtin("onnx"), "onnx.TensorProto"), text);
}

Tensor Open(const Message& message) {
  pbw_tensor* tensor;
  MUST(pbw_tensor_open(message.get(), &tensor, error));
  return {tensor, pbw_tensor_free};
}

template <typename T>
std::vector<T> Read(const Tensor& tensor, size_t capacity) {
  EXPECT_EQ(pbw_element_type_widened_size(pbw_tensor_element_type(tensor.get())), sizeof(T));
  std::vector<T> values(capacity);
  size_t count;
  MUST(pbw_tensor_read(tensor.get(), values.data(), capacity, &count, error));
  values.resize(count);
  return values;
}

pbw_bytes Data(const Tensor& tensor) {
  pbw_bytes data;
  MUST(pbw_tensor_data(tensor.get(), &data, error));
  return data;
}

std::string Show(const Message& message, bool salvage = false, uint64_t* damage = nullptr) {
  pbw_show_options options = {};
  options.struct_size = sizeof options;
  options.salvage = salvage;
  Collector out;
  MUST(pbw_message_show(message.get(), &options, &out.sink, damage, error));
  return out.text;
}

std::string Diff(const Message& a, const Message& b, bool json = false) {
  pbw_diff_options options = {};
  options.struct_size = sizeof options;
  options.json = json;
  Collector out;
  uint64_t count;
  MUST(pbw_message_diff(a.get(), b.get(), &options, &out.sink, &count, error));
  return count ? out.text : "";
}

std::string Sizes(const Message& message, pbw_sizes_form form) {
  pbw_sizes* sizes;
  MUST(pbw_message_measure(message.get(), nullptr, &sizes, error));
  pbw_sizes_write_options options = {};
  options.struct_size = sizeof options;
  options.form = form;
  options.depth = 1000;
  Collector out;
  MUST(pbw_sizes_write(sizes, &options, &out.sink, error));
  pbw_sizes_free(sizes);
  return out.text;
}

TEST(Tensor, TellsItsTypeAndShapeAndOutlivesItsMessage) {
  Tensor tensor = Open(OnnxTensor("data_type: 10 dims: [1, 3] int32_data: [15360, 49152, 0]"));
  EXPECT_STREQ(pbw_tensor_type_name(tensor.get()), "FLOAT16");
  EXPECT_STREQ(pbw_element_type_name(pbw_tensor_element_type(tensor.get())), "float16");
  ASSERT_EQ(pbw_tensor_rank(tensor.get()), 2U);
  EXPECT_EQ(pbw_tensor_shape(tensor.get())[1], 3U);
  EXPECT_EQ(pbw_tensor_count(tensor.get()), 3U);
  EXPECT_EQ(Data(tensor).data, nullptr);
  EXPECT_EQ(Read<float>(tensor, 2), (std::vector<float>{1, -2}));
  EXPECT_EQ(Read<float>(tensor, 2), (std::vector<float>{0}));
  EXPECT_TRUE(Read<float>(tensor, 2).empty());
}

TEST(Tensor, ReadsEachWidth) {
  EXPECT_EQ(Read<int8_t>(Open(OnnxTensor("data_type: 22 dims: 3 int32_data: [241, 8]")), 9),
            (std::vector<int8_t>{1, -1, -8}));
  EXPECT_EQ(Read<int16_t>(Open(OnnxTensor("data_type: 5 int32_data: -2")), 9),
            std::vector<int16_t>{-2});
  using Complex = std::pair<double, double>;
  EXPECT_EQ(Read<Complex>(Open(OnnxTensor("data_type: 15 dims: 2 double_data: [1, 2, 3, 4]")), 9),
            (std::vector<Complex>{{1, 2}, {3, 4}}));
  Tensor strings = Open(OnnxTensor("data_type: 8 dims: 2 string_data: ['', 'ab']"));
  pbw_bytes last = Read<pbw_bytes>(strings, 9).at(1);
  EXPECT_EQ(std::string(last.data, last.size), "ab");
}

TEST(Tensor, LendsAnArrayOnlyWhereTheMessageHoldsOne) {
  const float values[] = {1.5, -2};
  const std::string array(reinterpret_cast<const char*>(values), sizeof values);
  Schema onnx = Builtin("onnx");
  const pbw_type* type = FindType(onnx, "onnx.TensorProto");
  const std::string head = VarintField(1, 2) + VarintField(2, 1);
  for (uint32_t field : {4, 9}) {
    Tensor tensor = Open(Parse(type, head + BytesField(field, array)));
    EXPECT_EQ(std::string(Data(tensor).data, Data(tensor).size), array);
  }
  Tensor split =
      Open(Parse(type, head + BytesField(4, array.substr(0, 4)) + BytesField(4, array.substr(4))));
  EXPECT_EQ(Data(split).data, nullptr);
  EXPECT_EQ(Read<float>(split, 9), (std::vector<float>{1.5, -2}));
  Tensor tree = Open(Parse(type, head + BytesField(4, array), PBW_PARSE_TREE));
  EXPECT_EQ(Read<float>(tree, 9), (std::vector<float>{1.5, -2}));
}

TEST(Tensor, IsStaleAfterAnEditAndRefusedForOtherTypes) {
  Message message = OnnxTensor("data_type: 1 float_data: 1");
  Tensor tensor = Open(message);
  MUST(pbw_message_clear_field(message.get(), "float_data", error));
  float value;
  size_t count;
  EXPECT_EQ(pbw_tensor_read(tensor.get(), &value, 1, &count, nullptr), PBW_ERROR_STALE);

  Message graph = FromText(FindType(Builtin("onnx"), "onnx.GraphProto"), "");
  EXPECT_FALSE(pbw_type_is_tensor(pbw_message_type(graph.get())));
  pbw_tensor* none;
  EXPECT_EQ(pbw_tensor_open(graph.get(), &none, nullptr), PBW_ERROR_TYPE);
}

TEST(Diff, ComparesMessagesOfTwoSchemas) {
  EXPECT_EQ(Diff(OnnxTensor("name: 'a'"), OnnxTensor("name: 'b'")), ".name: \"a\" -> \"b\"\n");
}

TEST(RandomMessages, TheEncodingChangesNeitherWhatIsShownNorWhatDiffers) {
  for (int seed = 0; seed < Rounds(12); seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Schema schema = LoadSchema(RandomSchema(random));
    const pbw_type* type = FindType(schema, "M0");
    for (int round = 0; round < 8; round++) {
      std::string bytes = RandomMessage(random, type, true);
      Message messy = Parse(type, bytes);
      Message tree = Parse(type, bytes, PBW_PARSE_TREE);
      EXPECT_EQ(Diff(messy, tree), "");
      EXPECT_EQ(Show(messy, true), Show(messy));
      EXPECT_NE(Sizes(messy, PBW_SIZES_JSON)
                    .find("\"root\", \"bytes\": " + std::to_string(bytes.size()) + ","),
                std::string::npos);
      EXPECT_NE(Sizes(tree, PBW_SIZES_SVG).find("</svg>"), std::string::npos);

      Message other = Parse(type, bytes + RandomMessage(random, type, round % 2, 2));
      bool equal;
      MUST(pbw_message_equals(messy.get(), other.get(), &equal, error));
      EXPECT_EQ(Diff(messy, other, true).empty(), equal);
      EXPECT_EQ(Diff(messy, other), Diff(tree, other));
    }
  }
}

TEST(RandomMessages, SalvageNeverFailsAndMarksOnlyRealDamage) {
  for (int seed = 0; seed < Rounds(12); seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Schema schema = LoadSchema(RandomSchema(random));
    const pbw_type* type = FindType(schema, "M0");
    for (int round = 0; round < 30; round++) {
      std::string bytes = RandomMessage(random, type, round % 2);
      if (bytes.empty()) continue;
      bool is_cut = round % 3 == 0;
      if (is_cut) {
        bytes.resize(random() % bytes.size());
      } else {
        bytes[random() % bytes.size()] = static_cast<char>(random());
      }
      uint64_t damage;
      Show(Parse(type, bytes), true, &damage);
      pbw_message* checked;
      bool is_sound =
          pbw_message_parse(type, bytes.data(), bytes.size(), nullptr, &checked, nullptr) == PBW_OK;
      pbw_message_release(checked);
      // A changed byte may lie in a record that a later one replaces, which is never shown.
      if (is_sound || is_cut) {
        EXPECT_EQ(damage == 0, is_sound);
      }
    }
  }
}

// The three ways to nest: a field, a list and a map.
const char kNested[] =
    "syntax = 'proto3'; message N { N one = 1; repeated N many = 2; map<string, N> named = 3; "
    "int32 leaf = 4; }";

std::string Nest(uint32_t field, int depth, int leaf) {
  std::string bytes = VarintField(4, leaf);
  while (depth--) bytes = BytesField(field, field == 3 ? BytesField(2, bytes) : bytes);
  return bytes;
}

TEST(Limits, TheDefaultDepthFitsASmallStackAndOneMoreIsRefused) {
  Schema schema = LoadSchema(kNested);
  const pbw_type* type = FindType(schema, "N");
  for (uint32_t field : {1, 2, 3}) {
    OnSmallStack([&] {
      Message deep = Parse(type, Nest(field, 256, 1));
      EXPECT_NE(Show(deep, true).find("leaf: 1"), std::string::npos);
      EXPECT_NE(Diff(deep, Parse(type, Nest(field, 256, 2))).find(".leaf: 1 -> 2"),
                std::string::npos);
      for (auto form : {PBW_SIZES_TABLE, PBW_SIZES_JSON})
        EXPECT_NE(Sizes(deep, form).find("leaf"), std::string::npos);

      Message deeper = Parse(type, Nest(field, 257, 1));
      Collector out;
      uint64_t count;
      pbw_sizes* sizes;
      EXPECT_EQ(pbw_message_show(deeper.get(), nullptr, &out.sink, nullptr, nullptr),
                PBW_ERROR_LIMIT);
      EXPECT_EQ(pbw_message_diff(deep.get(), deeper.get(), nullptr, nullptr, &count, nullptr),
                PBW_ERROR_LIMIT);
      EXPECT_EQ(pbw_message_measure(deeper.get(), nullptr, &sizes, nullptr), PBW_ERROR_LIMIT);
    });
  }
}

TEST(Limits, TensorsWithinTensorsFitASmallStack) {
  Schema schema = Builtin("tensorflow");
  const pbw_type* type = FindType(schema, "tensorflow.TensorProto");
  auto nest = [&](int version) {
    std::string bytes = VarintField(3, version);
    for (int i = 0; i < 128; i++) bytes = VarintField(1, 1) + BytesField(15, BytesField(3, bytes));
    return Parse(type, bytes);
  };
  OnSmallStack([&] {
    EXPECT_NE(Show(nest(1)).find("version_number: 1"), std::string::npos);
    EXPECT_NE(Diff(nest(1), nest(2)).find(".version_number: 1 -> 2"), std::string::npos);
  });
}

TEST(Limits, TooLittleMemoryGivesTheLimitsErrorAndNeverAnotherResult) {
  Schema schema = LoadSchema(kNested);
  const pbw_type* type = FindType(schema, "N");
  std::string bytes[2];
  for (int i = 1; i < 600; i++) {
    bytes[0] += BytesField(2, VarintField(4, i));
    bytes[1] += BytesField(2, VarintField(4, i % 200 ? i : 1));
  }
  const std::string expected = Diff(Parse(type, bytes[0]), Parse(type, bytes[1]), true);
  int refusals = 0;
  pbw_status status = PBW_ERROR_LIMIT;
  for (uint64_t memory = 4096; status == PBW_ERROR_LIMIT; memory += memory / 8) {
    pbw_limits limits = {};
    limits.struct_size = sizeof limits;
    limits.max_memory = memory;
    pbw_parse_options parsing = {};
    parsing.struct_size = sizeof parsing;
    parsing.mode = PBW_PARSE_LAZY;
    parsing.limits = &limits;
    Message sides[2];
    for (int side = 0; side < 2; side++) {
      pbw_message* message;
      MUST(pbw_message_parse(type, bytes[side].data(), bytes[side].size(), &parsing, &message,
                             error));
      sides[side] = Own(message);
    }
    pbw_diff_options options = {};
    options.struct_size = sizeof options;
    options.limits = &limits;
    options.json = true;
    Collector out;
    Error error;
    uint64_t count;
    status = pbw_message_diff(sides[0].get(), sides[1].get(), &options, &out.sink, &count, error);
    refusals += status != PBW_OK;
    if (status == PBW_OK) {
      EXPECT_EQ(out.text, expected);
    } else {
      EXPECT_NE(error.text().find("max_memory"), std::string::npos) << error.text();
    }
  }
  EXPECT_EQ(status, PBW_OK);
  EXPECT_GT(refusals, 5);
}

}  // namespace
}  // namespace pbwtest
