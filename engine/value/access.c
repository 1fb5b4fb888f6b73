#include "engine/value/access.h"

#include <math.h>

#include "engine/format/common/base64.h"
#include "engine/format/common/hex.h"
#include "engine/value/characters.h"
#include "engine/value/compare.h"
#include "engine/value/elements.h"
#include "engine/value/keys.h"
#include "engine/value/number.h"
#include "engine/value/splice.h"
#include "engine/value/unknown.h"
#include "engine/value/well_known.h"

// ---- Messages ----

const pbw_field* pbw_field_named(const pbw_type* type, pbw_bytes name) {
  const pbw_field* field = pbw_type_field_by_name(type, name.data, name.size);
  if (!field) field = pbw_type_field_by_json_name(type, name.data, name.size);
  for (uint32_t i = 0; !field && i < type->extension_count; i++) {
    if (pbw_bytes_equal(type->extensions[i]->name, name)) field = type->extensions[i];
  }
  return field ? &type->fields[field->index] : NULL;
}

pbw_status pbw_require_field(pbw_runtime* runtime, const pbw_type* type, pbw_bytes name,
                             const pbw_field** field) {
  if ((*field = pbw_field_named(type, name))) return PBW_OK;
  if (runtime->is_quiet) return pbw_raise(runtime, PBW_ERROR_NOT_FOUND, "no such field");
  pbw_error* error = NULL;
  pbw_status status = pbw_type_find_field(type, name.data, name.size, field, &error);
  return status == PBW_OK ? PBW_OK : pbw_raise_error(runtime, status, error);
}

pbw_status pbw_require_type(pbw_runtime* runtime, const pbw_item* near, const pbw_item* name,
                            const pbw_type** type) {
  const pbw_view* input = &pbw_feed_state_of(runtime, near)->feed.view;
  if (!input->kind) input = &pbw_runtime_current_input(runtime)->feed.view;
  const pbw_type* known = pbw_item_is_message(near) ? near->view.type
                          : input->kind             ? input->type
                                                    : runtime->settings->type;
  if (name->view.kind != PBW_KIND_STRING) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "expected the name of a message type, not %s",
                     pbw_describe_item(runtime, name));
  }
  if (!known) {
    return pbw_raise(runtime, PBW_ERROR_NOT_FOUND, "there is no schema to find \"%.*s\" in",
                     PBW_QUOTE(pbw_item_bytes(name)));
  }
  pbw_error* error = NULL;
  pbw_status status =
      pbw_schema_find_type(known->schema->owner, name->view.data, name->view.size, type, &error);
  return status == PBW_OK ? PBW_OK : pbw_raise_error(runtime, status, error);
}

pbw_status pbw_item_field(pbw_runtime* runtime, const pbw_item* message, const pbw_field* field,
                          pbw_item* value) {
  if (message->view.kind == PBW_ITEM_PATCH) {
    const pbw_item* patched = pbw_patch_find(message, field);
    if (patched) {
      *value = pbw_item_copy(patched);
      return PBW_OK;
    }
    message = &message->cell->items[0];
  }
  pbw_view view;
  PBW_TRY(pbw_view_get(pbw_reader_of(runtime, message), &message->view, field, &view));
  *value = pbw_item_within(message, &view);
  return PBW_OK;
}

pbw_status pbw_item_which(pbw_runtime* runtime, const pbw_item* message, const pbw_oneof* oneof,
                          const pbw_field** member) {
  bool is_patch = message->view.kind == PBW_ITEM_PATCH;
  const pbw_item* base = is_patch ? &message->cell->items[0] : message;
  PBW_TRY(pbw_view_which(pbw_reader_of(runtime, base), &base->view, oneof, member));
  if (is_patch && *member && pbw_patch_find(message, *member)) *member = NULL;
  for (size_t i = 1; is_patch && i < message->cell->count; i += 2) {
    const pbw_field* field = message->cell->items[i].view.field;
    bool is_member = field->oneof && field->oneof->index == oneof->index;
    if (is_member && message->cell->items[i + 1].view.kind) *member = field;
  }
  return PBW_OK;
}

pbw_status pbw_item_flatten(pbw_runtime* runtime, pbw_item* item) {
  if (item->view.kind != PBW_ITEM_PATCH) return PBW_OK;
  PBW_HELD bytes = {0};
  PBW_TRY(pbw_splice_to_string(runtime, item, &bytes));
  bytes.view = pbw_view_of_wire(item->view.type, pbw_item_bytes(&bytes));
  pbw_item_set(item, pbw_item_take(&bytes));
  return PBW_OK;
}

