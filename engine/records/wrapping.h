// The layers around one record's message, from the outside in: its frame, the armor of a line,
// compression of its own, and an envelope. Reading notes them, so that an edit can put them back.
#ifndef ENGINE_RECORDS_WRAPPING_H
#define ENGINE_RECORDS_WRAPPING_H

#include "engine/envelope/envelope.h"
#include "engine/envelope/framer.h"
#include "engine/envelope/packer.h"

typedef struct pbw_wrapping {
  pbw_frame frame;  // As it is in the input.
  pbw_spelling spelling;
  pbw_compression compression;  // Or AUTO.
  pbw_enclosure enclosure;
  pbw_chunk* chunk;  // Holds the enclosure if that was decoded. Else NULL.
} pbw_wrapping;

// ---- Reading ----

// Fills in the rest from `frame`. The chunk is yours to release, also after a failure, which has no
// file or record.
PBW_MUST_USE pbw_status pbw_stream_unwrap(pbw_stream* stream, pbw_wrapping* wrapping,
                                          pbw_error** error);

// ---- Writing as the input was ----

// Turns what a sink's function returned into a status.
PBW_MUST_USE pbw_status pbw_check_write(int failure, pbw_error** error);

// How the whole of the input was packed.
pbw_packing pbw_stream_packing(const pbw_stream* stream);
// Makes the packer end as the input did, once that was read. It borrows from the stream.
void pbw_stream_copy_closing(const pbw_stream* stream, pbw_packer* packer);

// Writes the latest record with another message in it.
PBW_MUST_USE pbw_status pbw_stream_rewrap(const pbw_stream* stream, pbw_bytes message,
                                          const pbw_sink* sink, pbw_error** error);
// Writes the latest frame as it was.
PBW_MUST_USE pbw_status pbw_stream_copy_frame(const pbw_stream* stream, const pbw_sink* sink,
                                              pbw_error** error);

// ---- Writing anew ----

// Reads an envelope to write, which may be NULL, and fails unless the three go together.
PBW_MUST_USE pbw_status pbw_choose_envelope(const char* text, pbw_format format,
                                            pbw_framing framing, pbw_envelope* envelope,
                                            pbw_error** error);

// Writes an encoded message as a record, for an output that is packed as pbw_packing_for says.
// `type` may be NULL if the message's is not known.
PBW_MUST_USE pbw_status pbw_write_wrapped(const pbw_envelope* envelope, const pbw_type* type,
                                          pbw_format format, pbw_framing framing, pbw_bytes message,
                                          const pbw_sink* sink, pbw_error** error);

#endif
