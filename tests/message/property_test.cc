// Laws of the message API, over seeded random schemas and messages.
#include "tests/message/handy.h"

namespace pbwtest {
namespace {

// Builds `to` from `from` through the reading and building calls alone.
void CopyByReflection(const Message& from, const Message& to) {
  std::vector<const pbw_field*> fields(1000);
  size_t count;
  MUST(pbw_message_fields(from.get(), fields.data(), fields.size(), &count, error));
  for (size_t i = 0; i < count; i++) {
    const char* name = pbw_field_key(fields[i]);
    pbw_kind kind = pbw_field_kind(fields[i]);
    if (kind == PBW_KIND_MESSAGE) {
      CopyByReflection(Child(from, name), Mutable(to, name));
    } else if (kind != PBW_KIND_LIST && kind != PBW_KIND_MAP) {
      pbw_value value = Get(from, name);
      MUST(pbw_message_set(to.get(), name, &value, error));
    } else if (size_t width = pbw_field_number_size(fields[i])) {
      size_t length = Count(from, name);
      std::string array(length * width, '\0');
      MUST(pbw_message_get_numbers(from.get(), name, array.data(), pbw_field_number_type(fields[i]),
                                   length, &length, error));
      MUST(pbw_message_add_numbers(to.get(), name, array.data(), pbw_field_number_type(fields[i]),
                                   length, error));
    } else {
      pbw_iterator* iterator;
      MUST(pbw_message_iterate(from.get(), name, &iterator, error));
      for (pbw_value key, value; pbw_iterator_next(iterator, &key, &value, nullptr) == PBW_OK;) {
        Message held = Own(value.message);
        MUST(kind == PBW_KIND_MAP ? pbw_message_put(to.get(), name, &key, &value, error)
                                  : pbw_message_add(to.get(), name, &value, error));
      }
      pbw_iterator_free(iterator);
    }
  }
  std::string unknown = Unknown(from);
  MUST(pbw_message_set_unknown(to.get(), unknown.data(), unknown.size(), error));
}

// Handles to all the submessages that are set.
void Collect(const Message& message, std::vector<Message>& handles) {
  handles.push_back(message);
  std::vector<const pbw_field*> fields(1000);
  size_t count;
  MUST(pbw_message_fields(message.get(), fields.data(), fields.size(), &count, error));
  for (size_t i = 0; i < count; i++) {
    const char* name = pbw_field_key(fields[i]);
    pbw_iterator* iterator;
    if (pbw_field_kind(fields[i]) == PBW_KIND_MESSAGE) Collect(Child(message, name), handles);
    if (pbw_message_iterate(message.get(), name, &iterator, nullptr) != PBW_OK) continue;
    for (pbw_value value; pbw_iterator_next(iterator, nullptr, &value, nullptr) == PBW_OK;) {
      if (value.message) Collect(Own(value.message), handles);
    }
    pbw_iterator_free(iterator);
  }
}

template <typename Check>
void ForRandomMessages(int schemas, Check check) {
  for (int seed = 0; seed < Rounds(schemas) && !testing::Test::HasFailure(); seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    Schema schema = LoadSchema(RandomSchema(random));
    const pbw_type* type = FindType(schema, "M0");
    for (int i = 0; i < 5; i++) {
      std::string first = RandomMessage(random, type, true, 3);
      check(type, first, RandomMessage(random, type, true, 3));
    }
  }
}

TEST(Laws, EveryFormOfAMessageIsTheSame) {
  ForRandomMessages(60, [](const pbw_type* type, const std::string& bytes, const std::string&) {
    Message lazy = Parse(type, bytes);
    const std::string canonical = Serialize(lazy);
    Message copy = New(type);
    CopyByReflection(lazy, copy);
    Message tree = Parse(type, bytes, PBW_PARSE_TREE);
    for (const Message& form : {tree, copy, Clone(tree), Parse(type, canonical)}) {
      EXPECT_EQ(Serialize(form), canonical);
      EXPECT_TRUE(Equal(form, lazy));
    }
  });
}

TEST(Laws, MergingIsConcatenation) {
  ForRandomMessages(60, [](const pbw_type* type, const std::string& a, const std::string& b) {
    Message merged = Parse(type, a);
    MUST(pbw_message_merge_bytes(merged.get(), b.data(), b.size(), error));
    EXPECT_EQ(Serialize(merged), Serialize(Parse(type, a + b)));
    merged = Parse(type, a);
    MUST(pbw_message_merge(merged.get(), Parse(type, b).get(), error));
    EXPECT_EQ(Serialize(merged), Serialize(Parse(type, a + Serialize(Parse(type, b)))));
  });
}

TEST(Laws, EveryHandleOutlivesTheClearingOfItsRoot) {
  ForRandomMessages(60, [](const pbw_type* type, const std::string& bytes, const std::string&) {
    std::vector<Message> handles;
    Collect(Parse(type, bytes), handles);
    std::vector<std::string> contents;
    for (const Message& handle : handles) contents.push_back(Serialize(handle));
    MUST(pbw_message_clear(handles[0].get(), error));
    contents[0] = "";
    for (size_t i = 0; i < handles.size(); i++) EXPECT_EQ(Serialize(handles[i]), contents[i]);
  });
}

TEST(Laws, EveryHandleOutlivesReclaiming) {
  ForRandomMessages(40, [](const pbw_type* type, const std::string& a, const std::string& b) {
    Message root = Parse(type, a);
    std::vector<Message> handles;
    Collect(root, handles);
    MUST(pbw_message_clear(root.get(), error));
    MUST(pbw_message_merge_bytes(root.get(), b.data(), b.size(), error));
    Collect(root, handles);
    std::vector<std::string> contents;
    for (const Message& handle : handles) contents.push_back(Serialize(handle));
    for (int i = 0; i < 2; i++) MUST(pbw_message_reclaim(root.get(), error));
    for (size_t i = 0; i < handles.size(); i++) EXPECT_EQ(Serialize(handles[i]), contents[i]);
  });
}

Value RandomValue(Random& random, const pbw_field* field, const std::string& text) {
  bool is_zero = random() % 3 == 0;
  switch (pbw_field_kind(field)) {
    case PBW_KIND_BOOL:
      return !is_zero;
    case PBW_KIND_ENUM: {
      const pbw_enum* enumeration = pbw_field_enum(field);
      return pbw_enum_value_at(enumeration, random() % pbw_enum_value_count(enumeration))->number;
    }
    case PBW_KIND_INT:
      return is_zero ? 0 : static_cast<int32_t>(random()) >> random() % 32;
    case PBW_KIND_UINT:
      return is_zero ? 0 : random() >> (32 + random() % 32);
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      return Bytes(std::string_view(text).substr(0, is_zero ? 0 : random() % text.size()));
    default:
      return is_zero ? 0.0 : static_cast<double>(random() % 100) / -8;
  }
}

std::string Describe(const pbw_field* field, const Message& message) {
  pbw_value value;
  bool has;
  MUST(pbw_field_get(field, message.get(), &value, error));
  MUST(pbw_field_has(field, message.get(), &has, error));
  pbw_message_release(value.message);
  return testing::PrintToString(std::tuple(has, value.kind, value.integer, value.unsigned_integer,
                                           std::to_string(value.real),
                                           value.data ? Text(value) : ""));
}

void ExpectSameFields(const Message& message, const Message& expected) {
  const pbw_type* type = pbw_message_type(message.get());
  for (size_t i = 0; const pbw_field* field = pbw_type_field(type, i); i++) {
    EXPECT_EQ(Describe(field, message), Describe(field, expected)) << pbw_field_name(field);
  }
}

TEST(Laws, SettingAFieldInBytesIsSettingItInTheTree) {
  Random random(1);
  const std::string text(300, 't');
  int undecoded = 0;
  ForRandomMessages(40, [&](const pbw_type* type, const std::string& messy, const std::string&) {
    const std::string plain = RandomMessage(random, type, false, 3);
    for (const std::string& bytes : {messy, plain, Serialize(Parse(type, plain))}) {
      std::vector<Message> stored, trees;
      Collect(Parse(type, bytes, random() % 2 ? PBW_PARSE_LAZY : PBW_PARSE_CHECKED), stored);
      Collect(Parse(type, bytes, PBW_PARSE_TREE), trees);
      int edits = 0;
      for (size_t turns = 1 + random() % 12; turns--;) {
        size_t at = random() % stored.size();
        ExpectSameFields(stored[at], trees[at]);
        const pbw_type* own = pbw_message_type(stored[at].get());
        const pbw_field* field = pbw_type_field(own, random() % (pbw_type_field_count(own) + 1));
        if (!field || pbw_field_kind(field) >= PBW_KIND_MESSAGE) continue;
        Value value = RandomValue(random, field, text);
        MUST(pbw_field_set(field, stored[at].get(), value, error));
        MUST(pbw_field_set(field, trees[at].get(), value, error));
        edits++;
      }
      for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < stored.size(); i += 1 + random() % 3) {
          EXPECT_EQ(Serialize(stored[i]), Serialize(trees[i]));
        }
        undecoded += edits && !pbw_message_is_decoded(stored[0].get());
        MUST(pbw_message_decode(stored[0].get(), error));
      }
    }
  });
  EXPECT_GT(undecoded, 50);
}

