// Reading and writing wire records, for descriptors and the values of options.
#ifndef ENGINE_COMPILER_RECORDS_H
#define ENGINE_COMPILER_RECORDS_H

#include "engine/compiler/context.h"
#include "engine/wire/wire.h"

// Takes the next record off `rest`. False at its end, or at a malformed record, which stays.
static inline bool pbw_ir_next(pbw_bytes* rest, pbw_record* record) {
  if (!rest->size) return false;
  const char* end = rest->data + rest->size;
  const char* next = pbw_read_record(rest->data, end, record);
  if (next) *rest = (pbw_bytes){next, (size_t)(end - next)};
  return next != NULL;
}

static inline pbw_bytes pbw_ir_payload(const pbw_record* record) {
  return (pbw_bytes){record->payload, (size_t)record->value};
}

static inline pbw_bytes pbw_ir_bytes(const pbw_ir_buffer* buffer) {
  return (pbw_bytes){buffer->items, buffer->count};
}

// The last record with that tag.
bool pbw_ir_last(pbw_bytes message, uint32_t tag, pbw_record* record);
// Of a singular field. `absent` stands in if it is not set.
int64_t pbw_ir_number_in(pbw_bytes message, uint32_t number, int64_t absent);
// No data if it is not set.
pbw_bytes pbw_ir_string_in(pbw_bytes message, uint32_t number);
// All the records of a singular message, merged. No data if it is not set.
pbw_bytes pbw_ir_message_in(pbw_compiler* c, pbw_bytes message, uint32_t number);

static inline pbw_bytes pbw_ir_option_bytes(const pbw_ir_node* node) {
  return node->options ? pbw_ir_bytes(&node->options->wire) : (pbw_bytes){0};
}

static inline int64_t pbw_ir_option_number(const pbw_ir_node* node, uint32_t number,
                                           int64_t absent) {
  return node->options ? pbw_ir_number_in(pbw_ir_option_bytes(node), number, absent) : absent;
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

// A length-prefixed record or a group, around what is written between the two calls.
size_t pbw_ir_open(pbw_compiler* c, pbw_ir_buffer* out, uint32_t tag);
void pbw_ir_close(pbw_compiler* c, pbw_ir_buffer* out, uint32_t tag, size_t start);

#define PBW_IR_LENGTH_TAG(number) PBW_TAG(number, PBW_WIRE_LENGTH)

#endif