pbw_status pbw_item_unpack(pbw_runtime* runtime, const pbw_item* message, pbw_item* content) {
  const pbw_type* type = message->view.type;
  if (!pbw_type_is_any(type)) return PBW_OK;
  if (message->view.kind == PBW_ITEM_PATCH) {
    const pbw_item* value = pbw_patch_find(message, &type->fields[1]);
    if (value && pbw_item_is_message(value)) {
      *content = pbw_item_copy(value);
      return PBW_OK;
    }
  }
  PBW_HELD any = pbw_item_copy(message);
  PBW_TRY(pbw_item_flatten(runtime, &any));
  pbw_view view;
  PBW_TRY(pbw_view_unpack_any(pbw_reader_of(runtime, &any), &any.view, &view, NULL));
  *content = pbw_item_within(&any, &view);
  return PBW_OK;
}

pbw_status pbw_item_open(pbw_runtime* runtime, pbw_item* message) {
  if (!pbw_item_is_message(message)) return PBW_OK;
  PBW_HELD content = {0};
  PBW_TRY(pbw_item_unpack(runtime, message, &content));
  if (content.view.kind) pbw_item_set(message, pbw_item_take(&content));
  return PBW_OK;
}

pbw_status pbw_resolve_name(pbw_runtime* runtime, const pbw_item* message, pbw_bytes name,
                            pbw_item* content, const pbw_field** field) {
  const pbw_type* type = message->view.type;
  if (pbw_type_is_any(type)) {
    if (pbw_bytes_equal(name, pbw_bytes_of("@type"))) {
      *field = &type->fields[0];
      return PBW_OK;
    }
    PBW_TRY(pbw_item_unpack(runtime, message, content));
    // The Any's own fields stay within reach, unless those of its content hide them.
    if (content->view.kind &&
        (pbw_field_named(content->view.type, name) || !pbw_field_named(type, name))) {
      return pbw_require_field(runtime, content->view.type, name, field);
    }
    pbw_item_release(content);
  }
  return pbw_require_field(runtime, type, name, field);
}

// The keys of one message or map are distinct, so they need no search.
static pbw_status push_member(pbw_runtime* runtime, pbw_item* object, pbw_item key,
                              pbw_item value) {
  PBW_HELD held = value;
  if (held.view.kind == PBW_KIND_ENUM || pbw_item_is_time(&held))
    held.view.flags |= PBW_ITEM_UNNAMED;
  PBW_TRY(pbw_container_push(runtime, object, key));
  return pbw_container_push(runtime, object, pbw_item_take(&held));
}

// A SPARSE object is never empty.
static bool is_set(const pbw_item* value) {
  bool is_container = value->view.kind == PBW_ITEM_ARRAY || value->view.kind == PBW_ITEM_OBJECT;
  return is_container ? value->cell->count > 0 : value->view.kind != PBW_KIND_NULL;
}

// Merges the original's members with those of a patch, by number.
static pbw_status push_patched(pbw_runtime* runtime, const pbw_item* patch,
                               const pbw_members* members, pbw_item* object) {
  const pbw_type* type = patch->view.type;
  size_t next = 0;
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    const pbw_view* original = NULL;
    if (next < members->count && members->items[next].field->number == field->number) {
      original = &members->items[next++].value;
    }
    const pbw_item* patched = pbw_patch_find(patch, field);
    if (patched ? !is_set(patched) : !original) continue;
    PBW_TRY(push_member(
        runtime, object, pbw_item_text(field->name),
        patched ? pbw_item_copy(patched) : pbw_item_within(&patch->cell->items[0], original)));
  }
  return PBW_OK;
}

static pbw_status expand_message(pbw_runtime* runtime, const pbw_item* item, pbw_item* object) {
  PBW_HELD content = {0};
  PBW_TRY(pbw_item_unpack(runtime, item, &content));
  const pbw_item* message = content.view.kind ? &content : item;
  const pbw_item* base = message->view.kind == PBW_ITEM_PATCH ? &message->cell->items[0] : message;
  pbw_members members;
  PBW_TRY(pbw_view_members(pbw_reader_of(runtime, base), pbw_runtime_scratch(runtime), &base->view,
                           &members));
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 2 * members.count, object));
  if (content.view.kind) {
    PBW_HELD url = {0};
    PBW_TRY(pbw_item_field(runtime, item, &item->view.type->fields[0], &url));
    PBW_TRY(push_member(runtime, object, pbw_item_word("@type"), pbw_item_take(&url)));
  }
  if (base != message) return push_patched(runtime, message, &members, object);
  for (size_t i = 0; i < members.count; i++) {
    PBW_TRY(push_member(runtime, object, pbw_item_text(members.items[i].field->name),
                        pbw_item_within(base, &members.items[i].value)));
  }
  return PBW_OK;
}

