// The fast way to write a small message: straight from its records, in one pass, with no views.
//
// That is only right for a regular message: known fields, by number, each once, and nothing that
// needs escaping or a hint. Whether it is one shows only on the way, so the text goes to
// the free part of the output buffer, and is kept if all went well. Otherwise the general writer
// takes this level, and tries again with each message inside that does not hold the obstacle. So no
// byte is tried more than twice, and every error is found and worded in one place.
#ifndef ENGINE_FORMAT_COMMON_DIRECT_H
#define ENGINE_FORMAT_COMMON_DIRECT_H

#include "engine/base/plain.h"
#include "engine/view/wire_backend.h"

// Start from a zeroed one.
typedef struct pbw_direct {
  const char* obstacle;  // The record that stopped the last attempt that failed.
  const char* limit;     // Of the room. One record without its payload may go past it.
  bool use_hints;
  bool has_given_up;
} pbw_direct;

// The widest indentation that is written directly, and the room for one record without its payload.
enum { PBW_DIRECT_INDENT = 64, PBW_DIRECT_SLACK = 512 };

// Whether the message is worth an attempt.
PBW_INLINE bool pbw_direct_begin(pbw_direct* direct, const pbw_reader* reader, const pbw_out* out,
                                 const pbw_view* message) {
  if (!pbw_view_has_payload(message) || !message->size ||
      message->size + PBW_DIRECT_SLACK > (size_t)(out->end - out->at) ||
      (uintptr_t)direct->obstacle - (uintptr_t)message->data < message->size) {
    return false;
  }
  direct->limit = out->end - PBW_DIRECT_SLACK;
  direct->use_hints = reader->use_hints;
  direct->has_given_up = false;
  return true;
}

// After pbw_direct_begin: writes the fields and returns true, or writes nothing. No message inside
// may be indented by more than `deepest_level`. JSON's counterpart is in json/walk.h.
bool pbw_write_text_directly(pbw_direct* direct, pbw_out* out, const pbw_view* message,
                             size_t level, size_t deepest_level);

// ---- For the two writers ----

// Keeps the innermost record.
PBW_INLINE char* pbw_direct_give_up(pbw_direct* direct, const char* record) {
  if (!direct->has_given_up) direct->obstacle = record;
  direct->has_given_up = true;
  return NULL;
}

// How far the fields of one message have come. Start from a zeroed one.
typedef struct pbw_direct_order {
  uint32_t number;
  bool sorts_maps;  // Unless the writer does, a map is not regular.
  uint64_t oneofs_set;
} pbw_direct_order;

// The field of a record that starts one, or NULL if that is not regular.
PBW_INLINE const pbw_field* pbw_direct_field(const pbw_direct* direct, const pbw_type* type,
                                             const pbw_record* record, pbw_direct_order* order) {
  const pbw_field* field = pbw_field_tagged(type, record->tag);
  if (PBW_UNLIKELY(!field || field->number <= order->number ||
                   (field->kind == PBW_KIND_MAP && !order->sorts_maps) ||
                   (field->hint && (direct->use_hints || field->hint->is_hex)))) {
    return NULL;
  }
  order->number = field->number;
  if (field->oneof) {
    uint64_t bit = UINT64_C(1) << (field->oneof->index & 63);
    if (PBW_UNLIKELY(order->oneofs_set & bit)) return NULL;
    order->oneofs_set |= bit;
  }
  bool is_single =
      record->tag == field->tag && (field->has_presence || field->kind == PBW_KIND_LIST);
  // An empty run is no list, and a zero without presence is no value.
  if (PBW_UNLIKELY(!is_single &&
                   !(field->element_kind < PBW_KIND_STRING && record->tag == field->tag
                         ? pbw_widen(field, record->value)
                         : record->value))) {
    return NULL;
  }
  return field;
}

PBW_INLINE bool pbw_direct_has_room(const pbw_direct* direct, const char* to, uint64_t size) {
  return direct->limit - to >= (ptrdiff_t)size;
}

PBW_INLINE char* pbw_direct_indent(char* to, size_t count) {
  memset(to, ' ', 16);
  if (count > 16) memset(to + 16, ' ', PBW_DIRECT_INDENT - 16);
  return to + count;
}

// NULL if the label is too long.
PBW_INLINE char* pbw_direct_label(char* to, pbw_bytes label) {
  memcpy(to, label.data, PBW_LABEL_PADDING);
  if (PBW_LIKELY(label.size <= PBW_LABEL_PADDING)) return to + label.size;
  return label.size <= (size_t)4 * PBW_LABEL_PADDING ? mempcpy(to, label.data, label.size) : NULL;
}

// In double quotes. NULL unless all of it is plain.
PBW_INLINE char* pbw_direct_string(const pbw_direct* direct, char* to, const char* data,
                                   size_t size, char also) {
  if (PBW_UNLIKELY(!pbw_direct_has_room(direct, to, size) ||
                   !pbw_copy_plain(to + 1, data, size, also))) {
    return NULL;
  }
  to[0] = to[size + 1] = '"';
  return to + size + 2;
}

#endif
