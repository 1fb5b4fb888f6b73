#include "engine/view/validate.h"

#include "engine/view/wire_backend.h"

typedef struct validator {
  pbw_reader* reader;
  const pbw_tensor_visitor* visitor;  // Or NULL.
  pbw_findings findings;
} validator;

static pbw_status check_message(validator* self, const pbw_type* type, const char* at,
                                const char* end, uint64_t levels_left);

static PBW_NOINLINE pbw_status check_tensor(validator* self, const pbw_type* type, const char* at,
                                            const char* end, uint64_t levels_left) {
  PBW_TRY(check_message(self, type, at, end, levels_left));
  pbw_view tensor = pbw_view_of_wire(type, (pbw_bytes){at, (size_t)(end - at)});
  return self->visitor ? self->visitor->visit(self->visitor->context, &tensor) : PBW_OK;
}

PBW_INLINE pbw_status check_payload(validator* self, const pbw_type* type, const char* at,
                                    const char* end, uint64_t levels_left) {
  return PBW_UNLIKELY(type->is_tensor) ? check_tensor(self, type, at, end, levels_left)
                                       : check_message(self, type, at, end, levels_left);
}

static PBW_COLD pbw_status fail_depth(validator* self, const char* payload) {
  pbw_view message = pbw_view_of_wire(NULL, (pbw_bytes){payload, 0});
  return pbw_reader_fail_depth(self->reader, &message);
}

static pbw_status check_unknown_group(validator* self, const pbw_record* group,
                                      uint64_t levels_left) {
  if (!levels_left) return fail_depth(self, group->payload);
  for (pbw_scan scan = {group->payload, group->payload + group->value, NULL, 0};
       scan.at != scan.end;) {
    pbw_record record;
    PBW_TRY(pbw_scan_read(self->reader, &scan, &record));
    if (PBW_TAG_WIRE_TYPE(record.tag) == PBW_WIRE_GROUP) {
      PBW_TRY(check_unknown_group(self, &record, levels_left - 1));
    }
  }
  return PBW_OK;
}

static void count_unknown(validator* self, const pbw_type* type, const char* start, size_t size) {
  pbw_findings* findings = &self->findings;
  if (!findings->unknown_count++) findings->first_unknown = start;
  findings->unknown_bytes += size;
  findings->has_upb_quirk |= type->is_map_entry;
}

static PBW_NOINLINE pbw_status check_unknown(validator* self, const pbw_type* type,
                                             pbw_record record, pbw_bytes bytes,
                                             uint64_t levels_left) {
  if (type->is_message_set) {
    self->findings.has_upb_quirk = true;
    pbw_record item = record;
    const pbw_field* field = pbw_unwrap_set_item(type, &item);
    if (field) {
      self->findings.known_count++;
      PBW_TRY(check_unknown_group(self, &record, levels_left));
      return check_payload(self, field->message, item.payload, item.payload + item.value,
                           levels_left - 1);
    }
  }
  count_unknown(self, type, bytes.data, bytes.size);
  const pbw_field* declared = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
  self->findings.mistyped_count += declared != NULL;
  self->findings.has_upb_quirk |= declared && PBW_TAG_WIRE_TYPE(declared->tag) == PBW_WIRE_GROUP;
  if (PBW_TAG_WIRE_TYPE(record.tag) != PBW_WIRE_GROUP) return PBW_OK;
  return check_unknown_group(self, &record, levels_left);
}

static PBW_NOINLINE pbw_status check_packed(validator* self, const pbw_field* field, const char* at,
                                            size_t size) {
  const char* end = at + size;
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  if (wire_type != PBW_WIRE_VARINT) {
    size_t excess = size % (wire_type == PBW_WIRE_FIXED32 ? 4 : 8);
    return excess ? pbw_reader_fail_packed(self->reader, field, end - excess, end) : PBW_OK;
  }
  const char* start = at;  // Of the varint that `at` is in.
  for (; end - at >= 8; at += 8) {
    uint64_t last_bytes = ~pbw_load64(at) & 0x8080808080808080;
    if (at - start + (last_bytes ? __builtin_ctzll(last_bytes) / 8 : 8) >= PBW_VARINT_MAX) break;
    if (last_bytes) start = at + 8 - __builtin_clzll(last_bytes) / 8;
  }
  for (; at < end; at++) {
    if (at - start >= PBW_VARINT_MAX) break;
    start = *at & 0x80 ? start : at + 1;
  }
  return start == end ? PBW_OK : pbw_reader_fail_packed(self->reader, field, start, end);
}

