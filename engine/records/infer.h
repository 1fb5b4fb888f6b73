// Streams without a schema. They are read twice: for the evidence, and then as the inferred type.
#ifndef ENGINE_RECORDS_INFER_H
#define ENGINE_RECORDS_INFER_H

#include "engine/infer/infer.h"
#include "engine/records/stream.h"

// Copies all of the source to a temporary file without a name, and makes `whole` a window on that.
PBW_MUST_USE pbw_status pbw_spool(const pbw_source* source, pbw_chunk* parent, pbw_input* whole,
                                  pbw_error** error);

// Opens another stream on an input that is all in its window, and leaves that as it is.
PBW_MUST_USE pbw_status pbw_stream_open_again(const pbw_input* whole,
                                              const pbw_stream_options* options,
                                              pbw_stream** stream, pbw_error** error);

// Fails if the options give a schema or a part of one. Makes them those for the first reading,
// under which a stream has no type and gives text unparsed.
PBW_MUST_USE pbw_status pbw_prepare_inference(pbw_stream_options* options, pbw_error** error);

typedef struct pbw_evidence_options {
  uint64_t records_left;  // Counted down.
  // A bad record of a stream gives what it can in silence, since the second reading will report it.
  bool is_lenient;
  pbw_warnings warnings;
  pbw_poll poll;
} pbw_evidence_options;

// Adds the rest of a stream that was opened with such options.
PBW_MUST_USE pbw_status pbw_stream_add_evidence(pbw_stream* stream, pbw_inference* inference,
                                                pbw_evidence_options* options, pbw_error** error);

#endif
