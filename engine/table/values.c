#include "engine/table/values.h"

#include "engine/tree/encode.h"

static pbw_status get_member(pbw_runtime* runtime, const pbw_item* item, pbw_bytes name,
                             pbw_item* value) {
  if (pbw_item_is_message(item)) {
    const pbw_field* field = pbw_field_named(item->view.type, name);
    if (!field) return PBW_END;
    PBW_TRY(pbw_item_field(runtime, item, field, value));
    if (!value->view.kind && !field->has_presence)
      pbw_view_default(&runtime->root.reader, field, &value->view);
    return PBW_OK;
  }
  if (pbw_item_class(item) != PBW_CLASS_OBJECT) return PBW_END;
  PBW_HELD object = pbw_item_copy(item);
  PBW_TRY(pbw_item_expand(runtime, &object));
  const pbw_item* found = pbw_object_find(&object, name);
  if (found) *value = pbw_item_copy(found);
  return found ? PBW_OK : PBW_END;
}

pbw_status pbw_look_up(pbw_runtime* runtime, const pbw_item* item, pbw_bytes name,
                       pbw_item* value) {
  PBW_HELD within = pbw_item_copy(item);
  for (size_t size = name.size + 1; size--;) {
    if (size < name.size && name.data[size] != '.') continue;
    PBW_HELD part = {0};
    pbw_status status = get_member(runtime, &within, (pbw_bytes){name.data, size}, &part);
    if (status == PBW_END) continue;
    PBW_TRY(status);
    if (size == name.size) {
      *value = pbw_item_take(&part);
      return PBW_OK;
    }
    pbw_item_set(&within, pbw_item_take(&part));
    name = (pbw_bytes){name.data + size + 1, name.size - size - 1};
    size = name.size + 1;
  }
  return PBW_END;
}

pbw_list_walk pbw_list_walk_of(const pbw_item* list) {
  pbw_list_walk self = {.list = list};
  if (list->view.kind == PBW_KIND_LIST) pbw_cursor_init(&self.cursor, &list->view);
  return self;
}

pbw_status pbw_list_walk_next(pbw_runtime* runtime, pbw_list_walk* self, pbw_item* element) {
  const pbw_item* list = self->list;
  if (list->view.kind == PBW_KIND_LIST) {
    element->cell = list->cell;
    return pbw_cursor_next(pbw_reader_of(runtime, list), &self->cursor, &element->view);
  }
  if (self->index == list->cell->count) return PBW_END;
  *element = list->cell->items[self->index++];
  return PBW_OK;
}

pbw_status pbw_read_canonical(pbw_runtime* runtime, const pbw_item* message, pbw_bytes_reader* read,
                              void* context) {
  PBW_HELD flat = pbw_item_copy(message);
  PBW_TRY(pbw_item_flatten(runtime, &flat));
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  pbw_status status = pbw_encode(pbw_reader_of(runtime, &flat), &flat.view, &out);
  if (status == PBW_OK) status = pbw_out_finish(&out, runtime->error);
  if (status == PBW_OK) status = read(context, pbw_out_bytes(&out), true);
  pbw_out_free(&out);
  return status == PBW_END ? pbw_fail(runtime->error, PBW_ERROR_DATA, "a message is malformed")
                           : status;
}

// ---- Maps that are spread into columns ----

// Other fields of the first message are columns. The others have no other field.
bool pbw_spread_open(const pbw_spread* spread, pbw_bytes* bytes, uint64_t* unknown_count) {
  for (size_t i = 0; i + 1 < spread->length; i++) {
    pbw_bytes inner = {0};
    for (pbw_record record; bytes->size;) {
      if (!pbw_next_record(bytes, &record)) return false;
      bool is_on_path = record.tag == spread->path[i]->tag;
      if (is_on_path && inner.data) return false;
      if (is_on_path) inner = pbw_record_payload(&record);
      *unknown_count += !is_on_path && i;
    }
    *bytes = inner;
  }
  return true;
}

