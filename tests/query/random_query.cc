#include "tests/query/random_query.h"

#include <vector>

namespace pbwtest {
namespace {

using Text = std::string;

enum Want { kNumber, kString, kScalar, kAnything };

class Generator {
 public:
  Generator(Random& random, const pbw_type* type) : random_(random), type_(type) {}

  // A letter after % in the pattern stands for an expression on a message.
  Text Fill(const Text& pattern, int depth) {
    Text text;
    for (size_t i = 0; i < pattern.size(); i++) {
      bool is_hole = pattern[i] == '%' && pattern[i + 1] != ' ';
      text += is_hole ? Make(pattern[++i], depth) : Text(1, pattern[i]);
    }
    return text;
  }

  Text Pick(const std::vector<const char*>& patterns, int depth) {
    return Fill(patterns[random_() % patterns.size()], depth);
  }

  Text source = "inputs";
  Text list;

 private:
  bool Chance(unsigned percent) { return random_() % 100 < percent; }

  static bool Suits(pbw_kind kind, Want want) {
    if (want == kNumber) return kind >= PBW_KIND_INT && kind <= PBW_KIND_DOUBLE;
    if (want == kString) return kind == PBW_KIND_STRING;
    return want == kAnything || kind < PBW_KIND_MESSAGE;
  }

  // To a singular value, or to a list or a map of such values.
  Text Path(Want want, bool is_repeated, const pbw_field** last = nullptr) {
    for (int attempt = 0; attempt < 60; attempt++) {
      Text path;
      for (const pbw_type* type = type_; type && pbw_type_field_count(type);) {
        const pbw_field* field = pbw_type_field(type, random_() % pbw_type_field_count(type));
        pbw_kind kind = pbw_field_kind(field);
        path += Text(".") + pbw_field_name(field) + (Chance(3) ? "?" : "");
        if (kind == PBW_KIND_MAP) field = pbw_type_field(pbw_field_message_type(field), 1);
        if (last) *last = field;
        bool suits = Suits(pbw_field_element_kind(field), want);
        if (is_repeated && kind >= PBW_KIND_LIST && suits) return path;
        if (kind == PBW_KIND_LIST) path += Pick({"[0]", "[1]", "[-1]"}, 0);
        if (kind == PBW_KIND_MAP) path += Pick({"[\"\"]", "[\"a\"]", "[\"0\"]", "[\"true\"]"}, 0);
        if (!is_repeated && suits && (kind < PBW_KIND_LIST || Chance(20))) return path;
        type = pbw_field_message_type(field);
      }
    }
    return is_repeated ? "[]" : "null";
  }

  Text EnumTest() {
    const pbw_field* field = nullptr;
    Text path;
    for (int attempt = 0; attempt < 20 && !(field && pbw_field_enum(field)); attempt++)
      path = Path(kScalar, false, &field);
    const pbw_enum* values = field ? pbw_field_enum(field) : nullptr;
    if (!values) return "true";
    return path + " == \"" +
           pbw_enum_value_at(values, random_() % pbw_enum_value_count(values))->name + "\"";
  }

  // For the elements of a list of messages.
  Text Inside(int depth) {
    const pbw_field* field = nullptr;
    Text path = Path(kAnything, true, &field);
    const pbw_type* type = field ? pbw_field_message_type(field) : nullptr;
    return path + "[] | " + (type ? Generator(random_, type).Fill("%f", depth) : ".");
  }

