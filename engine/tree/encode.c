// A length comes before what it measures. Small regions are therefore written to memory, where
// their lengths are patched in, and a first pass measures the few large ones so that they can
// stream. A tree of moderate size skips that pass and goes to memory whole, since it takes more
// memory itself.
#include "engine/tree/encode.h"

#include <inttypes.h>

#include "engine/base/plain.h"
#include "engine/tree/canonical.h"
#include "engine/view/tree_backend.h"

enum { kLargeRegion = 64 << 10, kLargeTree = 64 << 20, kNumbersAtOnce = 64 };

typedef struct large_region {
  uint64_t ordinal;  // Among all regions, in the order they begin.
  uint64_t size;
} large_region;

typedef struct encoder {
  pbw_reader* reader;
  pbw_out* out;  // NULL while measuring, else `target` or `pending`.
  pbw_out* target;
  uint64_t measured;
  uint64_t next_ordinal;
  uint64_t depth;
  PBW_VECTOR(large_region) large;
  size_t next_large;
  size_t most_pending;  // Beyond this, the pass gives up with PBW_END.
  pbw_out pending;
} encoder;

// Something that has its length before it.
typedef struct region {
  uint64_t start;
  bool is_patched;
  bool is_outermost;  // Of those that are patched.
} region;

static pbw_status put_message(encoder* e, const pbw_view* message);

PBW_INLINE bool has_room(const encoder* e, size_t size) {
  return pbw_out_bytes(&e->pending).size + size <= e->most_pending;
}

PBW_INLINE void put_varint(encoder* e, uint64_t value) {
  if (e->out) {
    pbw_out_varint(e->out, value);
  } else {
    e->measured += pbw_varint_size(value);
  }
}

PBW_INLINE void put_bytes(encoder* e, const void* data, size_t size) {
  if (e->out) {
    pbw_out_write(e->out, data, size);
  } else {
    e->measured += size;
  }
}

// `bits` are those of the value's view.
PBW_INLINE void put_number(encoder* e, const pbw_field* field, uint64_t bits) {
  switch (PBW_TAG_WIRE_TYPE(field->tag)) {
    case PBW_WIRE_FIXED32:
      put_bytes(e, &bits, 4);
      break;
    case PBW_WIRE_FIXED64:
      put_bytes(e, &bits, 8);
      break;
    default:
      put_varint(e, pbw_wire_bits(field, bits));
  }
}

PBW_COLD static pbw_status fail_size(encoder* e, const pbw_field* field, uint64_t size) {
  return pbw_fail(e->reader->error, PBW_ERROR_LIMIT,
                  "field \"%s\" would hold %" PRIu64
                  " bytes, but protobuf readers refuse a field of 2 GiB or more",
                  pbw_field_full_name(field), size);
}

static pbw_status flush_pending(encoder* e) {
  if (e->pending.failure) return pbw_reader_fail_memory(e->reader);
  pbw_bytes bytes = pbw_out_bytes(&e->pending);
  pbw_out_write(e->target, bytes.data, bytes.size);
  e->pending.at = e->pending.begin;
  e->out = e->target;
  return PBW_OK;
}

static pbw_status begin_region(encoder* e, region* r) {
  uint64_t ordinal = e->next_ordinal++;
  *r = (region){.start = e->measured};
  if (!e->out) {
    if (e->large.count == e->large.capacity &&
        !pbw_budget_reserve(e->pending.budget, &e->large.items, &e->large.capacity,
                            e->large.count + 1, sizeof *e->large.items)) {
      return pbw_reader_fail_memory(e->reader);
    }
    e->large.items[e->large.count++] = (large_region){ordinal, 0};
  } else if (e->next_large < e->large.count && e->large.items[e->next_large].ordinal == ordinal) {
    put_varint(e, e->large.items[e->next_large++].size);
  } else {
    r->is_patched = true;
    r->is_outermost = e->out == e->target;
    e->out = &e->pending;
    pbw_out_char(e->out, 0);
    r->start = pbw_out_bytes(e->out).size;
  }
  return PBW_OK;
}

