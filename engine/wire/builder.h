// Wire bytes written front to back, where a length is known only after what it measures.
//
// A length gets one byte. If it needs more, a short payload is moved up at once. A long one is only
// noted, and one pass at the end makes all the room, so deep nesting does not multiply the copying.
#ifndef ENGINE_WIRE_BUILDER_H
#define ENGINE_WIRE_BUILDER_H

#include "engine/wire/emit.h"

typedef struct pbw_late_length {
  size_t payload;  // Where it starts, just after the byte kept for the length.
  uint64_t size;
} pbw_late_length;

// Start from a zeroed one with `out` set, which collects in memory and keeps any failure.
typedef struct pbw_builder {
  pbw_out* out;
  size_t owed;  // Bytes that the late lengths will add.
  pbw_late_length* late;
  size_t late_count;
  size_t late_capacity;
} pbw_builder;

typedef struct pbw_opening {
  size_t payload;
  size_t owed;
} pbw_opening;

PBW_INLINE size_t pbw_builder_position(const pbw_builder* builder) {
  return (size_t)(builder->out->at - builder->out->begin);
}

// Forgets what follows `position`. No length that was opened before it may have been closed since.
static inline void pbw_builder_rewind(pbw_builder* builder, size_t position) {
  while (builder->late_count && builder->late[builder->late_count - 1].payload > position) {
    builder->owed -= pbw_varint_size(builder->late[--builder->late_count].size) - 1;
  }
  if (!builder->out->failure) builder->out->at = builder->out->begin + position;
}

// Room for any number of bytes, or NULL.
PBW_INLINE char* pbw_builder_reserve(pbw_builder* builder, size_t size) {
  char* at = pbw_out_reserve(builder->out, size);
  return builder->out->failure ? NULL : at;
}

// Starts a length-prefixed record.
PBW_INLINE pbw_opening pbw_builder_open(pbw_builder* builder, uint32_t tag) {
  builder->out->at = pbw_write_varint(pbw_out_reserve(builder->out, PBW_VARINT_MAX), tag) + 1;
  return (pbw_opening){pbw_builder_position(builder), builder->owed};
}

void pbw_builder_close_long(pbw_builder* builder, pbw_opening opening);

PBW_INLINE void pbw_builder_close(pbw_builder* builder, pbw_opening opening) {
  // A payload that owes bytes is long, and after a failure this is huge or harmless.
  size_t size = pbw_builder_position(builder) - opening.payload;
  if (PBW_LIKELY(size < 0x80)) {
    builder->out->begin[opening.payload - 1] = (char)size;
  } else {
    pbw_builder_close_long(builder, opening);
  }
}

// The same two for a record that may be a group or a MessageSet item.
pbw_opening pbw_builder_open_any(pbw_builder* builder, pbw_delimiter delimiter);
void pbw_builder_close_any(pbw_builder* builder, pbw_delimiter delimiter, pbw_opening opening);

// Puts the late lengths in place if `status` is PBW_OK, and frees. Returns the first failure.
PBW_MUST_USE pbw_status pbw_builder_finish(pbw_builder* builder, pbw_status status,
                                           pbw_error** error);

#endif
