// Loading and reflection through the C API.

#include <cerrno>
#include <functional>
#include <limits>
#include <map>

#include "tests/support/stack.h"
#include "tests/support/support.h"

namespace pbwtest {
namespace {

using Files = std::map<std::string, std::string>;

int Import(void* files, const char* name, pbw_bytes* content) {
  if (std::string(name) == "locked.proto") return EACCES;
  auto found = static_cast<Files*>(files)->find(name);
  if (found == static_cast<Files*>(files)->end()) return ENOENT;
  *content = {found->second.data(), found->second.size()};
  return 0;
}

// Loads "a.proto", with every file from the import callback.
pbw_status Load(Files files, Error& error, pbw_limits limits = {}, Schema* result = nullptr) {
  limits.struct_size = sizeof limits;
  pbw_load_options options = {};
  options.struct_size = sizeof options;
  options.importer = {Import, &files};
  options.limits = &limits;
  const char* name = "a.proto";
  pbw_schema* schema;
  pbw_status status = pbw_schema_load(&name, 1, &options, &schema, error);
  EXPECT_EQ(status == PBW_OK, schema != nullptr);
  Schema owned = Own(schema);
  if (result) *result = owned;
  return status;
}

std::string Repeat(const std::string& text, size_t count) {
  std::string all;
  while (count--) all += text;
  return all;
}

const std::string kWithOption = R"(
  syntax = "proto2";
  package shop;
  import "google/protobuf/descriptor.proto";
  message Rule { optional Rule inner = 1; optional int32 max = 2; }
  extend google.protobuf.FieldOptions { optional Rule rule = 1000; }
)";

TEST(Load, ImportsComeFromTheCallback) {
  Error error;
  Schema schema;
  Files files = {{"a.proto", R"(import "b.proto"; message A { optional B b = 1; })"},
                 {"b.proto", R"(import "google/protobuf/any.proto"; message B {})"}};
  ASSERT_EQ(Load(files, error, {}, &schema), PBW_OK) << error.text();
  EXPECT_EQ(pbw_field_message_type(pbw_type_field(FindType(schema, "A"), 0)),
            FindType(schema, "B"));

  EXPECT_EQ(Load({{"a.proto", R"(import "locked.proto";)"}}, error), PBW_ERROR_IO);
  EXPECT_EQ(error.text(), "locked.proto: cannot import: Permission denied");
}

TEST(Load, TwoRevisionsLiveSideBySide) {
  Schema first = LoadSchema("message A { optional int32 a = 1; }");
  Schema second = LoadSchema("message A { optional string b = 1; }");
  EXPECT_STREQ(pbw_field_name(pbw_type_field(FindType(first, "A"), 0)), "a");
  EXPECT_STREQ(pbw_field_name(pbw_type_field(FindType(second, "A"), 0)), "b");
}

TEST(Load, EveryBundleLoadsAgainFromItsDescriptorSet) {
  size_t count = 0;
  for (const char* name; (name = pbw_schema_builtin_name(count)) != nullptr; count++) {
    Schema builtin = Builtin(name);
    pbw_bytes set;
    pbw_schema_descriptor_set(builtin.get(), &set);
    pbw_schema* again;
    MUST(pbw_schema_load_set(set.data, set.size, nullptr, &again, error));
    EXPECT_EQ(pbw_schema_type_count(Own(again).get()), pbw_schema_type_count(builtin.get()));
  }
  EXPECT_GE(count, 3U);
  Error error;
  pbw_schema* schema;
  EXPECT_EQ(pbw_schema_builtin("gogle", &schema, error), PBW_ERROR_NOT_FOUND);
  EXPECT_NE(error.text().find("did you mean \"google\"?"), std::string::npos);
}

TEST(Load, RestatesWhatUpbWouldRefuse) {
  Schema schema = LoadSchema(R"(message A {
    optional float a_b = 1 [default = 1e-45];
    optional double aB = 2 [default = -5e-324];
  })");
  pbw_value value;
  pbw_field_default(pbw_type_field(FindType(schema, "A"), 0), &value);
  EXPECT_EQ(value.real, std::numeric_limits<float>::denorm_min());
  pbw_field_default(pbw_type_field(FindType(schema, "A"), 1), &value);
  EXPECT_EQ(value.real, -std::numeric_limits<double>::denorm_min());
}

TEST(Load, AnyCapOnMemoryGivesACleanError) {
  Files files = {{"a.proto", kWithOption + "message A { optional int32 a = 1 [(rule).max = 1]; }"}};
  Error error;
  pbw_limits limits = {};
  for (limits.max_memory = 1; Load(files, error, limits) != PBW_OK; limits.max_memory += 4096) {
    ASSERT_EQ(pbw_error_status(error.get()), PBW_ERROR_LIMIT) << error.text();
  }
  EXPECT_GT(limits.max_memory, 4096U);
}

