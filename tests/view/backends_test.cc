// The wire backend against a tree that upb decoded, through every operation of the view.
#include <algorithm>
#include <vector>

#include "tests/support/random.h"
#include "tests/support/support.h"
#include "upb/reflection/def.h"
#include "upb/wire/decode.h"

extern "C" {
#include "engine/tree/tree.h"
#include "engine/view/validate.h"
}

namespace pbwtest {
namespace {

using std::string;
using std::to_string;

// Writes out all that a view holds, and checks that the different ways to ask agree.
class Dumper {
 public:
  Dumper(const pbw_type* type, const string& bytes) {
    pbw_limits limits = pbw_default_limits();
    pbw_reader_init(&reader_, &limits, nullptr);
    origin_.type = type;
    origin_.bytes = {bytes.data(), bytes.size()};
    reader_.origin = &origin_;
    reader_.error = error_;
  }
  ~Dumper() { pbw_reader_free(&reader_); }

  pbw_reader* reader() { return &reader_; }

  string Dump(const pbw_view& view) {
    switch (view.kind) {
      case PBW_KIND_MESSAGE:
        return DumpMessage(view);
      case PBW_KIND_LIST:
        return DumpList(view);
      case PBW_KIND_MAP:
        return DumpMap(view);
      default:
        return Brief(view);
    }
  }

 private:
  void Check(pbw_status status) {
    if (status != PBW_OK) throw std::runtime_error(error_.text());
  }

  // One level only, so that comparing at every level is not exponential.
  string Brief(const pbw_view& view) {
    string text = to_string(view.kind) + "/" + to_string(view.flags) + ":";
    if (view.kind == PBW_KIND_NULL) return "null";
    if (view.kind < PBW_KIND_STRING) return text + to_string(view.integer);
    if (view.kind < PBW_KIND_MESSAGE) return text + string(view.data, view.size);
    if (view.kind > PBW_KIND_MESSAGE) {
      size_t count;
      Check(pbw_view_count(&reader_, &view, &count));
      return count ? text + to_string(count) : "null";
    }
    pbw_members members;
    Check(pbw_view_members(&reader_, &reader_.scratch, &view, &members));
    for (size_t i = 0; i < members.count; i++) text += members.items[i].field->name.data;
    return text;
  }

  string DumpMessage(const pbw_view& view) {
    pbw_members members;
    Check(pbw_view_members(&reader_, &reader_.scratch, &view, &members));
    string text = "{";
    const pbw_member* member = members.items;
    for (const pbw_field* field = view.type->fields;
         field < view.type->fields + view.type->field_count; field++) {
      bool is_set = member < members.items + members.count && member->field == field;
      pbw_view value;
      Check(pbw_view_get(&reader_, &view, field, &value));
      EXPECT_EQ(Brief(value), is_set ? Brief(member->value) : "null") << field->name.data;
      if (field->oneof) {
        const pbw_field* which;
        Check(pbw_view_which(&reader_, &view, field->oneof, &which));
        EXPECT_EQ(which == field, is_set);
      }
      if (!is_set) continue;
      EXPECT_NE(Brief(value), "null");
      text += field->name.data + ("=" + Dump(++turn_ % 2 ? value : member->value)) + " ";
      member++;
    }
    pbw_spans unknown;
    Check(pbw_view_unknown(&reader_, &reader_.scratch, &view, &unknown));
    EXPECT_EQ(members.has_unknown, unknown.count != 0);
    for (size_t i = 0; i < unknown.count; i++)
      text.append(unknown.items[i].data, unknown.items[i].size);
    return text + "}";
  }

  string DumpList(const pbw_view& view) {
    std::vector<pbw_view> elements;
    pbw_cursor cursor;
    pbw_cursor_init(&cursor, &view);
    pbw_view element;
    pbw_status status;
    while ((status = pbw_cursor_next(&reader_, &cursor, &element)) != PBW_END) {
      Check(status);
      elements.push_back(element);
    }
    size_t size = elements.size();
    for (size_t i = 0; i <= size; i++) {
      size_t index = (i * 7919 + size / 2) % (size + 1);
      Check(pbw_view_element(&reader_, &view, index, &element));
      EXPECT_EQ(Brief(element), index < size ? Brief(elements[index]) : "null");
    }
    if (view.field->element_kind < PBW_KIND_STRING) CheckBatches(view, elements);
    string text = Brief(view) + "[";
    for (const pbw_view& each : elements) text += Dump(each) + ",";
    return text + "]";
  }

  void CheckBatches(const pbw_view& view, const std::vector<pbw_view>& elements) {
    pbw_cursor cursor;
    pbw_cursor_init(&cursor, &view);
    size_t total = 0;
    for (size_t count = 1; count; total += count) {
      uint64_t batch[13];
      Check(pbw_cursor_read(&reader_, &cursor, batch, 13, &count));
      for (size_t i = 0; i < count; i++)
        EXPECT_EQ(batch[i], elements.at(total + i).unsigned_integer);
    }
    EXPECT_EQ(total, elements.size());
  }

