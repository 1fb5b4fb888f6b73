// Single values: to and from upb and the wire, defaults, and hints.
#include "engine/view/tree_backend.h"

void pbw_view_from_upb(const pbw_field* field, upb_MessageValue value, pbw_view* view) {
  pbw_view_of_slot(field, &value, 0, view);
}

upb_MessageValue pbw_view_to_upb(const pbw_field* field, const pbw_view* view) {
  upb_MessageValue value = upb_MessageValue_Zero();
  if (field->element_kind == PBW_KIND_MESSAGE) {
    value.msg_val = view->tree;
  } else if (field->element_kind >= PBW_KIND_STRING) {
    value.str_val = upb_StringView_FromDataAndSize(view->data, view->size);
  } else {
    // Narrower members overlay the low bytes.
    value.uint64_val = view->unsigned_integer;
  }
  return value;
}

void pbw_view_default(const pbw_reader* reader, const pbw_field* field, pbw_view* value) {
  if (field->kind >= PBW_KIND_LIST) {
    *value = (pbw_view){.kind = field->kind, .field = field, .data = ""};
  } else if (field->kind == PBW_KIND_MESSAGE) {
    *value = pbw_view_of_wire(field->message, pbw_bytes_of(""));
  } else {
    pbw_view_from_upb(field, upb_FieldDef_Default(field->def), value);
    pbw_hint_if_wanted(reader, field, value);
  }
}

void pbw_view_apply_hint(const pbw_field* field, pbw_view* value) {
  const pbw_hint* hint = field->hint;
  if (!hint) return;
  if (value->kind == PBW_KIND_INT || value->kind == PBW_KIND_UINT) {
    bool fits = value->integer == (int32_t)value->integer &&
                (value->kind == PBW_KIND_INT || value->integer >= 0);
    if (!hint->enumeration || !fits) return;
    value->kind = PBW_KIND_ENUM;
    value->flags = PBW_VIEW_HINTED;
    value->enumeration = hint->enumeration;
  } else if (value->kind == PBW_KIND_BYTES) {
    if (hint->message && pbw_is_whole_records(pbw_view_bytes(value))) {
      *value = pbw_view_of_wire(hint->message, pbw_view_bytes(value));
      value->flags = PBW_VIEW_HINTED;
    } else if (hint->is_text && pbw_utf8_is_valid(value->data, value->size)) {
      value->kind = PBW_KIND_STRING;
      value->flags = PBW_VIEW_HINTED;
    } else if (hint->is_text) {
      value->flags = PBW_VIEW_NOT_TEXT;
    } else if (hint->is_hex) {
      value->flags = PBW_VIEW_HEX;
    }
  }
}
