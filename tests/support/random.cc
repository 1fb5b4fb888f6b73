#include "tests/support/random.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <vector>

namespace pbwtest {
namespace {

using std::string;
using std::to_string;

bool OneIn(Random& random, int n) { return random() % n == 0; }

template <typename T, size_t N>
T Pick(Random& random, const T (&choices)[N]) {
  return choices[random() % N];
}

enum Syntax { kProto2, kProto3, kEditions };
constexpr int kMessageCount = 3;

class SchemaWriter {
 public:
  explicit SchemaWriter(Random& random) : random_(random), syntax_(Syntax(random() % 3)) {}

  string File() {
    const char* const headers[] = {"syntax = \"proto2\";", "syntax = \"proto3\";",
                                   "edition = \"2023\";"};
    string text = headers[syntax_];
    text += "\nenum Dense { ZERO = 0; ONE = 1; TWO = 2; MINUS = -1; }\n";
    text += "enum Sparse { option allow_alias = true; ";
    if (syntax_ == kEditions) text += "option features.enum_type = CLOSED; ";
    text += "NONE = 0; FAR = 1000; ALSO_FAR = 1000; LOW = -2147483648; }\n";
    for (int i = 0; i < kMessageCount; i++) text += Message(i);
    return text;
  }

 private:
  string Number(uint32_t low, uint32_t span) {
    for (;;) {
      uint32_t number = low + random_() % span++;
      if (used_.insert(number).second) return to_string(number);
    }
  }

  string FieldNumber() {
    if (OneIn(random_, 12)) return Number(500000000, 10);
    return OneIn(random_, 6) ? Number(100, 3000) : Number(1, 20);
  }

  string KeyType() {
    return Pick(random_, {"int32", "int64", "uint32", "uint64", "sint32", "sint64", "fixed32",
                          "fixed64", "sfixed32", "sfixed64", "bool", "string", "string", "string"});
  }

  string Type() {
    if (OneIn(random_, 3)) return "M" + to_string(random_() % kMessageCount);
    if (OneIn(random_, 2)) return KeyType();
    return Pick(random_, {"float", "double", "bytes", "Dense", "Sparse"});
  }

  string Options(const string& type, bool repeated, bool may_lack_presence) {
    bool is_message = type[0] == 'M';
    if (is_message) {
      return syntax_ == kEditions && OneIn(random_, 3) ? " [features.message_encoding = DELIMITED]"
                                                       : "";
    }
    if (repeated && type != "string" && type != "bytes" && OneIn(random_, 2)) {
      return syntax_ == kEditions ? " [features.repeated_field_encoding = EXPANDED]"
             : syntax_ == kProto2 ? " [packed = true]"
                                  : " [packed = false]";
    }
    bool implicit =
        syntax_ == kEditions && may_lack_presence && type != "Sparse" && OneIn(random_, 2);
    return implicit && !repeated ? " [features.field_presence = IMPLICIT]" : "";
  }

  string Name() { return " f" + to_string(names_++) + " = "; }

  string Field(const string& number, bool in_oneof, bool is_extension) {
    bool repeated = !in_oneof && OneIn(random_, 3);
    bool optional = !in_oneof && (syntax_ == kProto2 || (syntax_ == kProto3 && OneIn(random_, 3)));
    string label = repeated ? "  repeated " : optional ? "  optional " : "  ";
    if (syntax_ == kProto2 && OneIn(random_, 10)) {
      return label + "group G" + to_string(names_++) + " = " + number +
             " { optional int32 a = 1; optional M0 b = 2; }\n";
    }
    string type = Type();
    string text = label + type + Name() + number;
    return text + Options(type, repeated, !in_oneof && !is_extension) + ";\n";
  }

