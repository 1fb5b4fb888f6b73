// Finding types, fields and enum values.
#include <cstring>

#include "tests/support/support.h"

namespace pbwtest {
namespace {

using std::string;

const char kSource[] = R"(syntax = "proto2";
  package shop;
  enum Status {
    option allow_alias = true;
    PAID = 2; OPEN = 0; SETTLED = 2; VOID = -1; FAR = 100000; ALSO_FAR = 100000;
  }
  message Order {
    optional string long_name = 9;
    optional int32 id = 1 [json_name = "ID"];
    oneof payment { string card = 3; bool cash = 4; }
    message Line {}
    extensions 100 to max;
  }
  message Invoice { message Line {} }
  extend Order { optional bool gift = 500000; })";

class Lookup : public testing::Test {
 protected:
  Lookup() { MUST(pbw_schema_find_enum(schema.get(), "Status", 6, &status, error)); }

  string TypeOrError(const string& name) {
    const pbw_type* type;
    Error error;
    pbw_schema_find_type(schema.get(), name.data(), name.size(), &type, error);
    return type ? pbw_type_full_name(type) : error.text();
  }

  string FieldOrError(const string& name) {
    const pbw_field* field;
    Error error;
    pbw_type_find_field(FindType(schema, "Order"), name.data(), name.size(), &field, error);
    return field ? pbw_field_full_name(field) : error.text();
  }

  Schema schema = LoadSchema(kSource);
  const pbw_enum* status = nullptr;
};

TEST_F(Lookup, FromNameNeedsTheExactSpelling) {
  const pbw_enum_value* value = pbw_enum_from_name(status, "SETTLED", 7);
  ASSERT_NE(value, nullptr);
  EXPECT_STREQ(value->name, "SETTLED");
  EXPECT_EQ(value->number, 2);
  EXPECT_EQ(value->index, 2);
  EXPECT_EQ(value->enumeration, status);
  for (const char* name : {"settled", "SETTLE", "SETTLED ", "shop.SETTLED", ""}) {
    EXPECT_EQ(pbw_enum_from_name(status, name, strlen(name)), nullptr) << name;
  }
}

TEST_F(Lookup, ForNumberGivesTheFirstAliasOrMisses) {
  EXPECT_STREQ(pbw_enum_for_number(status, 2)->name, "PAID");
  EXPECT_STREQ(pbw_enum_for_number(status, 100000)->name, "FAR");
  EXPECT_STREQ(pbw_enum_for_number(status, -1)->name, "VOID");
  for (int32_t number : {1, 3, -2, INT32_MAX, INT32_MIN}) {
    EXPECT_EQ(pbw_enum_for_number(status, number), nullptr) << number;
  }
}

TEST_F(Lookup, FromValueKeepsAnUnrecognisedNumber) {
  pbw_enum_value value;
  pbw_enum_from_value(status, 99, &value);
  EXPECT_EQ(value.name, nullptr);
  EXPECT_EQ(value.number, 99);
  EXPECT_EQ(value.index, -1);
  EXPECT_EQ(value.enumeration, status);
  pbw_enum_from_value(status, 0, &value);
  EXPECT_STREQ(value.name, "OPEN");
  EXPECT_EQ(value.index, 1);
}

TEST_F(Lookup, ValuesAndFieldsComeInDeclaredOrder) {
  string names;
  for (size_t i = 0; const pbw_enum_value* value = pbw_enum_value_at(status, i); i++) {
    names += value->name + string(" ");
  }
  for (size_t i = 0; const pbw_field* field = pbw_type_field(FindType(schema, "Order"), i); i++) {
    names += pbw_field_name(field) + string(" ");
  }
  EXPECT_EQ(names, "PAID OPEN SETTLED VOID FAR ALSO_FAR long_name id card cash ");
}

TEST_F(Lookup, TypesAreFoundByAnEndingThatOnlyOneHas) {
  EXPECT_EQ(TypeOrError(".shop.Order"), "shop.Order");
  EXPECT_EQ(TypeOrError("Invoice.Line"), "shop.Invoice.Line");
  EXPECT_EQ(TypeOrError("Line"), "\"Line\" could be any of shop.Order.Line, shop.Invoice.Line");
  EXPECT_EQ(TypeOrError("rder"),
            "the schema has no message type \"rder\"; did you mean \"shop.Order\"?");
  EXPECT_EQ(TypeOrError("Status"), "shop.Status is an enum, not a message type");
}

TEST_F(Lookup, FieldsAreFoundByAnyOfTheirNames) {
  EXPECT_EQ(FieldOrError("longName"), "shop.Order.long_name");
  EXPECT_EQ(FieldOrError("ID"), "shop.Order.id");
  EXPECT_EQ(FieldOrError("[shop.gift]"), "shop.gift");
  EXPECT_EQ(FieldOrError("crad"), "shop.Order has no field \"crad\"; did you mean \"card\"?");
  EXPECT_EQ(FieldOrError("payment"),
            "\"payment\" is a oneof of shop.Order, not a field; name a member such as \"card\"");
  EXPECT_STREQ(pbw_field_name(pbw_type_field_by_number(FindType(schema, "Order"), 500000)), "gift");
  EXPECT_EQ(pbw_type_field_by_number(FindType(schema, "Order"), 2), nullptr);
}

}  // namespace
}  // namespace pbwtest