  Text Make(char letter, int depth) {
    bool is_leaf = depth-- <= 0 || Chance(30);
    switch (letter) {
      case 'n':
        if (is_leaf && Chance(85))
          return "(" + Path(kNumber, false) + (Chance(70) ? " // 2)" : ")");
        if (is_leaf) return Pick({"0", "1", "-3", "0.5", "1e300", "9007199254740993", "$n"}, 0);
        return Pick(
            {"(%n + %n)", "(%n - %n)", "(%n * %n)", "(%n / 4)", "(%n % 5)", "(-%n)",
             "(%L | length)", "(%s | length)", "(%N | add)", "(%N | max)", "([%g] | length)",
             "(%n | floor)", "(if %b then %n else %n end)", "([%N[] | . * 2] | add // 0)",
             "(reduce %N[] as $v (1; . * $v))", "(reduce %g as $v (0; . + 1))",
             "(reduce %N[] as $v (0; if $v > 0 then . + $v else . end))", "(%n | twice)",
             "(%n as $v | $v * $v)"},
            depth);
      case 's':
        if (is_leaf && Chance(85))
          return "(" + Path(kString, false) + (Chance(80) ? " // \"-\")" : ")");
        if (is_leaf) return Pick({"\"\"", "\"a\"", "\"\\té\\\"\"", "$s"}, 0);
        return Pick({"(%x | tostring)", "\"\\(%x)/\\(%v)!\"", "(%s + %s)", "(%s | ascii_upcase)",
                     "([%x, %x, %x] | @tsv)", "([%x, %s] | @csv)", "([%x, %x] | join(\"--\"))",
                     "([%x, %s] | join(\"\"))", "(%s | .[1:3])", "(%v | type)", "(%v | tojson)",
                     "(%s | split(\"a\")[0] // \"\")"},
                    depth);
      case 'b':
        if (is_leaf && Chance(20)) return EnumTest();
        if (is_leaf) return Pick({"%x", "%x != null", "%n > 1", "%n <= %n", "%s < \"b\""}, 0);
        return Pick(
            {"(%b and %b)", "(%b or %b)", "(%b | not)", "(%x == %x)", "(%x >= %x)",
             "(%s | startswith(\"a\"))", "(%s | endswith(%s))", "(%s | contains(%s))",
             "any(%g; . == null)", "all(%N[]; . > 0)", "(%s | test(\"[a-m]\"))",
             "(%s | IN(\"\", \"-\"))", "isempty(%g)", "($object[%s] != null)", "(%n != %n)"},
            depth);
      case 'x':
        return is_leaf ? Path(kScalar, false) : Pick({"%n", "%s", "(%b)", "(%x // %x)"}, depth);
      case 'k':  // With few different values.
        return Pick({"%x", "%x", "%s", "(%b)", "(%L | length)", "[%x, (%b)]", "%n"}, 0);
      case 'v':
        if (is_leaf)
          return Chance(85) ? Path(kAnything, false) : Chance(50) ? "." : Path(kAnything, true);
        return Pick(
            {"%x", "%x", "{a: %v, b: %x}", "{a: %x, b: %v, a: %x}", "[%v, %x]", "[%g]", "[]",
             "({a: %v, b: %x} | .a)", "{(%s): %x}", "(%L | keys)", "(%L | to_entries)",
             "(try (%x + %x) catch 7)", "($object + {z: %x})", "(%v | unwrap)",
             "(if %b then %v elif %b then %x else null end)", "[foreach %N[] as $v (0; . + 1)]",
             "(%v | [.. | numbers] | length)", "([%v, %v] | .[1])", "input_record_number"},
            depth);
      case 'L':
        return Path(kAnything, true);
      case 'N':
        return Path(kNumber, true);
      case 'g':  // Any number of results.
        if (is_leaf) return "(" + (Chance(50) ? Inside(depth) : Fill("%L[]", 0)) + ")";
        return Pick(
            {"(%g, %v)", "(%x, %g, %x, %x)", "(select(%b) | %v)", "first(%g)", "limit(2; %g)",
             "(%g // %g)", "(if %b then %g else empty end)", "(%v | .[]?)", "([%g] | .[])",
             "(%L | to_entries[] | [.key, .value])", "(. as $r | %g | [., ($r | %x)])",
             "(find(\"%T\") | %x)", "(%x | tonumber?)", "([%x, %x][] | values)"},
            depth);
      case 'd':
        return Chance(30) ? Path(kAnything, true) : Path(kAnything, false);
      case 'T':
        return pbw_type_full_name(type_);
      case 'f':
        return Pick({"%v", "%g", "select(%b) | %v", "where(%b) | %g", "select(%b)", "%x",
                     "select(%b) | . as $r | %x | [., ($r | %v | [paths] | length)]",
                     "[%x, %x, %x, %x, %x, %x, %x, %x, %x, %x]"},
                    depth + 1);
      case 'S':
        return "(" + source + (Chance(40) ? Fill(" | select(%b))", 1) : ")");
      case 'A':
        if (!list.empty() && Chance(50)) return list;
        return Pick({"[%S]", "[%S]", "[%S] | map(select(%b))"}, 0);
      case 'u':  // An update of an object, from $r.
        if (is_leaf) {
          return Pick({".[$r | %s] += 1", ".n += ($r | %n)", ".[$r | %x | tostring] += ($r | %n)",
                       ".[$r | %s] = ($r | %x)", ".by[$r | %s] |= (. // 5) * 2", ".[$r | %x] += 1",
                       "($r | %s) as $k | .[$k] = (.[$k] // 0) + 1", ".all += [$r | %x]",
                       ".m = .n + 1", ".n -= (.n | 1)"},
                      0);
        }
        return Pick({"(%u) | (%u)", "if ($r | %b) then %u else . end",
                     "if ($r | %b) then %u else %u end", "reduce ($r | %L[]) as $v (.; %u)"},
                    depth);
      case 'a':  // On a group.
        if (is_leaf) {
          return Pick({"length", "(map(%n) | add)", "([.[] | %N[]] | add)", "(map(%x) | max)",
                       "(map(%x) | min)", "(.[0] | %x)", "(first | %v)", "add(.[] | %n)",
                       "(map(select(%b)) | length)", "(map(%s) | add | length)", "(last | %x)"},
                      0);
        }
        return Pick({"{a: %a, b: %a}", "[%a, %a, %a]", "((%a // 0) / length)",
                     "(if length > 2 then %a else 0 end)"},
                    depth);
      default:  // What ranks an array.
        return Pick({".[:3]", ".[-4:]", "first", "last", ".[2]", "limit(5; .[])", "reverse | .[:2]",
                     "reverse | last", ".[1:4]", ".[-3]", "length"},
                    0);
    }
  }

