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

// Prints the whole result anew. Of `source`, which it was read from, only the head stays, and the
// line ends and JSON's indentation and spelling of names. `source` has no data if it is not known.
PBW_MUST_USE pbw_status pbw_edit_reprint(const pbw_edit* edit, pbw_format format, pbw_bytes source,
                                         pbw_out* out);
// The input or the result in the text format, as people would read it.
PBW_MUST_USE pbw_status pbw_edit_show(const pbw_edit* edit, const pbw_item* message, pbw_out* out);

#endif
