// pbw_display_filter: escapes the characters that would reorder a line, in text that comes in
// pieces.
#include <stdio.h>

#include "engine/base/utf8.h"

// Each such character takes two or three bytes, and its first is at least this.
enum { kLeastLead = 0xD8, kLongest = 3, kStride = 32 };

PBW_INLINE bool is_ascii(const char* at) {
  uint64_t bits = 0;
  for (size_t i = 0; i < kStride; i += 8) bits |= pbw_load64(at + i);
  return !(bits & 0x8080808080808080);
}

// How many leading bytes can be passed on without a look at what follows the piece.
static size_t harmless_prefix(const char* data, size_t size) {
  for (size_t i = 0; i < size; i++) {
    while (size - i > kStride && is_ascii(data + i)) i += kStride;
    if (PBW_LIKELY((uint8_t)data[i] < kLeastLead)) continue;
    uint32_t code_point;
    bool is_whole = pbw_utf8_decode(data + i, size - i, &code_point);
    if (is_whole ? pbw_reorders_line(code_point) : size - i < kLongest) return i;
  }
  return size;
}

static int pass_on(const pbw_display_filter* self, const char* data, size_t size) {
  return size ? self->target.write(self->target.context, data, size) : 0;
}

static int release_held(pbw_display_filter* self) {
  size_t size = self->held_size;
  self->held_size = 0;
  uint32_t code_point;
  if (!pbw_utf8_decode(self->held, size, &code_point) || !pbw_reorders_line(code_point))
    return pass_on(self, self->held, size);
  char escape[16];
  return pass_on(self, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", code_point));
}

int pbw_display_filter_write(void* filter, const char* data, size_t size) {
  pbw_display_filter* self = filter;
  int failure = 0;
  for (size_t at = 0; at < size && !failure;) {
    if (!self->held_size) {
      size_t harmless = harmless_prefix(data + at, size - at);
      failure = pass_on(self, data + at, harmless);
      at += harmless;
      if (at < size) self->held[self->held_size++] = data[at++];
    } else if ((data[at] & 0xC0) == 0x80 && self->held_size < kLongest) {
      self->held[self->held_size++] = data[at++];
    } else {
      failure = release_held(self);
    }
  }
  return failure;
}
