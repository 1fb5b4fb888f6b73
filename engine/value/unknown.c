#include "engine/value/unknown.h"

#include "engine/value/compare.h"
#include "engine/value/number.h"
#include "engine/view/unknown.h"

#define KEY "@unknown_fields"

// Its number is above every real one, so it comes last in a patch.
const pbw_field pbw_unknown_fields = {.number = UINT32_MAX, .name = {KEY, sizeof KEY - 1}};

static pbw_status add_record(pbw_runtime* runtime, const pbw_record* record, pbw_item* array) {
  static const char* const kWireTypes[] = {"varint", "fixed64", "length", "group", "", "fixed32"};
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  PBW_HELD value = pbw_item_wide(record->value);
  if (pbw_tag_has_payload(record->tag)) {
    PBW_TRY(pbw_string_copy(runtime, pbw_record_payload(record), &value));
    value.view.kind = PBW_KIND_BYTES;
  }
  PBW_HELD object = {0};
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 6, &object));
  PBW_TRY(pbw_object_put(runtime, &object, pbw_item_word("number"),
                         pbw_item_int(PBW_TAG_NUMBER(record->tag))));
  PBW_TRY(pbw_object_put(runtime, &object, pbw_item_word("wire_type"),
                         pbw_item_word(kWireTypes[wire_type])));
  PBW_TRY(pbw_object_put(runtime, &object, pbw_item_word("value"), pbw_item_take(&value)));
  return pbw_container_push(runtime, array, pbw_item_take(&object));
}

static pbw_status add_records(pbw_runtime* runtime, const pbw_item* message, pbw_item* array) {
  pbw_reader* reader = pbw_reader_of(runtime, message);
  pbw_unknowns list;
  PBW_TRY(pbw_list_unknown(reader, pbw_runtime_scratch(runtime), &message->view, PBW_BY_ARRIVAL,
                           &list));
  for (size_t i = 0; i < list.count; i++)
    PBW_TRY(add_record(runtime, &list.items[i].record, array));
  return PBW_OK;
}

pbw_status pbw_item_unknown_fields(pbw_runtime* runtime, const pbw_item* message, pbw_item* array) {
  if (message->view.kind == PBW_ITEM_PATCH) {
    const pbw_item* kept = pbw_patch_find(message, &pbw_unknown_fields);
    if (kept) {
      *array = pbw_item_copy(kept);
      return PBW_OK;
    }
    message = message->cell->items;
  }
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, 0, array));
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(runtime));
  pbw_status status = add_records(runtime, message, array);
  pbw_arena_release(pbw_runtime_scratch(runtime), mark);
  return status;
}

pbw_status pbw_match_unknown_fields(pbw_runtime* runtime, const pbw_item* original,
                                    const pbw_item* kept, bool** is_kept) {
  PBW_HELD all = {0};
  PBW_TRY(pbw_item_unknown_fields(runtime, original, &all));
  *is_kept = PBW_NEW(pbw_runtime_scratch(runtime), bool, all.cell->count + 1);
  if (!*is_kept) return pbw_runtime_fail_memory(runtime);
  size_t next = 0;
  for (size_t i = 0; i < all.cell->count && next < kept->cell->count; i++) {
    PBW_TRY(
        pbw_item_equal(runtime, &all.cell->items[i], &kept->cell->items[next], 1, &(*is_kept)[i]));
    next += (*is_kept)[i];
  }
  if (next == kept->cell->count) return PBW_OK;
  return pbw_fail(runtime->error, PBW_ERROR_TYPE,
                  "an edit can remove unknown fields, but not add, change or reorder them");
}