  string DumpMap(const pbw_view& view) {
    pbw_entries entries;
    Check(pbw_view_entries(&reader_, &reader_.scratch, &view, &entries));
    string text = Brief(view) + "<";
    for (const pbw_entry* entry = entries.items; entry < entries.items + entries.count; entry++) {
      pbw_view value;
      Check(pbw_view_lookup(&reader_, &view, &entry->key, &value));
      EXPECT_EQ(Brief(value), Brief(entry->value));
      text += Brief(entry->key) + "=" + Dump(++turn_ % 2 ? value : entry->value) + ",";
    }
    return text + ">";
  }

  Error error_;
  pbw_origin origin_ = {};
  pbw_reader reader_;
  unsigned turn_ = 0;
};

// Whether upb accepts the bytes. If it does, both backends must read the same.
bool ExpectAgreement(const pbw_type* type, const string& bytes) {
  std::unique_ptr<upb_Arena, void (*)(upb_Arena*)> arena(upb_Arena_New(), upb_Arena_Free);
  const upb_MiniTable* table = upb_MessageDef_MiniTable(type->def);
  upb_Message* tree = upb_Message_New(table, arena.get());
  bool accepted = upb_Decode(bytes.data(), bytes.size(), tree, table,
                             upb_DefPool_ExtensionRegistry(type->schema->pool), 0,
                             arena.get()) == kUpb_DecodeStatus_Ok;
  Dumper dumper(type, bytes);
  pbw_bytes input = {bytes.data(), bytes.size()};
  pbw_findings findings;
  EXPECT_EQ(pbw_validate(dumper.reader(), type, input, &findings) == PBW_OK, accepted)
      << testing::PrintToString(bytes.substr(0, 300));
  if (!accepted) {
    try {
      dumper.Dump(pbw_view_of_wire(type, input));
    } catch (const std::runtime_error& failure) {
      EXPECT_NE(string(failure.what()).find("byte "), string::npos) << failure.what();
    }
    return false;
  }
  if (findings.has_upb_quirk) {
    EXPECT_EQ(pbw_tree_decode(dumper.reader(), type, input, 0, arena.get(), &tree), PBW_OK);
  }
  string on_wire = dumper.Dump(pbw_view_of_wire(type, input));
  string in_tree = dumper.Dump(pbw_view_of_tree(type, tree));
  size_t same =
      std::mismatch(on_wire.begin(), on_wire.end(), in_tree.begin(), in_tree.end()).first -
      on_wire.begin();
  size_t from = same - std::min<size_t>(same, 100);
  EXPECT_EQ(on_wire.substr(from, 200), in_tree.substr(from, 200));
  return true;
}

TEST(Backends, AgreeOnRandomSchemasAndMessages) {
  for (int seed = 0; seed < Rounds(60) && !HasFailure(); seed++) {
    Random random(seed);
    string source = RandomSchema(random);
    SCOPED_TRACE("seed " + to_string(seed) + "\n" + source);
    Schema schema = LoadSchema(source);
    const pbw_type* type = FindType(schema, "M0");
    for (int i = 0; i < 12 && !HasFailure(); i++) {
      string bytes = RandomMessage(random, type, i % 4 != 0, 3);
      if (i % 3 == 0) bytes += RandomMessage(random, type, false, 2);
      EXPECT_TRUE(ExpectAgreement(type, bytes));
    }
  }
}

TEST(Backends, AgreeWithUpbOnWhatIsCorrupt) {
  int refused = 0;
  for (int seed = 0; seed < Rounds(60) && !HasFailure(); seed++) {
    Random random(seed);
    string source = RandomSchema(random);
    SCOPED_TRACE("seed " + to_string(seed) + "\n" + source);
    Schema schema = LoadSchema(source);
    const pbw_type* type = FindType(schema, "M0");
    for (int i = 0; i < 40 && !HasFailure(); i++) {
      string bytes = RandomMessage(random, type, true, 2) + VarintField(9000, 1);
      size_t at = random() % bytes.size();
      i % 4 ? void(bytes[at] = static_cast<char>(random())) : bytes.resize(at);
      refused += !ExpectAgreement(type, bytes);
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Backends, AgreeOnMessageSets) {
  Schema schema = LoadSchema(R"(syntax = "proto2";
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    message Item { extend Set { optional Item item = 77; } optional int32 a = 1; optional int32 b = 2; })");
  string id = VarintField(2, 77);
  string a = BytesField(3, VarintField(1, 5));
  string b = BytesField(3, VarintField(2, 6));
  string stranger = GroupField(1, VarintField(2, 78) + a);
  for (const string& bytes :
       {GroupField(1, id + a), GroupField(1, a + id) + GroupField(1, id + b),
        stranger + GroupField(1, id + a + b), BytesField(77, VarintField(1, 5))}) {
    EXPECT_TRUE(ExpectAgreement(FindType(schema, "Set"), bytes));
  }
}

}  // namespace
}  // namespace pbwtest