// `slot` is how many large regions were listed when this one began.
static pbw_status end_region(encoder* e, const pbw_field* field, const region* r, size_t slot) {
  if (!e->out) {
    uint64_t size = e->measured - r->start;
    if (size > PBW_MAX_WIRE_SIZE) return fail_size(e, field, size);
    e->large.items[slot].size = size;
    if (size < kLargeRegion) e->large.count = slot;
    put_varint(e, size);
    return PBW_OK;
  }
  if (!r->is_patched) return PBW_OK;
  pbw_out* out = &e->pending;
  pbw_out_reserve(out, PBW_VARINT_MAX);
  if (out->failure) return pbw_reader_fail_memory(e->reader);
  out->at = pbw_write_length_before(out->begin + r->start, out->at);
  return r->is_outermost ? flush_pending(e) : PBW_OK;
}

static pbw_status put_submessage(encoder* e, const pbw_field* field, const pbw_view* message) {
  if (e->depth++ == e->reader->limits.max_depth) return pbw_reader_fail_depth(e->reader, message);
  pbw_delimiter delimiter = pbw_field_delimiter(field);
  if (e->out) {
    e->out->at = pbw_write_opening(pbw_out_reserve(e->out, PBW_OPENING_MAX), delimiter);
  } else {
    char opening[PBW_OPENING_MAX];
    e->measured += (size_t)(pbw_write_opening(opening, delimiter) - opening);
  }
  if (!pbw_has_length(delimiter)) {
    PBW_TRY(put_message(e, message));
  } else {
    region r;
    size_t slot = e->large.count;
    PBW_TRY(begin_region(e, &r));
    PBW_TRY(put_message(e, message));
    PBW_TRY(end_region(e, field, &r, slot));
  }
  if (pbw_closing_tag(delimiter)) put_varint(e, pbw_closing_tag(delimiter));
  e->depth--;
  return PBW_OK;
}

PBW_INLINE pbw_status put_value(encoder* e, const pbw_field* field, const pbw_view* value) {
  if (PBW_UNLIKELY(!has_room(e, value->size))) return PBW_END;
  if (field->element_kind == PBW_KIND_MESSAGE) return put_submessage(e, field, value);
  put_varint(e, field->tag);
  if (PBW_TAG_WIRE_TYPE(field->tag) != PBW_WIRE_LENGTH) {
    put_number(e, field, value->unsigned_integer);
    return PBW_OK;
  }
  if (value->size > PBW_MAX_WIRE_SIZE) return fail_size(e, field, value->size);
  put_varint(e, value->size);
  put_bytes(e, value->data, value->size);
  return PBW_OK;
}

PBW_NOINLINE static pbw_status put_packed(encoder* e, const pbw_field* field,
                                          const pbw_view* list) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  uint64_t values[kNumbersAtOnce];
  size_t count;
  PBW_TRY(pbw_cursor_read(e->reader, &cursor, values, kNumbersAtOnce, &count));
  if (!count) return PBW_OK;
  put_varint(e, field->packed_tag);
  region r;
  size_t slot = e->large.count;
  PBW_TRY(begin_region(e, &r));
  while (count) {
    if (!has_room(e, 0)) return PBW_END;
    for (size_t i = 0; i < count; i++) put_number(e, field, values[i]);
    PBW_TRY(pbw_cursor_read(e->reader, &cursor, values, kNumbersAtOnce, &count));
  }
  return end_region(e, field, &r, slot);
}

PBW_NOINLINE static pbw_status put_list(encoder* e, const pbw_field* field, const pbw_view* list) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_view element;
  pbw_status status;
  while ((status = pbw_cursor_next(e->reader, &cursor, &element)) == PBW_OK) {
    PBW_TRY(put_value(e, field, &element));
  }
  return status == PBW_END ? PBW_OK : status;
}

PBW_NOINLINE static pbw_status put_map(encoder* e, const pbw_field* field, const pbw_view* map) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(e->reader, &e->reader->scratch, map, &entries));
  for (size_t i = 0; i < entries.count; i++) {
    put_varint(e, field->tag);
    region r;
    size_t slot = e->large.count;
    PBW_TRY(begin_region(e, &r));
    PBW_TRY(put_value(e, pbw_map_key(field), &entries.items[i].key));
    PBW_TRY(put_value(e, pbw_map_value(field), &entries.items[i].value));
    PBW_TRY(end_region(e, field, &r, slot));
  }
  return PBW_OK;
}

PBW_INLINE pbw_status put_field(encoder* e, const pbw_field* field, const pbw_view* value) {
  if (value->kind == PBW_KIND_MAP) return put_map(e, field, value);
  if (value->kind != PBW_KIND_LIST) return put_value(e, field, value);
  return field->is_packed ? put_packed(e, field, value) : put_list(e, field, value);
}

