// What must hold for every message, and for every limit.

#include <cerrno>
#include <functional>
#include <vector>

#include "tests/support/random.h"
#include "tests/support/stack.h"
#include "tests/support/support.h"

namespace pbwtest {
namespace {

enum Form { kJson, kIndentedJson, kJsonWithDefaults, kText, kBinary };

// The output, or only "refused": the wording of an error depends on the backend.
std::string Write(const Message& message, Form form, pbw_losses* losses = nullptr) {
  Collector out;
  pbw_json_write_options json = {};
  json.struct_size = sizeof json;
  json.indent = form == kIndentedJson ? 3 : 0;
  json.schema_names = json.enums_as_numbers = form == kIndentedJson;
  json.defaults = form == kJsonWithDefaults;
  json.losses = losses;
  pbw_text_write_options text = {};
  text.struct_size = sizeof text;
  text.losses = losses;
  pbw_serialize_options binary = {};
  binary.struct_size = sizeof binary;
  binary.deterministic = true;
  pbw_status status =
      form == kBinary ? pbw_message_serialize(message.get(), &binary, &out.sink, nullptr)
      : form == kText ? pbw_message_write_text(message.get(), &text, &out.sink, nullptr)
                      : pbw_message_write_json(message.get(), &json, &out.sink, nullptr);
  return status == PBW_OK ? out.text : "refused";
}

// Null if the text is refused.
Message Read(const pbw_type* type, const std::string& text, Form form, pbw_error** error,
             const pbw_limits* limits = nullptr) {
  // Without the NUL that follows a string, so that ASan sees a read past the end.
  std::vector<char> exact(text.begin(), text.end());
  pbw_text_parse_options options = {};
  options.struct_size = sizeof options;
  options.name = "input";
  options.limits = limits;
  pbw_message* message;
  (form == kText ? pbw_message_parse_text : pbw_message_parse_json)(
      type, exact.data(), exact.size(), &options, &message, error);
  return message ? Own(message) : nullptr;
}

void ForRandomMessages(
    int seed, const std::function<void(Random&, const pbw_type*, const std::string&)>& check) {
  for (int round = 0; round < Rounds(15) && !testing::Test::HasFailure(); round++) {
    Random random(seed * 1000003 + round);
    std::string source = RandomSchema(random);
    SCOPED_TRACE("round " + std::to_string(round) + "\n" + source);
    Schema schema = LoadSchema(source);
    const pbw_type* type = FindType(schema, "M0");
    for (int i = 0; i < 30; i++) check(random, type, RandomMessage(random, type, i % 2, i % 4));
  }
}

bool IsValid(const pbw_type* type, const std::string& bytes) {
  pbw_message* message;
  pbw_status status =
      pbw_message_parse(type, bytes.data(), bytes.size(), nullptr, &message, nullptr);
  pbw_message_release(message);
  return status == PBW_OK;
}

// A tree never takes the one-pass writers, or the copy of canonical bytes.
TEST(Writers, ShortcutsChangeNothing) {
  ForRandomMessages(1, [](Random& random, const pbw_type* type, const std::string& bytes) {
    std::string regular = Write(Parse(type, bytes), kBinary);
    std::vector<std::string> inputs = {bytes, regular};
    for (int i = 0; i < 4 && !regular.empty(); i++) {
      inputs.push_back(regular);
      size_t place = random() % regular.size();
      inputs.back()[place] ^= static_cast<char>(1 << random() % 8);
    }
    for (const std::string& input : inputs) {
      if (!IsValid(type, input)) continue;
      Message tree;
      ASSERT_NO_THROW(tree = Parse(type, input, PBW_PARSE_TREE)) << testing::PrintToString(input);
      for (Form form : {kJson, kIndentedJson, kJsonWithDefaults, kText, kBinary}) {
        ASSERT_EQ(Write(Parse(type, input), form), Write(tree, form))
            << testing::PrintToString(input);
      }
    }
  });
}

// Without its colours. It never takes the shortcut if it has them.
std::string Show(const Message& message, uint32_t width, bool colour) {
  pbw_show_options options = {};
  options.struct_size = sizeof options;
  options.width = width;
  options.colour = colour;
  Collector out;
  if (pbw_message_show(message.get(), &options, &out.sink, nullptr, nullptr) != PBW_OK)
    return "refused";
  std::string plain;
  for (size_t i = 0; i < out.text.size(); i++) {
    if (out.text[i] == '\033') {
      i = out.text.find('m', i);
    } else {
      plain += out.text[i];
    }
  }
  return plain;
}

TEST(Writers, TheShortcutOfShowChangesNothing) {
  ForRandomMessages(7, [](Random& random, const pbw_type* type, const std::string& bytes) {
    std::string regular = Write(Parse(type, bytes), kBinary);
    std::vector<std::string> inputs = {bytes, regular, regular};
    if (!regular.empty()) inputs.back()[random() % regular.size()] ^= 1;
    for (const std::string& input : inputs) {
      Message message = Parse(type, input, PBW_PARSE_LAZY);
      uint32_t width = 30 + random() % 120;
      ASSERT_EQ(Show(message, width, false), Show(message, width, true))
          << testing::PrintToString(input);
    }
  });
}

TEST(Readers, ReadBackWhatWasWritten) {
  int compared = 0;
  ForRandomMessages(2, [&](Random&, const pbw_type* type, const std::string& bytes) {
    Message message = Parse(type, bytes);
    for (Form form : {kJson, kIndentedJson, kJsonWithDefaults, kText}) {
      pbw_losses losses = {};
      std::string text = Write(message, form, &losses);
      if (text == "refused") continue;
      Error error;
      Message back = Read(type, text, form, error);
      ASSERT_TRUE(back) << error.text();
      // By way of text, since no format keeps the payload of a NaN.
      if (losses.count) continue;
      ASSERT_EQ(Write(back, kText), Write(message, kText));
      compared++;
    }
  });
  EXPECT_GT(compared, 500);
}

// A comment after each opening brace keeps the text from the quick reader.
TEST(Readers, TheQuickWayChangesNothing) {
  ForRandomMessages(4, [](Random& random, const pbw_type* type, const std::string& bytes) {
    std::string text = Write(Parse(type, bytes), kText) + std::string(100, '\n');
    for (int round = 0; round < 4; round++) {
      std::string slow;
      for (size_t i = 0; i < text.size(); i++) {
        slow += text[i];
        if (text[i] == '{' && text[i + 1] == '\n') slow += '#';
      }
      std::string results[2];
      for (int way = 0; way < 2; way++) {
        Message message = Read(type, way ? slow : text, kText, nullptr);
        results[way] = message ? Write(message, kBinary) : "not read";
      }
      ASSERT_EQ(results[0], results[1]) << text;
      static const char kLikely[] = "-.019efx \n\"";
      size_t place = text.find(": ", random() % text.size());
      if (place != text.npos)
        text.insert(place + 2 + random() % 2, 1, kLikely[random() % (sizeof kLikely - 1)]);
    }
  });
}

TEST(Readers, DamagedTextIsPlacedOrGivesValidBytes) {
  ForRandomMessages(3, [](Random& random, const pbw_type* type, const std::string& bytes) {
    for (Form form : {kJson, kText, kJson, kText}) {
      std::string text = Write(Parse(type, bytes), form);
      if (text.empty()) continue;
      static const char kLikely[] = "{}[]<>:,;\"'\\#-.019eux \n\xff";
      size_t place = random() % text.size();
      text[place] = kLikely[random() % sizeof kLikely];
      if (random() % 3 == 0) text.resize(place + 1);
      Error error;
      Message message = Read(type, text, form, error);
      if (message) {
        ASSERT_NE(Write(message, kText), "refused") << text;
      } else {
        ASSERT_GT(pbw_error_line(error.get()), 0U) << error.text();
      }
    }
  });
}

class Nested : public testing::Test {
 protected:
  Schema schema = LoadSchema(R"(
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/struct.proto";
    message M {
      repeated M list = 1;
      string name = 2;
      map<string, M> map = 3;
      google.protobuf.Any any = 4;
      google.protobuf.Value value = 5;
    })");
  const pbw_type* type = FindType(schema, "M");
};

TEST_F(Nested, LengthsOfEverySizeAreFilledIn) {
  for (size_t size : {100, 120, 4080, 4096, 16370, 16384, 2097140}) {
    std::string bytes = BytesField(2, std::string(size, 'x'));
    for (int level = 0; level < 9; level++) {
      bytes =
          BytesField(1, BytesField(2, std::string(level * 900 + 1, 'y'))) + BytesField(1, bytes);
    }
    for (Form form : {kJson, kText}) {
      Collector out;
      Message message = Read(type, Write(Parse(type, bytes), form), form, nullptr);
      MUST(pbw_message_serialize(message.get(), nullptr, &out.sink, error));
      EXPECT_TRUE(out.text == bytes) << size;
    }
  }
}

TEST_F(Nested, EveryMemoryLimitGivesAnErrorOrTheRightMessage) {
  std::string bytes;
  for (int i = 10; i < 60; i++) {
    std::string name = BytesField(2, std::string(i * 100, '\n'));
    bytes += BytesField(3, BytesField(1, "\n" + std::to_string(i)) + BytesField(2, name));
  }
  for (Form form : {kJson, kText}) {
    std::string text = Write(Parse(type, bytes), form);
    pbw_limits limits = {};
    limits.struct_size = sizeof limits;
    for (limits.max_memory = 1;; limits.max_memory += limits.max_memory / 8 + 500) {
      Error error;
      Message message = Read(type, text, form, error, &limits);
      if (message) {
        EXPECT_TRUE(Write(message, kBinary) == bytes);
        break;
      }
      ASSERT_EQ(pbw_error_status(error.get()), PBW_ERROR_LIMIT) << error.text();
    }
  }
}

TEST_F(Nested, AFailingSinkIsReported) {
  Message message = Parse(type, BytesField(2, std::string(200000, '\n')));
  pbw_sink full = {[](void*, const char*, size_t) { return ENOSPC; }, nullptr};
  EXPECT_EQ(pbw_message_write_json(message.get(), nullptr, &full, nullptr), PBW_ERROR_IO);
  EXPECT_EQ(pbw_message_write_text(message.get(), nullptr, &full, nullptr), PBW_ERROR_IO);
}

TEST_F(Nested, MissingRequiredFieldsAreRefusedUnlessAllowed) {
  Schema strict = LoadSchema("syntax = 'proto2'; message S { required int32 id = 1; }");
  pbw_message* message;
  const pbw_type* s = FindType(strict, "S");
  EXPECT_EQ(pbw_message_parse_json(s, "{}", 2, nullptr, &message, nullptr), PBW_ERROR_INCOMPLETE);
  pbw_text_parse_options options = {};
  options.struct_size = sizeof options;
  options.partial = true;
  MUST(pbw_message_parse_text(s, nullptr, 0, &options, &message, error));
  pbw_message_release(message);
}

TEST_F(Nested, TheDepthLimitIsExactAndFitsASmallStack) {
  struct Shape {
    std::string opening, closing;
    int levels;
  };
  for (const Shape& shape : {Shape{R"({"list":[)", "]}", 1}, Shape{R"({"map":{"k":)", "}}", 1},
                             Shape{R"({"any":{"@type":"a/M","list":[)", "]}}", 3}}) {
    OnSmallStack([&] {
      std::string json = "{}";
      for (int depth = shape.levels; depth <= 256; depth += shape.levels) {
        json = shape.opening + json + shape.closing;
      }
      Error error;
      Message message = Read(type, json, kJson, error);
      ASSERT_TRUE(message) << error.text();
      EXPECT_EQ(Write(message, kJson), json);
      Message from_text = Read(type, Write(message, kText), kText, error);
      ASSERT_TRUE(from_text) << error.text();
      EXPECT_EQ(Write(from_text, kJson), json);

      json = shape.opening + json + shape.closing;
      EXPECT_FALSE(Read(type, json, kJson, nullptr));
      pbw_limits roomy = {};
      roomy.struct_size = sizeof roomy;
      roomy.max_depth = 300;
      std::string too_deep = Write(Read(type, json, kJson, nullptr, &roomy), kBinary);
      EXPECT_EQ(Write(Parse(type, too_deep), kJson), "refused");
    });
  }
}

}  // namespace
}  // namespace pbwtest
