// Regular messages as JSON: see direct.h. Each function returns the end of what it wrote, or NULL
// to give up.
#include "engine/format/common/base64.h"
#include "engine/format/common/clock.h"
#include "engine/format/json/walk.h"

typedef pbw_json_walk walk;

// Where a message stands.
typedef struct place {
  uint32_t indent;  // Of its closing brace.
  uint32_t levels_left;
} place;

// `step` is the style's indent, and is a constant 0 in the copy of this code that writes one line.
PBW_INLINE char* put_break(char* to, uint32_t step, uint32_t indent) {
  if (!step) return to;
  *to = '\n';
  return pbw_direct_indent(to + 1, indent);
}

PBW_INLINE char* put_closer(char* to, char closer, uint32_t step, uint32_t indent) {
  to = put_break(to, step, indent);
  *to = closer;
  return to + 1;
}

PBW_INLINE char* put_number(const walk* self, char* to, const pbw_field* field,
                            uint64_t wire_bits) {
  uint64_t bits = pbw_widen(field, wire_bits);
  if (field->element_kind == PBW_KIND_BOOL) return stpcpy(to, bits ? "true" : "false");
  if (field->element_kind != PBW_KIND_ENUM) {
    return pbw_json_format_number(self, to, field->element_kind, bits,
                                  pbw_json_quotes(self, field));
  }
  const pbw_enum_value* named = pbw_enum_numbered(field->enumeration, (int32_t)bits);
  if (PBW_UNLIKELY(!named || field->enumeration->is_null_value)) return NULL;
  if (self->options.enums_as_numbers) return pbw_format_int(to, (int64_t)bits);
  return pbw_direct_string(&self->direct, to, named->name, named->name_size, '"');
}

static char* put_run(const walk* self, char* to, const pbw_field* field, const char* at,
                     const char* end, uint32_t indent) {
  for (;;) {
    uint64_t bits;
    if (!(at = pbw_read_packed(field, at, end, &bits)) || to > self->direct.limit) return NULL;
    if (!(to = put_number(self, to, field, bits)) || at == end) return to;
    *to = ',';
    to = put_break(to + 1, self->options.style.indent, indent);
  }
}

// Longer bytes are left to the vector code.
static char* put_base64(const walk* self, char* to, const char* data, size_t size) {
  if (size > 256 || !pbw_direct_has_room(&self->direct, to, 2 * size)) return NULL;
  *to = '"';
  return mempcpy(pbw_base64_encode_portable(to + 1, data, size), "\"", 1);
}

// A Timestamp or a Duration. Any other well-known type gives up.
static char* put_time(char* to, const pbw_type* type, pbw_bytes rest) {
  bool is_timestamp = type->well_known == kUpb_WellKnown_Timestamp;
  if (!is_timestamp && type->well_known != kUpb_WellKnown_Duration) return NULL;
  pbw_time time = {0, 0};
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag == type->fields[0].tag) {
      time.seconds = (int64_t)record.value;
    } else if (record.tag == type->fields[1].tag) {
      time.nanos = (int32_t)record.value;
    } else {
      return NULL;
    }
  }
  if (rest.size) return NULL;
  *to = '"';
  to = is_timestamp ? pbw_format_timestamp(to + 1, time) : pbw_format_duration(to + 1, time);
  return to ? mempcpy(to, "\"", 1) : NULL;
}

static char* put_compact(walk* self, char* to, const pbw_type* type, const char* at,
                         const char* end, place where);
static char* put_indented(walk* self, char* to, const pbw_type* type, const char* at,
                          const char* end, place where);

PBW_INLINE char* put_value(walk* self, char* to, const pbw_field* field, const pbw_record* record,
                           place where, bool is_indented) {
  const char* payload = record->payload;
  switch (field->element_kind) {
    case PBW_KIND_STRING:
      return pbw_direct_string(&self->direct, to, payload, record->value, '"');
    case PBW_KIND_BYTES:
      return put_base64(self, to, payload, record->value);
    case PBW_KIND_MESSAGE:
      if (PBW_UNLIKELY(!where.levels_left--)) return NULL;
      if (PBW_UNLIKELY(pbw_json_has_own_form(self, field->message)))
        return put_time(to, field->message, pbw_record_payload(record));
      return (is_indented ? put_indented : put_compact)(self, to, field->message, payload,
                                                        payload + record->value, where);
    default:
      if (record->tag == field->tag) return put_number(self, to, field, record->value);
      return put_run(self, to, field, payload, payload + record->value, where.indent);
  }
}

// ---- Small maps with string keys, such as a record's labels ----

typedef struct entry {
  pbw_bytes key;
  pbw_record value;
} entry;

enum { kMostEntries = 16 };

// False unless it is a key and then a value.
static bool read_entry(const pbw_field* map, pbw_bytes rest, entry* read) {
  pbw_record key;
  if (!pbw_next_record(&rest, &key) || key.tag != pbw_map_key(map)->tag) return false;
  read->key = pbw_record_payload(&key);
  return pbw_next_record(&rest, &read->value) && read->value.tag == pbw_map_value(map)->tag &&
         !rest.size;
}