// ---- A tree that goes to memory: the usual fields, straight from upb's slots ----

enum { kShortString = 127 };

static pbw_status put_tree(encoder* e, const pbw_type* type, const upb_Message* tree);
static pbw_status put_members(encoder* e, pbw_view view);

static PBW_NOINLINE pbw_status put_rare_value(encoder* e, const pbw_field* field,
                                              const pbw_view* value) {
  return put_value(e, field, value);
}

// As put_value, for the value at `index` in an array of the field's values.
PBW_INLINE pbw_status put_slot(encoder* e, const pbw_field* field, const void* slots,
                               size_t index) {
  pbw_out* out = &e->pending;
  pbw_view value;
  pbw_view_of_slot(field, slots, index, &value);
  if (PBW_UNLIKELY(value.size > kShortString || !has_room(e, 0))) {
    pbw_view copy = value;
    return put_rare_value(e, field, &copy);
  }
  char* at = pbw_write_varint(pbw_out_reserve(out, 2 * PBW_VARINT_MAX + kShortString), field->tag);
  if (field->element_kind < PBW_KIND_STRING) {
    uint64_t bits = pbw_wire_bits(field, value.unsigned_integer);
    out->at = PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_VARINT
                  ? pbw_write_varint(at, bits)
                  : pbw_write_bits(at, field->tag, bits);
    return PBW_OK;
  }
  *at++ = (char)value.size;
  if (field->element_kind != PBW_KIND_MESSAGE) {
    pbw_copy_short(at, value.data, value.size);
    out->at = at + value.size;
    return PBW_OK;
  }
  if (e->depth++ == e->reader->limits.max_depth)
    return pbw_reader_fail_depth(e->reader, &(pbw_view){0});
  out->at = at;
  size_t start = pbw_out_bytes(out).size;
  e->next_ordinal++;
  PBW_TRY(put_tree(e, field->message, value.tree));
  e->depth--;
  pbw_out_reserve(out, PBW_VARINT_MAX);
  if (out->failure) return pbw_reader_fail_memory(e->reader);
  out->at = pbw_write_length_before(out->begin + start, out->at);
  return PBW_OK;
}

static PBW_NOINLINE pbw_status put_rare_field(encoder* e, const pbw_field* field,
                                              const upb_Message* tree) {
  pbw_view value;
  pbw_tree_get(tree, field, &value);
  if (value.kind == PBW_KIND_NULL) return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&e->reader->scratch);
  PBW_TRY(put_field(e, field, &value));
  pbw_arena_release(&e->reader->scratch, mark);
  return PBW_OK;
}

// upb's accessors for a known kind are plain loads.
PBW_INLINE upb_MessageValue slot_of(const upb_Message* tree, const pbw_field* field) {
  upb_MessageValue slot = upb_MessageValue_Zero();
  if (field->kind == PBW_KIND_MESSAGE) {
    slot.msg_val = upb_Message_GetMessage(tree, field->layout);
  } else if (field->kind >= PBW_KIND_STRING) {
    slot.str_val = upb_Message_GetString(tree, field->layout, slot.str_val);
  } else if (field->type == PBW_TYPE_INT64) {
    slot.int64_val = upb_Message_GetInt64(tree, field->layout, 0);
  } else if (field->type == PBW_TYPE_INT32 || field->type == PBW_TYPE_ENUM) {
    slot.int32_val = upb_Message_GetInt32(tree, field->layout, 0);
  } else {
    slot = upb_Message_GetField(tree, field->layout, slot);
  }
  return slot;
}

static pbw_status put_tree(encoder* e, const pbw_type* type, const upb_Message* tree) {
  if (PBW_UNLIKELY(!tree || upb_Message_HasUnknown(tree) || type->extension_count))
    return put_members(e, pbw_view_of_tree(type, tree));
  // Decoding lays a tree out in the order of this walk.
  pbw_prefetch_ahead((const char*)tree);
  for (const pbw_field *field = type->fields, *end = field + type->field_count; field < end;
       field++) {
    if (field->kind == PBW_KIND_LIST) {
      const upb_Array* array = upb_Message_GetArray(tree, field->layout);
      if (!array) continue;
      if (field->is_packed || field->type == PBW_TYPE_GROUP) {
        PBW_TRY(put_rare_field(e, field, tree));
        continue;
      }
      for (size_t i = 0, count = upb_Array_Size(array); i < count; i++)
        PBW_TRY(put_slot(e, field, upb_Array_DataPtr(array), i));
    } else if (!field->has_presence || upb_Message_HasBaseField(tree, field->layout)) {
      if (field->kind == PBW_KIND_MAP || field->type == PBW_TYPE_GROUP) {
        PBW_TRY(put_rare_field(e, field, tree));
        continue;
      }
      upb_MessageValue slot = slot_of(tree, field);
      pbw_view value;
      pbw_view_of_slot(field, &slot, 0, &value);
      if (!pbw_is_implied(field, &value)) PBW_TRY(put_slot(e, field, &slot, 0));
    }
  }
  return PBW_OK;
}

