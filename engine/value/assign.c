// Each level reads its child, changes that, and only then makes itself writable. So a path that
// changes nothing costs no copy, and leaves the very view that was there.
#include "engine/value/assign.h"

#include <stdlib.h>

#include "engine/value/access.h"
#include "engine/value/coerce.h"
#include "engine/value/elements.h"
#include "engine/value/number.h"
#include "engine/value/tensors.h"
#include "engine/value/unknown.h"
#include "engine/value/well_known.h"

// An index far past the end is taken for a mistake, and not padded with nulls.
enum { kLargestNewIndex = 1 << 29 };

typedef struct setter {
  pbw_runtime* runtime;
  const pbw_item* keys;
  size_t count;
  pbw_item* value;        // NULL to delete.
  size_t checked;         // The first elements or pairs of `value` that are known to fit.
  const pbw_item* added;  // With those: what was added to them, which may have replaced pairs.
  bool is_stand_in;       // What is at the path is not worth comparing with.
  bool sets_something;    // Other than null.
  bool has_changed;
} setter;

// `item` is what keys[0] to keys[depth - 1] lead to.
static pbw_status set_below(setter* self, pbw_item* item, pbw_target target, size_t depth);

static bool is_unshared(const pbw_item* item, uint8_t kind) {
  return item->view.kind == kind && item->cell->references == 1;
}

static pbw_status make_writable(setter* self, pbw_item* container) {
  if (!pbw_item_is_pairs(container)) PBW_TRY(pbw_item_expand(self->runtime, container));
  return pbw_container_own(self->runtime, container);
}

// Tells remove_holes where to look. `child` is NULL for anywhere.
static void note_hole(const setter* self, const pbw_item* container, const pbw_item* child) {
  if (self->value) return;
  pbw_cell* cell = container->cell;
  size_t number = child ? (size_t)(child - cell->items) + 1 : PBW_MANY_HOLES;
  bool is_only = number < PBW_MANY_HOLES && (!cell->hole || cell->hole == number);
  cell->hole = is_only ? (uint32_t)number : PBW_MANY_HOLES;
}

// ---- Messages ----

static pbw_status set_field(setter* self, pbw_item* message, const pbw_field* field, size_t depth) {
  pbw_runtime* runtime = self->runtime;
  pbw_target target = {field, false};
  pbw_item* own = is_unshared(message, PBW_ITEM_PATCH) ? pbw_patch_find(message, field) : NULL;
  PBW_HELD child = {0};
  if (own) {
    child = pbw_item_take(own);
  } else {
    PBW_TRY(pbw_item_field(runtime, message, field, &child));
  }
  if (self->value || depth < self->count) {
    PBW_TRY(set_below(self, &child, target, depth));
  } else {
    size_t count = child.view.kind != PBW_KIND_NULL;
    if (count && field->kind >= PBW_KIND_LIST) PBW_TRY(pbw_item_length(runtime, &child, &count));
    if (count) {
      runtime->matched++;
      self->has_changed = true;
      pbw_item_release(&child);
      PBW_TRY(pbw_coerce(runtime, target, &child, 0));
    }
  }
  if (!self->has_changed) {
    if (own) *own = pbw_item_take(&child);
    return PBW_OK;
  }
  PBW_TRY(pbw_patch_put(runtime, message, field, &child));
  note_hole(self, message, NULL);
  return PBW_OK;
}

static PBW_NOINLINE pbw_status set_unknown_fields(setter* self, pbw_item* message, size_t depth) {
  pbw_runtime* runtime = self->runtime;
  PBW_HELD kept = {0};
  PBW_TRY(pbw_item_unknown_fields(runtime, message, &kept));
  if (!kept.cell->count && !self->value) return PBW_OK;
  PBW_TRY(set_below(self, &kept, (pbw_target){0}, depth));
  if (!self->has_changed) return PBW_OK;
  if (pbw_item_class(&kept) == PBW_CLASS_NULL)
    PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 0, &kept));
  if (kept.view.kind != PBW_ITEM_ARRAY) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "unknown_fields takes an array, not %s",
                     pbw_describe_item(runtime, &kept));
  }
  PBW_TRY(pbw_patch_put(runtime, message, &pbw_unknown_fields, &kept));
  note_hole(self, message, NULL);
  return PBW_OK;
}

