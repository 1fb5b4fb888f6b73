#include "engine/compiler/records.h"

bool pbw_ir_last(pbw_bytes message, uint32_t tag, pbw_record* record) {
  bool found = false;
  for (pbw_record each; pbw_ir_next(&message, &each);) {
    if (each.tag != tag) continue;
    *record = each;
    found = true;
  }
  return found;
}

int64_t pbw_ir_number_in(pbw_bytes message, uint32_t number, int64_t absent) {
  pbw_record record;
  return pbw_ir_last(message, PBW_TAG(number, PBW_WIRE_VARINT), &record) ? (int64_t)record.value
                                                                         : absent;
}

pbw_bytes pbw_ir_string_in(pbw_bytes message, uint32_t number) {
  pbw_record record;
  return pbw_ir_last(message, PBW_IR_LENGTH_TAG(number), &record) ? pbw_ir_payload(&record)
                                                                  : (pbw_bytes){0};
}

pbw_bytes pbw_ir_message_in(pbw_compiler* c, pbw_bytes message, uint32_t number) {
  pbw_bytes first = {0};
  pbw_ir_buffer merged = {0};
  for (pbw_record record; pbw_ir_next(&message, &record);) {
    if (record.tag != PBW_IR_LENGTH_TAG(number)) continue;
    if (!first.size) {
      first = pbw_ir_payload(&record);
      continue;
    }
    if (!merged.count) pbw_ir_put(c, &merged, first);
    pbw_ir_put(c, &merged, pbw_ir_payload(&record));
  }
  return merged.count ? pbw_ir_bytes(&merged) : first;
}

void pbw_ir_put(pbw_compiler* c, pbw_ir_buffer* out, pbw_bytes bytes) {
  if (!bytes.size) return;
  memcpy(pbw_ir_room(c, out, bytes.size), bytes.data, bytes.size);
  out->count += bytes.size;
}

void pbw_ir_put_bits(pbw_compiler* c, pbw_ir_buffer* out, pbw_wire_type wire_type, uint64_t bits) {
  if (wire_type == PBW_WIRE_VARINT) {
    pbw_ir_put_varint(c, out, bits);
  } else {
    pbw_ir_put(c, out, (pbw_bytes){(const char*)&bits, wire_type == PBW_WIRE_FIXED32 ? 4 : 8});
  }
}

void pbw_ir_put_record(pbw_compiler* c, pbw_ir_buffer* out, const pbw_record* record) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  if (wire_type == PBW_WIRE_LENGTH || wire_type == PBW_WIRE_GROUP) {
    size_t start = pbw_ir_open(c, out, record->tag);
    pbw_ir_put(c, out, pbw_ir_payload(record));
    pbw_ir_close(c, out, record->tag, start);
  } else {
    pbw_ir_put_varint(c, out, record->tag);
    pbw_ir_put_bits(c, out, wire_type, record->value);
  }
}

void pbw_ir_put_number(pbw_compiler* c, pbw_ir_buffer* out, uint32_t number, int64_t value) {
  pbw_ir_put_varint(c, out, PBW_TAG(number, PBW_WIRE_VARINT));
  pbw_ir_put_varint(c, out, (uint64_t)value);
}

void pbw_ir_put_string(pbw_compiler* c, pbw_ir_buffer* out, uint32_t number, pbw_bytes value) {
  pbw_ir_put_varint(c, out, PBW_IR_LENGTH_TAG(number));
  pbw_ir_put_varint(c, out, value.size);
  pbw_ir_put(c, out, value);
}

size_t pbw_ir_open(pbw_compiler* c, pbw_ir_buffer* out, uint32_t tag) {
  pbw_ir_put_varint(c, out, tag);
  // One byte suits most lengths. A longer one moves its payload.
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_LENGTH) pbw_ir_put_varint(c, out, 0);
  return out->count;
}

void pbw_ir_close(pbw_compiler* c, pbw_ir_buffer* out, uint32_t tag, size_t start) {
  if (PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_GROUP) {
    pbw_ir_put_varint(c, out, PBW_TAG(PBW_TAG_NUMBER(tag), PBW_WIRE_GROUP_END));
    return;
  }
  size_t size = out->count - start;
  size_t extra = pbw_varint_size(size) - 1;
  if (extra) {
    pbw_ir_room(c, out, extra);
    memmove(out->items + start + extra, out->items + start, size);
    out->count += extra;
  }
  pbw_write_varint(out->items + start - 1, size);
}
