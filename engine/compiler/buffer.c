#include "engine/compiler/buffer.h"

pbw_bytes pbw_ir_message_in(pbw_compiler* c, pbw_bytes message, uint32_t number) {
  pbw_bytes first = {0};
  pbw_ir_buffer merged = {0};
  for (pbw_record record; pbw_next_record(&message, &record);) {
    if (record.tag != PBW_LENGTH_TAG(number)) continue;
    if (!first.size) {
      first = pbw_record_payload(&record);
      continue;
    }
    if (!merged.count) pbw_ir_put(c, &merged, first);
    pbw_ir_put(c, &merged, pbw_record_payload(&record));
  }
  return merged.count ? pbw_ir_bytes(&merged) : first;
}

void pbw_ir_put(pbw_compiler* c, pbw_ir_buffer* out, pbw_bytes bytes) {
  if (!bytes.size) return;
  memcpy(pbw_ir_room(c, out, bytes.size), bytes.data, bytes.size);
  out->count += bytes.size;
}

void pbw_ir_put_bits(pbw_compiler* c, pbw_ir_buffer* out, pbw_wire_type wire_type, uint64_t bits) {
  char* end = pbw_write_bits(pbw_ir_room(c, out, PBW_VARINT_MAX), wire_type, bits);
  out->count = (size_t)(end - out->items);
}

void pbw_ir_put_record(pbw_compiler* c, pbw_ir_buffer* out, const pbw_record* record) {
  if (pbw_tag_has_payload(record->tag)) {
    size_t start = pbw_ir_open(c, out, record->tag);
    pbw_ir_put(c, out, pbw_record_payload(record));
    pbw_ir_close(c, out, record->tag, start);
  } else {
    pbw_ir_put_varint(c, out, record->tag);
    pbw_ir_put_bits(c, out, PBW_TAG_WIRE_TYPE(record->tag), record->value);
  }
}

void pbw_ir_put_number(pbw_compiler* c, pbw_ir_buffer* out, uint32_t number, int64_t value) {
  pbw_ir_put_varint(c, out, PBW_TAG(number, PBW_WIRE_VARINT));
  pbw_ir_put_varint(c, out, (uint64_t)value);
}

void pbw_ir_put_string(pbw_compiler* c, pbw_ir_buffer* out, uint32_t number, pbw_bytes value) {
  pbw_ir_put_varint(c, out, PBW_LENGTH_TAG(number));
  pbw_ir_put_varint(c, out, value.size);
  pbw_ir_put(c, out, value);
}

size_t pbw_ir_open_any(pbw_compiler* c, pbw_ir_buffer* out, pbw_delimiter delimiter) {
  char* end = pbw_write_opening(pbw_ir_room(c, out, PBW_OPENING_MAX + 1), delimiter);
  return out->count = (size_t)(end - out->items) + pbw_has_length(delimiter);
}

void pbw_ir_close_any(pbw_compiler* c, pbw_ir_buffer* out, pbw_delimiter delimiter, size_t start) {
  char* end = pbw_ir_room(c, out, (size_t)2 * PBW_VARINT_MAX);
  if (pbw_has_length(delimiter)) end = pbw_write_length_before(out->items + start, end);
  if (pbw_closing_tag(delimiter)) end = pbw_write_varint(end, pbw_closing_tag(delimiter));
  out->count = (size_t)(end - out->items);
}