static PBW_NOINLINE pbw_status set_elements(setter* self, pbw_item* tensor, size_t depth) {
  pbw_runtime* runtime = self->runtime;
  if (!self->value) {
    return pbw_raise(runtime, PBW_ERROR_TYPE,
                     "a tensor's elements cannot be deleted, since its shape needs them");
  }
  pbw_status status = PBW_END;
  if (depth == self->count) {
    status = pbw_tensor_assign(runtime, tensor, self->value);
  } else if (depth + 1 == self->count && self->keys[depth].view.kind == PBW_KIND_INT) {
    status = pbw_tensor_assign_one(runtime, tensor, self->keys[depth].view.integer, self->value);
  }
  if (status != PBW_END) {
    runtime->matched++;
    self->has_changed = true;
    return status;
  }
  PBW_HELD elements = {0};
  PBW_TRY(pbw_item_elements(runtime, tensor, &elements));
  PBW_TRY(set_below(self, &elements, (pbw_target){0}, depth));
  return self->has_changed ? pbw_tensor_assign(runtime, tensor, &elements) : PBW_OK;
}

// Spells the rest of a path through a Struct, a ListValue or a Value by their fields.
static pbw_status spell_json_path(setter* self, const pbw_item* message, size_t depth,
                                  pbw_item* path) {
  pbw_runtime* runtime = self->runtime;
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 3 * (self->count - depth), path));
  bool is_in_value = pbw_item_well_known(message) == kUpb_WellKnown_Value, is_in_slice = false;
  for (const pbw_item* key = self->keys + depth; key < self->keys + self->count; key++) {
    PBW_HELD plain = pbw_item_copy(key);
    PBW_TRY(pbw_item_to_key(runtime, &plain));
    bool is_name = plain.view.kind == PBW_KIND_STRING;
    if (is_in_value && !is_in_slice) {
      PBW_TRY(pbw_container_push(runtime, path,
                                 pbw_item_word(is_name ? "struct_value" : "list_value")));
    }
    if (!is_in_slice)
      PBW_TRY(pbw_container_push(runtime, path, pbw_item_word(is_name ? "fields" : "values")));
    is_in_slice = plain.view.kind == PBW_ITEM_OBJECT;
    is_in_value = true;
    PBW_TRY(pbw_container_push(runtime, path, pbw_item_take(&plain)));
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status set_in_json(setter* self, pbw_item* message, size_t depth) {
  pbw_runtime* runtime = self->runtime;
  if (self->value) {
    // Reading refuses a key that does not suit its container, where writing would switch the oneof.
    PBW_HELD part = pbw_item_copy(message);
    for (size_t i = depth; i < self->count; i++) {
      if (pbw_item_is_message(&part)) PBW_TRY(pbw_item_to_json_container(runtime, &part));
      PBW_TRY(pbw_item_index(runtime, &part, &self->keys[i]));
    }
    const pbw_type* type = message->view.type;
    if (type->well_known == kUpb_WellKnown_Struct) type = pbw_map_value(type->fields)->message;
    if (type->well_known == kUpb_WellKnown_ListValue) type = type->fields->message;
    PBW_TRY(pbw_wrap_json(runtime, type, self->value, 0));
    if (self->keys[self->count - 1].view.kind == PBW_ITEM_OBJECT) {
      PBW_TRY(pbw_item_to_json_container(runtime, self->value));
    }
  }
  PBW_HELD path = {0};
  PBW_TRY(spell_json_path(self, message, depth, &path));
  setter below = {runtime, path.cell->items, path.cell->count, self->value,
                  .sets_something = self->value};
  PBW_TRY(set_below(&below, message, (pbw_target){0}, 0));
  self->has_changed = below.has_changed;
  self->sets_something = below.sets_something;
  return PBW_OK;
}

static pbw_status set_member(setter* self, pbw_item* message, const pbw_field* field,
                             size_t depth) {
  if (field) return set_field(self, message, field, depth);
  const pbw_item* key = &self->keys[depth - 1];
  bool is_elements = key->view.kind == PBW_KIND_STRING && pbw_is_elements_key(pbw_item_bytes(key));
  return (is_elements ? set_elements : set_unknown_fields)(self, message, depth);
}

static pbw_status set_in_message(setter* self, pbw_item* message, size_t depth) {
  PBW_HELD name = pbw_item_copy(&self->keys[depth]);
  PBW_TRY(pbw_item_to_key(self->runtime, &name));
  bool is_name = name.view.kind == PBW_KIND_STRING;
  PBW_HELD content = {0};
  const pbw_field* field = NULL;
  if (is_name && pbw_is_unknown_fields_key(pbw_item_bytes(&name))) {
    PBW_TRY(pbw_item_unpack(self->runtime, message, &content));
  } else if (pbw_is_json_key(message, &name)) {
    return set_in_json(self, message, depth);
  } else if (self->keys[depth].view.kind == PBW_KIND_STRING &&
             pbw_is_elements_key(pbw_item_bytes(&name))) {
    PBW_TRY(pbw_item_unpack(self->runtime, message, &content));
  } else if (is_name) {
    PBW_TRY(pbw_resolve_name(self->runtime, message, pbw_item_bytes(&name), &content, &field));
  } else {
    return pbw_raise_index(self->runtime, message, &name);
  }
  if (!content.view.kind) return set_member(self, message, field, depth + 1);
  // The Any drops its reference to content that is a patch, so that this can change in place.
  const pbw_field* packed = &message->view.type->fields[1];
  pbw_item* own = is_unshared(message, PBW_ITEM_PATCH) ? pbw_patch_find(message, packed) : NULL;
  bool is_lent = own && own->view.kind == PBW_ITEM_PATCH;
  if (is_lent) pbw_item_release(own);
  PBW_TRY(set_member(self, &content, field, depth + 1));
  if (!self->has_changed && !is_lent) return PBW_OK;
  PBW_TRY(pbw_patch_put(self->runtime, message, packed, &content));
  note_hole(self, message, NULL);
  return PBW_OK;
}

// ---- Objects and arrays ----

// For a value that is there in a cell that nothing else refers to.
static pbw_status set_in_place(setter* self, pbw_item* container, pbw_item* child,
                               pbw_target target, size_t depth) {
  note_hole(self, container, child);
  return set_below(self, child, target, depth + 1);
}

static pbw_status set_in_object(setter* self, pbw_item* object, const pbw_field* map,
                                size_t depth) {
  pbw_runtime* runtime = self->runtime;
  PBW_HELD key = pbw_item_copy(&self->keys[depth]);
  pbw_target target = {0};
  PBW_TRY(map ? pbw_coerce_key(runtime, map, &key, &target) : pbw_item_to_key(runtime, &key));
  if (object->view.field && pbw_item_class(&key) == PBW_CLASS_NUMBER) {
    PBW_TRY(pbw_coerce_key(runtime, object->view.field, &key, &(pbw_target){0}));
  }
  if (key.view.kind != PBW_KIND_STRING) return pbw_raise_index(runtime, object, &key);
  PBW_HELD child = {0};
  bool exists;
  if (pbw_item_is_pairs(object)) {
    pbw_item* found = pbw_object_find(object, pbw_item_bytes(&key));
    if (found && object->cell->references == 1) {
      return set_in_place(self, object, found, target, depth);
    }
    if ((exists = found != NULL)) child = pbw_item_copy(found);
  } else {
    child = pbw_item_copy(object);
    PBW_TRY(pbw_item_index(runtime, &child, &key));
    exists = child.view.kind != PBW_KIND_NULL;
  }
  if (!exists && !self->value) return PBW_OK;
  PBW_TRY(set_below(self, &child, target, depth + 1));
  if (!self->has_changed) return PBW_OK;
  PBW_TRY(make_writable(self, object));
  if (!self->value) note_hole(self, object, pbw_object_find(object, pbw_item_bytes(&key)));
  return pbw_object_put(runtime, object, pbw_item_take(&key), pbw_item_take(&child));
}

static pbw_status set_in_array(setter* self, pbw_item* array, const pbw_field* list, size_t depth) {
  pbw_runtime* runtime = self->runtime;
  const pbw_item* key = &self->keys[depth];
  size_t count = 0;
  PBW_TRY(pbw_item_length(runtime, array, &count));
  uint64_t index = (uint64_t)pbw_resolve_index(key, count);
  pbw_target target = {list, true};
  if (index < count && is_unshared(array, PBW_ITEM_ARRAY)) {
    return set_in_place(self, array, &array->cell->items[index], target, depth);
  }
  if (index >= count && !self->value) return PBW_OK;
  if (index > (list ? count : PBW_MAX(count, (size_t)kLargestNewIndex))) {
    return pbw_raise(runtime, PBW_ERROR_RANGE, "the index %lld is out of range for %zu element%s",
                     (long long)pbw_item_truncate(key), count, count == 1 ? "" : "s");
  }
  PBW_HELD child = pbw_item_copy(array);
  PBW_TRY(pbw_item_index(runtime, &child, key));
  PBW_TRY(set_below(self, &child, target, depth + 1));
  if (!self->has_changed) return PBW_OK;
  PBW_TRY(make_writable(self, array));
  while (array->cell->count <= index) PBW_TRY(pbw_container_push(runtime, array, pbw_item_null()));
  note_hole(self, array, &array->cell->items[index]);
  pbw_item_set(&array->cell->items[index], pbw_item_take(&child));
  return PBW_OK;
}

static pbw_status push_range(pbw_runtime* runtime, pbw_item* array, const pbw_cell* source,
                             size_t from, size_t to) {
  for (size_t i = from; i < to; i++) {
    PBW_TRY(pbw_container_push(runtime, array, pbw_item_copy(&source->items[i])));
  }
  return PBW_OK;
}

static pbw_status set_in_slice(setter* self, pbw_item* array, pbw_target target, size_t depth) {
  pbw_runtime* runtime = self->runtime;
  PBW_HELD old = pbw_item_copy(array);
  PBW_TRY(pbw_item_expand(runtime, &old));
  size_t from = 0, to = 0;
  PBW_TRY(pbw_resolve_slice(runtime, &self->keys[depth], old.cell->count, &from, &to));
  PBW_HELD part = {0};
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, to - from, &part));
  PBW_TRY(push_range(runtime, &part, old.cell, from, to));
  if (self->value || depth + 1 < self->count) {
    PBW_TRY(set_below(self, &part, target, depth + 1));
  } else {
    for (size_t i = 0; i < to - from; i++) {
      PBW_TRY(set_below(self, &part.cell->items[i], target, depth + 1));
    }
  }
  if (!self->has_changed) return PBW_OK;
  if (pbw_item_class(&part) != PBW_CLASS_ARRAY) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "a slice can only be set to an array, not to %s",
                     pbw_describe_item(runtime, &part));
  }
  PBW_TRY(pbw_item_expand(runtime, &part));
  pbw_item_release(array);
  if (part.cell->count == to - from) {
    *array = pbw_item_take(&old);
    PBW_TRY(pbw_container_own(runtime, array));
    note_hole(self, array, NULL);
    for (size_t i = from; i < to; i++)
      pbw_item_set(&array->cell->items[i], pbw_item_copy(&part.cell->items[i - from]));
    return PBW_OK;
  }
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, old.cell->count, array));
  note_hole(self, array, NULL);
  PBW_TRY(push_range(runtime, array, old.cell, 0, from));
  PBW_TRY(push_range(runtime, array, part.cell, 0, part.cell->count));
  return push_range(runtime, array, old.cell, to, old.cell->count);
}

