// An edit: a query whose one result takes the place of its input.
#ifndef ENGINE_EDIT_EDIT_H
#define ENGINE_EDIT_EDIT_H

#include "engine/query/machine/machine.h"
#include "engine/value/splice.h"

// Free it before the machine starts again.
typedef struct pbw_edit {
  pbw_machine* machine;
  pbw_item input;
  pbw_item result;  // Null if the query gave none.
  pbw_rope rope;    // The result's wire bytes.
  bool has_changed;
} pbw_edit;

// Runs a machine that was started on a message, and adds to `report`, which may be NULL. Free the
// edit after a failure too.
PBW_MUST_USE pbw_status pbw_edit_run(pbw_machine* machine, pbw_edit* edit, pbw_edit_report* report);
void pbw_edit_free(pbw_edit* edit);

// As pbw_tensor_check_external, for the result.
PBW_MUST_USE pbw_status pbw_edit_check_external(const pbw_edit* edit, const char* from,
                                                const char* to, const pbw_warnings* warnings);

// Writes the result in JSON or the text format, in the manner of `source`, which it was read from.
// If nothing changed, that is copied. `source` has no data if it is not known.
PBW_MUST_USE pbw_status pbw_edit_write_json(const pbw_edit* edit, pbw_bytes source, pbw_out* out);
PBW_MUST_USE pbw_status pbw_edit_write_text(const pbw_edit* edit, pbw_bytes source,
                                            bool drops_comments, pbw_out* out);

#endif