static PBW_NOINLINE pbw_status note_bad_text(validator* self, const pbw_field* field,
                                             const char* data, size_t size) {
  if (field->checks_utf8) return pbw_reader_fail_utf8(self->reader, data, size);
  if (!self->findings.unchecked_text_count++) {
    self->findings.first_unchecked_text = data + pbw_utf8_valid_prefix(data, size);
  }
  return PBW_OK;
}

// `present` has a bit for each of the first 64 fields. A map's missing value is an empty message.
static PBW_NOINLINE bool lacks_required(const pbw_type* type, uint64_t present) {
  if (type->is_map_entry) {
    return !(present & 2) && type->fields[1].message && type->fields[1].message->has_required;
  }
  for (uint32_t i = 0; i < type->field_count; i++) {
    if (type->fields[i].is_required && (type->field_count > 64 || !(present >> i & 1))) return true;
  }
  return false;
}

static pbw_status check_message(validator* self, const pbw_type* type, const char* at,
                                const char* end, uint64_t levels_left) {
  uint64_t present = 0;
  while (at != end) {
    const char* start = at;
    pbw_record record;
    if (PBW_UNLIKELY(!(at = pbw_read_record(at, end, &record)))) {
      return pbw_reader_fail_record(self->reader, start, end);
    }
    const pbw_field* field = pbw_field_tagged(type, record.tag);
    if (PBW_UNLIKELY(!field)) {
      PBW_TRY(
          check_unknown(self, type, record, (pbw_bytes){start, (size_t)(at - start)}, levels_left));
      continue;
    }
    self->findings.known_count++;
    if (field->element_kind == PBW_KIND_MESSAGE) {
      // A map's entry is no level of its own.
      bool is_level = field->kind != PBW_KIND_MAP;
      if (PBW_UNLIKELY(levels_left < is_level)) return fail_depth(self, record.payload);
      PBW_TRY(pbw_reader_step(self->reader));
      PBW_TRY(check_payload(self, field->message, record.payload, record.payload + record.value,
                            levels_left - is_level));
    } else if (field->element_kind == PBW_KIND_STRING) {
      if (PBW_UNLIKELY(!pbw_utf8_is_valid(record.payload, record.value))) {
        PBW_TRY(note_bad_text(self, field, record.payload, record.value));
      }
    } else {
      if (record.tag != field->tag)
        PBW_TRY(check_packed(self, field, record.payload, record.value));
      if (field->is_closed_enum && (pbw_classify_enum_record(field, &record) & PBW_HOLDS_UNKNOWN)) {
        self->findings.known_count--;
        self->findings.has_upb_quirk |= record.tag != field->tag;
        count_unknown(self, type, start, (size_t)(at - start));
        continue;
      }
    }
    present |= UINT64_C(1) << (field->index & 63);
  }
  if (PBW_UNLIKELY(type->has_required | type->is_map_entry)) {
    self->findings.may_lack_required |= lacks_required(type, present);
  }
  return PBW_OK;
}

pbw_status pbw_validate(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                        pbw_findings* findings) {
  return pbw_validate_visiting(reader, type, bytes, NULL, findings);
}

pbw_status pbw_validate_visiting(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                 const pbw_tensor_visitor* visitor, pbw_findings* findings) {
  validator self = {.reader = reader, .visitor = visitor};
  const char* data = bytes.size ? bytes.data : "";
  pbw_status status = check_payload(&self, type, data, data + bytes.size, reader->limits.max_depth);
  *findings = self.findings;
  return status;
}
