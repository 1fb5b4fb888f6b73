#include "engine/rules/walk.h"

#include "engine/view/path.h"

static pbw_status walk_value(pbw_message_walk* self, const pbw_item* value, uint64_t depth);

static size_t path_size(const pbw_message_walk* self) { return pbw_out_bytes(&self->path).size; }

// Walks a value whose step was just added to the path, and cuts that back to `size`.
static pbw_status walk_below(pbw_message_walk* self, size_t size, const pbw_item* value,
                             uint64_t depth) {
  if (self->path.failure) return pbw_reader_fail_memory(self->reader);
  PBW_TRY(walk_value(self, value, depth));
  self->path.at = self->path.begin + size;
  return PBW_OK;
}

static pbw_status walk_message(pbw_message_walk* self, const pbw_item* message, uint64_t depth) {
  bool is_patch = message->view.kind == PBW_ITEM_PATCH;
  const pbw_item* base = is_patch ? &message->cell->items[0] : message;
  if (depth > self->reader->limits.max_depth)
    return pbw_reader_fail_depth(self->reader, &base->view);
  pbw_status status = self->visit(self, message);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  const pbw_type* type = base->view.type;
  size_t size = path_size(self);
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    if (!field->message || !self->leads(field->message)) continue;
    const pbw_item* patched = is_patch ? pbw_patch_find(message, field) : NULL;
    pbw_item stored = {.cell = base->cell};
    if (!patched) PBW_TRY(pbw_view_get(self->reader, &base->view, field, &stored.view));
    pbw_path_field(&self->path, field);
    PBW_TRY(walk_below(self, size, patched ? patched : &stored, depth + 1));
  }
  return PBW_OK;
}

static pbw_status walk_list(pbw_message_walk* self, const pbw_item* list, uint64_t depth) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, &list->view);
  pbw_item element = {.cell = list->cell};
  for (size_t i = 0, size = path_size(self);; i++) {
    pbw_status status = pbw_cursor_next(self->reader, &cursor, &element.view);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    pbw_path_index(&self->path, i);
    PBW_TRY(walk_below(self, size, &element, depth));
  }
}

static pbw_status walk_map(pbw_message_walk* self, const pbw_item* map, uint64_t depth) {
  pbw_arena* scratch = &self->reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  pbw_entries entries;
  pbw_status status = pbw_view_entries(self->reader, scratch, &map->view, &entries);
  for (size_t i = 0, size = path_size(self); status == PBW_OK && i < entries.count; i++) {
    pbw_path_key(&self->path, &entries.items[i].key);
    status = walk_below(self, size, &(pbw_item){entries.items[i].value, map->cell}, depth);
  }
  pbw_arena_release(scratch, mark);
  return status;
}

// A list or a map that an edit has changed.
static pbw_status walk_cell(pbw_message_walk* self, const pbw_item* container, uint64_t depth) {
  const pbw_item* items = container->cell->items;
  size_t first = pbw_item_is_pairs(container), size = path_size(self);
  for (size_t i = first; i < container->cell->count; i += 1 + first) {
    if (!pbw_item_is_message(&items[i])) continue;
    if (first) {
      pbw_path_key(&self->path, &items[i - 1].view);
    } else {
      pbw_path_index(&self->path, i);
    }
    PBW_TRY(walk_below(self, size, &items[i], depth));
  }
  return PBW_OK;
}

static pbw_status walk_value(pbw_message_walk* self, const pbw_item* value, uint64_t depth) {
  uint8_t kind = value->view.kind;
  if (pbw_item_is_message(value)) return walk_message(self, value, depth);
  if (kind == PBW_KIND_LIST) return walk_list(self, value, depth);
  if (kind == PBW_KIND_MAP) return walk_map(self, value, depth);
  return kind == PBW_ITEM_ARRAY || pbw_item_is_pairs(value) ? walk_cell(self, value, depth)
                                                            : PBW_OK;
}

pbw_status pbw_walk_messages(pbw_message_walk* walk, const pbw_item* root) {
  if (!walk->leads(root->view.type)) return PBW_OK;
  pbw_out_init_memory(&walk->path, NULL);
  pbw_status status = walk_message(walk, root, 0);
  pbw_out_free(&walk->path);
  return status;
}
