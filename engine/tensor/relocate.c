// Plans the new message as pieces of the old one, with new records where a tensor's values move.
#include "engine/tensor/relocate.h"

#include "engine/tensor/store.h"
#include "engine/tensor/walk.h"
#include "engine/view/wire_backend.h"

// ---- Pieces ----

static pbw_status push(pbw_relocation* self, pbw_pieces* pieces, pbw_piece piece) {
  pbw_piece* added = PBW_PUSH(&self->arena, pieces);
  if (!added) return pbw_reader_fail_memory(self->reader);
  *added = piece;
  return PBW_OK;
}

// The bytes must outlive the relocation.
static pbw_status refer_to(pbw_relocation* self, pbw_bytes bytes) {
  pbw_piece* last = self->message.count ? &self->message.items[self->message.count - 1] : NULL;
  self->size += bytes.size;
  if (!last || !last->data || last->data + last->size != bytes.data)
    return push(self, &self->message, (pbw_piece){bytes.data, bytes.size, NULL});
  last->size += bytes.size;
  return PBW_OK;
}

static pbw_status keep(pbw_relocation* self, const char* start, const char* end, pbw_bytes* kept) {
  size_t size = (size_t)(end - start);
  *kept = (pbw_bytes){pbw_arena_copy(&self->arena, start, size), size};
  return kept->data ? PBW_OK : pbw_reader_fail_memory(self->reader);
}

// What comes before a payload of that size.
static pbw_status make_opening(pbw_relocation* self, const pbw_field* field, uint64_t size,
                               pbw_bytes* opening) {
  char bytes[PBW_OPENING_MAX + PBW_VARINT_MAX];
  char* end = pbw_write_opening(bytes, pbw_field_delimiter(field));
  if (pbw_has_length(pbw_field_delimiter(field))) end = pbw_write_varint(end, size);
  return keep(self, bytes, end, opening);
}

static pbw_status add_opening(pbw_relocation* self, const pbw_field* field, uint64_t size) {
  pbw_bytes opening;
  PBW_TRY(make_opening(self, field, size, &opening));
  return refer_to(self, opening);
}

static pbw_status add_closing(pbw_relocation* self, const pbw_field* field) {
  uint32_t tag = pbw_closing_tag(pbw_field_delimiter(field));
  if (!tag) return PBW_OK;
  char bytes[PBW_VARINT_MAX];
  pbw_bytes closing;
  PBW_TRY(keep(self, bytes, pbw_write_varint(bytes, tag), &closing));
  return refer_to(self, closing);
}

static pbw_status add_text(pbw_relocation* self, const pbw_field* field, pbw_bytes text) {
  PBW_TRY(add_opening(self, field, text.size));
  return refer_to(self, text);
}

static pbw_status add_number(pbw_relocation* self, const pbw_field* field, uint64_t number) {
  char bytes[2 * PBW_VARINT_MAX];
  char* end =
      pbw_write_bits(pbw_write_varint(bytes, field->tag), field->tag, pbw_wire_bits(field, number));
  pbw_bytes record;
  PBW_TRY(keep(self, bytes, end, &record));
  return refer_to(self, record);
}

// ---- What becomes of a tensor ----

typedef struct move {
  const pbw_view* tensor;  // NULL if it stays as it is.
  const pbw_tensor_layout* layout;
  bool goes_out;
  bool has_checksum;
  uint64_t size;  // Of its values.
} move;

// Whether the way has the fields of a dotted path, in that order.
static bool passes(const pbw_trail* trail, pbw_bytes path) {
  for (; trail; trail = trail->outer) {
    pbw_bytes name = trail->field->name;
    if (name.size > path.size ||
        memcmp(path.data + path.size - name.size, name.data, name.size) != 0)
      continue;
    if (name.size == path.size) return true;
    if (path.data[path.size - name.size - 1] == '.') path.size -= name.size + 1;
  }
  return false;
}

static bool may_go_out(const pbw_relocation* self, const pbw_external_layout* layout,
                       const pbw_trail* trail) {
  for (size_t i = 0; i < layout->inline_below.count; i++) {
    if (passes(trail, layout->inline_below.items[i])) return false;
  }
  return self->location.data;
}

