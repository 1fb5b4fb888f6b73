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
} pbw_schema_change;

/* Immutable, and independent of the two schemas. */
typedef struct pbw_schema_changes pbw_schema_changes;

/* Types are matched by full name, or else by the fields and methods that hold them, their name
 * within the package or their members; fields and enum values by number; methods by name.
 * `limits` may be NULL. Free the result. Any thread. */
PBW_API pbw_status pbw_schema_compare(const pbw_schema* old_schema, const pbw_schema* new_schema,
                                      const pbw_limits* limits, pbw_schema_changes** changes,
                                      pbw_error** error);
/* Also ends the life of each change and its strings. */
PBW_API void pbw_schema_changes_free(pbw_schema_changes* changes);

/* NULL past the last one. */
PBW_API const pbw_schema_change* pbw_schema_changes_at(const pbw_schema_changes* changes,
                                                       size_t index);

/* One line a change, or a JSON array of objects. */
PBW_API pbw_status pbw_schema_changes_write(const pbw_schema_changes* changes, bool as_json,
                                            const pbw_sink* sink, pbw_error** error);

#endif