// A checked parse first tries the bytes for canonical form, which a lazy one never does.
TEST(Laws, ACheckedParseRefusesWhatValidationDoes) {
  Random random(2);
  int refusals = 0;
  ForRandomMessages(30, [&](const pbw_type* type, const std::string&, const std::string&) {
    const std::string sound = Serialize(Parse(type, RandomMessage(random, type, false, 3)));
    for (int i = 0; i < 10 && !sound.empty(); i++) {
      std::string bytes = sound;
      for (int j = 0; j < 2; j++) bytes[random() % bytes.size()] ^= char(1 << random() % 8);
      pbw_message* checked;
      Collector output;
      Error got, expected;
      pbw_status status =
          pbw_message_parse(type, bytes.data(), bytes.size(), nullptr, &checked, got);
      pbw_message_release(checked);
      Message lazy = Parse(type, bytes, PBW_PARSE_LAZY);
      ASSERT_EQ(status, pbw_message_serialize(lazy.get(), nullptr, &output.sink, expected));
      EXPECT_EQ(got.text(), expected.text());
      refusals += status != PBW_OK;
    }
  });
  EXPECT_GT(refusals, 50);
}

TEST(Laws, AnyMemoryLimitGivesTheRightBytesOrAnError) {
  int successes = 0;
  int refusals = 0;
  ForRandomMessages(6, [&](const pbw_type* type, const std::string& a, const std::string& b) {
    Message other = Parse(type, b);
    const std::string expected = Serialize(Parse(type, a + Serialize(other)));
    pbw_status status = PBW_ERROR_LIMIT;
    for (uint64_t memory = 64; status == PBW_ERROR_LIMIT; memory += memory / 32) {
      pbw_limits limits = {};
      limits.struct_size = sizeof limits;
      limits.max_memory = memory;
      pbw_message* made;
      status = pbw_message_new(type, &limits, &made, nullptr);
      Message message = Own(made);
      pbw_serialize_options options = {sizeof options, true, true};
      Collector output;
      if (!status) status = pbw_message_merge_bytes(made, a.data(), a.size(), nullptr);
      if (!status) status = pbw_message_merge(made, other.get(), nullptr);
      Error error;
      if (!status) status = pbw_message_serialize(made, &options, &output.sink, error);
      EXPECT_EQ(output.text, status ? "" : expected);
      (status ? refusals : successes)++;
    }
    EXPECT_EQ(status, PBW_OK);
  });
  EXPECT_GT(refusals, successes);
}

}  // namespace
}  // namespace pbwtest
