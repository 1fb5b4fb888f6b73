// A schema for messages that came without one, from the evidence of all of them.
//
// It loses nothing: whatever is declared holds for every occurrence that was seen, and what is in
// doubt is `bytes`. Memory grows with the variety of the fields, up to a bound, and not with the
// number of messages. An inference takes either wire bytes or the text format, not both.
#ifndef ENGINE_INFER_INFER_H
#define ENGINE_INFER_INFER_H

#include "engine/base/out.h"
#include "engine/view/view.h"
#include "pbwalk/load.h"

typedef struct pbw_inference pbw_inference;

// `limits` is resolved.
PBW_MUST_USE pbw_status pbw_inference_new(const pbw_limits* limits, pbw_inference** inference,
                                          pbw_error** error);
void pbw_inference_free(pbw_inference* inference);

// Whether it has had no message in another format.
bool pbw_inference_takes(const pbw_inference* inference, pbw_format format);

// Each adds one message, keeps no pointer into it, and asks `poll` if it is long. A malformed one
// fails with its position. If it is binary, it then adds nothing, or with `salvage` its fields
// before the fault.
PBW_MUST_USE pbw_status pbw_infer_from_wire(pbw_inference* inference, const pbw_origin* message,
                                            bool salvage, const pbw_poll* poll, pbw_error** error);
PBW_MUST_USE pbw_status pbw_infer_from_text(pbw_inference* inference, const pbw_text* message,
                                            const pbw_poll* poll, pbw_error** error);

// Makes each string in capitals, such as "KIND_CPU", of a query a value of every enum from text.
PBW_MUST_USE pbw_status pbw_inference_expect(pbw_inference* inference, pbw_bytes query,
                                             pbw_error** error);

// Each concludes, and warns of what no .proto file can say. `warnings` may be NULL.

// Writes a .proto file whose first message is "Root".
PBW_MUST_USE pbw_status pbw_inference_write(pbw_inference* inference, pbw_out* out,
                                            const pbw_warnings* warnings, pbw_error** error);
// Gives that message's type, whose schema is yours to release. Beyond the file, the schema says
// where it came from (see pbw_provenance), and has the text's bracketed names.
PBW_MUST_USE pbw_status pbw_inference_load(pbw_inference* inference, const pbw_warnings* warnings,
                                           const pbw_type** root, pbw_error** error);

// The same for JSON and YAML, which tell the types of their values themselves.
PBW_MUST_USE pbw_status pbw_load_plain_json(const pbw_type** root, pbw_error** error);

#endif
