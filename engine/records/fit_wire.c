#include "engine/base/utf8.h"
#include "engine/records/fit.h"
#include "engine/wire/wire.h"

enum {
  kDeepest = 16,
  kNestedRecords = 32,  // Of one message, so that a long list does not use up the allowance.
  kRootRecords = 256,
  kStringPrefix = 48,
};

typedef struct walk {
  pbw_fit* fit;
  int allowance;
} walk;

static void fit_message(walk* self, const pbw_type* type, pbw_bytes bytes, int depth,
                        bool may_be_cut);

static void fit_string(pbw_fit* fit, const pbw_field* field, pbw_bytes string, bool is_cut) {
  size_t size = PBW_MIN(string.size, (size_t)kStringPrefix);
  size_t slack = is_cut || size < string.size ? 3 : 0;  // The last character may be split.
  bool is_utf8 = pbw_utf8_is_valid(string.data, size) ||
                 pbw_utf8_valid_prefix(string.data, size) + slack >= size;
  bool has_controls = false;
  for (size_t i = 0; i < size; i++) {
    uint8_t c = (uint8_t)string.data[i];
    has_controls |= c < ' ' && c != '\n' && c != '\t' && c != '\r';
  }
  if (!is_utf8 && field->checks_utf8) {
    fit->wrong++;
  } else if (!is_utf8 || has_controls) {
    fit->doubtful++;
  } else {
    fit->known++;
  }
}

static bool is_whole_run(const pbw_field* field, pbw_bytes run) {
  switch (PBW_TAG_WIRE_TYPE(field->tag)) {
    case PBW_WIRE_FIXED32:
      return run.size % 4 == 0;
    case PBW_WIRE_FIXED64:
      return run.size % 8 == 0;
    default:
      return run.size == 0 || (uint8_t)run.data[run.size - 1] < 0x80;
  }
}

static bool is_usual_number(const pbw_field* field, uint64_t value) {
  if (field->enumeration) return pbw_enum_numbered(field->enumeration, (int32_t)value) != NULL;
  return field->type != PBW_TYPE_BOOL || value <= 1;
}

static void fit_value(walk* self, const pbw_field* field, const pbw_record* record, int depth,
                      bool is_cut) {
  pbw_fit* fit = self->fit;
  pbw_bytes payload = {record->payload, record->value};
  if (record->tag != field->tag) {
    ++*(is_cut || is_whole_run(field, payload) ? &fit->known : &fit->wrong);
  } else if (field->message) {
    fit->known++;
    if (depth < kDeepest) fit_message(self, field->message, payload, depth + 1, is_cut);
  } else if (field->type == PBW_TYPE_STRING) {
    fit_string(fit, field, payload, is_cut);
  } else {
    ++*(is_usual_number(field, record->value) ? &fit->known : &fit->doubtful);
  }
}

// What there is of a record that the end of the input cuts. False if it is bad in another way.
static bool read_cut_record(const char* at, const char* end, pbw_record* record) {
  pbw_wire_fault fault;
  pbw_diagnose_record(at, end, &fault);
  *record = (pbw_record){0};
  if (fault.at == at && fault.payload)
    *record = (pbw_record){fault.tag, (uint64_t)(end - fault.payload), fault.payload};
  return fault.is_cut;
}

static void count_missing_required(pbw_fit* fit, const pbw_type* type, uint64_t seen) {
  for (uint32_t i = 0; i < PBW_MIN(type->field_count, 64U); i++) {
    fit->unknown += type->fields[i].is_required && !(seen >> i & 1);
  }
}

static void fit_message(walk* self, const pbw_type* type, pbw_bytes bytes, int depth,
                        bool may_be_cut) {
  pbw_fit* fit = self->fit;
  const char* at = bytes.data;
  const char* end = at + bytes.size;
  uint64_t seen = 0;
  uint32_t highest = 0;
  // The root is followed past the allowance, to learn which of its fields are there.
  for (int left = depth ? kNestedRecords : kRootRecords; at && at < end && left; left--) {
    if (depth && self->allowance <= 0) break;
    pbw_record record;
    const char* start = at;
    at = pbw_read_record(start, end, &record);
    if (!at && !(may_be_cut && read_cut_record(start, end, &record))) {
      fit->wrong++;
      break;
    }
    fit->is_cut |= !at;
    if (!record.tag) break;

    const pbw_field* field = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
    if (!field) {
      fit->unknown += !type->is_message_set;
    } else if (record.tag != field->tag && record.tag != field->packed_tag) {
      fit->wrong++;
    } else {
      bool is_repeat = seen & pbw_fit_bit(field);
      if (is_repeat && (field->kind < PBW_KIND_LIST || record.tag != field->tag)) {
        fit->doubtful++;  // Writers emit a singular field, and a packed run, once.
      } else if (is_repeat && field->type == PBW_TYPE_BYTES) {
        continue;  // Anything is bytes, so more of them say no more.
      } else if (self->allowance-- > 0) {
        fit_value(self, field, &record, depth, !at);
      }
      seen |= pbw_fit_bit(field);
      highest = PBW_MAX(highest, field->number);
    }
  }
  if (at == end && type->has_required && !(depth && may_be_cut))
    count_missing_required(fit, type, seen);
  if (depth == 0) {
    fit->seen |= seen;
    fit->seen_up_to = at == end ? UINT32_MAX : PBW_MAX(fit->seen_up_to, highest);
  }
}

void pbw_fit_wire(pbw_fit* fit, const pbw_type* type, pbw_bytes bytes) {
  fit_message(&(walk){fit, PBW_FIT_ALLOWANCE}, type, bytes, 0, true);
}