  string Message(int index) {
    used_.clear();
    string name = "M" + to_string(index);
    string text = "message " + name + " {\n";
    for (uint64_t count = 3 + random_() % 8; count--;) {
      if (OneIn(random_, 6)) {
        text += "  map<" + KeyType();
        text += ", " + Type() + ">";
        text += Name();
        text += FieldNumber() + ";\n";
      } else if (OneIn(random_, 6)) {
        text += "  oneof o" + to_string(names_++) + " {\n";
        for (uint64_t members = 1 + random_() % 3; members--;)
          text += Field(FieldNumber(), true, false);
        text += "  }\n";
      } else {
        text += Field(FieldNumber(), false, false);
      }
    }
    if (syntax_ == kProto3) return text + "}\n";
    text += "  extensions 5000 to 5999;\n}\nextend " + name + " {\n";
    for (int i = 0; i < 2; i++) text += Field(Number(5000, 50), false, true);
    return text + "}\n";
  }

  Random& random_;
  Syntax syntax_;
  std::set<uint32_t> used_;
  int names_ = 0;
};

class MessageWriter {
 public:
  MessageWriter(Random& random, bool messy) : random_(random), messy_(messy) {}

  string Message(const pbw_type* type, int depth) {
    std::vector<const pbw_field*> fields;
    for (size_t i = 0; i < pbw_type_field_count(type); i++)
      fields.push_back(pbw_type_field(type, i));
    for (size_t i = 0; i < pbw_type_extension_count(type); i++) {
      fields.push_back(pbw_type_extension(type, i));
    }
    std::sort(fields.begin(), fields.end(),
              [](auto a, auto b) { return pbw_field_number(a) < pbw_field_number(b); });

    std::vector<string> records;
    std::set<const pbw_oneof*> oneofs;
    for (const pbw_field* field : fields) {
      if (OneIn(random_, 2) || (pbw_field_message_type(field) && depth <= 0)) continue;
      if (!messy_ && pbw_field_oneof(field) && !oneofs.insert(pbw_field_oneof(field)).second)
        continue;
      do {
        AddField(field, depth, records);
      } while (Mess(3));
      if (Mess(15)) records.push_back(Stray(pbw_field_number(field), field));
    }
    if (Mess(5)) records.push_back(Stray(9000 + random_() % 3, nullptr));
    if (Mess(2)) std::shuffle(records.begin(), records.end(), random_);
    string bytes;
    for (const string& record : records) bytes += record;
    return bytes;
  }

 private:
  bool Mess(int n) { return messy_ && OneIn(random_, n); }

  // A record that is no value of `field`.
  string Stray(uint32_t number, const pbw_field* field) {
    if (field) {
      return WireType(field) == 1 ? VarintField(number, 5) : Varint(number * 8ULL + 1) + "12345678";
    }
    if (OneIn(random_, 3)) return GroupField(number, VarintField(1, 2) + GroupField(2, ""));
    return OneIn(random_, 2) ? VarintField(number, Bits()) : BytesField(number, Text());
  }

  static int WireType(const pbw_field* field) {
    switch (pbw_field_declared_type(field)) {
      case PBW_TYPE_DOUBLE:
      case PBW_TYPE_FIXED64:
      case PBW_TYPE_SFIXED64:
        return 1;
      case PBW_TYPE_FLOAT:
      case PBW_TYPE_FIXED32:
      case PBW_TYPE_SFIXED32:
        return 5;
      default:
        return pbw_field_element_kind(field) >= PBW_KIND_STRING ? 2 : 0;
    }
  }

  uint64_t Bits() {
    if (OneIn(random_, 2)) return random_() % 3;
    uint64_t bits = random_();
    bits >>= random_() % 64;
    return OneIn(random_, 4) ? ~bits : bits;
  }

  string Text() {
    string text;
    for (uint64_t parts = random_() % 3; parts--;) {
      text +=
          Pick(random_, {"a", "b", "é", "\n\"\\", "\xF0\x9F\x8C\xB2", "a longer piece of text"});
    }
    return OneIn(random_, 30) ? text + string(130, 'x') : text;
  }