// ---- Any value ----

static pbw_status coerce_added_pairs(setter* self, const pbw_field* map) {
  pbw_runtime* runtime = self->runtime;
  PBW_HELD added = pbw_item_copy(self->added);
  PBW_TRY(pbw_item_expand(runtime, &added));
  for (size_t i = 0; added.view.kind && i < added.cell->count; i += 2) {
    pbw_bytes name = pbw_item_bytes(&added.cell->items[i]);
    PBW_HELD key = pbw_item_copy(&added.cell->items[i]);
    pbw_target values;
    PBW_TRY(pbw_coerce_key(runtime, map, &key, &values));
    // Under its usual spelling, the key may be another pair's.
    if (!pbw_bytes_equal(pbw_item_bytes(&key), name))
      return pbw_coerce(runtime, (pbw_target){map, false}, self->value, 0);
    PBW_TRY(pbw_coerce(runtime, values, pbw_object_find(self->value, name), 0));
  }
  return PBW_OK;
}

static pbw_status coerce_added(setter* self, const pbw_field* list) {
  PBW_TRY(pbw_container_own(self->runtime, self->value));
  if (list->kind == PBW_KIND_MAP) return coerce_added_pairs(self, list);
  pbw_cell* cell = self->value->cell;
  for (size_t i = self->checked; i < cell->count; i++) {
    PBW_TRY(pbw_coerce(self->runtime, (pbw_target){list, true}, &cell->items[i], 0));
  }
  return PBW_OK;
}