// ---- Maps and lists ----

bool pbw_map_key_of(const pbw_field* map, const pbw_item* key, pbw_view* typed) {
  uint8_t kind = pbw_map_key(map)->element_kind;
  pbw_item parsed = *key;
  if (key->view.kind == PBW_KIND_STRING && kind != PBW_KIND_STRING) {
    pbw_bytes text = pbw_item_bytes(key);
    bool is_true = pbw_bytes_equal(text, pbw_bytes_of("true"));
    if (is_true || pbw_bytes_equal(text, pbw_bytes_of("false"))) {
      parsed = pbw_item_bool(is_true);
    } else if (!pbw_number_parse(text, &parsed)) {
      return false;
    }
  }
  *typed = parsed.view;
  if (kind == PBW_KIND_STRING || kind == PBW_KIND_BOOL) return parsed.view.kind == kind;
  if (!pbw_item_is_numeric(&parsed)) return false;
  pbw_wide number = pbw_item_truncate(&parsed);
  if (!pbw_item_is_integer(&parsed) && (double)number != pbw_item_double(&parsed)) return false;
  *typed = (pbw_view){.kind = kind, .integer = (int64_t)number};
  return kind == PBW_KIND_INT ? number <= INT64_MAX : number >= 0;
}

pbw_status pbw_map_key_name(pbw_runtime* runtime, const pbw_item* owner, const pbw_view* typed,
                            pbw_item* name) {
  if (typed->kind == PBW_KIND_STRING) {
    *name = pbw_item_within(owner, typed);
  } else if (typed->kind == PBW_KIND_BOOL) {
    *name = pbw_item_word(typed->integer ? "true" : "false");
  } else {
    char text[PBW_NUMBER_MAX];
    char* end = typed->kind == PBW_KIND_INT ? pbw_format_int(text, typed->integer)
                                            : pbw_format_uint(text, typed->unsigned_integer);
    return pbw_string_copy(runtime, (pbw_bytes){text, (size_t)(end - text)}, name);
  }
  return PBW_OK;
}

static pbw_status expand_map(pbw_runtime* runtime, const pbw_item* map, pbw_item* object) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(pbw_reader_of(runtime, map), pbw_runtime_scratch(runtime), &map->view,
                           &entries));
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 2 * entries.count, object));
  object->view.field = map->view.field;
  for (size_t i = 0; i < entries.count; i++) {
    PBW_HELD name = {0};
    PBW_TRY(pbw_map_key_name(runtime, map, &entries.items[i].key, &name));
    PBW_TRY(pbw_container_push(runtime, object, pbw_item_take(&name)));
    PBW_TRY(pbw_container_push(runtime, object, pbw_item_within(map, &entries.items[i].value)));
  }
  return PBW_OK;
}

// The elements from `from` up to `to`, or to the end.
static pbw_status expand_list(pbw_runtime* runtime, const pbw_item* list, size_t from, size_t to,
                              pbw_item* array) {
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 4, array));
  pbw_reader* reader = pbw_reader_of(runtime, list);
  pbw_cursor cursor;
  PBW_TRY(pbw_cursor_init_at(reader, &cursor, &list->view, from));
  for (size_t i = from; i < to; i++) {
    pbw_view element;
    pbw_status status = pbw_cursor_next(reader, &cursor, &element);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    PBW_TRY(pbw_container_push(runtime, array, pbw_item_within(list, &element)));
  }
  return PBW_OK;
}

pbw_status pbw_item_expand(pbw_runtime* runtime, pbw_item* item) {
  uint8_t kind = item->view.kind;
  if (kind == PBW_ITEM_SPARSE) pbw_object_close_gaps(item);
  if (kind == PBW_ITEM_ELEMENTS) {
    PBW_HELD elements = pbw_item_take(item);
    return pbw_elements_slice(runtime, &elements, 0, elements.view.size, item);
  }
  if (kind != PBW_KIND_LIST && kind != PBW_KIND_MAP && !pbw_item_is_message(item)) return PBW_OK;
  PBW_HELD expanded = {0};
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(runtime));
  pbw_status status = kind == PBW_KIND_LIST  ? expand_list(runtime, item, 0, SIZE_MAX, &expanded)
                      : kind == PBW_KIND_MAP ? expand_map(runtime, item, &expanded)
                                             : expand_message(runtime, item, &expanded);
  pbw_arena_release(pbw_runtime_scratch(runtime), mark);
  if (status == PBW_OK) pbw_item_set(item, pbw_item_take(&expanded));
  return status;
}

