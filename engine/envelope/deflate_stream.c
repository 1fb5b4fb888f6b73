#include "engine/envelope/deflate_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "engine/base/pipeline.h"
#include "engine/envelope/deflate.h"

enum { kPieceSize = 512 << 10, kStackSize = 256 << 10 };

typedef struct piece {
  pbw_buffer plain;  // The history, and then its own bytes.
  size_t history_size;
  bool is_gzip;
  bool is_last;
  pbw_deflater* deflater;
  char* packed;
  size_t packed_capacity;
  size_t packed_size;
  uLong checksum;
} piece;

typedef struct stream {
  pbw_pipeline* pipeline;
  piece* filling;         // Or NULL.
  const piece* previous;  // Or NULL.
  bool has_header;
  uLong checksum;
  uint32_t size;  // As gzip keeps it.
} stream;

static size_t own_size(const piece* self) { return self->plain.size - self->history_size; }

static void compress_piece(void* slot) {
  piece* self = slot;
  pbw_bytes bytes = {self->plain.size ? self->plain.data : "", self->plain.size};
  char* end = pbw_deflate(self->deflater, bytes, self->history_size, self->is_last, self->packed);
  self->packed_size = (size_t)(end - self->packed);
  const Bytef* own = (const Bytef*)bytes.data + self->history_size;
  self->checksum =
      self->is_gzip ? crc32_z(0, own, own_size(self)) : adler32_z(1, own, own_size(self));
}

static void free_piece(void* slot) {
  piece* self = slot;
  pbw_buffer_free(&self->plain);
  free(self->deflater);
  free(self->packed);
}

static int send(const pbw_encoder* encoder, const void* data, size_t size) {
  return encoder->sink.write(encoder->sink.context, data, size);
}

static int send_piece(const pbw_encoder* encoder, const piece* done) {
  // No name, no time, the usual level, and Unix.
  static const char kGzipHeader[] = {0x1F, (char)0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
  stream* self = encoder->state;
  int failure = 0;
  if (!self->has_header) {
    failure = done->is_gzip ? send(encoder, kGzipHeader, sizeof kGzipHeader)
                            : send(encoder, "\x78\x9C", 2);
    self->checksum = !done->is_gzip;
    self->has_header = true;
  }
  self->checksum = (done->is_gzip ? crc32_combine : adler32_combine)(self->checksum, done->checksum,
                                                                     (z_off_t)own_size(done));
  self->size += (uint32_t)own_size(done);
  if (!failure) failure = send(encoder, done->packed, done->packed_size);
  if (failure || !done->is_last) return failure;
  uint32_t trailer[] = {(uint32_t)self->checksum, self->size};
  if (!done->is_gzip) *trailer = __builtin_bswap32(*trailer);
  return send(encoder, trailer, done->is_gzip ? 8 : 4);
}

static int begin_piece(const pbw_encoder* encoder) {
  stream* self = encoder->state;
  if (!pbw_pipeline_vacant(self->pipeline)) {
    int failure = send_piece(encoder, pbw_pipeline_take(self->pipeline));
    if (failure) return failure;
  }
  piece* next = pbw_pipeline_vacant(self->pipeline);
  pbw_buffer before = self->previous ? self->previous->plain : (pbw_buffer){0};
  size_t size = PBW_MIN(before.size, (size_t)PBW_DEFLATE_WINDOW);
  next->plain.size = 0;
  if (size && next == self->previous) {
    memmove(before.data, before.data + before.size - size, next->plain.size = size);
  } else if (size && pbw_buffer_write(&next->plain, before.data + before.size - size, size)) {
    return ENOMEM;
  }
  next->history_size = size;
  next->is_gzip = encoder->codec == &pbw_gzip_codec;
  self->filling = next;
  return 0;
}

// A piece gets its memory here, so that its work cannot fail.
static int end_piece(stream* self, bool is_last) {
  piece* full = self->filling;
  size_t bound = pbw_deflate_bound(own_size(full));
  if (full->packed_capacity < bound) {
    free(full->packed);
    full->packed_capacity = (full->packed = malloc(bound)) ? bound : 0;
  }
  if (!full->packed) return ENOMEM;
  if (!full->deflater && !(full->deflater = malloc(sizeof *full->deflater))) return ENOMEM;
  full->is_last = is_last;
  pbw_pipeline_submit(self->pipeline);
  self->previous = full;
  self->filling = NULL;
  return 0;
}

static int add_bytes(const pbw_encoder* encoder, pbw_bytes bytes) {
  stream* self = encoder->state;
  int failure = 0;
  while (bytes.size && !failure) {
    if (!self->filling) {
      failure = begin_piece(encoder);
    } else if (own_size(self->filling) == kPieceSize) {
      failure = end_piece(self, false);
    } else {
      size_t size = PBW_MIN(bytes.size, kPieceSize - own_size(self->filling));
      failure = pbw_buffer_write(&self->filling->plain, bytes.data, size);
      bytes = (pbw_bytes){bytes.data + size, bytes.size - size};
    }
  }
  return failure;
}

int pbw_deflate_encode(pbw_encoder* encoder, pbw_bytes bytes, pbw_flush flush) {
  if (!encoder->state && !(encoder->state = calloc(1, sizeof(stream)))) return ENOMEM;
  stream* self = encoder->state;
  pbw_pipeline_options options = {encoder->threads, kStackSize, sizeof(piece), compress_piece,
                                  free_piece};
  if (!self->pipeline && !(self->pipeline = pbw_pipeline_new(&options))) return ENOMEM;
  int failure = add_bytes(encoder, bytes);
  if (failure || flush == PBW_FLUSH_NONE) return failure;
  if (!self->filling && (flush == PBW_FLUSH_FINISH || !self->previous))
    failure = begin_piece(encoder);
  if (!failure && self->filling) failure = end_piece(self, flush == PBW_FLUSH_FINISH);
  for (const piece* done; !failure && (done = pbw_pipeline_take(self->pipeline)) != NULL;)
    failure = send_piece(encoder, done);
  return failure;
}

void pbw_deflate_free_encoder(void* state) {
  pbw_pipeline_free(((stream*)state)->pipeline);
  free(state);
}