// `is_known` unless its elements are of no type that can be decoded.
static pbw_status inspect(pbw_relocation* self, const pbw_view* tensor, bool is_external,
                          uint64_t* size, bool* is_known) {
  pbw_reader* reader = self->reader;
  pbw_error **error = reader->error, *reason = NULL;
  const pbw_origin* origin = reader->origin;
  reader->error = &reason;
  reader->origin = NULL;
  pbw_tensor_head head;
  pbw_status status = pbw_tensor_describe(reader, &reader->scratch, tensor, &head);
  if (status == PBW_OK) {
    const pbw_element_traits* traits = pbw_element_traits_of(head.element_type);
    uint64_t count = head.count * head.parts;
    *size = head.layout->packs_narrow_elements && traits->bits < 8 ? (count * traits->bits + 7) / 8
            : traits->bits                                         ? count * pbw_unit_size(traits)
                                                                   : 0;
  }
  pbw_elements elements = {0};
  if (status == PBW_OK && (is_external || *size >= PBW_EXTERNAL_SIZE_MIN)) {
    status = pbw_tensor_check(reader, &reader->scratch, tensor, self->model_path);
    if (status == PBW_OK && !is_external && head.layout->repeats_last)
      status = pbw_elements_open(reader, &reader->scratch, tensor, NULL, &elements);
    // Values that are only implied are better left so.
    if (elements.state && elements.stored < head.count) *size = 0;
    pbw_elements_close(&elements);
  }
  reader->error = error;
  reader->origin = origin;
  *is_known = status == PBW_OK;
  if (status == PBW_ERROR_TYPE) status = PBW_OK;
  if (status != PBW_OK)
    status = pbw_reader_place(reader, pbw_fail_from(error, status, NULL, 0, reason), tensor);
  pbw_error_free(reason);
  return status;
}

// Makes the length explicit.
static pbw_status admit_source(pbw_relocation* self, const pbw_view* tensor, pbw_external* file) {
  int fd;
  PBW_TRY(pbw_external_open(self->reader, tensor, self->model_path, file, &fd));
  pbw_file_info info;
  pbw_fd_info(fd, &info);
  pbw_status status = pbw_checksum_verify(self->reader, tensor, file, fd);
  pbw_fd_close(fd);
  return status == PBW_OK ? self->sources.admit(self->sources.context, &info) : status;
}

static bool has_part(const pbw_external_layout* layout, size_t part) {
  return layout->fields[part] || layout->keys[part].size;
}

static pbw_status decide(pbw_relocation* self, const pbw_view* tensor, const pbw_trail* trail,
                         move* result) {
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(tensor->type);
  pbw_external file;
  PBW_TRY(pbw_external_describe(self->reader, tensor, &file));
  bool is_external = file.location.data, goes_out = may_go_out(self, layout->external, trail);
  if (!is_external && !goes_out) return PBW_OK;
  uint64_t size = 0;
  bool is_known;
  PBW_TRY(inspect(self, tensor, is_external, &size, &is_known));
  if (!is_external && (!is_known || size < PBW_EXTERNAL_SIZE_MIN)) return PBW_OK;
  if (is_external) PBW_TRY(admit_source(self, tensor, &file));
  if (!is_known) size = file.length;
  goes_out &= size >= PBW_EXTERNAL_SIZE_MIN || (size && !layout->raw);
  if (goes_out ? !has_part(layout->external, PBW_EXTERNAL_OFFSET) ||
                     !has_part(layout->external, PBW_EXTERNAL_LENGTH)
               : size && !layout->raw) {
    return pbw_reader_fail_in(
        self->reader, PBW_ERROR_TYPE, tensor, "the tensor's layout has no %s",
        goes_out ? "offset and length, to share a file" : "raw_field, to hold its values");
  }
  pbw_view* kept = PBW_NEW(&self->arena, pbw_view, 1);
  if (!kept) return pbw_reader_fail_memory(self->reader);
  *kept = *tensor;
  *result = (move){kept, layout, goes_out, file.checksum.size > 0, size};
  return PBW_OK;
}

// ---- A tensor that moves ----

