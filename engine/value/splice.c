#include "engine/value/splice.h"

#include "engine/tree/encode.h"
#include "engine/value/access.h"
#include "engine/value/coerce.h"
#include "engine/value/unknown.h"
#include "engine/view/wire_backend.h"

enum { kRoomSize = 1024 };

typedef struct splicer {
  pbw_runtime* runtime;
  pbw_rope* rope;
  uint64_t depth;
  // For each unknown field yet to come in this message, whether it stays. NULL if all do.
  const bool* keeps_unknown;
} splicer;

// A field of a patch, while its old records go by.
typedef struct change {
  const pbw_field* field;
  const pbw_item* value;
  const char* last;  // The last of those records, or NULL.
  size_t next;       // The first element that is not written yet.
  bool* is_written;  // For each entry of a map.
} change;

static pbw_status write_message(splicer* self, const pbw_item* message);

// ---- Pieces ----

static pbw_status push_piece(splicer* self, const char* data, size_t size) {
  pbw_bytes* piece = PBW_PUSH(&self->rope->arena, &self->rope->pieces);
  if (!piece) return pbw_runtime_fail_memory(self->runtime);
  *piece = (pbw_bytes){data, size};
  return PBW_OK;
}

static pbw_status refer_to(splicer* self, const char* data, size_t size) {
  pbw_spans* pieces = &self->rope->pieces;
  pbw_bytes* last = pieces->count ? &pieces->items[pieces->count - 1] : NULL;
  self->rope->size += size;
  if (!last || last->data + last->size != data) return size ? push_piece(self, data, size) : PBW_OK;
  last->size += size;
  return PBW_OK;
}

// NULL if memory ran out.
static char* take_room(splicer* self, size_t size) {
  pbw_rope* rope = self->rope;
  if (size > rope->room_size) {
    rope->room_size = PBW_MAX(size, (size_t)kRoomSize);
    if (!(rope->room = pbw_arena_alloc(&rope->arena, rope->room_size))) return NULL;
  }
  rope->room += size;
  rope->room_size -= size;
  return rope->room - size;
}

static pbw_status write_bytes(splicer* self, const void* data, size_t size) {
  if (size == 0) return PBW_OK;
  char* room = take_room(self, size);
  if (!room) return pbw_runtime_fail_memory(self->runtime);
  return refer_to(self, memcpy(room, data, size), size);
}

static pbw_status write_varint(splicer* self, uint64_t value) {
  char bytes[PBW_VARINT_MAX];
  return write_bytes(self, bytes, (size_t)(pbw_write_varint(bytes, value) - bytes));
}

// A length that is filled in once what follows it is written.
typedef struct length_prefix {
  size_t piece;
  uint64_t start;
} length_prefix;

PBW_INLINE pbw_status open_record(splicer* self, pbw_delimiter delimiter, length_prefix* prefix) {
  char opening[PBW_OPENING_MAX];
  PBW_TRY(write_bytes(self, opening, (size_t)(pbw_write_opening(opening, delimiter) - opening)));
  if (!pbw_has_length(delimiter)) return PBW_OK;
  char* room = take_room(self, PBW_VARINT_MAX);
  if (!room) return pbw_runtime_fail_memory(self->runtime);
  *prefix = (length_prefix){self->rope->pieces.count, self->rope->size};
  return push_piece(self, room, 0);
}

static pbw_status close_record(splicer* self, const pbw_field* field, length_prefix prefix) {
  uint64_t length = self->rope->size - prefix.start;
  if (length > PBW_MAX_WIRE_SIZE) {
    return pbw_fail(self->runtime->error, PBW_ERROR_LIMIT,
                    "the field \"%s\" would have %llu bytes, and other protobuf readers cannot "
                    "open one of 2 GiB or more",
                    pbw_field_full_name(field), (unsigned long long)length);
  }
  pbw_bytes* piece = &self->rope->pieces.items[prefix.piece];
  piece->size = (size_t)(pbw_write_varint((char*)piece->data, length) - piece->data);
  self->rope->size += piece->size;
  return PBW_OK;
}

// ---- Values ----

