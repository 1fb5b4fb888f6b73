// Running the rules of hints, each a query that gives findings, on a message and on those in it.
#ifndef ENGINE_RULES_RULES_H
#define ENGINE_RULES_RULES_H

#include "engine/value/runtime.h"

// Of one file, unless all are asked for.
enum { PBW_FINDINGS_SHOWN = 20 };

// Passes on the first findings that it is given, and counts them all.
typedef struct pbw_finding_list {
  pbw_warnings listener;
  bool is_full;  // It passes on all.
  uint64_t count;
} pbw_finding_list;

static inline bool pbw_finding_list_has_room(const pbw_finding_list* list) {
  return list->is_full || list->count < PBW_FINDINGS_SHOWN;
}

// A function of pbw_warnings, whose context is a list.
void pbw_finding_list_add(void* list, const pbw_error* finding);

// Warns of those that it did not pass on, as findings in the file.
PBW_MUST_USE pbw_status pbw_finding_list_conclude(const pbw_finding_list* list, const char* file,
                                                  pbw_error** error);

// Set the first group in a zeroed one. It belongs to one thread at a time.
typedef struct pbw_rules {
  pbw_limits limits;
  pbw_poll poll;
  pbw_finding_list findings;
  pbw_warnings warnings;  // Told of a rule that fails,
  bool is_strict;         // unless this makes that the call's failure.

  bool has_failed;  // A call's failure was a rule's, and not the message's.
  pbw_arena arena;
  PBW_VECTOR(struct pbw_compiled_rule) compiled;
} pbw_rules;

void pbw_rules_free(pbw_rules* rules);

// Adds what the rules find in or below the message. `path` is that of its file, or NULL.
PBW_MUST_USE pbw_status pbw_rules_check(pbw_rules* rules, pbw_reader* reader,
                                        const pbw_view* message, const char* path);

// Whether pbw_rules_check_edit can find anything in messages of the type.
static inline bool pbw_type_has_edit_checks(const pbw_type* type) {
  return type->reaches_rules || type->reaches_tensor;
}

// Adds the findings that `after` has and `before` lacks, and the faults of tensors that were sound.
// Both belong to the runtime, and the first is its input.
PBW_MUST_USE pbw_status pbw_rules_check_edit(pbw_rules* rules, pbw_runtime* runtime,
                                             const pbw_item* before, const pbw_item* after);

#endif