static pbw_status add_part(pbw_relocation* self, const pbw_external_layout* layout, size_t part,
                           pbw_bytes text, uint64_t number) {
  const pbw_field* field = layout->fields[part];
  if (field && field->kind < PBW_KIND_STRING) return add_number(self, field, number);
  char digits[PBW_NUMBER_MAX];
  if (!text.data) PBW_TRY(keep(self, digits, pbw_format_uint(digits, number), &text));
  if (field) return add_text(self, field, text);
  const pbw_field* pair = layout->entries->message->fields;
  pbw_bytes key = layout->keys[part];
  uint64_t size = pbw_varint_size(pair[0].tag) + pbw_varint_size(key.size) + key.size +
                  pbw_varint_size(pair[1].tag) + pbw_varint_size(text.size) + text.size;
  PBW_TRY(add_opening(self, layout->entries, size));
  PBW_TRY(add_text(self, &pair[0], key));
  PBW_TRY(add_text(self, &pair[1], text));
  return add_closing(self, layout->entries);
}

static pbw_status add_place(pbw_relocation* self, const move* how) {
  const pbw_external_layout* layout = how->layout->external;
  const pbw_bytes none = {0};
  uint64_t offset = self->outside_size + pbw_external_padding(self->outside_size);
  self->outside_size = offset + how->size;
  self->has_checksum |= how->has_checksum;
  PBW_TRY(push(self, &self->outside, (pbw_piece){NULL, how->size, how->tensor}));
  PBW_TRY(add_part(self, layout, PBW_EXTERNAL_LOCATION, self->location, 0));
  PBW_TRY(add_part(self, layout, PBW_EXTERNAL_OFFSET, none, offset));
  PBW_TRY(add_part(self, layout, PBW_EXTERNAL_LENGTH, none, how->size));
  if (how->has_checksum) {
    pbw_bytes to_come = {self->checksum, sizeof self->checksum};
    PBW_TRY(add_part(self, layout, PBW_EXTERNAL_CHECKSUM, to_come, 0));
  }
  return layout->flag ? add_number(self, layout->flag, (uint64_t)layout->flag_number) : PBW_OK;
}

static pbw_status add_values(pbw_relocation* self, const move* how) {
  if (how->goes_out) return add_place(self, how);
  if (!how->layout->raw) return PBW_OK;
  PBW_TRY(add_opening(self, how->layout->raw, how->size));
  self->size += how->size;
  return how->size ? push(self, &self->message, (pbw_piece){NULL, how->size, how->tensor}) : PBW_OK;
}

// An entry that the layout does not know stays for as long as the values are external.
static bool is_replaced(const move* how, const pbw_field* field, const pbw_record* record) {
  const pbw_external_layout* layout = how->layout->external;
  if (!field || !pbw_layout_stores_in(how->layout, field)) return false;
  if (!how->goes_out || !layout->entries || field->index != layout->entries->index) return true;
  pbw_bytes key = pbw_string_in(pbw_record_payload(record), field->message->fields[0].number);
  for (size_t part = 0; part < PBW_EXTERNAL_PARTS; part++) {
    if (pbw_bytes_equal(key, layout->keys[part])) return true;
  }
  return false;
}

// The new records go before the first that has a higher number.
static pbw_status add_moved(pbw_relocation* self, const move* how) {
  const pbw_external_layout* external = how->layout->external;
  const pbw_field* first = !how->goes_out && how->layout->raw ? how->layout->raw
                           : external->entries ? external->entries
                                               : external->fields[PBW_EXTERNAL_LOCATION];
  bool is_pending = true;
  self->moved_count++;
  for (pbw_scan scan = pbw_scan_of(how->tensor); pbw_scan_has_more(&scan);) {
    const char* start = scan.at;
    pbw_record record;
    PBW_TRY(pbw_scan_read(self->reader, &scan, &record));
    if (is_pending && PBW_TAG_NUMBER(record.tag) > first->number) {
      PBW_TRY(add_values(self, how));
      is_pending = false;
    }
    if (!is_replaced(how, pbw_field_of_record(how->tensor->type, &record), &record))
      PBW_TRY(refer_to(self, (pbw_bytes){start, (size_t)(scan.at - start)}));
  }
  return is_pending ? add_values(self, how) : PBW_OK;
}

