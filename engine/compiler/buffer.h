// Buffers of wire records, for descriptors and the values of options. They grow in the compiler's
// arena, so writing returns no failure, and a pointer into one holds only until the next write.
#ifndef ENGINE_COMPILER_BUFFER_H
#define ENGINE_COMPILER_BUFFER_H

#include "engine/compiler/context.h"
#include "engine/wire/emit.h"

static inline pbw_bytes pbw_ir_bytes(const pbw_ir_buffer* buffer) {
  return (pbw_bytes){buffer->items, buffer->count};
}

// All the records of a singular message, merged. No data if it is not set.
pbw_bytes pbw_ir_message_in(pbw_compiler* c, pbw_bytes message, uint32_t number);

static inline pbw_bytes pbw_ir_option_bytes(const pbw_ir_node* node) {
  return node->options ? pbw_ir_bytes(&node->options->wire) : (pbw_bytes){0};
}

static inline int64_t pbw_ir_option_number(const pbw_ir_node* node, uint32_t number,
                                           int64_t absent) {
  return node->options ? pbw_number_in(pbw_ir_option_bytes(node), number, absent) : absent;
}

// Room for `size` more bytes, at the result.
PBW_INLINE char* pbw_ir_room(pbw_compiler* c, pbw_ir_buffer* out, size_t size) {
  if (PBW_UNLIKELY(out->capacity - out->count < size) &&
      !pbw_arena_reserve(&c->arena, &out->items, &out->capacity, out->count + size, 1)) {
    pbw_ir_out_of_memory(c);
  }
  return out->items + out->count;
}

PBW_INLINE void pbw_ir_put_varint(pbw_compiler* c, pbw_ir_buffer* out, uint64_t value) {
  char* end = pbw_write_varint(pbw_ir_room(c, out, PBW_VARINT_MAX), value);
  out->count = (size_t)(end - out->items);
}

void pbw_ir_put(pbw_compiler* c, pbw_ir_buffer* out, pbw_bytes bytes);
// A number without its tag.
void pbw_ir_put_bits(pbw_compiler* c, pbw_ir_buffer* out, pbw_wire_type wire_type, uint64_t bits);
void pbw_ir_put_record(pbw_compiler* c, pbw_ir_buffer* out, const pbw_record* record);
void pbw_ir_put_number(pbw_compiler* c, pbw_ir_buffer* out, uint32_t number, int64_t value);
void pbw_ir_put_string(pbw_compiler* c, pbw_ir_buffer* out, uint32_t number, pbw_bytes value);

// A record, around the payload that is written between the two calls.
size_t pbw_ir_open_any(pbw_compiler* c, pbw_ir_buffer* out, pbw_delimiter delimiter);
void pbw_ir_close_any(pbw_compiler* c, pbw_ir_buffer* out, pbw_delimiter delimiter, size_t start);
#define pbw_ir_open(c, out, tag) pbw_ir_open_any(c, out, (pbw_delimiter){tag, 0})
#define pbw_ir_close(c, out, tag, start) pbw_ir_close_any(c, out, (pbw_delimiter){tag, 0}, start)

#endif