static PBW_NOINLINE pbw_status set_here(setter* self, pbw_item* item, pbw_target target) {
  pbw_runtime* runtime = self->runtime;
  runtime->matched++;
  if (!self->value) {
    pbw_item_set(item, (pbw_item){.view = {.kind = PBW_ITEM_HOLE}});
    self->has_changed = true;
    return PBW_OK;
  }
  bool is_same = false;
  if (!self->checked) PBW_TRY(pbw_coerce(runtime, target, self->value, 0));
  if (self->checked) PBW_TRY(coerce_added(self, target.field));
  if (target.field && !self->is_stand_in) {
    PBW_TRY(pbw_item_same(runtime, item, self->value, &is_same));
  }
  if (!is_same) pbw_item_set(item, pbw_item_take(self->value));
  self->has_changed = !is_same;
  return PBW_OK;
}

static pbw_status create_parent(setter* self, pbw_item* item, pbw_target target, size_t depth) {
  const pbw_item* key = &self->keys[depth];
  if (!target.field) {
    bool is_name = pbw_item_class(key) == PBW_CLASS_STRING || pbw_item_well_known(key);
    PBW_TRY(pbw_container_new(self->runtime, is_name ? PBW_ITEM_OBJECT : PBW_ITEM_ARRAY, 2, item));
    return set_below(self, item, target, depth);
  }
  const pbw_type* type = pbw_target_type(self->runtime, target);
  if (!type) {
    return pbw_raise(self->runtime, PBW_ERROR_TYPE, "cannot index the %s field \"%s\" with %s",
                     pbw_field_type_name(target.field->type), pbw_field_full_name(target.field),
                     pbw_describe_item(self->runtime, key));
  }
  pbw_item_set(item, (pbw_item){.view = pbw_view_of_wire(type, pbw_bytes_of(""))});
  PBW_TRY(set_in_message(self, item, depth));
  // A zero is not written, but the message that it was set in is there all the same.
  self->has_changed |= self->sets_something;
  if (!self->has_changed) pbw_item_release(item);
  return PBW_OK;
}

