// Each rule of pbwalk/binding.h, and edits that leave the bytes undecoded.
#include <functional>

#include "tests/message/handy.h"

namespace pbwtest {
namespace {

using namespace std::string_literals;

const char kSource[] = R"(syntax = "proto2";
  import "google/protobuf/struct.proto";
  import "google/protobuf/wrappers.proto";
  message M {
    optional int32 id = 1;
    optional string text = 2;
    optional M child = 3;
    repeated M list = 4;
    map<string, M> map = 5;
    oneof choice { M left = 6; M right = 7; }
    optional google.protobuf.UInt32Value count = 8;
    repeated google.protobuf.Value values = 9;
    optional Strict strict = 10;
    repeated int64 wide = 11 [packed = true];
    repeated int32 narrow = 12 [packed = true];
  }
  message Strict { required int32 id = 1; optional int32 more = 2; })";

const pbw_type* Type(const char* name = "M") {
  static const Schema schema = LoadSchema(kSource);
  return FindType(schema, name);
}

const pbw_field* Field(std::string_view name, const pbw_type* type = Type()) {
  return pbw_type_field_by_name(type, name.data(), name.size());
}

void Reclaim(const Message& message) { MUST(pbw_message_reclaim(message.get(), error)); }

TEST(Binding, AFieldMustBeTheMessagesOwn) {
  Message message = New(Type());
  pbw_value value;
  MUST(pbw_field_set(Field("id"), message.get(), Value(7), error));
  MUST(pbw_field_get(Field("id"), message.get(), &value, error));
  EXPECT_EQ(value.integer, 7);
  EXPECT_FAILS(pbw_field_set(Field("id", Type("Strict")), message.get(), Value(8), error),
               PBW_ERROR_ARGUMENT, R"("Strict.id" is not a field of "M")");
  Schema twin = LoadSchema(kSource);
  EXPECT_FAILS(pbw_field_get(Field("id", FindType(twin, "M")), message.get(), &value, error),
               PBW_ERROR_ARGUMENT, "own schema");
  EXPECT_FAILS(pbw_field_add(Field("id"), message.get(), Value(8), error), PBW_ERROR_TYPE,
               "not a list");
  EXPECT_FAILS(pbw_field_set(Field("id"), message.get(), Value(int64_t{1} << 31), error),
               PBW_ERROR_RANGE, "out of range");
  EXPECT_FAILS(pbw_field_set(Field("text"), message.get(), Value("\xff"), error), PBW_ERROR_TYPE,
               "UTF-8");
  EXPECT_EQ(Serialize(message), VarintField(1, 7));
}

TEST(Binding, AWrapperAndAValueTakeWhatTheyHold) {
  Message message = New(Type());
  Set(message, "count", 0);
  for (const Value& each : {Value(), Value(false), Value("a"), Value(int64_t{1} << 62)}) {
    Add(message, "values", each);
  }
  EXPECT_TRUE(Equal(message, FromText(Type(), R"(count {} values { null_value: NULL_VALUE }
      values { bool_value: false } values { string_value: "a" }
      values { number_value: 4611686018427387904 })")));
  EXPECT_FAILS(pbw_message_set(message.get(), "count", Value(-1), error), PBW_ERROR_RANGE,
               R"(a value of "M.count")");
  EXPECT_FAILS(pbw_message_add(message.get(), "values", Value((int64_t{1} << 53) + 1), error),
               PBW_ERROR_RANGE, "would round 9007199254740993");
  EXPECT_EQ(pbw_type_well_known(pbw_field_message_type(Field("count"))), PBW_WELL_KNOWN_WRAPPER);
  EXPECT_EQ(pbw_type_well_known(Type()), PBW_WELL_KNOWN_NONE);
}

TEST(Binding, TheNativeSizeCountsWhatIsOwned) {
  const std::string bytes = BytesField(2, std::string(100000, 'x'));
  pbw_parse_options borrowing = {};
  borrowing.release = [](void*) {};
  pbw_message* made;
  MUST(pbw_message_parse(Type(), bytes.data(), bytes.size(), &borrowing, &made, error));
  Message borrower = Own(made);
  EXPECT_LT(pbw_message_native_size(made), 10000);
  Message child = Mutable(borrower, "child");
  Set(child, "text", Bytes(std::string(100000, 'y')));
  for (const Message& owner : {child, Parse(Type(), bytes), FromText(Type(), Print(child))}) {
    EXPECT_GT(pbw_message_native_size(owner.get()), 100000);
    EXPECT_LT(pbw_message_native_size(owner.get()), 400000);
  }
}

TEST(Binding, ReclaimingWhenAdvisedBoundsEveryLoopThatReplaces) {
  const std::string text(200, 't');
  Message part = New(Type());
  Set(part, "text", text.c_str());
  const std::function<void(const Message&)> loops[] = {
      [&](const Message& m) { Set(m, "text", text.c_str()); },
      [&](const Message& m) { Set(m, "child", part); },
      [&](const Message& m) {
        MUST(pbw_message_put(m.get(), "map", Value("k"), Value(part), error));
      },
      [&](const Message& m) {
        MUST(pbw_message_splice(m.get(), "list", 0, 1, Value(part), 1, error));
      },
      [&](const Message& m) { MUST(pbw_message_merge(m.get(), part.get(), error)); },
      [&](const Message& m) {
        for (const char* name : {"left", "right"}) Set(Child(m, name), "id", 1);
      },
      [&](const Message& m) {
        Add(m, "list", part);
        MUST(pbw_message_clear_field(m.get(), "list", error));
      },
      [&](const Message& m) {
        PutMessage(m, "map", text.c_str());
        pbw_value key, value;
        MUST(pbw_message_pop(m.get(), "map", &key, &value, error));
        pbw_message_release(value.message);
      },
  };
  for (const auto& edit : loops) {
    Message message = Parse(Type(), VarintField(1, 1));
    size_t most = 0;
    for (int i = 0; i < 5000; i++) {
      edit(message);
      most = std::max(most, pbw_message_native_size(message.get()));
      if (pbw_message_should_reclaim(message.get())) Reclaim(message);
    }
    EXPECT_LT(most, 200000) << &edit - loops;
  }
}

TEST(Binding, AMessageThatOnlyGrowsNeedsNoReclaiming) {
  Message message = New(Type());
  for (int i = 0; i < 3000; i++) {
    Set(Mutable(AddMessage(message, "list"), "left"), "text", "some text");
    Set(message, "id", i);
    MUST(pbw_message_put(message.get(), "map", Value(std::to_string(i).c_str()), Value(New(Type())),
                         error));
  }
  EXPECT_FALSE(pbw_message_should_reclaim(message.get()));
}

TEST(Binding, APinKeepsStringsUntilItIsReleased) {
  const std::string large(100000, 'x');
  Message message = New(Type());
  Set(message, "text", large.c_str());
  pbw_value text = Get(message, "text");
  pbw_message* pin;
  MUST(pbw_message_pin(message.get(), &pin, error));
  for (const char* other : {"a", "b"}) {
    Set(message, "text", other);
    Reclaim(message);
  }
  EXPECT_EQ(Text(text), large);
  EXPECT_GT(pbw_message_native_size(message.get()), large.size());
  pbw_message_release(pin);
  Reclaim(message);
  EXPECT_LT(pbw_message_native_size(message.get()), large.size() / 4);
}

TEST(Binding, HandlesIteratorsAndASwapGoOnAcrossReclaiming) {
  Message root =
      FromText(Type(), R"(list { id: 1 } list { id: 2 } map { key: "a" } map { key: "b" })");
  Message first = Child(root, "list", 0), second = Child(root, "list", 1);
  Message unset = Child(Child(root, "child"), "child");
  MUST(pbw_message_set_at(root.get(), "list", 0, Value(second), error));
  Reclaim(root);
  MUST(pbw_message_set_at(root.get(), "list", 1, Value(first), error));
  pbw_iterator* iterator;
  MUST(pbw_message_iterate(root.get(), "map", &iterator, error));
  std::string keys;
  for (pbw_value key; pbw_iterator_next(iterator, &key, nullptr, nullptr) == PBW_OK;) {
    Reclaim(root);
    keys += Text(key);
  }
  pbw_iterator_free(iterator);
  EXPECT_EQ(keys, "ab");
  MUST(pbw_message_clear_field(root.get(), "map", error));
  Set(first, "id", 10);
  Set(second, "id", 20);
  Set(unset, "id", 30);
  EXPECT_TRUE(
      Equal(root, FromText(Type(), "child { child { id: 30 } } list { id: 20 } list { id: 10 }")));
}

std::string SerializeInto(const Message& message) {
  std::string output;
  auto allocate = [](void* context, size_t size) {
    return static_cast<std::string*>(context)->assign(size, '?').data();
  };
  MUST(pbw_message_serialize_into(message.get(), nullptr, allocate, &output, error));
  return output;
}

TEST(Binding, SerializingIntoMemoryFillsItExactly) {
  const std::string padded = "\x08\x81\x00"s;
  Message message = Parse(Type(), padded);
  EXPECT_EQ(SerializeInto(message), padded);
  Set(message, "text", "a");
  EXPECT_EQ(SerializeInto(message), VarintField(1, 1) + BytesField(2, "a"));
  auto refuse = [](void*, size_t) -> char* { return nullptr; };
  EXPECT_FAILS(pbw_message_serialize_into(message.get(), nullptr, refuse, nullptr, error),
               PBW_ERROR_MEMORY, "memory");
}

TEST(Overrides, KeepTheOrderTheLengthsAndTheStringsThatWereRead) {
  auto entry = [](const char* key, const std::string& value) {
    return BytesField(5, BytesField(1, key) + BytesField(2, value));
  };
  Message root = Parse(Type(), entry("b", "") + entry("a", VarintField(1, 1)));
  Message b = Own(Lookup(root, "map", "b").message);
  const std::string text(200, 't');
  Set(b, "text", "first");
  pbw_value first = Get(b, "text");
  Set(b, "text", text.c_str());
  Set(root, "id", 5);
  EXPECT_EQ(SerializeInto(root),
            VarintField(1, 5) + entry("a", VarintField(1, 1)) + entry("b", BytesField(2, text)));
  EXPECT_FALSE(pbw_message_is_decoded(root.get()));
  EXPECT_EQ(Print(b), "text: \"" + text + "\"\n");
  EXPECT_EQ(Text(first), "first");
}

TEST(Overrides, StillFindFaultsAndMissingFields) {
  Message broken = Parse(Type(), BytesField(3, "\x08"), PBW_PARSE_LAZY);
  EXPECT_FAILS(pbw_message_set(broken.get(), "id", Value(1), error), PBW_ERROR_DATA, "child");
  Message partial = Parse(Type(), BytesField(10, VarintField(2, 1)), PBW_PARSE_LAZY);
  Set(partial, "id", 1);
  Collector output;
  EXPECT_FAILS(pbw_message_serialize(partial.get(), nullptr, &output.sink, error),
               PBW_ERROR_INCOMPLETE, ".strict.id");
}

// Whether bytes may be kept turns on each varint of a packed run, wherever in the run it lies.
TEST(Overrides, AreNotMadeInARunThatIsPaddedOrOverfull) {
  const std::string nine(9, '\xff');
  const std::string odd[] = {
      "\x81\x00"s,        nine + '\x01',     nine + '\x03', nine + '\0', "\xff\xff\xff\xff\x0f",
      "\xff\xff\xff\x7f", nine + "\xff\x01", "\x80"};
  for (uint32_t number : {11, 12}) {
    for (const std::string& each : odd) {
      for (size_t before = 0; before < 50; before++) {
        for (size_t after : {0, 1, 20}) {
          std::string bytes =
              BytesField(number, std::string(before, '\x05') + each + std::string(after, '\0'));
          Message stored = Parse(Type(), bytes, PBW_PARSE_LAZY);
          Message tree = Parse(Type(), bytes, PBW_PARSE_LAZY);
          pbw_status status = pbw_message_decode(tree.get(), nullptr);
          ASSERT_EQ(pbw_message_set(stored.get(), "id", Value(1), nullptr), status);
          if (status != PBW_OK) continue;
          bool is_canonical = Serialize(tree) == bytes;
          ASSERT_EQ(pbw_message_is_decoded(stored.get()), !is_canonical);
          ASSERT_EQ(Serialize(stored), VarintField(1, 1) + Serialize(tree));
        }
      }
    }
  }
}

}  // namespace
}  // namespace pbwtest