// ---- Any message ----

static pbw_status put_message(encoder* e, const pbw_view* message) {
  if (message->backend == PBW_BACKEND_TREE && e->out == &e->pending)
    return put_tree(e, message->type, message->tree);
  return put_members(e, *message);
}

static PBW_NOINLINE pbw_status put_members(encoder* e, pbw_view view) {
  const pbw_view* message = &view;
  pbw_arena* scratch = &e->reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(e->reader, scratch, message, &members));
  for (size_t i = 0; i < members.count; i++) {
    PBW_TRY(put_field(e, members.items[i].field, &members.items[i].value));
  }
  if (members.has_unknown) {
    pbw_spans unknown = {0};
    PBW_TRY(pbw_view_unknown(e->reader, scratch, message, &unknown));
    for (size_t i = 0; i < unknown.count; i++) {
      if (!has_room(e, unknown.items[i].size)) return PBW_END;
      put_bytes(e, unknown.items[i].data, unknown.items[i].size);
    }
  }
  pbw_arena_release(scratch, mark);
  return PBW_OK;
}

static pbw_status run_pass(encoder* e, pbw_out* out, const pbw_view* message) {
  e->out = out;
  e->next_ordinal = e->depth = 0;
  return put_message(e, message);
}

static pbw_status run_passes(encoder* e, const pbw_view* message) {
  const pbw_limits* limits = &e->reader->limits;
  bool is_wire = message->backend == PBW_BACKEND_WIRE;
  bool is_tree = message->backend == PBW_BACKEND_TREE;
  size_t most_in_memory = PBW_MIN((uint64_t)kLargeTree, limits->max_memory / 64);
  if (is_wire) {
    pbw_arena* scratch = &e->reader->scratch;
    pbw_mark mark = pbw_arena_mark(scratch);
    pbw_bytes ready = pbw_as_canonical(message->type, pbw_view_bytes(message), limits->max_depth,
                                       most_in_memory, scratch);
    e->out = e->target;
    put_bytes(e, ready.data, ready.size);
    pbw_arena_release(scratch, mark);
    if (ready.data) return PBW_OK;
  }
  if (e->target && (is_tree || (is_wire && message->size < kLargeRegion))) {
    if (is_tree) e->most_pending = most_in_memory;
    pbw_status status = run_pass(e, &e->pending, message);
    if (status != PBW_END) return status == PBW_OK ? flush_pending(e) : status;
    e->pending.at = e->pending.begin;
    e->most_pending = SIZE_MAX;
  }
  PBW_TRY(run_pass(e, NULL, message));
  return e->target ? run_pass(e, e->target, message) : PBW_OK;
}

// `out` is NULL to measure only.
static pbw_status encode(pbw_reader* reader, const pbw_view* message, pbw_out* out,
                         uint64_t* size) {
  encoder e;
  memset(&e, 0, offsetof(encoder, pending));
  e.reader = reader;
  e.target = out;
  e.most_pending = SIZE_MAX;
  pbw_out_init_memory(&e.pending, reader->scratch.budget);
  bool use_hints = reader->use_hints;
  reader->use_hints = false;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);

  pbw_status status = run_passes(&e, message);

  pbw_arena_release(&reader->scratch, mark);
  reader->use_hints = use_hints;
  pbw_budget_free(e.pending.budget, e.large.items, e.large.capacity * sizeof *e.large.items);
  pbw_out_free(&e.pending);
  if (size) *size = e.measured;
  return status;
}

pbw_status pbw_encode(pbw_reader* reader, const pbw_view* message, pbw_out* out) {
  return encode(reader, message, out, NULL);
}

pbw_status pbw_encoded_size(pbw_reader* reader, const pbw_view* message, uint64_t* size) {
  return encode(reader, message, NULL, size);
}