  // A number without its tag.
  string Number(const pbw_field* field) {
    uint64_t bits = Bits();
    if (int wire_type = WireType(field))
      return {reinterpret_cast<char*>(&bits), wire_type == 1 ? 8U : 4U};
    pbw_field_type type = pbw_field_declared_type(field);
    if (const pbw_enum* enumeration = pbw_field_enum(field)) {
      size_t index = random_() % pbw_enum_value_count(enumeration);
      bits = static_cast<int64_t>(!declared_only_ && Mess(4)
                                      ? Pick(random_, {7, 300, -9})
                                      : pbw_enum_value_at(enumeration, index)->number);
    } else if (!Mess(4)) {
      if (type == PBW_TYPE_BOOL) bits &= 1;
      if (type == PBW_TYPE_INT32) bits = static_cast<int64_t>(static_cast<int32_t>(bits));
      if (type == PBW_TYPE_UINT32 || type == PBW_TYPE_SINT32) bits &= UINT32_MAX;
    }
    string bytes = Varint(bits);
    if (!pbw_field_enum(field) && bytes.size() < 10 && Mess(20)) {
      bytes.back() |= '\x80';
      bytes += '\0';
    }
    return bytes;
  }

  string Record(const pbw_field* field, int depth) {
    uint32_t number = pbw_field_number(field);
    if (const pbw_type* type = pbw_field_message_type(field)) {
      string content = pbw_type_is_map_entry(type) ? Entry(type, depth) : Message(type, depth - 1);
      bool is_group = pbw_field_declared_type(field) == PBW_TYPE_GROUP;
      return is_group ? GroupField(number, content) : BytesField(number, content);
    }
    if (WireType(field) != 2) return Varint(number * 8ULL + WireType(field)) + Number(field);
    bool is_binary = pbw_field_element_kind(field) == PBW_KIND_BYTES && OneIn(random_, 2);
    return BytesField(number, is_binary ? Varint(random_()) : Text());
  }

  string Entry(const pbw_type* type, int depth) {
    string key = Mess(8) ? "" : Record(pbw_type_field(type, 0), depth);
    string value = Mess(8) ? "" : Record(pbw_type_field(type, 1), depth);
    if (Mess(10)) value += Record(pbw_type_field(type, 1), depth);
    if (Mess(60)) value += VarintField(3, 1);
    return Mess(6) ? value + key : key + value;
  }

  void AddField(const pbw_field* field, int depth, std::vector<string>& records) {
    uint64_t count = 1;
    if (pbw_field_kind(field) >= PBW_KIND_LIST) {
      bool is_long = depth >= 3 && OneIn(random_, 25);
      count = is_long ? 100 + random_() % 300 : random_() % 4 + !messy_;
      if (is_long) depth = 1;
    }
    bool may_pack = pbw_field_kind(field) == PBW_KIND_LIST && WireType(field) != 2;
    if (may_pack && pbw_field_is_packed(field) != Mess(3)) {
      string run;
      // Rarely, since upb is no oracle for undeclared numbers in a run.
      declared_only_ = !Mess(10);
      while (count--) run += Number(field);
      declared_only_ = false;
      records.push_back(BytesField(pbw_field_number(field), run));
    } else {
      while (count--) records.push_back(Record(field, depth));
    }
  }

  Random& random_;
  bool messy_;
  bool declared_only_ = false;
};

}  // namespace

string Varint(uint64_t value) {
  string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

string VarintField(uint32_t number, uint64_t value) {
  return Varint(number * 8ULL) + Varint(value);
}

string BytesField(uint32_t number, const string& payload) {
  return Varint(number * 8ULL + 2) + Varint(payload.size()) + payload;
}

string GroupField(uint32_t number, const string& content) {
  return Varint(number * 8ULL + 3) + content + Varint(number * 8ULL + 4);
}

string RandomSchema(Random& random) { return SchemaWriter(random).File(); }

string RandomMessage(Random& random, const pbw_type* type, bool messy, int depth) {
  return MessageWriter(random, messy).Message(type, depth);
}

int Rounds(int usual) {
  const char* effort = std::getenv("PBWALK_EFFORT");
  return effort ? usual * std::stoi(effort) : usual;
}

}  // namespace pbwtest
