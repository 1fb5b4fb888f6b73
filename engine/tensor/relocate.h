// Moving tensors' values out of a message into one file, or from their files into it. Planning
// finds every fault that it can; the values are read only as they are written. All else in the
// message is copied byte for byte.
#ifndef ENGINE_TENSOR_RELOCATE_H
#define ENGINE_TENSOR_RELOCATE_H

#include "engine/tensor/checksum.h"

// Bytes of the new message, or the values of a tensor.
typedef struct pbw_piece {
  const char* data;
  uint64_t size;
  const pbw_view* tensor;  // Or NULL.
} pbw_piece;

typedef PBW_VECTOR(pbw_piece) pbw_pieces;

// Start from a zeroed one with the first six members. It must not move.
typedef struct pbw_relocation {
  pbw_reader* reader;
  const char* model_path;  // Or NULL.
  pbw_bytes location;      // Of the new file. No data to move values in.
  pbw_bytes mapping;       // The message, if it lies in a mapped file.
  pbw_poll poll;
  // Told of each file that values come from. A failure ends the planning.
  struct {
    pbw_status (*admit)(void* context, const pbw_file_info* file);
    void* context;
  } sources;

  uint64_t moved_count;  // Of tensors, either way.
  uint64_t size;         // Of the new message.
  pbw_pieces message;
  pbw_pieces outside;  // Tensors only.
  uint64_t outside_size;
  bool has_checksum;
  char checksum[PBW_CHECKSUM_DIGITS];
  pbw_page_releaser releaser;
  pbw_arena arena;
} pbw_relocation;

// The message is wire bytes. Free the relocation after a failure too.
PBW_MUST_USE pbw_status pbw_relocation_plan(pbw_relocation* self, const pbw_view* message);
// Comes first, if there is such a file, since the message may hold its checksum.
PBW_MUST_USE pbw_status pbw_relocation_write_data(pbw_relocation* self, pbw_out* out);
PBW_MUST_USE pbw_status pbw_relocation_write_message(pbw_relocation* self, pbw_out* out);
void pbw_relocation_free(pbw_relocation* self);

// A tensor with fewer bytes stays in its message. Each in the file starts at a page, to be mapped.
enum { PBW_EXTERNAL_SIZE_MIN = 1024, PBW_EXTERNAL_ALIGNMENT = 4096 };

static inline uint64_t pbw_external_padding(uint64_t offset) {
  return -offset % PBW_EXTERNAL_ALIGNMENT;
}

#endif