// ---- Messages ----

static pbw_status add_message(pbw_relocation* self, const pbw_view* message, const pbw_trail* trail,
                              uint64_t depth);

// A record of the field that holds the message; or `old`, if it has data and nothing in it moves.
static pbw_status add_nested(pbw_relocation* self, const pbw_view* message, const pbw_trail* trail,
                             uint64_t depth, pbw_bytes old) {
  size_t place = self->message.count;
  uint64_t size = self->size, moved_count = self->moved_count;
  PBW_TRY(push(self, &self->message, (pbw_piece){0}));
  PBW_TRY(add_message(self, message, trail, depth));
  if (old.data && self->moved_count == moved_count) {
    self->message.count = place;
    self->size = size;
    return refer_to(self, old);
  }
  pbw_bytes opening;
  PBW_TRY(make_opening(self, trail->field, self->size - size, &opening));
  self->message.items[place] = (pbw_piece){opening.data, opening.size, NULL};
  self->size += opening.size;
  return add_closing(self, trail->field);
}

// The records of a singular field add up, so they become one, in the place of the first that
// counts. `merged` is their sum, or NULL until it was looked for.
static pbw_status add_singular(pbw_relocation* self, const pbw_trail* trail, uint64_t depth,
                               pbw_view* merged, const char* payload, pbw_bytes whole) {
  if (!merged->kind) PBW_TRY(pbw_layout_get(self->reader, trail->message, trail->field, merged));
  if (!merged->kind) *merged = pbw_view_of_wire(trail->field->message, (pbw_bytes){0});
  size_t count = pbw_view_span_count(merged);
  const char* first = count ? pbw_view_span(merged, 0).data : NULL;
  if (payload == first)
    return add_nested(self, merged, trail, depth, count > 1 ? (pbw_bytes){0} : whole);
  return count > 1 && payload > first ? PBW_OK : refer_to(self, whole);
}

static pbw_status add_records(pbw_relocation* self, const pbw_view* message, const pbw_trail* outer,
                              uint64_t depth) {
  pbw_reader* reader = self->reader;
  pbw_view* merged = PBW_NEW(&reader->scratch, pbw_view, message->type->field_count + 1);
  if (!merged) return pbw_reader_fail_memory(reader);
  for (pbw_scan scan = pbw_scan_of(message); pbw_scan_has_more(&scan);) {
    pbw_bytes whole = {scan.at, 0};
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    whole.size = (size_t)(scan.at - whole.data);
    pbw_release_pages_behind(&self->releaser, whole.data);
    const pbw_field* field = pbw_field_of_record(message->type, &record);
    pbw_trail trail = {.outer = outer, .message = message, .field = field};
    if (!field || !pbw_field_reaches_external(field)) {
      PBW_TRY(pbw_validate(reader, message->type, whole, &(pbw_findings){0}));
      PBW_TRY(refer_to(self, whole));
    } else if (field->kind == PBW_KIND_MESSAGE) {
      PBW_TRY(add_singular(self, &trail, depth + 1, &merged[field->index], record.payload, whole));
    } else {
      pbw_view element = pbw_view_of_wire(field->message, pbw_record_payload(&record));
      PBW_TRY(add_nested(self, &element, &trail, depth + (field->kind == PBW_KIND_LIST), whole));
    }
  }
  return PBW_OK;
}

static pbw_status add_message(pbw_relocation* self, const pbw_view* message, const pbw_trail* trail,
                              uint64_t depth) {
  pbw_reader* reader = self->reader;
  if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, message);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  move how = {0};
  pbw_status status =
      pbw_type_has_external_data(message->type) ? decide(self, message, trail, &how) : PBW_OK;
  if (status == PBW_OK)
    status = how.tensor ? add_moved(self, &how) : add_records(self, message, trail, depth);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

pbw_status pbw_relocation_plan(pbw_relocation* self, const pbw_view* message) {
  pbw_arena_init(&self->arena, self->reader->scratch.budget);
  self->releaser = pbw_page_releaser_of(self->mapping);
  return add_message(self, message, NULL, 0);
}

void pbw_relocation_free(pbw_relocation* self) { pbw_arena_free(&self->arena); }
