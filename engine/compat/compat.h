// Compares two revisions of a schema. Types are paired first, and each pair's members are then
// compared once. The findings own their strings, so they outlive both schemas.
#ifndef ENGINE_COMPAT_COMPAT_H
#define ENGINE_COMPAT_COMPAT_H

#include "engine/source/outline.h"
#include "pbwalk/compat.h"

enum {
  PBW_BREAKS_WIRE = PBW_BREAK_WIRE,
  PBW_BREAKS_JSON = PBW_BREAK_JSON,
  PBW_BREAKS_TEXT = PBW_BREAK_TEXT,
  PBW_BREAKS_NAMES = PBW_BREAKS_JSON | PBW_BREAKS_TEXT,
  PBW_BREAKS_ALL = PBW_BREAKS_WIRE | PBW_BREAKS_NAMES,
};

// Comes before the verdict of a renamed message.
#define PBW_ANY_PROVISO "; outside an Any it is"

struct pbw_schema_changes {
  pbw_budget budget;
  pbw_arena arena;
  PBW_VECTOR(pbw_schema_change) list;
  uint32_t fail_on;
};

static inline unsigned pbw_breaks_of(const pbw_schema_change* change) {
  return (change->breaks_wire ? PBW_BREAK_WIRE : 0) | (change->breaks_json ? PBW_BREAK_JSON : 0) |
         (change->breaks_text ? PBW_BREAK_TEXT : 0) |
         (change->breaks_type_names ? PBW_BREAK_TYPE_NAMES : 0);
}

// Two message types or two enums, of which the new stands where the old stood.
typedef struct pbw_compat_pair {
  const void* old_one;
  const void* new_one;
  uintptr_t are_enums;
} pbw_compat_pair;

// Running out of memory only sets `failed`.
typedef struct pbw_compat {
  const pbw_schema* old_schema;
  const pbw_schema* new_schema;
  pbw_schema_changes* changes;
  pbw_arena scratch;
  PBW_VECTOR(pbw_compat_pair) pairs;
  pbw_table paired;
  const char* new_scope;    // What the type whose members are being compared is now called.
  pbw_outline outlines[2];  // Of the old schema and the new, made for the first change.
  unsigned* folded;         // If not NULL, changes only add their breaks to this.
  bool failed;
} pbw_compat;

// Has the old and the new type of a field or a method compared, once. If one is protobuf's own and
// the other is not that type, no member of it was renamed or removed: what they break is returned,
// for the field or the method to report. Else 0.
unsigned pbw_compat_replace(pbw_compat* self, const void* old_one, const void* new_one,
                            bool are_enums);

// The subject is named `scope`, then `member` unless that is NULL.
typedef struct pbw_compat_subject {
  const char* kind;
  const char* scope;
  const char* member;
  const char* new_member;  // Or NULL.
} pbw_compat_subject;

void pbw_compat_report(pbw_compat* self, pbw_compat_subject subject, const char* change,
                       unsigned breaks, const char* format, ...) PBW_PRINTF(5);

void pbw_compat_messages(pbw_compat* self, const pbw_type* old_type, const pbw_type* new_type);
void pbw_compat_enums(pbw_compat* self, const pbw_enum* old_enum, const pbw_enum* new_enum);
void pbw_compat_services(pbw_compat* self);

// ---- places.c ----

// Fills in the change's file, line and column. False if that file is excluded.
bool pbw_compat_place(pbw_compat* self, pbw_compat_subject subject, pbw_schema_change* change);

// ---- verdicts.c ----

// Says which changes are allowed and which fail, and drops those that are not to be listed.
PBW_MUST_USE pbw_status pbw_compat_judge(pbw_schema_changes* changes,
                                         const pbw_compare_options* options, pbw_error** error);

// ---- reserved.c ----

typedef struct pbw_compat_range {
  int64_t first;
  int64_t last;
} pbw_compat_range;

typedef struct pbw_compat_reserved {
  PBW_VECTOR(pbw_compat_range) ranges;  // In order, with neighbours joined.
  PBW_VECTOR(pbw_bytes) names;
  pbw_table by_name;
} pbw_compat_reserved;

pbw_compat_reserved pbw_compat_reserved_in_message(pbw_compat* self, const upb_MessageDef* def);
pbw_compat_reserved pbw_compat_reserved_in_enum(pbw_compat* self, const upb_EnumDef* def);

// Reports what is no longer reserved.
void pbw_compat_reservations(pbw_compat* self, pbw_compat_subject subject,
                             const pbw_compat_reserved* before, const pbw_compat_reserved* after);
// Reports a removal, which is safe as far as the number and the name are reserved.
void pbw_compat_removed(pbw_compat* self, pbw_compat_subject subject, int64_t number,
                        const pbw_compat_reserved* after);

#endif