pbw_status pbw_item_simplify(pbw_runtime* runtime, pbw_item* item) {
  if (item->view.kind == PBW_KIND_ENUM) {
    const pbw_enum_value* value = pbw_item_enum_value(item);
    pbw_item_set(item, value ? pbw_item_text((pbw_bytes){value->name, value->name_size})
                             : pbw_item_int(item->view.integer));
  } else if (item->view.kind == PBW_KIND_BYTES) {
    pbw_out out;
    pbw_out_init_memory(&out, &runtime->budget);
    (item->view.flags & PBW_VIEW_HEX ? pbw_out_hex : pbw_out_base64)(&out, item->view.data,
                                                                     item->view.size);
    pbw_item_release(item);
    return pbw_string_from_out(runtime, PBW_OK, &out, item);
  }
  return PBW_OK;
}

pbw_status pbw_item_to_key(pbw_runtime* runtime, pbw_item* item) {
  if (PBW_LIKELY(item->view.kind == PBW_KIND_STRING)) return PBW_OK;
  PBW_TRY(pbw_item_to_scalar(runtime, item));
  return pbw_item_simplify(runtime, item);
}

pbw_status pbw_string_from_hex(pbw_runtime* runtime, const pbw_item* string, pbw_item* bytes) {
  char* data = NULL;
  PBW_TRY(pbw_string_new(runtime, string->view.size / 2, &data, bytes));
  bytes->view.kind = PBW_KIND_BYTES;
  const char* fault;
  if (pbw_hex_decode(data, string->view.data, string->view.size, &fault)) return PBW_OK;
  return pbw_raise(runtime, PBW_ERROR_TYPE, "%s is not hex, which has two digits for each byte",
                   pbw_describe_item(runtime, string));
}

pbw_status pbw_string_from_base64(pbw_runtime* runtime, const pbw_item* string, pbw_item* bytes) {
  char* data = NULL;
  PBW_TRY(pbw_string_new(runtime, pbw_base64_room(string->view.size), &data, bytes));
  const char* fault;
  char* end = string->view.size
                  ? pbw_base64_decode(data, string->view.data, string->view.size, &fault)
                  : data;
  if (!end) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "%s is not base64; for text as bytes, use @base64",
                     pbw_describe_item(runtime, string));
  }
  bytes->view.kind = PBW_KIND_BYTES;
  bytes->view.size = (size_t)(end - data);
  return PBW_OK;
}

// ---- Indexing ----

pbw_status pbw_item_length(pbw_runtime* runtime, const pbw_item* item, size_t* length) {
  switch (item->view.kind) {
    case PBW_KIND_BYTES:
    case PBW_ITEM_SPARSE:
    case PBW_ITEM_ELEMENTS:
      *length = item->view.size;
      return PBW_OK;
    case PBW_KIND_STRING:
      *length = pbw_string_length(runtime, item);
      return PBW_OK;
    case PBW_KIND_ENUM:
      *length = pbw_item_enum_value(item)->name_size;
      return PBW_OK;
    case PBW_KIND_LIST:
    case PBW_KIND_MAP:
      return pbw_view_count(pbw_reader_of(runtime, item), &item->view, length);
    default: {
      PBW_HELD expanded = pbw_item_copy(item);
      PBW_TRY(pbw_item_expand(runtime, &expanded));
      *length = expanded.cell->count >> (expanded.view.kind == PBW_ITEM_OBJECT);
      return PBW_OK;
    }
  }
}

pbw_status pbw_raise_index(pbw_runtime* runtime, const pbw_item* item, const pbw_item* key) {
  if (key->view.kind == PBW_KIND_STRING) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "cannot index %s with \"%.*s\"",
                     pbw_describe_item(runtime, item), PBW_QUOTE(pbw_item_bytes(key)));
  }
  return pbw_raise(runtime, PBW_ERROR_TYPE, "cannot index %s with %s",
                   pbw_describe_item(runtime, item), pbw_describe_item(runtime, key));
}

