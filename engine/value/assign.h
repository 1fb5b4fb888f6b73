// Changing values at paths. A changed message is a PATCH over the original, which is not copied.
#ifndef ENGINE_VALUE_ASSIGN_H
#define ENGINE_VALUE_ASSIGN_H

#include "engine/value/runtime.h"

// Each creates missing parents, checks what goes into a message, and may take `value`. After a
// failure `root` is fit only to be released.
PBW_MUST_USE pbw_status pbw_keys_set(pbw_runtime* runtime, pbw_item* root, const pbw_item* keys,
                                     size_t count, pbw_item* value);
static inline pbw_status pbw_path_set(pbw_runtime* runtime, pbw_item* root, const pbw_item* path,
                                      pbw_item* value) {
  return pbw_keys_set(runtime, root, path->cell->items, path->cell->count, value);
}

// Puts the deepest paths into messages first, since changing a value can move or remove what lies
// below it. The others keep their order, as in jq.
void pbw_paths_order(pbw_item* paths);

// The slots of an update, from its first.
enum {
  PBW_UPDATE_ROOT,
  PBW_UPDATE_PATH,
  PBW_UPDATE_TO_DELETE,  // The paths that got no value, and are yet to be deleted.
  PBW_UPDATE_TAKEN,  // Null, unless the value was moved out of a message: its count of elements.
  PBW_UPDATE_ADDED,  // In an update that adds: the right side.
  PBW_UPDATE_SLOTS,
};

// Each takes the slots of an update.
// The value at the path, which is about to be set. If no one else can see it, it is moved out.
PBW_MUST_USE pbw_status pbw_update_fetch(pbw_runtime* runtime, pbw_item* slots, pbw_item* value);
// With `is_extended`, the value is the one that was fetched plus what was ADDED.
PBW_MUST_USE pbw_status pbw_update_put(pbw_runtime* runtime, pbw_item* slots, pbw_item* value,
                                       bool is_extended);

// Indices refer to the arrays as they were before any of the paths was deleted.
PBW_MUST_USE pbw_status pbw_paths_delete(pbw_runtime* runtime, pbw_item* root,
                                         const pbw_item* paths);

#endif
