#include "engine/envelope/gzip_writer.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "engine/base/pipeline.h"

// This level is three times as quick as zlib's usual one, at about its size: docs/performance.md
// has the figures. Each thread holds a few pieces, so their number is limited.
enum { kLevel = 5, kPieceSize = 4 << 20, kMostThreads = 8, kStackSize = 256 << 10 };

typedef struct piece {
  pbw_buffer gathered;
  pbw_bytes plain;  // Those, or the caller's.
  struct libdeflate_compressor* compressor;
  char* member;
  size_t member_capacity;
  size_t member_size;
} piece;

typedef struct stream {
  pbw_pipeline* pipeline;
  piece* filling;  // Never empty, or NULL. Some readers stop at an empty member.
  uint64_t sent;
} stream;

static void compress_piece(void* slot) {
  piece* self = slot;
  self->member_size = libdeflate_gzip_compress(self->compressor, self->plain.data, self->plain.size,
                                               self->member, self->member_capacity);
}

static void free_piece(void* slot) {
  piece* self = slot;
  pbw_buffer_free(&self->gathered);
  libdeflate_free_compressor(self->compressor);
  free(self->member);
}

static int send(const pbw_encoder* encoder, const char* data, size_t size) {
  ((stream*)encoder->state)->sent += size;
  return encoder->sink.write(encoder->sink.context, data, size);
}

// The usual reader of TFRecord files reads in blocks. If its last starts with a member's tail,
// which inflates to nothing, it drops the members after that. So a comment in the header moves the
// tail.
static int send_member(const pbw_encoder* encoder, piece* done) {
  enum { kBlockSize = 4096, kTailSize = 16, kHeaderSize = 10, kFlagsAt = 3, kHasComment = 0x10 };
  static const char kComment[kTailSize] = "               ";
  uint64_t end = ((const stream*)encoder->state)->sent + done->member_size;
  if (end % kBlockSize >= kTailSize) return send(encoder, done->member, done->member_size);
  done->member[kFlagsAt] |= kHasComment;
  int failure = send(encoder, done->member, kHeaderSize);
  if (!failure) failure = send(encoder, kComment, sizeof kComment);
  return failure ? failure
                 : send(encoder, done->member + kHeaderSize, done->member_size - kHeaderSize);
}

// A piece gets its memory here, so that its work cannot fail.
static int submit(stream* self, pbw_bytes plain) {
  piece* next = pbw_pipeline_vacant(self->pipeline);
  if (!next->compressor && !(next->compressor = libdeflate_alloc_compressor(kLevel))) return ENOMEM;
  size_t bound = libdeflate_gzip_compress_bound(next->compressor, plain.size);
  if (next->member_capacity < bound) {
    free(next->member);
    next->member_capacity = (next->member = malloc(bound)) ? bound : 0;
  }
  if (!next->member) return ENOMEM;
  next->plain = plain;
  pbw_pipeline_submit(self->pipeline);
  return 0;
}

static int end_piece(stream* self) {
  pbw_buffer gathered = self->filling->gathered;
  self->filling = NULL;
  return submit(self, (pbw_bytes){gathered.data, gathered.size});
}

static int begin_piece(const pbw_encoder* encoder) {
  stream* self = encoder->state;
  if (!pbw_pipeline_vacant(self->pipeline)) {
    int failure = send_member(encoder, pbw_pipeline_take(self->pipeline));
    if (failure) return failure;
  }
  self->filling = pbw_pipeline_vacant(self->pipeline);
  self->filling->gathered.size = 0;
  return 0;
}

static int gather(const pbw_encoder* encoder, pbw_bytes bytes) {
  stream* self = encoder->state;
  int failure = 0;
  while (bytes.size && !failure) {
    if (!self->filling) {
      failure = begin_piece(encoder);
    } else if (self->filling->gathered.size == kPieceSize) {
      failure = end_piece(self);
    } else {
      size_t size = PBW_MIN(bytes.size, kPieceSize - self->filling->gathered.size);
      failure = pbw_buffer_write(&self->filling->gathered, bytes.data, size);
      bytes = (pbw_bytes){bytes.data + size, bytes.size - size};
    }
  }
  return failure;
}

int pbw_gzip_encode(pbw_encoder* encoder, pbw_bytes bytes, pbw_flush flush) {
  if (!bytes.size && flush != PBW_FLUSH_FINISH && !encoder->state) return 0;
  bool is_whole = flush == PBW_FLUSH_FINISH && !encoder->state;
  if (!encoder->state && !(encoder->state = calloc(1, sizeof(stream)))) return ENOMEM;
  stream* self = encoder->state;
  pbw_pipeline_options options = {PBW_MIN(encoder->threads, (size_t)kMostThreads), kStackSize,
                                  sizeof(piece), compress_piece, free_piece};
  if (!self->pipeline && !(self->pipeline = pbw_pipeline_new(&options))) return ENOMEM;
  int failure = is_whole ? submit(self, bytes) : gather(encoder, bytes);
  if (failure || flush == PBW_FLUSH_NONE) return failure;
  if (self->filling) failure = end_piece(self);
  for (piece* done; !failure && (done = pbw_pipeline_take(self->pipeline)) != NULL;)
    failure = send_member(encoder, done);
  return failure;
}

void pbw_gzip_free_encoder(void* state) {
  pbw_pipeline_free(((stream*)state)->pipeline);
  free(state);
}