static pbw_status write_number(splicer* self, const pbw_field* field, const pbw_view* number) {
  char bytes[PBW_VARINT_MAX];
  char* end = pbw_write_bits(bytes, field->tag, pbw_wire_bits(field, pbw_view_bits(number)));
  return write_bytes(self, bytes, (size_t)(end - bytes));
}

static pbw_status write_record(splicer* self, const pbw_field* field, const pbw_item* value) {
  pbw_delimiter delimiter = pbw_field_delimiter(field);
  length_prefix prefix = {0};
  PBW_TRY(open_record(self, delimiter, &prefix));
  if (!pbw_tag_has_payload(field->tag)) return write_number(self, field, &value->view);
  PBW_TRY(pbw_item_is_message(value) ? write_message(self, value)
                                     : refer_to(self, value->view.data, value->view.size));
  if (pbw_has_length(delimiter)) PBW_TRY(close_record(self, field, prefix));
  return pbw_closing_tag(delimiter) ? write_varint(self, pbw_closing_tag(delimiter)) : PBW_OK;
}

static pbw_status write_entry(splicer* self, change* map, size_t number) {
  const pbw_item* entry = &map->value->cell->items[2 * number];
  map->is_written[number] = true;
  pbw_item key = {0};
  pbw_map_key_of(map->field, entry, &key.view);
  length_prefix prefix = {0};
  PBW_TRY(open_record(self, pbw_field_delimiter(map->field), &prefix));
  PBW_TRY(write_record(self, pbw_map_key(map->field), &key));
  PBW_TRY(write_record(self, pbw_map_value(map->field), entry + 1));
  return close_record(self, map->field, prefix);
}

// Whatever of the field is not written yet.
static pbw_status write_rest(splicer* self, change* target, bool packs) {
  const pbw_field* field = target->field;
  if (field->kind < PBW_KIND_LIST) {
    return target->value->view.kind ? write_record(self, field, target->value) : PBW_OK;
  }
  const pbw_cell* cell = target->value->cell;
  if (field->kind == PBW_KIND_MAP) {
    for (size_t i = 0; i < cell->count / 2; i++) {
      if (!target->is_written[i]) PBW_TRY(write_entry(self, target, i));
    }
    return PBW_OK;
  }
  if (target->next == cell->count) return PBW_OK;
  length_prefix prefix = {0};
  if (packs) PBW_TRY(open_record(self, (pbw_delimiter){.tag = field->packed_tag}, &prefix));
  while (target->next < cell->count) {
    const pbw_item* element = &cell->items[target->next++];
    PBW_TRY(packs ? write_number(self, field, &element->view) : write_record(self, field, element));
  }
  return packs ? close_record(self, field, prefix) : PBW_OK;
}

// ---- In the place of old records ----

typedef struct old_record {
  const pbw_item* owner;
  pbw_bytes whole;
  pbw_record parts;
} old_record;

// An element that stays is copied, and one that was deleted leaves no trace on the others.
static pbw_status replace_element(splicer* self, change* list, const old_record* old) {
  if (list->next == list->value->cell->count) return PBW_OK;
  const pbw_item* element = &list->value->cell->items[list->next];
  const pbw_item* source = element->view.kind == PBW_ITEM_PATCH ? element->cell->items : element;
  bool is_copy;
  if (pbw_view_has_payload(&source->view)) {
    uintptr_t at = (uintptr_t)source->view.data;
    if (at > (uintptr_t)(old->whole.data + old->whole.size) &&
        at <= (uintptr_t)list->last + PBW_VARINT_MAX + PBW_VARINT_MAX) {
      return PBW_OK;
    }
    is_copy = source == element && element->view.data == old->parts.payload &&
              element->view.size == old->parts.value;
  } else {
    is_copy = element->view.kind <= PBW_KIND_ENUM &&
              pbw_view_bits(&element->view) == pbw_widen(list->field, old->parts.value);
  }
  list->next++;
  return is_copy ? refer_to(self, old->whole.data, old->whole.size)
                 : write_record(self, list->field, element);
}

static pbw_status read_entry_field(pbw_reader* reader, const pbw_view* entry,
                                   const pbw_field* field, pbw_view* value) {
  PBW_TRY(pbw_view_get(reader, entry, field, value));
  if (!value->kind) pbw_view_default(reader, field, value);
  return PBW_OK;
}