  Random& random_;
  const pbw_type* type_;
};

const Text kDefinitions = "def twice: . + .; def where(f): select(f); def total(f): map(f) | add; ";

}  // namespace

Text RandomFilter(Random& random, const pbw_type* type) {
  return kDefinitions + Generator(random, type).Fill("%f", 2);
}

Text RandomEdit(Random& random, const pbw_type* type) {
  return kDefinitions + Generator(random, type)
                            .Pick({"del(%d)", "del(%d, %d)", "del(%d, %d, %d, %d)", "select(%b)",
                                   "where(%b) | del(%d)", "del(%d) | del(%d)",
                                   "select(%b), select(%b)", "%g as $v | del(%d)"},
                                  1);
}

Text RandomReport(Random& random, const pbw_type* type, const Text& source, const Text& list) {
  Generator generator(random, type);
  generator.source = source;
  generator.list = list;
  // A loop that runs again finds what the last run left.
  return kDefinitions + (random() % 4 ? "" : "(1, 2) as $round | ") +
         generator.Pick({"%S | %f",
                         "[%S | %f]",
                         "limit(70; %S | %f)",
                         "[%S | %g] | length",
                         "reduce %S as $r (0; . + ($r | %n))",
                         "reduce (%S | %n) as $v (null; . + $v)",
                         "reduce %S as $r ({}; %u)",
                         "reduce %S as $r ({by: {}, n: 0}; %u)",
                         "reduce %S as $r ({by: {}}; %u)",
                         "foreach (%S | %n) as $v (0; . + $v)",
                         "[%S | %n] | add",
                         "[%S | %n] | add / length",
                         "%A | total(%n)",
                         "%A | %a",
                         "[%S | %k] | unique",
                         "%A | map(%k) | unique | length",
                         "%A | unique_by(%k) | map(%x)",
                         "%A | group_by(%k) | map(%a)",
                         "%A | group_by(%k) | map(%a)",
                         "%A | group_by(%k)[] | %a",
                         "%A | sort_by(%k) | %r",
                         "[%S | {k: %n, v: %x}] | sort_by(.k) | %r",
                         "[%S | %x] | sort | %r",
                         "%A | max_by(%k)",
                         "%A | min_by(%k) | %v",
                         "%A | map(%v)",
                         "find(\"%T\") | %f",
                         "[find(\"%T\") | %k] | unique",
                         "%S | select(%b) | [%x, (first(inputs) | %x)]",
                         "(%S | %x), error(\"end\")",
                         "try (%S | %x + %x) catch ., first(%S | %x)",
                         "INDEX(%S | %s; .)"},
                        2);
}

}  // namespace pbwtest
