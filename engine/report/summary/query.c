// The query that summarises a type.
#include "pbwalk/query.h"
#include "engine/schema/schema.h"

// For each field that is ever set: its first value in brief and, in a stream, how often it is set.
// Then the two levels below the first message's fields, each from its first 1,000 messages.
static const char kGenericSummary[] =
    "def amount($noun): \"\\(.) \\($noun)\\(if . == 1 then \"\" else \"s\" end)\";"
    "def short: if type == \"string\" and length > 48 then \"\\(.[:48] | tojson)...\" else tojson "
    "end;"
    "def is_list: type == \"array\";"
    "def is_map: type == \"object\" and type_name == null;"
    // A message goes by its first string, which is usually its name.
    "def samples:"
    "  [limit(4; .[] | if is_list then limit(4; .[]) elif is_map then keys[] end)"
    "   | if type == \"object\" then first(.[] | strings) end | short]"
    "  | select(length > 0) | if length > 3 then .[3] = \"...\" end | join(\", \");"
    "def brief:"
    "  if is_list then (length | amount(\"element\")), ([.] | samples)"
    "  elif is_map then (length | amount(\"key\")), ([.] | samples)"
    "  elif type_name then \"\\(type_name), \\(byte_size | amount(\"byte\"))\""
    "  else short end;"
    // The input is all the values that one path has.
    "def total: if .[0] | is_list then map(length) | add | amount(\"element\")"
    "  elif .[0] | is_map then map(length) | add | amount(\"key\")"
    "  else length | amount(\"value\") end;"
    "def inside($path; $depth; $is_partial):"
    "  (.[0] | is_list or is_map) as $is_repeated"
    "  | [limit(1001; .[] | if $is_repeated then .[] end)] | select(.[0] | type_name)"
    "  | ($is_partial or length > 1000) as $is_partial"
    "  | reduce (.[:1000][] | objects | to_entries[]) as {$key, $value} ({}; .[$key] += [$value])"
    "  | to_entries[] | \"\\($path)\\(if $is_repeated then \"[]\" else \"\" end).\\(.key)\" as "
    "$path"
    "  | .value"
    "  | [$depth, $path] + if length == 1 and ($is_partial | not) then [.[0] | brief]"
    "      else [(if $is_partial then \"at least \" else \"\" end) + total, samples] end,"
    "    (select($depth < 2) | inside($path; $depth + 1; $is_partial));"
    "[to_entries[] | .key as $path | [.value] | inside($path; 1; false)] as $inside"
    "| reduce (., inputs) as $message ({records: 0, fields: {}, unknown: 0};"
    "  .records += 1"
    "  | .unknown += ($message | unknown_fields | length)"
    "  | reduce ($message | to_entries[]) as $field (.;"
    "      .fields[$field.key] |= {count: (.count + 1), first: (.first // [$field.value | "
    "brief])}))"
    "| .records as $records"
    "| {records: (if $records > 1 then $records else null end),"
    "   fields: [.fields | to_entries[] | [.key] + (.value"
    "     | if $records > 1 then [\"in \\(.count)\", \"first: \\(.first[0])\"] + .first[1:]"
    "       else .first end)],"
    "   (if $records > 1 then \"in the first\" else \"inside\" end): ($inside | sort_by(.[0]) | "
    "map(.[1:])),"
    "   \"unknown fields\": (if .unknown > 0 then .unknown else null end),"
    "   facts: {records, fields: (.fields | map_values(.count)), unknown_fields: .unknown}}";

const char* pbw_type_summary(const pbw_type* type) {
  return type->hints && type->hints->summary.size ? type->hints->summary.data : kGenericSummary;
}