int64_t pbw_resolve_index(const pbw_item* number, size_t count) {
  if (!pbw_item_is_integer(number) && isnan(pbw_item_double(number))) return -1;
  pbw_wide index = PBW_MIN(pbw_item_truncate(number), (pbw_wide)INT64_MAX);
  return (int64_t)(index < 0 ? index + (pbw_wide)count : index);
}

static pbw_status resolve_bound(pbw_runtime* runtime, const pbw_item* bound, size_t count,
                                bool is_end, size_t* index) {
  if (!bound || (bound->view.kind && !pbw_item_is_numeric(bound))) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "the start and end of a slice must be numbers");
  }
  double at = bound->view.kind ? pbw_item_double(bound) : NAN;
  if (isnan(at)) at = is_end ? (double)count : 0;
  if (at < 0) at += (double)count;
  *index = at <= 0 ? 0 : at >= (double)count ? count : (size_t)(is_end ? ceil(at) : at);
  return PBW_OK;
}

pbw_status pbw_resolve_slice(pbw_runtime* runtime, const pbw_item* key, size_t count, size_t* from,
                             size_t* to) {
  PBW_TRY(resolve_bound(runtime, pbw_object_find(key, pbw_bytes_of("start")), count, false, from));
  PBW_TRY(resolve_bound(runtime, pbw_object_find(key, pbw_bytes_of("end")), count, true, to));
  *to = PBW_MAX(*from, *to);
  return PBW_OK;
}

static pbw_status slice(pbw_runtime* runtime, pbw_item* item, const pbw_item* key, pbw_item* part) {
  if (item->view.kind == PBW_KIND_ENUM) PBW_TRY(pbw_item_simplify(runtime, item));
  size_t count = 0, from = 0, to = 0;
  PBW_TRY(pbw_item_length(runtime, item, &count));
  PBW_TRY(pbw_resolve_slice(runtime, key, count, &from, &to));
  switch (item->view.kind) {
    case PBW_KIND_STRING:
      *part = pbw_string_slice(runtime, item, from, to);
      return PBW_OK;
    case PBW_KIND_BYTES:
      *part = pbw_item_part(item, from, to);
      return PBW_OK;
    case PBW_KIND_LIST:
      return expand_list(runtime, item, from, to, part);
    case PBW_ITEM_ELEMENTS:
      return pbw_elements_slice(runtime, item, from, to, part);
    default:
      PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, to - from, part));
      for (size_t i = from; i < to; i++) {
        PBW_TRY(pbw_container_push(runtime, part, pbw_item_copy(&item->cell->items[i])));
      }
      return PBW_OK;
  }
}

static pbw_status index_array(pbw_runtime* runtime, const pbw_item* item, const pbw_item* key,
                              pbw_item* element) {
  if (item->view.kind == PBW_ITEM_ARRAY) {
    uint64_t index = (uint64_t)pbw_resolve_index(key, item->cell->count);
    if (index < item->cell->count) *element = pbw_item_copy(&item->cell->items[index]);
    return PBW_OK;
  }
  if (item->view.kind == PBW_ITEM_ELEMENTS) {
    uint64_t index = (uint64_t)pbw_resolve_index(key, item->view.size);
    PBW_HELD one = {0};
    if (index >= item->view.size) return PBW_OK;
    PBW_TRY(pbw_elements_slice(runtime, item, index, index + 1, &one));
    *element = pbw_item_copy(one.cell->items);
    return PBW_OK;
  }
  pbw_reader* reader = pbw_reader_of(runtime, item);
  size_t count = 0;
  if (pbw_item_truncate(key) < 0) PBW_TRY(pbw_view_count(reader, &item->view, &count));
  int64_t index = pbw_resolve_index(key, count);
  if (index < 0) return PBW_OK;
  pbw_view view;
  PBW_TRY(pbw_view_element(reader, &item->view, (size_t)index, &view));
  *element = pbw_item_within(item, &view);
  return PBW_OK;
}

