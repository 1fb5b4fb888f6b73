#include "engine/query/unknown.h"

#include "engine/query/compare.h"
#include "engine/query/number.h"
#include "engine/wire/wire.h"

#define KEY "@unknown_fields"

// Its number is above every real one, so it comes last in a patch.
const pbw_field pbw_unknown_fields = {.number = UINT32_MAX, .name = {KEY, sizeof KEY - 1}};

static pbw_status add_record(pbw_machine* machine, const pbw_record* record, pbw_item* array) {
  static const char* const kWireTypes[] = {"varint", "fixed64", "length", "group", "", "fixed32"};
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  PBW_HELD value = pbw_item_wide(record->value);
  if (wire_type == PBW_WIRE_LENGTH || wire_type == PBW_WIRE_GROUP) {
    PBW_TRY(pbw_string_copy(machine, (pbw_bytes){record->payload, record->value}, &value));
    value.view.kind = PBW_KIND_BYTES;
  }
  PBW_HELD object = {0};
  PBW_TRY(pbw_container_new(machine, PBW_ITEM_OBJECT, 6, &object));
  PBW_TRY(pbw_object_put(machine, &object, pbw_item_word("number"),
                         pbw_item_int(PBW_TAG_NUMBER(record->tag))));
  PBW_TRY(pbw_object_put(machine, &object, pbw_item_word("wire_type"),
                         pbw_item_word(kWireTypes[wire_type])));
  PBW_TRY(pbw_object_put(machine, &object, pbw_item_word("value"), pbw_item_take(&value)));
  return pbw_container_push(machine, array, pbw_item_take(&object));
}

static pbw_status add_records(pbw_machine* machine, const pbw_item* message, pbw_item* array) {
  pbw_reader* reader = pbw_reader_of(machine, message);
  pbw_spans spans = {0};
  PBW_TRY(pbw_view_unknown(reader, pbw_machine_scratch(machine), &message->view, &spans));
  for (size_t i = 0; i < spans.count; i++) {
    const char *at = spans.items[i].data, *end = at + spans.items[i].size;
    while (at < end) {
      pbw_record record;
      const char* next = pbw_read_record(at, end, &record);
      if (!next) return pbw_reader_fail(reader, PBW_ERROR_DATA, at, "an unknown field is corrupt");
      PBW_TRY(add_record(machine, &record, array));
      at = next;
    }
  }
  return PBW_OK;
}

pbw_status pbw_item_unknown_fields(pbw_machine* machine, const pbw_item* message, pbw_item* array) {
  if (message->view.kind == PBW_ITEM_PATCH) {
    const pbw_item* kept = pbw_patch_find(message, &pbw_unknown_fields);
    if (kept) {
      *array = pbw_item_copy(kept);
      return PBW_OK;
    }
    message = message->cell->items;
  }
  PBW_TRY(pbw_container_new(machine, PBW_ITEM_ARRAY, 0, array));
  pbw_mark mark = pbw_arena_mark(pbw_machine_scratch(machine));
  pbw_status status = add_records(machine, message, array);
  pbw_arena_release(pbw_machine_scratch(machine), mark);
  return status;
}

pbw_status pbw_match_unknown_fields(pbw_machine* machine, const pbw_item* original,
                                    const pbw_item* kept, bool** is_kept) {
  PBW_HELD all = {0};
  PBW_TRY(pbw_item_unknown_fields(machine, original, &all));
  *is_kept = PBW_NEW(pbw_machine_scratch(machine), bool, all.cell->count + 1);
  if (!*is_kept) return pbw_machine_fail_memory(machine);
  size_t next = 0;
  for (size_t i = 0; i < all.cell->count && next < kept->cell->count; i++) {
    PBW_TRY(
        pbw_item_equal(machine, &all.cell->items[i], &kept->cell->items[next], 1, &(*is_kept)[i]));
    next += (*is_kept)[i];
  }
  if (next == kept->cell->count) return PBW_OK;
  return pbw_fail(machine->error, PBW_ERROR_TYPE,
                  "an edit can remove unknown fields, but not add, change or reorder them");
}
