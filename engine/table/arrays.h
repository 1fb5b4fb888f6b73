// Reading Arrow's arrays. An index does not count the array's own offset.
#ifndef ENGINE_TABLE_ARRAYS_H
#define ENGINE_TABLE_ARRAYS_H

#include <errno.h>

#include "engine/base/error.h"
#include "pbwalk/table.h"

static inline bool pbw_array_bit(const struct ArrowArray* array, int buffer, int64_t index) {
  index += array->offset;
  return ((const uint8_t*)array->buffers[buffer])[index >> 3] >> (index & 7) & 1;
}

// Not for an array of the type null, which has no buffers.
static inline bool pbw_array_is_null(const struct ArrowArray* array, int64_t index) {
  return array->null_count && array->buffers[0] && !pbw_array_bit(array, 0, index);
}

// A value of 1, 2, 4 or 8 bytes, widened.
static inline uint64_t pbw_array_bits(const struct ArrowArray* array, int buffer, int64_t index,
                                      size_t width, bool is_signed) {
  const char* at = (const char*)array->buffers[buffer] + (size_t)(array->offset + index) * width;
  if (width == 8) return pbw_load64(at);
  uint64_t bits = width == 4 ? pbw_load32(at)
                             : (uint8_t)at[0] | (width == 2 ? (uint32_t)(uint8_t)at[1] << 8 : 0);
  uint64_t sign = (uint64_t)is_signed << (8 * width - 1);
  return (bits ^ sign) - sign;
}

enum { PBW_VIEW_WIDTH = 16 };

// A string or bytes, with offsets of 4 or 8 bytes, or in views.
static inline pbw_bytes pbw_array_bytes(const struct ArrowArray* array, int64_t index,
                                        size_t width) {
  enum { kMostInline = 12 };
  if (width == PBW_VIEW_WIDTH) {
    const char* view = (const char*)array->buffers[1] + (size_t)(array->offset + index) * width;
    size_t size = pbw_load32(view);
    if (size <= kMostInline) return (pbw_bytes){view + 4, size};
    return (pbw_bytes){
        (const char*)array->buffers[2 + pbw_load32(view + 8)] + pbw_load32(view + 12), size};
  }
  uint64_t start = pbw_array_bits(array, 1, index, width, true);
  uint64_t size = pbw_array_bits(array, 1, index + 1, width, true) - start;
  return (pbw_bytes){size ? (const char*)array->buffers[2] + start : "", (size_t)size};
}

// That width for one of Arrow's types of strings and bytes. 0 for any other.
static inline size_t pbw_format_bytes_width(const char* format) {
  bool is_view = *format == 'v';
  const char* letter = format + is_view;
  if (!*letter || letter[1] || !strchr("uzUZ", *letter)) return 0;
  return is_view ? PBW_VIEW_WIDTH : *letter >= 'a' ? 4 : 8;
}

// For a call of the stream that returned that errno value.
static inline pbw_status pbw_fail_arrow_stream(struct ArrowArrayStream* stream, int number,
                                               pbw_error** error) {
  if (number == ENOMEM) return pbw_fail_memory(error);
  const char* reason = stream->get_last_error(stream);
  return pbw_fail(error, PBW_ERROR_IO, "cannot read the Arrow stream: %s",
                  reason ? reason : "it gives no reason");
}

#endif