static pbw_status set_below(setter* self, pbw_item* item, pbw_target target, size_t depth) {
  if (item->view.kind == PBW_ITEM_HOLE) return PBW_OK;
  if (depth == self->count) return set_here(self, item, target);
  PBW_TRY(pbw_runtime_descend(self->runtime, depth));
  if (!item->view.kind) return self->value ? create_parent(self, item, target, depth) : PBW_OK;
  if (pbw_item_is_message(item)) return set_in_message(self, item, depth);
  const pbw_item* key = &self->keys[depth];
  pbw_class class_ = pbw_item_class(item);
  if (class_ == PBW_CLASS_OBJECT) return set_in_object(self, item, target.field, depth);
  if (class_ == PBW_CLASS_ARRAY && pbw_item_is_numeric(key)) {
    return set_in_array(self, item, target.field, depth);
  }
  if (class_ == PBW_CLASS_ARRAY && key->view.kind == PBW_ITEM_OBJECT) {
    return set_in_slice(self, item, target, depth);
  }
  return pbw_raise_index(self->runtime, item, key);
}

pbw_status pbw_keys_set(pbw_runtime* runtime, pbw_item* root, const pbw_item* keys, size_t count,
                        pbw_item* value) {
  setter self = {.runtime = runtime,
                 .keys = keys,
                 .count = count,
                 .value = value,
                 .sets_something = value && value->view.kind};
  return set_below(&self, root, (pbw_target){0}, 0);
}

