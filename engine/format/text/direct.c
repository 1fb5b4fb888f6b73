// Regular messages in the text format: see direct.h. Each function returns the end of what it
// wrote, or NULL to give up.
#include "engine/format/common/direct.h"

PBW_INLINE char* put_number(const pbw_direct* direct, char* to, const pbw_field* field,
                            uint64_t wire_bits) {
  pbw_view value = {.unsigned_integer = pbw_widen(field, wire_bits)};
  switch (field->element_kind) {
    case PBW_KIND_INT:
      return pbw_format_int(to, value.integer);
    case PBW_KIND_UINT:
      return pbw_format_uint(to, value.unsigned_integer);
    case PBW_KIND_FLOAT:
      return pbw_format_float_as_protoc(to, value.single);
    case PBW_KIND_DOUBLE:
      return pbw_format_double_as_protoc(to, value.real);
    case PBW_KIND_BOOL:
      return stpcpy(to, value.integer ? "true" : "false");
    default: {
      const pbw_enum_value* named = pbw_enum_numbered(field->enumeration, (int32_t)value.integer);
      if (!named || !pbw_direct_has_room(direct, to, named->name_size)) return NULL;
      return mempcpy(to, named->name, named->name_size);
    }
  }
}

PBW_INLINE char* put_label(const pbw_direct* direct, char* to, const pbw_field* field,
                           size_t indent) {
  if (PBW_UNLIKELY(to > direct->limit)) return NULL;
  return pbw_direct_label(pbw_direct_indent(to, indent), field->text_name);
}

static char* put_run(const pbw_direct* direct, char* to, const pbw_field* field, const char* at,
                     const char* end, size_t indent) {
  while (at < end) {
    uint64_t bits;
    if (!(at = pbw_read_packed(field, at, end, &bits))) return NULL;
    if (!(to = put_label(direct, to, field, indent))) return NULL;
    if (!(to = put_number(direct, mempcpy(to, ": ", 2), field, bits))) return NULL;
    *to++ = '\n';
  }
  return to;
}

static char* put_fields(pbw_direct* direct, char* to, const pbw_type* type, const char* at,
                        const char* end, size_t indent, size_t widest_indent);

PBW_INLINE char* put_record(pbw_direct* direct, char* to, const pbw_field* field,
                            const pbw_record* record, size_t indent, size_t widest_indent) {
  if (PBW_UNLIKELY(record->tag != field->tag)) {
    return put_run(direct, to, field, record->payload, record->payload + record->value, indent);
  }
  if (!(to = put_label(direct, to, field, indent))) return NULL;
  if (field->element_kind == PBW_KIND_MESSAGE) {
    if (PBW_UNLIKELY(indent + 2 > widest_indent)) return NULL;
    to = put_fields(direct, mempcpy(to, " {\n", 3), field->message, record->payload,
                    record->payload + record->value, indent + 2, widest_indent);
    if (PBW_UNLIKELY(!to || to > direct->limit)) return NULL;
    return mempcpy(pbw_direct_indent(to, indent), "}\n", 2);
  }
  to = mempcpy(to, ": ", 2);
  to = field->element_kind >= PBW_KIND_STRING
           ? pbw_direct_string(direct, to, record->payload, record->value, '\'')
           : put_number(direct, to, field, record->value);
  return to ? mempcpy(to, "\n", 1) : NULL;
}

static char* put_fields(pbw_direct* direct, char* to, const pbw_type* type, const char* at,
                        const char* end, size_t indent, size_t widest_indent) {
  pbw_direct_order order = {0};
  const pbw_field* field = NULL;
  uint32_t list_tag = 0;  // Of the last field, if more records can extend it.
  for (const char* next; at < end; at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(at, end, &record))) return pbw_direct_give_up(direct, at);
    if (!field || record.tag != list_tag) {
      field = pbw_direct_field(direct, type, &record, &order);
      if (!field) return pbw_direct_give_up(direct, at);
      list_tag = field->kind == PBW_KIND_LIST ? field->tag : 0;
    }
    to = put_record(direct, to, field, &record, indent, widest_indent);
    if (!to) return pbw_direct_give_up(direct, at);
  }
  return to;
}

bool pbw_write_text_directly(pbw_direct* direct, pbw_out* out, const pbw_view* message,
                             size_t level, size_t deepest_level) {
  size_t widest_indent = 2 * PBW_MIN(deepest_level, (size_t)PBW_DIRECT_INDENT / 2);
  if (2 * level > widest_indent) return false;
  char* end = put_fields(direct, out->at, message->type, message->data,
                         message->data + message->size, 2 * level, widest_indent);
  if (end) out->at = end;
  return end;
}