// The number of the entry that has the record's key; SIZE_MAX if it is gone or already written.
static PBW_NOINLINE pbw_status match_entry(pbw_runtime* runtime, const change* map,
                                           const old_record* old, size_t* number, bool* is_same) {
  pbw_reader* reader = pbw_reader_of(runtime, old->owner);
  pbw_view entry =
      pbw_view_of_wire(map->field->message, (pbw_bytes){old->parts.payload, old->parts.value});
  pbw_view key, value;
  PBW_TRY(read_entry_field(reader, &entry, pbw_map_key(map->field), &key));
  PBW_TRY(read_entry_field(reader, &entry, pbw_map_value(map->field), &value));
  PBW_HELD name = {0};
  PBW_TRY(pbw_map_key_name(runtime, old->owner, &key, &name));
  const pbw_item* kept = pbw_object_find(map->value, pbw_item_bytes(&name));
  *number = kept ? (size_t)(kept - map->value->cell->items) / 2 : SIZE_MAX;
  if (!kept || map->is_written[*number]) {
    *number = SIZE_MAX;
    return PBW_OK;
  }
  // A patch is known to differ, and comparing it would splice it a second time.
  if (kept->view.kind == PBW_ITEM_PATCH) return PBW_OK;
  return pbw_item_same(runtime, &(pbw_item){value, old->owner->cell}, kept, is_same);
}

static pbw_status replace_entry(splicer* self, change* map, const old_record* old) {
  size_t number = SIZE_MAX;
  bool is_same = false;
  PBW_TRY(match_entry(self->runtime, map, old, &number, &is_same));
  if (number == SIZE_MAX) return PBW_OK;
  if (!is_same) return write_entry(self, map, number);
  map->is_written[number] = true;
  return refer_to(self, old->whole.data, old->whole.size);
}

// One span for each unknown field that the record has.
static pbw_status find_unknown(splicer* self, const old_record* old, pbw_spans* unknown) {
  pbw_view alone = pbw_view_of_wire(old->owner->view.type, old->whole);
  return pbw_view_unknown(pbw_reader_of(self->runtime, old->owner), &self->rope->arena, &alone,
                          unknown);
}

// Copies those that stay. The numbers that a closed enum lacks are such, and so are not for an edit
// of that field to drop.
static PBW_NOINLINE pbw_status keep_unknown(splicer* self, const old_record* old,
                                            bool* has_unknown) {
  pbw_spans unknown = {0};
  PBW_TRY(find_unknown(self, old, &unknown));
  *has_unknown = unknown.count > 0;
  for (size_t i = 0; i < unknown.count; i++) {
    bool stays = self->keeps_unknown ? *self->keeps_unknown++ : true;
    if (!stays) continue;
    PBW_TRY(refer_to(self, unknown.items[i].data, unknown.items[i].size));
  }
  return PBW_OK;
}

// A record of no changed field, in a message that loses unknown fields.
static PBW_NOINLINE pbw_status filter_unknown(splicer* self, const old_record* old) {
  pbw_spans unknown = {0};
  PBW_TRY(find_unknown(self, old, &unknown));
  if (!memchr(self->keeps_unknown, false, unknown.count)) {
    self->keeps_unknown += unknown.count;
    return refer_to(self, old->whole.data, old->whole.size);
  }
  PBW_TRY(keep_unknown(self, old, &(bool){false}));
  const pbw_field* field = pbw_field_tagged(old->owner->view.type, old->parts.tag);
  if (!field || old->parts.tag == field->tag ||
      !(pbw_classify_enum_record(field, &old->parts) & PBW_HOLDS_KNOWN)) {
    return PBW_OK;
  }
  length_prefix prefix = {0};
  PBW_TRY(open_record(self, (pbw_delimiter){.tag = field->packed_tag}, &prefix));
  uint64_t bits;
  for (const char *at = old->parts.payload, *end = at + old->parts.value;
       (at = pbw_read_varint(at, end, &bits)) != NULL;) {
    if (pbw_accepts_enum_number(field, bits)) PBW_TRY(write_varint(self, bits));
  }
  return close_record(self, field, prefix);
}