// Only follows the paths that were deleted, whose length is limited.
static void remove_holes(pbw_item* item) {
  pbw_cell* cell = item->cell;
  if (!cell || !cell->hole) return;
  pbw_item* only = cell->hole < PBW_MANY_HOLES ? &cell->items[cell->hole - 1] : NULL;
  cell->hole = 0;
  if (only && only->view.kind != PBW_ITEM_HOLE) {
    remove_holes(only);
    return;
  }
  if (only && pbw_item_is_pairs(item)) {
    pbw_object_remove(item, only);
    return;
  }
  if (item->view.kind == PBW_ITEM_SPARSE) pbw_object_close_gaps(item);
  size_t width = item->view.kind == PBW_ITEM_OBJECT ? 2 : 1, kept = 0;
  for (size_t i = 0; i < cell->count; i += width) {
    pbw_item* value = &cell->items[i + width - 1];
    if (value->view.kind == PBW_ITEM_HOLE) {
      pbw_item_release(&cell->items[i]);
    } else {
      remove_holes(value);
      for (size_t j = 0; j < width; j++) cell->items[kept++] = cell->items[i + j];
    }
  }
  if (kept < cell->count) pbw_container_forget_index(cell);
  cell->count = kept;
}

pbw_status pbw_paths_delete(pbw_runtime* runtime, pbw_item* root, const pbw_item* paths) {
  for (size_t i = 0; i < paths->cell->count; i++) {
    PBW_HELD path = pbw_item_copy(&paths->cell->items[i]);
    if (pbw_item_class(&path) != PBW_CLASS_ARRAY) {
      return pbw_raise(runtime, PBW_ERROR_TYPE, "a path must be an array, not %s",
                       pbw_describe_item(runtime, &path));
    }
    PBW_TRY(pbw_item_expand(runtime, &path));
    PBW_TRY(pbw_path_set(runtime, root, &path, NULL));
  }
  if (root->view.kind == PBW_ITEM_HOLE) pbw_item_release(root);
  if (paths->cell->count) remove_holes(root);
  return PBW_OK;
}

// ---- Ordering ----

static size_t depth_of(const pbw_item* path) { return path->view.size; }

static int compare_paths(const void* left, const void* right) {
  const pbw_item *a = left, *b = right;
  if (depth_of(a) != depth_of(b)) return depth_of(a) > depth_of(b) ? -1 : 1;
  return a->view.integer < b->view.integer ? -1 : 1;
}

void pbw_paths_order(pbw_item* paths) {
  pbw_item* items = paths->cell->items;
  bool is_ordered = true;
  for (size_t i = 0; i < paths->cell->count; i++) {
    items[i].view.integer = (int64_t)i;  // Makes the sort stable.
    is_ordered &= i == 0 || depth_of(&items[i - 1]) >= depth_of(&items[i]);
  }
  if (!is_ordered) qsort(items, paths->cell->count, sizeof *items, compare_paths);
}

// ---- Updates ----

