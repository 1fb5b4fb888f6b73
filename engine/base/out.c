#include "engine/base/out.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/utf8.h"

// Large enough to make system calls rare, small enough to stay in the cache.
enum { kSinkBufferSize = 64 << 10 };

static void init(pbw_out* out, pbw_sink sink, pbw_budget* budget) {
  out->at = out->begin = out->storage;
  out->end = out->storage + sizeof out->storage;
  out->sink = sink;
  out->flushed = 0;
  out->failure = 0;
  out->budget = budget;
}

void pbw_out_init_sink(pbw_out* out, const pbw_sink* sink) { init(out, *sink, NULL); }

void pbw_out_init_display(pbw_out* out, pbw_display_filter* filter, const pbw_sink* sink) {
  *filter = (pbw_display_filter){.struct_size = sizeof *filter, .target = *sink};
  init(out, (pbw_sink){pbw_display_filter_write, filter}, NULL);
}

void pbw_out_init_memory(pbw_out* out, pbw_budget* budget) { init(out, (pbw_sink){0}, budget); }

void pbw_out_free(pbw_out* out) {
  if (out->begin != out->storage) {
    pbw_budget_free(out->budget, out->begin, (size_t)(out->end - out->begin));
  }
  init(out, out->sink, out->budget);
}

static void send(pbw_out* out, const char* data, size_t size) {
  if (!out->failure && size) out->failure = out->sink.write(out->sink.context, data, size);
  out->flushed += size;
}

static void flush(pbw_out* out) {
  send(out, out->begin, (size_t)(out->at - out->begin));
  out->at = out->begin;
}

static bool grow(pbw_out* out, size_t capacity) {
  size_t used = (size_t)(out->at - out->begin);
  bool on_heap = out->begin != out->storage;
  char* grown = pbw_budget_resize(out->budget, on_heap ? out->begin : NULL,
                                  on_heap ? (size_t)(out->end - out->begin) : 0, capacity);
  if (!grown) return false;
  if (!on_heap) memcpy(grown, out->storage, used);
  out->begin = grown;
  out->at = grown + used;
  out->end = grown + capacity;
  return true;
}

void pbw_out_make_room(pbw_out* out, size_t size) {
  assert(out->begin <= out->at && out->at <= out->end);  // No writer passed its reservation.
  if (out->sink.write) {
    // Without a larger buffer the output is slower but still right.
    if (out->begin != out->storage || !grow(out, kSinkBufferSize)) flush(out);
    return;
  }
  size_t needed = (size_t)(out->at - out->begin) + size;
  if (out->failure || !grow(out, PBW_MAX(needed, (size_t)(out->end - out->begin) * 2))) {
    out->failure = ENOMEM;
    out->at = out->begin;
  }
}

void pbw_out_write_large(pbw_out* out, const char* data, size_t size) {
  if (out->sink.write) {
    if (size < kSinkBufferSize / 2) pbw_out_make_room(out, size);
    if ((size_t)(out->end - out->at) < size) {
      flush(out);
      send(out, data, size);
      return;
    }
  } else {
    pbw_out_make_room(out, size);
    if (out->failure) return;
  }
  memcpy(out->at, data, size);
  out->at += size;
}

pbw_status pbw_out_finish(pbw_out* out, pbw_error** error) {
  if (!out->sink.write) return out->failure ? pbw_fail_budget(error, out->budget) : PBW_OK;
  flush(out);
  if (out->failure == ENOMEM) return pbw_fail_memory(error);
  return out->failure ? pbw_fail_errno(error, out->failure, "write the output", NULL) : PBW_OK;
}

pbw_status pbw_out_close(pbw_out* out, pbw_status status, pbw_error** error) {
  if (status == PBW_OK) status = pbw_out_finish(out, error);
  pbw_out_free(out);
  return status;
}

int pbw_out_close_to_errno(pbw_out* out) {
  int failure = pbw_out_finish(out, NULL) == PBW_OK ? 0 : out->failure;
  pbw_out_free(out);
  return failure;
}

char* pbw_out_take_string(pbw_out* out) {
  pbw_out_char(out, '\0');
  pbw_bytes content = pbw_out_bytes(out);
  char* string = out->failure ? NULL : malloc(content.size);
  if (string) memcpy(string, content.data, content.size);
  pbw_out_free(out);
  return string;
}

int pbw_out_sink_write(void* context, const char* data, size_t size) {
  pbw_out* out = context;
  pbw_out_write(out, data, size);
  return out->failure;
}

void pbw_out_fill(pbw_out* out, char c, size_t count) {
  while (count) {
    size_t part = PBW_MIN(count, (size_t)PBW_OUT_RESERVE_MAX);
    memset(pbw_out_reserve(out, part), c, part);
    out->at += part;
    count -= part;
  }
}

void pbw_out_format(pbw_out* out, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* room = pbw_out_reserve(out, PBW_OUT_RESERVE_MAX);
  size_t size = (size_t)vsnprintf(room, PBW_OUT_RESERVE_MAX, format, arguments);
  va_end(arguments);
  if (size < PBW_OUT_RESERVE_MAX) {
    out->at += size;
    return;
  }
  char* text = size < INT32_MAX ? malloc(size + 1) : NULL;
  if (!text) {
    if (!out->failure) out->failure = ENOMEM;
    return;
  }
  va_start(arguments, format);
  vsnprintf(text, size + 1, format, arguments);
  va_end(arguments);
  pbw_out_write(out, text, size);
  free(text);
}

void pbw_out_printable(pbw_out* out, const char* data, size_t size) {
  for (size_t i = 0; i < size;) {
    uint32_t code_point;
    size_t length = pbw_utf8_decode(data + i, size - i, &code_point);
    if (length && pbw_reorders_line(code_point)) {
      pbw_out_format(out, "\\u%04x", code_point);
      i += length;
    } else if (length && !pbw_is_control(code_point)) {
      pbw_out_write(out, data + i, length);
      i += length;
    } else {
      pbw_out_format(out, "\\x%02x", (unsigned char)data[i++]);
    }
  }
}

pbw_status pbw_write_printable(const char* data, size_t size, const pbw_sink* sink,
                               pbw_error** error) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  pbw_out_printable(&out, data, size);
  return pbw_out_close(&out, PBW_OK, error);
}

int pbw_stdio_write(void* file, const char* data, size_t size) {
  errno = 0;
  return fwrite(data, 1, size, file) == size ? 0 : errno ? errno : EIO;
}

int pbw_buffer_write(void* context, const char* data, size_t size) {
  pbw_buffer* buffer = context;
  if (!pbw_budget_reserve(NULL, &buffer->data, &buffer->capacity, buffer->size + size + 1, 1)) {
    return ENOMEM;
  }
  if (size) memcpy(buffer->data + buffer->size, data, size);
  buffer->size += size;
  buffer->data[buffer->size] = '\0';
  return 0;
}

void pbw_buffer_free(pbw_buffer* buffer) {
  if (!buffer) return;
  free(buffer->data);
  *buffer = (pbw_buffer){0};
}