static pbw_status replace_record(splicer* self, change* target, const old_record* old) {
  const pbw_field* field = target->field;
  bool is_packed = field->kind == PBW_KIND_LIST && old->parts.tag != field->tag;
  bool is_unknown = false;
  if (field->checks_enum) PBW_TRY(keep_unknown(self, old, &is_unknown));
  if (!is_unknown && field->kind == PBW_KIND_MAP) PBW_TRY(replace_entry(self, target, old));
  if (!is_unknown && field->kind == PBW_KIND_LIST && !is_packed) {
    PBW_TRY(replace_element(self, target, old));
  }
  return is_packed || old->whole.data == target->last ? write_rest(self, target, is_packed)
                                                      : PBW_OK;
}

// ---- Messages ----

typedef struct rewrite {
  const pbw_item* base;
  pbw_view stored;  // The base, encoded if it was built.
  change* changes;  // By number.
  size_t change_count;
  size_t placed_count;  // Those before this have no new field left to place.
} rewrite;

PBW_INLINE change* change_of(const rewrite* job, pbw_record record) {
  const pbw_field* field = pbw_field_of_record(job->stored.type, &record);
  for (size_t low = 0, high = field ? job->change_count : 0; low < high;) {
    change* middle = &job->changes[(low + high) / 2];
    if (middle->field->number == field->number) return middle;
    if (middle->field->number < field->number) {
      low = (low + high) / 2 + 1;
    } else {
      high = (low + high) / 2;
    }
  }
  return NULL;
}

static PBW_NOINLINE pbw_status find_last_records(splicer* self, rewrite* job) {
  pbw_reader* reader = pbw_reader_of(self->runtime, job->base);
  for (pbw_scan scan = pbw_scan_of(&job->stored); pbw_scan_has_more(&scan);) {
    const char* start = scan.at;
    pbw_record record;
    PBW_TRY(pbw_scan_read(reader, &scan, &record));
    change* target = change_of(job, record);
    if (target) target->last = start;
  }
  return PBW_OK;
}