// The child, if nothing else refers to it; else NULL.
static pbw_item* unshared_child(pbw_item* parent, const pbw_item* key) {
  if (key->view.kind == PBW_KIND_INT) {
    bool is_there =
        is_unshared(parent, PBW_ITEM_ARRAY) && key->view.unsigned_integer < parent->cell->count;
    return is_there ? &parent->cell->items[key->view.integer] : NULL;
  }
  if (key->view.kind != PBW_KIND_STRING) return NULL;
  if (pbw_item_is_pairs(parent) && parent->cell->references == 1)
    return pbw_object_find(parent, pbw_item_bytes(key));
  if (!is_unshared(parent, PBW_ITEM_PATCH) || pbw_type_is_any(parent->view.type)) return NULL;
  const pbw_field* field = pbw_field_named(parent->view.type, pbw_item_bytes(key));
  pbw_item* child = field ? pbw_patch_find(parent, field) : NULL;
  // A field that was cleared may read as zero.
  return child && child->view.kind ? child : NULL;
}

// The placeholder that stays behind must still fit the field, since the update may give nothing.
static pbw_status take_from_message(pbw_runtime* runtime, pbw_item* place, pbw_item* value,
                                    pbw_item* taken) {
  *value = pbw_item_copy(place);
  if (place->view.kind == PBW_ITEM_PATCH) {
    *taken = pbw_item_int(0);
    pbw_item_set(place, pbw_item_copy(place->cell->items));
  }
  bool is_map = pbw_item_is_pairs(place);
  if (!is_map && place->view.kind != PBW_ITEM_ARRAY) return PBW_OK;
  *taken = pbw_item_int((int64_t)value->cell->count);
  pbw_item_release(place);
  PBW_TRY(pbw_container_new(runtime, is_map ? PBW_ITEM_OBJECT : PBW_ITEM_ARRAY, 0, place));
  if (is_map) place->view.field = value->view.field;
  return PBW_OK;
}

pbw_status pbw_update_fetch(pbw_runtime* runtime, pbw_item* slots, pbw_item* value) {
  pbw_item *place = &slots[PBW_UPDATE_ROOT], *to_delete = &slots[PBW_UPDATE_TO_DELETE];
  const pbw_item* path = &slots[PBW_UPDATE_PATH];
  // Deeper paths are deleted while they still lead where they did.
  if (to_delete->cell->count && depth_of(to_delete->cell->items) > depth_of(path)) {
    PBW_TRY(pbw_paths_delete(runtime, place, to_delete));
    while (to_delete->cell->count)
      pbw_item_release(&to_delete->cell->items[--to_delete->cell->count]);
  }
  slots[PBW_UPDATE_TAKEN] = pbw_item_null();
  const pbw_item *key = path->cell->items, *end = key + path->cell->count;
  bool is_in_message = false;
  for (pbw_item* child; key < end && (child = unshared_child(place, key)); key++) {
    is_in_message |= place->view.kind == PBW_ITEM_PATCH;
    place = child;
  }
  if (key == end && is_in_message) {
    return take_from_message(runtime, place, value, &slots[PBW_UPDATE_TAKEN]);
  }
  *value = key == end ? pbw_item_take(place) : pbw_item_copy(place);
  for (; key < end; key++) PBW_TRY(pbw_item_index(runtime, value, key));
  return PBW_OK;
}

pbw_status pbw_update_put(pbw_runtime* runtime, pbw_item* slots, pbw_item* value,
                          bool is_extended) {
  const pbw_cell* path = slots[PBW_UPDATE_PATH].cell;
  PBW_HELD added = pbw_item_take(&slots[PBW_UPDATE_ADDED]);
  setter self = {.runtime = runtime,
                 .added = &added,
                 .keys = path->items,
                 .count = path->count,
                 .value = value,
                 .checked = is_extended ? (size_t)slots[PBW_UPDATE_TAKEN].view.integer : 0,
                 .is_stand_in = slots[PBW_UPDATE_TAKEN].view.kind,
                 .sets_something = value->view.kind};
  return set_below(&self, &slots[PBW_UPDATE_ROOT], (pbw_target){0}, 0);
}