static pbw_status index_message(pbw_runtime* runtime, const pbw_item* item, const pbw_item* key,
                                pbw_item* value) {
  bool is_name = key->view.kind == PBW_KIND_STRING;
  bool is_unknown = is_name && pbw_is_unknown_fields_key(pbw_item_bytes(key));
  bool is_elements = is_name && pbw_is_elements_key(pbw_item_bytes(key));
  if (PBW_UNLIKELY(is_unknown || is_elements || item->view.type->well_known)) {
    PBW_HELD opened = pbw_item_copy(item);
    PBW_TRY(pbw_item_open(runtime, &opened));
    if (is_unknown) return pbw_item_unknown_fields(runtime, &opened, value);
    if (is_elements && !pbw_is_json_key(item, key))
      return pbw_item_elements(runtime, &opened, value);
    if (pbw_is_json_key(item, key)) {
      bool is_there = false;
      PBW_TRY(pbw_index_json(runtime, item, key, value, &is_there));
      // `.. | .name?` must not find a place in every Struct.
      return is_there || !runtime->is_quiet ? PBW_OK : pbw_raise_index(runtime, item, key);
    }
  }
  if (!is_name) return pbw_raise_index(runtime, item, key);
  PBW_HELD content = {0};
  const pbw_field* field = NULL;
  PBW_TRY(pbw_resolve_name(runtime, item, pbw_item_bytes(key), &content, &field));
  PBW_TRY(pbw_item_field(runtime, content.view.kind ? &content : item, field, value));
  if (!value->view.kind) pbw_view_unset(runtime, field, &value->view);
  return PBW_OK;
}

// Below a message that is not set, every field is unset too.
static void index_unset(pbw_runtime* runtime, const pbw_field* parent, pbw_bytes name,
                        pbw_view* value) {
  const pbw_field* field = parent->message ? pbw_field_named(parent->message, name) : NULL;
  if (!field || field->kind >= PBW_KIND_LIST) return;
  *value = (pbw_view){.flags = PBW_ITEM_UNSET, .field = field};
  if (runtime->settings->unset_as_default) pbw_view_unset(runtime, field, value);
}

static pbw_status index_object(pbw_runtime* runtime, const pbw_item* item, const pbw_item* key,
                               pbw_item* value) {
  bool is_name = key->view.kind == PBW_KIND_STRING;
  if (pbw_item_is_message(item)) return index_message(runtime, item, key, value);
  pbw_view typed = key->view;
  bool is_key = item->view.field ? pbw_map_key_of(item->view.field, key, &typed) : is_name;
  if (!is_key && !is_name) return pbw_raise_index(runtime, item, key);
  if (item->view.kind == PBW_KIND_MAP) {
    if (!is_key) return PBW_OK;
    pbw_view view;
    PBW_TRY(pbw_search_map(runtime, pbw_reader_of(runtime, item), &item->view, &typed, &view));
    *value = pbw_item_within(item, &view);
    return PBW_OK;
  }
  PBW_HELD name = {0};
  PBW_TRY(pbw_map_key_name(runtime, key, is_name ? &key->view : &typed, &name));
  const pbw_item* found = pbw_object_find(item, pbw_item_bytes(&name));
  if (found) *value = pbw_item_copy(found);
  return PBW_OK;
}

pbw_status pbw_item_index(pbw_runtime* runtime, pbw_item* item, const pbw_item* key) {
  PBW_HELD result = {0};
  PBW_HELD scalar = {0};
  if (PBW_UNLIKELY(pbw_item_well_known(key))) {
    scalar = pbw_item_copy(key);
    PBW_TRY(pbw_item_to_scalar(runtime, &scalar));
    key = &scalar;
  }
  pbw_class class_ = pbw_item_class(item);
  bool is_slice = key->view.kind == PBW_ITEM_OBJECT;
  if (class_ == PBW_CLASS_OBJECT) {
    PBW_HELD name = pbw_item_copy(key);
    PBW_TRY(pbw_item_simplify(runtime, &name));
    PBW_TRY(index_object(runtime, item, &name, &result));
  } else if (class_ == PBW_CLASS_ARRAY && pbw_item_is_numeric(key)) {
    PBW_TRY(index_array(runtime, item, key, &result));
  } else if (class_ == PBW_CLASS_ARRAY && pbw_item_class(key) == PBW_CLASS_ARRAY) {
    PBW_TRY(pbw_array_indices(runtime, item, key, &result));
  } else if ((class_ == PBW_CLASS_ARRAY || class_ == PBW_CLASS_STRING) && is_slice) {
    PBW_TRY(slice(runtime, item, key, &result));
  } else if (class_ != PBW_CLASS_NULL ||
             !(is_slice || pbw_item_is_numeric(key) || pbw_item_class(key) == PBW_CLASS_STRING)) {
    return pbw_raise_index(runtime, item, key);
  } else if ((item->view.flags & PBW_ITEM_UNSET) && key->view.kind == PBW_KIND_STRING) {
    index_unset(runtime, item->view.field, pbw_item_bytes(key), &result.view);
  }
  pbw_item_set(item, pbw_item_take(&result));
  return PBW_OK;
}