// A field that had no record goes before the first one with a higher number.
static pbw_status place_new_fields(splicer* self, rewrite* job, uint32_t below) {
  for (; job->placed_count < job->change_count; job->placed_count++) {
    change* target = &job->changes[job->placed_count];
    if (target->field->number >= below) break;
    if (!target->last) PBW_TRY(write_rest(self, target, target->field->is_packed));
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status encode_built(splicer* self, const pbw_item* message,
                                            pbw_view* stored) {
  pbw_runtime* runtime = self->runtime;
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  pbw_status status = pbw_encode(pbw_reader_of(runtime, message), &message->view, &out);
  *stored = pbw_view_of_wire(message->view.type, pbw_out_bytes(&out));
  stored->data = pbw_arena_copy(&self->rope->arena, stored->data, stored->size);
  if (status == PBW_OK && !stored->data) status = pbw_runtime_fail_memory(runtime);
  return pbw_out_close(&out, status, runtime->error);
}

// A required field that the original lacked too is not the edit's fault.
static PBW_NOINLINE pbw_status check_required(splicer* self, const pbw_item* patch) {
  const pbw_type* type = patch->view.type;
  const pbw_item* base = patch->cell->items;
  bool is_new = pbw_view_has_payload(&base->view) && base->view.size == 0;
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    const pbw_item* value = field->is_required ? pbw_patch_find(patch, field) : NULL;
    if (value ? !value->view.kind : field->is_required && is_new) {
      return pbw_fail(self->runtime->error, PBW_ERROR_INCOMPLETE,
                      "the edit leaves the required field \"%s\" unset",
                      pbw_field_full_name(field));
    }
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status plan_changes(splicer* self, const pbw_item* patch, rewrite* job) {
  pbw_arena* scratch = pbw_runtime_scratch(self->runtime);
  const pbw_item* unknown = pbw_patch_find(patch, &pbw_unknown_fields);
  bool* is_kept = NULL;
  if (unknown) PBW_TRY(pbw_match_unknown_fields(self->runtime, job->base, unknown, &is_kept));
  self->keeps_unknown = is_kept;
  job->change_count = patch->cell->count / 2 - (unknown != NULL);
  job->changes = PBW_NEW(scratch, change, job->change_count);
  if (!job->changes) return pbw_runtime_fail_memory(self->runtime);
  for (size_t i = 0; i < job->change_count; i++) {
    change* target = &job->changes[i];
    target->field = patch->cell->items[2 * i + 1].view.field;
    target->value = &patch->cell->items[2 * i + 2];
    if (target->field->kind != PBW_KIND_MAP) continue;
    PBW_TRY(pbw_item_expand(self->runtime, &patch->cell->items[2 * i + 2]));
    target->is_written = PBW_NEW(scratch, bool, target->value->cell->count / 2 + 1);
    if (!target->is_written) return pbw_runtime_fail_memory(self->runtime);
  }
  return find_last_records(self, job);
}

static pbw_status write_patched(splicer* self, const pbw_item* patch, rewrite* job) {
  PBW_TRY(plan_changes(self, patch, job));
  pbw_reader* reader = pbw_reader_of(self->runtime, job->base);
  for (pbw_scan scan = pbw_scan_of(&job->stored); pbw_scan_has_more(&scan);) {
    old_record old = {.owner = job->base, .whole = {scan.at, 0}};
    PBW_TRY(pbw_scan_read(reader, &scan, &old.parts));
    old.whole.size = (size_t)(scan.at - old.whole.data);
    PBW_TRY(place_new_fields(self, job, PBW_TAG_NUMBER(old.parts.tag)));
    change* target = change_of(job, old.parts);
    PBW_TRY(target                ? replace_record(self, target, &old)
            : self->keeps_unknown ? filter_unknown(self, &old)
                                  : refer_to(self, old.whole.data, old.whole.size));
  }
  return place_new_fields(self, job, UINT32_MAX);
}

static pbw_status write_message(splicer* self, const pbw_item* message) {
  bool is_patch = message->view.kind == PBW_ITEM_PATCH;
  const pbw_item* base = is_patch ? message->cell->items : message;
  rewrite job = {.base = base, .stored = base->view};
  if (!pbw_view_span_count(&job.stored)) PBW_TRY(encode_built(self, base, &job.stored));
  // An empty piece tells where the message came from, even if none of its bytes stay.
  if (self->depth && pbw_view_has_payload(&job.stored) && job.stored.data &&
      (is_patch || !job.stored.size))
    PBW_TRY(push_piece(self, job.stored.data, 0));
  if (!is_patch) {
    for (size_t i = 0; i < pbw_view_span_count(&job.stored); i++) {
      pbw_bytes span = pbw_view_span(&job.stored, i);
      PBW_TRY(refer_to(self, span.data, span.size));
    }
    return PBW_OK;
  }
  PBW_TRY(pbw_runtime_descend(self->runtime, 2 * self->depth));
  if (message->view.type->has_required) PBW_TRY(check_required(self, message));
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(self->runtime));
  const bool* parent_keeps_unknown = self->keeps_unknown;
  self->depth++;
  pbw_status status = write_patched(self, message, &job);
  self->keeps_unknown = parent_keeps_unknown;
  self->depth--;
  pbw_arena_release(pbw_runtime_scratch(self->runtime), mark);
  return status;
}

pbw_status pbw_splice(pbw_runtime* runtime, const pbw_item* message, pbw_rope* rope) {
  *rope = (pbw_rope){0};
  pbw_arena_init(&rope->arena, &runtime->budget);
  return write_message(&(splicer){.runtime = runtime, .rope = rope}, message);
}

// Needs room for rope->size bytes.
static void copy_rope(const pbw_rope* rope, char* to) {
  for (size_t i = 0; i < rope->pieces.count; i++) {
    to = mempcpy(to, rope->pieces.items[i].data, rope->pieces.items[i].size);
  }
}

pbw_status pbw_splice_to_string(pbw_runtime* runtime, const pbw_item* message, pbw_item* bytes) {
  pbw_rope rope;
  char* data = NULL;
  pbw_status status = pbw_splice(runtime, message, &rope);
  if (status == PBW_OK) status = pbw_string_new(runtime, rope.size, &data, bytes);
  if (status == PBW_OK) copy_rope(&rope, data);
  pbw_rope_free(&rope);
  return status;
}
