// Each rule of pbwalk/message.h and pbwalk/build.h, on a schema with every kind of field.
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <map>
#include <thread>

#include "tests/message/handy.h"
#include "tests/support/stack.h"

namespace pbwtest {
namespace {

const pbw_type* Type(const char* name = "All") {
  static const Schema schema = LoadSchema(R"(syntax = "proto2"; package t;
    import "google/protobuf/any.proto";
    enum Colour { RED = 1; GREEN = 2; }
    message All {
      optional int32 i32 = 1 [default = -7];
      optional uint32 u32 = 2;
      optional sint64 s64 = 3;
      optional uint64 u64 = 4;
      optional float real = 5;
      optional bool flag = 6;
      optional string text = 7 [default = "hi"];
      optional bytes data = 8;
      optional Colour colour = 9;
      optional All child = 10;
      repeated All children = 11;
      repeated float floats = 12 [packed = true];
      repeated Colour colours = 13;
      map<string, All> named = 14;
      map<sint32, string> numbered = 15;
      oneof choice { All left = 16; int32 right = 17; }
      optional google.protobuf.Any any = 18;
      optional Strict strict = 19;
      extensions 20 to 29;
      optional int32 last = 30;
    }
    extend All { optional int32 extra = 20; }
    message Strict { required int32 id = 1; repeated Strict list = 2; map<string, Strict> map = 3; }
    message Chain { optional Chain next = 1; optional bytes data = 2; }
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    extend Set { optional Chain item = 1000; })");
  return FindType(schema, name);
}

Message All(const std::string& text) { return FromText(Type(), text); }

// Runs once over wire bytes and once over a tree.
class Reading : public testing::TestWithParam<pbw_parse_mode> {
 protected:
  Message Read(const std::string& text) { return Parse(Type(), Serialize(All(text)), GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, Reading, testing::Values(PBW_PARSE_LAZY, PBW_PARSE_TREE));

TEST_P(Reading, Defaults) {
  Message empty = Read("");
  EXPECT_EQ(Get(empty, "i32").integer, -7);
  EXPECT_EQ(Text(Get(empty, "text")), "hi");
  EXPECT_EQ(Text(Get(empty, "colour")), "RED");
  EXPECT_EQ(Get(Child(Child(empty, "child"), "child"), "i32").integer, -7);
  EXPECT_EQ(Get(empty, "floats").kind, PBW_KIND_LIST);
  EXPECT_EQ(Count(empty, "named"), 0u);
  EXPECT_FALSE(Has(empty, "i32") || Has(empty, "child") || Has(empty, "floats") ||
               Has(empty, "named"));
}

TEST_P(Reading, FieldsAndExtensions) {
  Message all = Read("last: 1 [t.extra]: 5 u64: 18446744073709551615 real: 0.5 right: 0");
  EXPECT_EQ(Get(all, "u64").unsigned_integer, UINT64_MAX);
  EXPECT_EQ(Get(all, "real").real, 0.5);
  EXPECT_EQ(Get(all, "[t.extra]").integer, 5);
  EXPECT_EQ(Which(all, "choice"), "right");
  const pbw_field* fields[4];
  size_t count;
  MUST(pbw_message_fields(all.get(), fields, 4, &count, error));
  EXPECT_EQ(count, 5u);
  EXPECT_STREQ(pbw_field_key(fields[3]), "[t.extra]");
  pbw_value value;
  EXPECT_FAILS(pbw_message_get(all.get(), "color", &value, error), PBW_ERROR_NOT_FOUND,
               "did you mean \"colour\"?");
  EXPECT_FAILS(pbw_message_count(all.get(), "i32", &count, error), PBW_ERROR_TYPE,
               "is a single value, not a list or a map");
}

TEST_P(Reading, Lists) {
  Message all = Read("floats: [1, 2.5, -3] colours: [GREEN, RED]");
  EXPECT_EQ(At(all, "floats", -1).real, -3);
  pbw_value value;
  for (int64_t index : {int64_t{3}, int64_t{-4}, INT64_MAX, INT64_MIN}) {
    EXPECT_FAILS(pbw_message_get_at(all.get(), "floats", index, &value, error), PBW_ERROR_RANGE,
                 "has 3 elements");
  }
  std::vector<float> floats(2);
  size_t count;
  MUST(pbw_message_get_numbers(all.get(), "floats", floats.data(), PBW_TYPE_FLOAT, 2, &count,
                               error));
  EXPECT_EQ(count, 3u);
  EXPECT_EQ(floats, std::vector<float>({1, 2.5}));
  std::vector<int32_t> colours(2);
  MUST(pbw_message_get_numbers(all.get(), "colours", colours.data(), PBW_TYPE_INT32, 2, &count,
                               error));
  EXPECT_EQ(colours, std::vector<int32_t>({2, 1}));
  EXPECT_FAILS(
      pbw_message_get_numbers(all.get(), "floats", nullptr, PBW_TYPE_INT32, 0, &count, error),
      PBW_ERROR_TYPE, "no array of int32");
}

TEST_P(Reading, MapsGoByKeyAndSurviveEdits) {
  Message all = Read(R"(numbered { key: 5 value: "c" } numbered { key: -1 value: "a" }
                        numbered { key: 0 value: "b" })");
  EXPECT_EQ(Text(Lookup(all, "numbered", -1)), "a");
  EXPECT_EQ(Lookup(all, "numbered", 4).kind, PBW_KIND_NULL);
  pbw_iterator* iterator;
  MUST(pbw_message_iterate(all.get(), "numbered", &iterator, error));
  std::string seen;
  for (pbw_value key, value; pbw_iterator_next(iterator, &key, &value, nullptr) == PBW_OK;) {
    seen += std::to_string(key.integer) + Text(value);
    MUST(pbw_message_delete(all.get(), "numbered", Value(0), nullptr, error));
    MUST(pbw_message_put(all.get(), "numbered", Value(5), Value("new"), error));
  }
  pbw_iterator_free(iterator);
  EXPECT_EQ(seen, "-1a5new");
}

TEST_P(Reading, AListMayBeEditedWhileIterated) {
  Message all = Read("children { i32: 1 } children { i32: 2 } children { i32: 3 }");
  pbw_iterator* iterator;
  MUST(pbw_message_iterate(all.get(), "children", &iterator, error));
  for (pbw_value value; pbw_iterator_next(iterator, nullptr, &value, nullptr) == PBW_OK;) {
    Message child = Own(value.message);
    Set(child, "i32", Get(child, "i32").integer * 10);
  }
  pbw_iterator_free(iterator);
  EXPECT_TRUE(Equal(all, All("children { i32: 10 } children { i32: 20 } children { i32: 30 }")));
}

TEST_P(Reading, HandlesKeepTheirElementAcrossEdits) {
  Message all = Read(R"(children { i32: 0 } children { i32: 1 } children { child { i32: 2 } }
                        named { key: "k" value { text: "old" } } left { i32: 4 })");
  Message removed = Child(all, "children", 0);
  Message second = Child(all, "children", 1);
  Message deep = Child(Child(all, "children", -1), "child");
  Message named = Own(Lookup(all, "named", std::string("k").c_str()).message);
  Message left = Child(all, "left");
  pbw_value old_text = Get(named, "text");

  MUST(pbw_message_remove(all.get(), "children", 0, error));
  Set(all, "right", 9);
  for (const Message& handle : {removed, second, deep, named, left}) Set(handle, "text", "new");
  EXPECT_TRUE(Equal(all, All(R"(children { i32: 1 text: "new" }
      children { child { i32: 2 text: "new" } } named { key: "k" value { text: "new" } } right: 9)")));
  all.reset();
  EXPECT_TRUE(Equal(removed, All("i32: 0 text: 'new'")));
  EXPECT_TRUE(Equal(left, All("i32: 4 text: 'new'")));
  EXPECT_EQ(Text(old_text), "old");
}

TEST_P(Reading, AnUnsetMessageIsSetByItsFirstEdit) {
  Message all = Read("right: 1");
  Message first = Child(Child(all, "left"), "child");
  Message second = Child(Child(all, "left"), "child");
  EXPECT_FAILS(pbw_message_set(first.get(), "i32", Value("x"), error), PBW_ERROR_TYPE, "int32");
  MUST(pbw_message_clear_field(first.get(), "i32", error));
  EXPECT_EQ(Which(all, "choice"), "right");
  Set(first, "i32", 5);
  EXPECT_EQ(Get(second, "i32").integer, 5);
  EXPECT_TRUE(Equal(all, All("left { child { i32: 5 } }")));
}

TEST_P(Reading, ClonesAreIndependent) {
  Message all = Read("child { [t.extra]: 1 }");
  Message clone = Clone(Clone(Child(all, "child")));
  Set(Child(all, "child"), "[t.extra]", 2);
  EXPECT_EQ(Get(clone, "[t.extra]").integer, 1);
  Set(clone, "[t.extra]", 3);
  EXPECT_TRUE(Equal(all, All("child { [t.extra]: 2 }")));
}

TEST_P(Reading, AMessageMayBeGivenToItself) {
  Message all = Read("floats: 1 child { floats: 2 }");
  MUST(pbw_message_merge(all.get(), all.get(), error));
  Add(Child(all, "child"), "children", all);
  EXPECT_TRUE(Equal(all, All(R"(floats: [1, 1]
      child { floats: [2, 2] children { floats: [1, 1] child { floats: [2, 2] } } })")));
}

TEST_P(Reading, AMapEntryWithAThirdFieldStaysInTheMap) {
  std::string entry = VarintField(1, 2) + BytesField(2, "one") + VarintField(3, 0);
  Message all =
      Parse(Type(), BytesField(10, BytesField(15, entry) + VarintField(99, 1)), GetParam());
  EXPECT_EQ(Text(Lookup(Child(all, "child"), "numbered", 1)), "one");
  EXPECT_EQ(Unknown(Child(all, "child")), VarintField(99, 1));
}

TEST_P(Reading, TheCanonicalOrderIsThatOfCpp) {
  auto entry = [](const char* key) {
    return BytesField(14, BytesField(1, key) + BytesField(2, ""));
  };
  std::string bytes = VarintField(99, 0) + VarintField(30, 1) + VarintField(20, 1) + entry("b") +
                      entry("ab") + entry("a") + BytesField(15, "") + VarintField(1, 1);
  EXPECT_EQ(Serialize(Parse(Type(), bytes, GetParam())),
            VarintField(1, 1) + entry("a") + entry("ab") + entry("b") +
                BytesField(15, VarintField(1, 0) + BytesField(2, "")) + VarintField(20, 1) +
                VarintField(30, 1) + VarintField(99, 0));
  std::string item = GroupField(1, VarintField(2, 1000) + BytesField(3, BytesField(2, "x")));
  EXPECT_EQ(Serialize(Parse(Type("Set"), item, GetParam())), item);
}

TEST_P(Reading, LengthsOfEverySizeAreEncoded) {
  for (size_t size : {0, 123, 124, 125, 126, 16380, 65528, 65532, 65536, 3000000}) {
    std::string leaf = BytesField(8, std::string(size, 'x'));
    std::string bytes = BytesField(10, BytesField(10, leaf) + BytesField(11, leaf)) +
                        BytesField(11, "") + BytesField(11, leaf) +
                        BytesField(12, std::string(size / 4 * 4 + 4, '\0'));
    EXPECT_TRUE(Serialize(Parse(Type(), bytes, GetParam())) == bytes) << size;
  }
}

TEST_P(Reading, MissingRequiredFieldsAreNamed) {
  std::string strict =
      BytesField(2, VarintField(1, 1)) + BytesField(2, "") + BytesField(3, BytesField(1, "k"));
  Message all = Parse(Type(), BytesField(10, BytesField(19, strict)), GetParam());
  Collector missing;
  bool is_initialized;
  MUST(pbw_message_is_initialized(all.get(), &missing.sink, &is_initialized, error));
  EXPECT_FALSE(is_initialized);
  EXPECT_EQ(missing.text,
            ".child.strict.id\n.child.strict.list[1].id\n.child.strict.map[\"k\"].id\n");
  Collector output;
  EXPECT_FAILS(pbw_message_serialize(all.get(), nullptr, &output.sink, error), PBW_ERROR_INCOMPLETE,
               ".child.strict.id, .child.strict.list[1].id");
  EXPECT_EQ(output.text, "");
  MUST(pbw_message_is_initialized(Read("strict { id: 0 }").get(), nullptr, &is_initialized, error));
  EXPECT_TRUE(is_initialized);
}

TEST(Building, ABadValueChangesNothing) {
  Message all = All("colours: RED");
  const std::string before = Serialize(all);
  Message strict = New(Type("Strict"));
  const struct {
    const char* name;
    Value value;
    pbw_status status;
    const char* words;
  } kCases[] = {
      {"i32", int64_t{1} << 31, PBW_ERROR_RANGE,
       "2147483648 is out of range for field \"t.All.i32\""},
      {"i32", int64_t{INT32_MIN} - 1, PBW_ERROR_RANGE, "-2147483649"},
      {"u32", -1, PBW_ERROR_RANGE, "which takes uint32"},
      {"u32", uint64_t{1} << 32, PBW_ERROR_RANGE, "4294967296"},
      {"s64", uint64_t{1} << 63, PBW_ERROR_RANGE, "9223372036854775808"},
      {"u64", INT64_MIN, PBW_ERROR_RANGE, "-9223372036854775808"},
      {"real", 1e39, PBW_ERROR_RANGE, "1e+39"},
      {"real", true, PBW_ERROR_TYPE, "takes float, not a bool"},
      {"i32", 1.0, PBW_ERROR_TYPE, "takes int32, not a float"},
      {"flag", 1, PBW_ERROR_TYPE, "takes bool"},
      {"text", "ok\xff", PBW_ERROR_TYPE, "byte 2"},
      {"data", "text", PBW_ERROR_TYPE, "takes bytes, not a string"},
      {"colour", 3, PBW_ERROR_RANGE, "3 is not a value of the closed enum \"t.Colour\""},
      {"colour", "GREN", PBW_ERROR_NOT_FOUND, "did you mean \"GREEN\"?"},
      {"child", strict, PBW_ERROR_TYPE, "takes t.All, not t.Strict"},
      {"child", Value(), PBW_ERROR_TYPE, "not null"},
      {"named", 1, PBW_ERROR_TYPE, "is a map"},
  };
  for (const auto& bad : kCases) {
    EXPECT_FAILS(pbw_message_set(all.get(), bad.name, bad.value, error), bad.status, bad.words);
  }
  const int32_t colours[] = {2, 3};
  EXPECT_FAILS(pbw_message_add_numbers(all.get(), "colours", colours, PBW_TYPE_INT32, 2, error),
               PBW_ERROR_RANGE, "closed enum");
  EXPECT_FAILS(pbw_message_put(all.get(), "numbered", Value("k"), Value("v"), error),
               PBW_ERROR_TYPE, "a key of \"t.All.numbered\" takes sint32");
  EXPECT_FAILS(pbw_message_splice(all.get(), "colours", 2, 0, Value(1), 1, error), PBW_ERROR_RANGE,
               "has 1 element");
  pbw_message* child;
  EXPECT_FAILS(pbw_message_mutable(all.get(), "i32", &child, error), PBW_ERROR_TYPE,
               "not a message");
  EXPECT_FAILS(pbw_message_merge(all.get(), strict.get(), error), PBW_ERROR_TYPE, "cannot merge");
  EXPECT_FAILS(pbw_message_merge_bytes(all.get(), "\x08\x01\x52\x02\x08\x80", 6, error),
               PBW_ERROR_DATA, ".child");
  EXPECT_EQ(Serialize(all), before);
}

TEST(Building, ExtremesFit) {
  Message all = New(Type());
  Set(all, "i32", INT32_MIN);
  Set(all, "u32", int64_t{UINT32_MAX});
  Set(all, "s64", uint64_t{INT64_MAX});
  Set(all, "real", -HUGE_VAL);
  Set(all, "text", Bytes("\xff"));
  Set(all, "colour", 2);
  EXPECT_TRUE(Equal(all, All(R"(i32: -2147483648 u32: 4294967295 s64: 9223372036854775807
                                real: -inf text: "\377" colour: GREEN)")));
}

TEST(Building, ASignallingNanKeepsItsBits) {
  const std::string bytes = "\x2d\xc1\x83\xb4\xff";
  pbw_value value = Get(Parse(Type(), bytes), "real");
  Message all = New(Type());
  MUST(pbw_message_set(all.get(), "real", &value, error));
  EXPECT_EQ(Serialize(all), bytes);
}

TEST(Building, UnknownFields) {
  Message all = All("i32: 1");
  const std::string first = VarintField(50, 1) + GroupField(51, VarintField(1, 2));
  const std::string second = VarintField(9, 77);  // No Colour.
  MUST(pbw_message_merge_unknown(all.get(), first.data(), first.size(), error));
  MUST(pbw_message_merge_unknown(all.get(), second.data(), second.size(), error));
  EXPECT_FAILS(pbw_message_set_unknown(all.get(), "\x08\x02", 2, error), PBW_ERROR_TYPE, "knows");
  EXPECT_FAILS(pbw_message_set_unknown(all.get(), "\xf8", 1, error), PBW_ERROR_DATA, "cut short");
  EXPECT_EQ(Unknown(all), first + second);
  EXPECT_TRUE(Equal(all, Parse(Type(), second + VarintField(1, 1) + first)));
  MUST(pbw_message_set_unknown(all.get(), second.data(), second.size(), error));
  EXPECT_EQ(Serialize(all), VarintField(1, 1) + second);
  EXPECT_FALSE(Equal(all, All("i32: 1")));
  EXPECT_FALSE(Equal(Parse(Type(), VarintField(50, 1) + VarintField(50, 2)),
                     Parse(Type(), VarintField(50, 2) + VarintField(50, 1))));
}

TEST(Building, Any) {
  Message all = New(Type());
  Message any = Child(all, "any");
  Message content = All("text: 'inside'");
  MUST(pbw_message_pack(any.get(), content.get(), nullptr, error));
  EXPECT_EQ(Serialize(all), BytesField(18, BytesField(1, "type.googleapis.com/t.All") +
                                               BytesField(2, BytesField(7, "inside"))));
  pbw_message* unpacked;
  MUST(pbw_message_unpack(any.get(), nullptr, &unpacked, error));
  EXPECT_TRUE(Equal(Own(unpacked), content));
  EXPECT_FAILS(pbw_message_unpack(any.get(), Type("Strict"), &unpacked, error), PBW_ERROR_TYPE,
               "holds \"t.All\", not \"t.Strict\"");
  MUST(pbw_message_pack(any.get(), content.get(), "example.org/", error));
  EXPECT_EQ(Text(Get(any, "type_url")), "example.org/t.All");
  Set(any, "type_url", "x/t.Gone");
  EXPECT_FAILS(pbw_message_unpack(any.get(), nullptr, &unpacked, error), PBW_ERROR_NOT_FOUND,
               "t.Gone");
  EXPECT_FAILS(pbw_message_pack(all.get(), content.get(), nullptr, error), PBW_ERROR_TYPE, "Any");
}

TEST(Building, UnpackedContentKeepsItsOwnSchemaAlive) {
  const std::string bytes = BytesField(1, "x/Other") + BytesField(2, VarintField(1, 7));
  pbw_stream_options options = {};
  options.type = pbw_message_type(Child(All(""), "any").get());
  pbw_stream* stream;
  pbw_message* message;
  MUST(pbw_stream_open_memory(bytes.data(), bytes.size(), nullptr, nullptr, &options, &stream,
                              error));
  MUST(pbw_stream_only(stream, &message, error));
  pbw_stream_close(stream);
  Schema other = LoadSchema("syntax = 'proto3'; message Other { int32 n = 1; }");
  MUST(pbw_message_unpack(Own(message).get(), FindType(other, "Other"), &message, error));
  other.reset();
  EXPECT_EQ(Get(Own(message), "n").integer, 7);
}

TEST(Comparing, FloatsGoByTheirBits) {
  EXPECT_TRUE(Equal(All("real: nan"), All("real: nan")));
  EXPECT_FALSE(Equal(All("real: 0"), All("real: -0.0")));
  EXPECT_FALSE(Equal(All("floats: [1, 2]"), All("floats: [1]")));
  EXPECT_FALSE(Equal(All("i32: -7"), All("")));
}

pbw_parse_options Options(pbw_parse_mode mode, const pbw_limits* limits = nullptr) {
  pbw_parse_options options = {};
  options.struct_size = sizeof options;
  options.mode = mode;
  options.limits = limits;
  return options;
}

TEST(Parsing, AFaultHasItsPlaceAndBorrowedBytesAreReleasedOnce) {
  const std::string bytes = BytesField(11, "") + BytesField(11, "\x0f");
  for (pbw_parse_mode mode : {PBW_PARSE_CHECKED, PBW_PARSE_TREE, PBW_PARSE_LAZY}) {
    int releases = 0;
    pbw_parse_options options = Options(mode);
    options.name = "input";
    options.release = [](void* count) { ++*static_cast<int*>(count); };
    options.context = &releases;
    pbw_message* message;
    Error error;
    if (pbw_message_parse(Type(), bytes.data(), bytes.size(), &options, &message, error) ==
        PBW_OK) {
      EXPECT_EQ(mode, PBW_PARSE_LAZY);
      Message first = Child(Own(message), "children", 0);
      EXPECT_EQ(pbw_message_set(first.get(), "i32", Value(1), error), PBW_ERROR_DATA);
      EXPECT_FALSE(Has(first, "i32"));
      EXPECT_EQ(releases, 0);
    }
    EXPECT_EQ(releases, 1);
    ASSERT_TRUE(error.get());
    EXPECT_STREQ(pbw_error_file(error.get()), "input");
    EXPECT_EQ(pbw_error_offset(error.get()), 4);
    EXPECT_STREQ(pbw_error_path(error.get()), ".children[1]");
  }
}

TEST(Parsing, RequiredFieldsMayComeInAnyRecord) {
  const std::string split = BytesField(19, "") + BytesField(19, VarintField(1, 1));
  for (pbw_parse_mode mode : {PBW_PARSE_CHECKED, PBW_PARSE_TREE}) {
    pbw_parse_options options = Options(mode);
    pbw_message* message;
    EXPECT_FAILS(pbw_message_parse(Type(), split.data(), 3, &options, &message, error),
                 PBW_ERROR_INCOMPLETE, "lacks the required field .strict.id");
    MUST(pbw_message_parse(Type(), split.data(), split.size(), &options, &message, error));
    Collector output;
    MUST(pbw_message_serialize(Own(message).get(), nullptr, &output.sink, error));
    EXPECT_EQ(output.text, mode == PBW_PARSE_TREE ? split.substr(3) : split);
  }
}

TEST(Parsing, OneRunOfFloatsIsBorrowed) {
  const std::string run = BytesField(12, "12345678");
  pbw_bytes bytes;
  Message all = Parse(Type(), VarintField(1, 1) + run);
  MUST(pbw_message_borrow_numbers(all.get(), "floats", &bytes, error));
  EXPECT_EQ(std::string(bytes.data, bytes.size), "12345678");
  for (const std::string& other : {run + run,
                                   run + "\x65"
                                         "1234",
                                   BytesField(12, "123")}) {
    MUST(pbw_message_borrow_numbers(Parse(Type(), other).get(), "floats", &bytes, error));
    EXPECT_EQ(bytes.data, nullptr);
  }
}

TEST(Limits, NoEditOrParseNestsPastTheDepth) {
  OnSmallStack([] {
    for (const char* name : {"All", "Chain"}) {
      bool has_maps = !strcmp(name, "All");
      const char* link = has_maps ? "child" : "next";
      Message root = New(Type(name));
      Message deepest = root;
      for (int i = 0; i < 256; i++) {
        deepest = has_maps ? PutMessage(deepest, "named", "k") : Mutable(deepest, link);
      }
      pbw_message* message;
      const char* words = "deeper than 256 levels";
      EXPECT_FAILS(pbw_message_mutable(deepest.get(), link, &message, error), PBW_ERROR_LIMIT,
                   words);
      EXPECT_FAILS(pbw_message_set(root.get(), link, Value(root), error), PBW_ERROR_LIMIT, words);
      EXPECT_FAILS(pbw_message_merge(deepest.get(), root.get(), error), PBW_ERROR_LIMIT, words);
      MUST(pbw_message_merge(root.get(), root.get(), error));
      MUST(pbw_message_discard_unknown(root.get(), error));
      std::string bytes = Serialize(root);
      std::string deeper = BytesField(has_maps ? 10 : 1, bytes);
      for (pbw_parse_mode mode : {PBW_PARSE_CHECKED, PBW_PARSE_TREE}) {
        pbw_parse_options options = Options(mode);
        MUST(pbw_message_parse(Type(name), bytes.data(), bytes.size(), &options, &message, error));
        EXPECT_TRUE(Equal(Own(message), root));
        EXPECT_FAILS(
            pbw_message_parse(Type(name), deeper.data(), deeper.size(), &options, &message, error),
            PBW_ERROR_LIMIT, words);
      }
      Message lazy = Parse(Type(name), deeper);
      uint64_t number;
      bool equal;
      pbw_serialize_options canonical = {sizeof canonical, true, true};
      EXPECT_FAILS(pbw_message_hash(lazy.get(), &number, error), PBW_ERROR_LIMIT, words);
      EXPECT_FAILS(pbw_message_byte_size(lazy.get(), &canonical, &number, error), PBW_ERROR_LIMIT,
                   words);
      EXPECT_FAILS(pbw_message_equals(lazy.get(), lazy.get(), &equal, error), PBW_ERROR_LIMIT,
                   words);
    }
  });
}

TEST(Limits, AFieldOf2GiBIsReadAndEditedButNotWritten) {
  const uint64_t size = uint64_t{1} << 31;
  const std::string head = "\x12" + Varint(size);
  const size_t total = head.size() + size;
  void* memory = mmap(nullptr, total, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  memcpy(memory, head.data(), head.size());
  pbw_parse_options options = Options(PBW_PARSE_TREE);
  options.release = [](void*) {};
  pbw_message* message;
  MUST(pbw_message_parse(Type("Chain"), static_cast<char*>(memory), total, &options, &message,
                         error));
  Message chain = Own(message);
  EXPECT_EQ(Get(chain, "data").size, size);
  Collector output;
  EXPECT_FAILS(pbw_message_serialize(message, nullptr, &output.sink, error), PBW_ERROR_LIMIT,
               "\"t.Chain.data\" would hold 2147483648 bytes");
  EXPECT_EQ(output.text, "");
  chain.reset();
  munmap(memory, total);
}

TEST_P(Reading, AMessageThatStaysInItsFieldKeepsItsHandles) {
  Message all = Read(
      "child {} children { i32: 0 } children { i32: 1 } children { i32: 2 } "
      "named { key: 'a' value { i32: 3 } } named { key: 'b' value { i32: 4 } }");
  Message child = Child(all, "child");
  Message first = Child(all, "children", 0), second = Child(all, "children", 1);
  Message last = Child(all, "children", 2);
  Message a = Own(Lookup(all, "named", "a").message), b = Own(Lookup(all, "named", "b").message);
  Set(all, "child", child);
  // The second mention of `last` is a copy, and so is `child`, which stays where it is.
  const pbw_value list[] = {Value(last), Value(first), Value(last), Value(child)};
  MUST(pbw_message_splice(all.get(), "children", 0, SIZE_MAX, list, 4, error));
  const pbw_value keys[] = {Value("a"), Value("c")}, values[] = {Value(a), Value(b)};
  MUST(pbw_message_put_all(all.get(), "named", keys, values, 2, false, error));
  for (const Message& handle : {child, first, second, last, a, b}) Set(handle, "flag", true);
  EXPECT_EQ(Print(all), Print(All("child { flag: true } children { i32: 2 flag: true } "
                                  "children { i32: 0 flag: true } children { i32: 2 } children {} "
                                  "named { key: 'a' value { i32: 3 flag: true } } "
                                  "named { key: 'b' value { i32: 4 flag: true } } "
                                  "named { key: 'c' value { i32: 4 } }")));
}

TEST_P(Reading, ACopyBecomesAMoveOnlyIfNobodyCouldTell) {
  enum { kNothing, kEditOriginal, kReadCopy };
  for (int between : {kNothing, kEditOriginal, kReadCopy}) {
    Message all = Read("children { i32: 0 } children { i32: 1 }");
    Message first = Child(all, "children", 0), second = Child(all, "children", 1), copy;
    MUST(pbw_message_set_at(all.get(), "children", 0, Value(second), error));
    if (between == kEditOriginal) Set(second, "i32", 9);
    if (between == kReadCopy) copy = Child(all, "children", 0);
    MUST(pbw_message_set_at(all.get(), "children", 1, Value(first), error));
    Set(first, "flag", true);
    Set(copy ? copy : second, "u32", 5);
    const char* expected[] = {"children { i32: 1 u32: 5 } children { i32: 0 flag: true }",
                              "children { i32: 1 } children { i32: 0 }",
                              "children { i32: 1 u32: 5 } children { i32: 0 }"};
    EXPECT_EQ(Print(all), Print(All(expected[between])));
  }
}

TEST(Moving, NoMessageEverHasTwoPlaces) {
  Random random(1);
  for (int round = 0; round < 2000; round++) {
    Message all = All("children { i32: 0 } children { i32: 1 } children { i32: 2 }");
    const Message held[] = {Child(all, "children", 0), Child(all, "children", 1),
                            Child(all, "children", 2)};
    std::vector<int64_t> model = {0, 1, 2};
    for (int step = 0; step < 5; step++) {
      size_t start = random() % 3, given = random() % 3, removed = random() % 8 != 0;
      MUST(pbw_message_splice(all.get(), "children", start, removed, Value(held[given]), 1, error));
      model.insert(model.erase(model.begin() + start, model.begin() + start + removed), given);
    }
    for (size_t i = 0; i < model.size(); i++) {
      ASSERT_EQ(Get(Child(all, "children", i), "i32").integer, model[i]);
      Set(Child(all, "children", i), "i32", -1);
    }
  }
}

TEST_P(Reading, PoppingGivesTheLeastKeyHoweverTheMapChanges) {
  Random random(1);
  Message all = Read("named { key: '5' value { i32: 5 } }");
  std::map<std::string, int> model = {{"5", 5}};
  for (int step = 0; step < 4000; step++) {
    const std::string name = std::to_string(random() % 60);
    uint64_t choice = random() % 100;
    if (choice < 30) {
      MUST(pbw_message_put(all.get(), "named", Value(name.c_str()),
                           Value(All("i32: " + std::to_string(model[name] = step))), error));
    } else if (choice < 50) {
      Set(PutMessage(all, "named", name.c_str()), "i32", model[name] = step);
    } else if (choice < 55) {
      std::string value = std::to_string(model[name] = step);
      Message other = All("named { key: '" + name + "' value { i32: " + value + " } }");
      MUST(pbw_message_merge(all.get(), other.get(), error));
    } else if (choice < 70) {
      model.erase(name);
      MUST(pbw_message_delete(all.get(), "named", Value(name.c_str()), nullptr, error));
    } else if (choice == 70) {
      model.clear();
      MUST(step % 2 ? pbw_message_clear(all.get(), error)
                    : pbw_message_clear_field(all.get(), "named", error));
    } else {
      pbw_value key, value;
      ASSERT_EQ(pbw_message_pop(all.get(), "named", &key, &value, nullptr),
                model.empty() ? PBW_END : PBW_OK);
      if (model.empty()) continue;
      ASSERT_EQ(Get(Own(value.message), "i32").integer, model.begin()->second);
      ASSERT_EQ(Text(key), model.begin()->first);
      model.erase(model.begin());
    }
    ASSERT_EQ(Count(all, "named"), model.size());
  }
}

TEST(Threads, HandlesAreReleasedWhileTheRootIsEdited) {
  std::string bytes;
  for (int i = 0; i < 2000; i++) bytes += BytesField(11, VarintField(1, i));
  Message all = Parse(Type(), bytes);
  std::vector<Message> handles;
  for (int i = 0; i < 2000; i++) handles.push_back(Child(all, "children", i));
  Message kept = handles[1234];
  std::thread releaser([&] { handles.clear(); });
  MUST(pbw_message_splice(all.get(), "children", 0, 1234, nullptr, 0, error));
  releaser.join();
  Set(kept, "flag", true);
  EXPECT_TRUE(Equal(Child(all, "children", 0), All("i32: 1234 flag: true")));
}

}  // namespace
}  // namespace pbwtest
