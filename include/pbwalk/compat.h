/* What changed between two revisions of a schema, and what that breaks. */
#ifndef PBWALK_COMPAT_H
#define PBWALK_COMPAT_H

#include "pbwalk/schema.h"

/* The strings live as long as the list, and hold no control characters. Members may be added at the
 * end. */
typedef struct pbw_schema_change {
  /* "added", "removed", "renamed", "renumbered", "retyped" or "changed". */
  const char* change;
  const char* kind;   /* "message", "field", "enum", "enum value", "service" or "method". */
  const char* name;   /* In full: the old one, unless it was added. */
  const char* detail; /* For a person. May be "". */
  /* Whether data in that format, written with one revision, can be lost, misread or refused with
   * the other, or with one that follows it. */
  bool breaks_wire;
  bool breaks_json;
  bool breaks_text;
  /* Where it is in the new revision, or what held it, or else where it was in the old one. Both
   * numbers count from 1, and are 0 without source info. */
  const char* file;
  uint32_t line;
  uint32_t column;
  bool breaks_type_names; /* A message's name is gone, so an Any that has it cannot be read. */
  bool is_allowed;        /* The list of accepted breaks has it. */
  bool fails;             /* It is a break of those that count, and is not allowed. */
} pbw_schema_change;

/* Immutable, and independent of the two schemas. */
typedef struct pbw_schema_changes pbw_schema_changes;

/* Types are matched by full name, or else by the fields and methods that hold them, their name
 * within the package or their members; fields and enum values by number; methods by name.
 * `limits` may be NULL. Free the result. Any thread. */
PBW_API pbw_status pbw_schema_compare(const pbw_schema* old_schema, const pbw_schema* new_schema,
                                      const pbw_limits* limits, pbw_schema_changes** changes,
                                      pbw_error** error);

typedef enum pbw_break {
  PBW_BREAK_WIRE = 1,
  PBW_BREAK_JSON = 2,
  PBW_BREAK_TEXT = 4,
  PBW_BREAK_TYPE_NAMES = 8,
} pbw_break;

/* Adds up a list with commas of "wire", "json", "text", "any" of those three, and "type-names". */
PBW_API pbw_status pbw_breaks_parse(const char* list, uint32_t* breaks, pbw_error** error);

typedef struct pbw_compare_options {
  size_t struct_size;
  const pbw_limits* limits;
  uint32_t fail_on;   /* The pbw_break values that count, added up. 0 for the three formats. */
  bool breaking_only; /* List only the changes that fail. */
  /* Paths of lists of accepted breaks. Each line is a change as it is written, with or without its
   * detail and verdict, or a full name, for any change of that. "#" starts a line of comment. */
  const char* const* allow;
  size_t allow_count;
  pbw_warnings warnings;    /* Told of lines that accept nothing. */
  const pbw_output* output; /* As with pbw_output_protect, for each list. */
} pbw_compare_options;

/* As pbw_schema_compare. */
PBW_API pbw_status pbw_schema_compare_with(const pbw_schema* old_schema,
                                           const pbw_schema* new_schema,
                                           const pbw_compare_options* options,
                                           pbw_schema_changes** changes, pbw_error** error);

/* Also ends the life of each change and its strings. */
PBW_API void pbw_schema_changes_free(pbw_schema_changes* changes);

/* NULL past the last one. */
PBW_API const pbw_schema_change* pbw_schema_changes_at(const pbw_schema_changes* changes,
                                                       size_t index);

/* One line a change, or a JSON array of objects. */
PBW_API pbw_status pbw_schema_changes_write(const pbw_schema_changes* changes, bool as_json,
                                            const pbw_sink* sink, pbw_error** error);
/* As annotations for GitHub Actions: an error for each change that fails, else a notice. */
PBW_API pbw_status pbw_schema_changes_annotate(const pbw_schema_changes* changes,
                                               const pbw_sink* sink, pbw_error** error);

#endif
