// Paths that a comparison leaves out, matched one step at a time as it descends.
#ifndef ENGINE_REPORT_DIFF_IGNORE_H
#define ENGINE_REPORT_DIFF_IGNORE_H

#include "engine/view/view.h"

#define PBW_IGNORE_MAX_STEPS 256

// The steps of all the paths, one path after another.
typedef PBW_VECTOR(struct pbw_ignore_step) pbw_ignores;

// A bit for each step that may match next.
typedef struct pbw_ignore_state {
  uint64_t words[PBW_IGNORE_MAX_STEPS / 64];
} pbw_ignore_state;

// One step down: into a field, else to a map's key, else to a list's index.
typedef struct pbw_diff_step {
  const pbw_field* field;
  const pbw_view* key;
  size_t index;
} pbw_diff_step;

// Checks the path against the type and adds it, to `root` too. The text must outlive `ignores`.
PBW_MUST_USE pbw_status pbw_ignores_add(pbw_ignores* ignores, pbw_arena* arena,
                                        const pbw_type* type, const char* name, const char* path,
                                        pbw_ignore_state* root, pbw_error** error);

// Whether the edge completes a path. `to` is the state below it.
bool pbw_ignores_follow(const pbw_ignores* ignores, const pbw_ignore_state* from,
                        const pbw_diff_step* edge, pbw_ignore_state* to);

// Whether an edge has completed a path, counted from 0 as they were added.
bool pbw_ignores_was_matched(const pbw_ignores* ignores, size_t path);
// Whether a step to an index could complete a path.
bool pbw_ignores_end_in_index(const pbw_ignores* ignores, const pbw_ignore_state* from);

// Fails, with the nearest name, unless some type of the schema has such a field.
PBW_MUST_USE pbw_status pbw_require_field_somewhere(const pbw_schema* schema, pbw_bytes name,
                                                    pbw_error** error);

static inline bool pbw_field_is_named(const pbw_field* field, pbw_bytes name) {
  return pbw_bytes_equal(field->name, name) || pbw_bytes_equal(field->json_name, name);
}

#endif