// Sorts the run of entries at `*at` by key, and moves past it. Returns how many, or 0 to give up.
static size_t read_entries(const pbw_field* map, const char** at, const char* end, entry* entries) {
  size_t count = 0;
  for (const char* next; *at < end; *at = next) {
    pbw_record record;
    if (!(next = pbw_read_record(*at, end, &record)) || record.tag != map->tag) break;
    entry read;
    if (count == kMostEntries || !read_entry(map, pbw_record_payload(&record), &read)) return 0;
    size_t i = count++;
    for (int order; i && (order = pbw_bytes_compare(entries[i - 1].key, read.key)) >= 0; i--) {
      if (!order) return 0;
      entries[i] = entries[i - 1];
    }
    entries[i] = read;
  }
  return count;
}

PBW_NOINLINE static char* put_map(walk* self, char* to, const pbw_field* map, const char** at,
                                  const char* end, place where) {
  const pbw_field *key = pbw_map_key(map), *value = pbw_map_value(map);
  if (key->type != PBW_TYPE_STRING || key->hint || value->hint || self->options.keeps_order)
    return NULL;
  entry entries[kMostEntries];
  size_t count = read_entries(map, at, end, entries);
  const uint32_t step = self->options.style.indent, indent = where.indent;
  where.indent += step;
  for (size_t i = 0; i < count; i++) {
    *to = i ? ',' : '{';
    to = put_break(to + 1, step, where.indent);
    to = pbw_direct_string(&self->direct, to, entries[i].key.data, entries[i].key.size, '"');
    if (!to) return NULL;
    *to++ = ':';
    if (step) *to++ = ' ';
    to = put_value(self, to, value, &entries[i].value, where, step);
    if (!to || to > self->direct.limit) return NULL;
  }
  return count ? put_closer(to, '}', step, indent) : NULL;
}

// ---- Messages ----

PBW_INLINE char* put_object(walk* self, char* to, const pbw_type* type, const char* at,
                            const char* end, place where, bool is_indented) {
  pbw_direct* direct = &self->direct;
  if (at == end) return mempcpy(to, "{}", 2);
  const uint32_t step = is_indented ? self->options.style.indent : 0;
  const uint32_t indent = where.indent;
  if (indent + 2 * step > PBW_DIRECT_INDENT) return pbw_direct_give_up(direct, at);
  pbw_direct_order order = {.sorts_maps = true};
  const pbw_field* field = NULL;
  uint32_t list_tag = 0;  // Of the last field, if its array is open.
  for (const char* next; at < end; at = next) {
    pbw_record record;
    next = pbw_read_record(at, end, &record);
    if (PBW_UNLIKELY(!next)) return pbw_direct_give_up(direct, at);
    if (field && record.tag == list_tag) {
      *to = ',';
      to = put_break(to + 1, step, where.indent);
    } else {
      if (list_tag) to = put_closer(to, ']', step, indent + step);
      *to = field ? ',' : '{';
      to = put_break(to + 1, step, where.indent = indent + step);
      if (!(field = pbw_direct_field(direct, type, &record, &order)) ||
          !(to = pbw_direct_label(
                to, self->options.schema_names ? field->name_key : field->json_key))) {
        return pbw_direct_give_up(direct, at);
      }
      if (is_indented) *to++ = ' ';
      list_tag = field->kind == PBW_KIND_LIST ? field->tag : 0;
      if (list_tag) {
        *to = '[';
        to = put_break(to + 1, step, where.indent += step);
      }
    }
    if (PBW_UNLIKELY(to > direct->limit)) return pbw_direct_give_up(direct, at);
    if (PBW_UNLIKELY(field->kind == PBW_KIND_MAP)) {
      const char* past = at;
      to = put_map(self, to, field, &past, end, where);
      next = past;
    } else {
      to = put_value(self, to, field, &record, where, is_indented);
    }
    if (PBW_UNLIKELY(!to || to > direct->limit)) return pbw_direct_give_up(direct, at);
  }
  if (list_tag) to = put_closer(to, ']', step, indent + step);
  return put_closer(to, '}', step, indent);
}

static char* put_compact(walk* self, char* to, const pbw_type* type, const char* at,
                         const char* end, place where) {
  return put_object(self, to, type, at, end, where, false);
}

static char* put_indented(walk* self, char* to, const pbw_type* type, const char* at,
                          const char* end, place where) {
  return put_object(self, to, type, at, end, where, true);
}

bool pbw_json_walk_directly(walk* self, const pbw_view* message) {
  enum { kDeepest = 64 };
  uint32_t step = self->options.style.indent;
  if (step > PBW_DIRECT_INDENT || self->level * step > PBW_DIRECT_INDENT) return false;
  // The walk has already counted this message.
  uint64_t levels_left = self->reader->limits.max_depth - (self->depth - 1);
  place where = {(uint32_t)self->level * step, (uint32_t)PBW_MIN(levels_left, (uint64_t)kDeepest)};
  char* end = (step ? put_indented : put_compact)(self, self->out->at, message->type, message->data,
                                                  message->data + message->size, where);
  if (end) self->out->at = end;
  return end;
}