bool pbw_spread_take_any(const pbw_spread* spread, pbw_bytes* rest, pbw_spread_entry* entry,
                         uint64_t* unknown_count) {
  const pbw_field* map = spread->path[spread->length - 1];
  pbw_record record;
  *entry = (pbw_spread_entry){0};
  if (!pbw_next_record(rest, &record)) return false;
  if (record.tag != map->tag ||
      (map->checks_enum && pbw_classify_enum_record(map, &record) == PBW_HOLDS_UNKNOWN)) {
    *unknown_count += spread->length > 1;
    return true;
  }
  entry->key = pbw_bytes_of("");
  for (pbw_bytes fields = pbw_record_payload(&record); fields.size;) {
    if (!pbw_next_record(&fields, &record)) return false;
    if (record.tag == pbw_map_key(map)->tag) entry->key = pbw_record_payload(&record);
    if (record.tag != pbw_map_value(map)->tag) continue;
    if (entry->value.tag) return false;
    entry->value = record;
  }
  return true;
}

bool pbw_stands_for_field(const pbw_type* type) {
  for (uint32_t i = 1; i < type->field_count; i++) {
    if (!type->fields[i].oneof || type->fields[i].oneof != type->fields->oneof) return false;
  }
  return type->field_count && !type->well_known;
}

static pbw_status unwrap(pbw_runtime* runtime, pbw_item* value, pbw_shortcut* way,
                         uint64_t* unknown_count, uint64_t depth);

static pbw_status unwrap_elements(pbw_runtime* runtime, pbw_item* list, uint64_t* unknown_count,
                                  uint64_t depth) {
  PBW_TRY(pbw_item_expand(runtime, list));
  for (size_t i = 0; i < list->cell->count; i++)
    PBW_TRY(unwrap(runtime, &list->cell->items[i], &(pbw_shortcut){0}, unknown_count, depth + 2));
  return PBW_OK;
}

static pbw_status unwrap(pbw_runtime* runtime, pbw_item* value, pbw_shortcut* way,
                         uint64_t* unknown_count, uint64_t depth) {
  pbw_reader* reader = pbw_reader_of(runtime, value);
  pbw_view* view = &value->view;
  bool has_way = true;
  for (; view->kind == PBW_KIND_MESSAGE && pbw_stands_for_field(view->type); depth += 2) {
    PBW_TRY(pbw_runtime_descend(runtime, depth));
    PBW_TRY(pbw_count_unknown(reader, view, unknown_count));
    const pbw_field* field = view->type->fields;
    if (field->oneof) PBW_TRY(pbw_view_which(reader, view, field->oneof, &field));
    if (field) PBW_TRY(pbw_view_get(reader, view, field, view));
    if (!field) *view = (pbw_view){0};
    if (field && !view->kind && !field->has_presence) pbw_view_default(reader, field, view);
    if (view->kind != PBW_KIND_MESSAGE) break;
    has_way &= field->type == PBW_TYPE_MESSAGE && way->length < PBW_SHORTCUT_LENGTH;
    if (has_way) way->tags[way->length++] = field->tag;
  }
  if (view->kind != PBW_KIND_LIST) return PBW_OK;
  const pbw_type* element = view->field->message;
  if (has_way && !element && !view->field->checks_enum) way->list = view->field;
  return element && pbw_stands_for_field(element)
             ? unwrap_elements(runtime, value, unknown_count, depth)
             : PBW_OK;
}

pbw_status pbw_spread_value(pbw_runtime* runtime, const pbw_spread* spread,
                            const pbw_spread_entry* entry, pbw_item* value, pbw_shortcut* way,
                            uint64_t* unknown_count) {
  const pbw_field* field = pbw_map_value(spread->path[spread->length - 1]);
  pbw_reader* reader = pbw_reader_of(runtime, value);
  *way = (pbw_shortcut){0};
  if (!entry->value.tag) {
    pbw_view_default(reader, field, &value->view);
  } else {
    PBW_TRY(pbw_view_of_record(reader, field, &entry->value, &value->view));
    pbw_hint_if_wanted(reader, field, &value->view);
  }
  return unwrap(runtime, value, way, unknown_count, 0);
}
