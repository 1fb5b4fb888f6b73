// What bytes hold, where a hint or an Any says so and it turns out to be true.
#ifndef ENGINE_REPORT_COMMON_INTERPRET_H
#define ENGINE_REPORT_COMMON_INTERPRET_H

#include "engine/tensor/tensor.h"

// A message being read, and the file it came from or NULL.
typedef struct pbw_subject {
  pbw_reader* reader;
  pbw_view view;
  const char* path;
} pbw_subject;

// While a reader is muted its failures cost nothing: finding their path would scan the input.
typedef struct pbw_muted {
  pbw_error** error;
  const pbw_origin* origin;
} pbw_muted;

static inline pbw_muted pbw_reader_mute(pbw_reader* reader, pbw_error** error) {
  pbw_muted muted = {reader->error, reader->origin};
  reader->error = error;
  reader->origin = NULL;
  return muted;
}

static inline void pbw_reader_unmute(pbw_reader* reader, pbw_muted muted) {
  reader->error = muted.error;
  reader->origin = muted.origin;
}

// The BYTES behind a string, or behind a message that a hint made of bytes.
static inline pbw_view pbw_view_as_bytes(const pbw_view* value) {
  return (pbw_view){.kind = PBW_KIND_BYTES, .data = value->data, .size = value->size};
}

PBW_MUST_USE pbw_status pbw_parses_as(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                      bool* parses);

// Turns a hinted message back into BYTES if they do not parse as it.
static inline pbw_status pbw_settle_hint(pbw_reader* reader, pbw_view* value) {
  if (value->kind != PBW_KIND_MESSAGE || !(value->flags & PBW_VIEW_HINTED)) return PBW_OK;
  bool parses;
  PBW_TRY(pbw_parses_as(reader, value->type, pbw_view_bytes(value), &parses));
  if (!parses) *value = pbw_view_as_bytes(value);
  return PBW_OK;
}

// The message inside an Any. NULL if `message` is no Any, or cannot be replaced by its content
// without loss.
PBW_MUST_USE pbw_status pbw_any_content(pbw_reader* reader, const pbw_view* message,
                                        pbw_view* content, pbw_bytes* type_url);

// Whether the elements of a list are messages, or are hinted to be.
static inline bool pbw_holds_messages(const pbw_field* field, const pbw_reader* reader) {
  return field->message || (reader->use_hints && field->hint && field->hint->message);
}

// How many of a tensor's elements the caller will read. limits.max_elements applies only to all.
typedef enum pbw_read_extent { PBW_READS_FIRST, PBW_READS_STORED, PBW_READS_ALL } pbw_read_extent;

// Opens the message as a tensor if it is a sound one. Otherwise `elements->state` is NULL, and
// `reason`, which the caller frees, tells why, unless such a message is never decoded.
PBW_MUST_USE pbw_status pbw_try_elements(pbw_reader* reader, pbw_arena* arena,
                                         const pbw_view* message, const char* path,
                                         pbw_read_extent extent, pbw_elements* elements,
                                         pbw_error** reason);

#endif
