// The query that summarises a type.
#include "engine/schema/schema.h"
#include "pbwalk/query.h"

// For each field that is ever set: its first value in brief and, in a stream, how often it is set.
static const char kGenericSummary[] =
    "def amount($one; $many): \"\\(length) \\(if length == 1 then $one else $many end)\";"
    "def brief:"
    "  if type == \"array\" then amount(\"element\"; \"elements\")"
    "  elif type == \"object\" then"
    "    try \"\\(type_name), \\(byte_size) bytes\" catch amount(\"key\"; \"keys\")"
    "  elif type == \"string\" and length > 48 then \"\\(.[:48] | tojson)...\""
    "  else tojson end;"
    "reduce (., inputs) as $message ({records: 0, fields: {}, unknown: 0};"
    "  .records += 1"
    "  | .unknown += ($message | unknown_fields | length)"
    "  | reduce ($message | to_entries[]) as $field (.;"
    "      .fields[$field.key] |= {count: (.count + 1), first: (.first // ($field.value | "
    "brief))}))"
    "| .records as $records"
    "| {records: (if $records > 1 then $records else null end),"
    "   fields: [.fields | to_entries[] | [.key] + (.value"
    "     | if $records > 1 then [\"in \\(.count)\", \"first: \\(.first)\"] else [.first] end)],"
    "   \"unknown fields\": (if .unknown > 0 then .unknown else null end)}";

const char* pbw_type_summary(const pbw_type* type) {
  return type->hints && type->hints->summary.size ? type->hints->summary.data : kGenericSummary;
}
