// The small steps that the JSON and text writers share, and repeat more than any other.
#ifndef ENGINE_FORMAT_COMMON_WRITING_H
#define ENGINE_FORMAT_COMMON_WRITING_H

#include "engine/view/view.h"

PBW_INLINE void pbw_out_indent(pbw_out* out, char blank, size_t count) {
  enum { kUsual = 32 };
  if (PBW_LIKELY(count <= kUsual)) {
    memset(pbw_out_reserve(out, kUsual), blank, kUsual);
    out->at += count;
  } else {
    pbw_out_fill(out, blank, count);
  }
}

// One of a field's padded labels.
PBW_INLINE void pbw_out_label(pbw_out* out, pbw_bytes label) {
  if (PBW_LIKELY(label.size <= PBW_LABEL_PADDING)) {
    char* at = pbw_out_reserve(out, PBW_LABEL_PADDING);
    memcpy(at, label.data, PBW_LABEL_PADDING);
    out->at = at + label.size;
  } else {
    pbw_out_write(out, label.data, label.size);
  }
}

// Whether a list's elements can be read in bulk, with pbw_cursor_read and pbw_view_of_bits.
PBW_INLINE bool pbw_reads_in_bulk(const pbw_reader* reader, const pbw_field* field) {
  return field->element_kind <= PBW_KIND_ENUM && !(field->hint && reader->use_hints);
}

PBW_INLINE pbw_view pbw_view_of_bits(const pbw_field* field, uint64_t bits) {
  return (pbw_view){
      .kind = field->element_kind, .enumeration = field->enumeration, .unsigned_integer = bits};
}

// NULL if the number has no name. A hinted one may be wider than any enum.
PBW_INLINE const pbw_enum_value* pbw_view_enum_value(const pbw_view* value) {
  int32_t number = (int32_t)value->integer;
  return number == value->integer ? pbw_enum_numbered(value->enumeration, number) : NULL;
}

#endif