// A chain of imports, at whose end an option is nested.
Files Nested(size_t imports, size_t braces) {
  Files files;
  std::string name = "a.proto";
  for (size_t i = 0; i < imports; i++) {
    std::string next = std::to_string(i) + ".proto";
    files[name] = "import \"" + next + "\";";
    name = next;
  }
  files[name] = kWithOption + "message A { optional int32 a = 1 [(rule) = {" +
                Repeat("inner {", braces) + Repeat("}", braces) + "}]; }";
  return files;
}

TEST(Load, NestingIsLimitedAndFitsASmallStack) {
  OnSmallStack([] {
    Error error;
    EXPECT_EQ(Load(Nested(250, 250), error), PBW_OK) << error.text();
    EXPECT_EQ(Load(Nested(1000, 0), error), PBW_ERROR_LIMIT);
    EXPECT_EQ(Load(Nested(0, 100000), error), PBW_ERROR_LIMIT);
    EXPECT_NE(error.text().find("max_depth"), std::string::npos);
    EXPECT_EQ(Load({{"a.proto", Repeat("message A {", 100000)}}, error), PBW_ERROR_SCHEMA);
  });
}

class Outline : public testing::Test {
 protected:
  Outline() {
    Schema schema = LoadSchema(kWithOption + R"(
      // Apart.

      // Above.
      message Order {
        optional int32 count = 1 [default = 3, deprecated = true, (rule).max = 9];  // Beside.
        reserved 2 to 4;
        reserved "old";
        extensions 10 to max;
      }
      service Till { rpc Pay(Order) returns (stream Rule); })");
    MUST(pbw_outline_new(schema.get(), &outline_, error));
  }
  ~Outline() override { pbw_outline_release(outline_); }

  const pbw_symbol* Find(const std::string& name) {
    const pbw_symbol* symbol;
    MUST(pbw_outline_find(outline_, name.data(), name.size(), &symbol, error));
    return symbol;
  }

  pbw_outline* outline_ = nullptr;
};

std::string Text(pbw_bytes bytes) { return {bytes.data, bytes.size}; }

TEST_F(Outline, FilesAndImports) {
  const pbw_symbol* first = pbw_outline_first_file(outline_);
  EXPECT_STREQ(first->name, "google/protobuf/descriptor.proto");
  const pbw_symbol* file = first->next;
  EXPECT_EQ(file, Find("test.proto"));
  EXPECT_STREQ(file->package, "shop");
  EXPECT_STREQ(file->syntax, "proto2");
  EXPECT_EQ(file->first_child->kind, PBW_SYMBOL_IMPORT);
  EXPECT_STREQ(file->first_child->name, first->name);
}

TEST_F(Outline, CommentsAndRanges) {
  const pbw_symbol* order = Find("Order");
  EXPECT_EQ(Text(order->leading_comment), " Above.\n");
  ASSERT_EQ(order->detached_comment_count, 1U);
  EXPECT_EQ(Text(order->detached_comments[0]), " Apart.\n");
  EXPECT_EQ(Text(order->first_child->trailing_comment), " Beside.\n");
  const pbw_symbol* reserved = order->first_child->next;
  EXPECT_EQ(std::make_pair(reserved->number, reserved->last_number), std::make_pair(2, 4));
  EXPECT_STREQ(reserved->next->name, "old");
  EXPECT_EQ(reserved->next->next->kind, PBW_SYMBOL_EXTENSION_RANGE);
  EXPECT_EQ(reserved->next->next->last_number, (1 << 29) - 1);
}

TEST_F(Outline, MethodsAndExtensions) {
  const pbw_symbol* pay = Find("Till.Pay");
  EXPECT_EQ(pay->request, Find("Order")->type);
  EXPECT_EQ(pay->response, Find("Rule")->type);
  EXPECT_FALSE(pay->request_streams);
  EXPECT_TRUE(pay->response_streams);
  EXPECT_EQ(pbw_field_parent(Find("shop.rule")->field), Find("FieldOptions")->type);
}

TEST_F(Outline, OptionsAndDefaults) {
  pbw_message* message;
  MUST(pbw_symbol_options(Find("Order.count"), &message, error));
  Message options = Own(message);
  pbw_value value;
  MUST(pbw_message_get(message, "deprecated", &value, error));
  EXPECT_EQ(value.integer, 1);
  MUST(pbw_message_get(message, "[shop.rule]", &value, error));
  Message rule = Own(value.message);
  MUST(pbw_message_get(rule.get(), "max", &value, error));
  EXPECT_EQ(value.integer, 9);
  pbw_field_default(Find("Order.count")->field, &value);
  EXPECT_EQ(value.integer, 3);
}

}  // namespace
}  // namespace pbwtest
