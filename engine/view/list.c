// Counting and indexing lists. On the wire both need a scan, which a long list gets only once.
#include "engine/view/map.h"
#include "engine/view/memo.h"
#include "engine/view/wire_backend.h"
#include "upb/message/array.h"

// An element, and the cursor after it, whose index is therefore one higher.
typedef struct checkpoint {
  pbw_record record;
  pbw_cursor after;
} checkpoint;

// Once a list is indexed backwards, each element passed is within both distances after a
// checkpoint.
enum { kCheckpointElements = 128, kCheckpointBytes = 4096 };

typedef struct list_note {
  bool is_counted;
  bool went_back;
  size_t count;
  PBW_VECTOR(checkpoint) checkpoints;
  checkpoint latest;  // So that a loop over rising indexes takes one step each.
} list_note;

static list_note* note_on(pbw_reader* reader, const pbw_view* list) {
  if (!pbw_is_long(list)) return NULL;
  list_note* note = pbw_memo_find(reader, list, list->field);
  return note ? note : pbw_memo_add(reader, list, list->field, sizeof *note);
}

// Counts the rest of the current packed run without decoding it, if it ends well.
static void skip_run(pbw_cursor* cursor) {
  size_t size = (size_t)(cursor->run_end - cursor->run);
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(cursor->field->tag);
  if (wire_type == PBW_WIRE_VARINT) {
    if (cursor->run_end[-1] & 0x80) return;
    size_t ends = 0;
    for (size_t i = 0; i < size; i++) ends += !(cursor->run[i] & 0x80);
    cursor->index += ends;
  } else {
    size_t width = wire_type == PBW_WIRE_FIXED32 ? 4 : 8;
    if (size % width) return;
    cursor->index += size / width;
  }
  cursor->run = cursor->run_end;
}

static pbw_status count_on_wire(pbw_reader* reader, const pbw_view* list, size_t* count) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_record record;
  pbw_status status;
  for (const char* tried = NULL; (status = pbw_cursor_step(reader, &cursor, &record)) == PBW_OK;) {
    if (cursor.run != cursor.run_end && cursor.run_end != tried && !list->field->checks_enum) {
      tried = cursor.run_end;
      skip_run(&cursor);
    }
  }
  *count = cursor.index;
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_view_count(pbw_reader* reader, const pbw_view* list, size_t* count) {
  if (list->kind == PBW_KIND_MAP) return pbw_map_count(reader, list, count);
  if (list->backend == PBW_BACKEND_TREE) {
    *count = list->tree ? upb_Array_Size(list->tree) : 0;
    return PBW_OK;
  }
  list_note* note = pbw_is_long(list) ? pbw_memo_find(reader, list, list->field) : NULL;
  if (note && note->is_counted) {
    *count = note->count;
    return PBW_OK;
  }
  PBW_TRY(count_on_wire(reader, list, count));
  if ((note = note_on(reader, list)) != NULL) {
    note->is_counted = true;
    note->count = *count;
  }
  return PBW_OK;
}

// The known position that is nearest before `wanted` elements have been read, or at it.
static void resume(const list_note* note, size_t wanted, checkpoint* position) {
  size_t low = 0;
  for (size_t high = note->checkpoints.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (note->checkpoints.items[middle].after.index <= wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low) *position = note->checkpoints.items[low - 1];
  size_t latest = note->latest.after.index;
  if (latest <= wanted && latest > position->after.index) *position = note->latest;
}

static pbw_status consider_checkpoint(pbw_reader* reader, list_note* note,
                                      const checkpoint* position) {
  if (note->checkpoints.count) {
    const pbw_cursor* last = &note->checkpoints.items[note->checkpoints.count - 1].after;
    const pbw_cursor* now = &position->after;
    if (now->index <= last->index) return PBW_OK;
    bool is_near = now->index - last->index < kCheckpointElements && now->more == last->more &&
                   now->at - last->at < kCheckpointBytes;
    if (is_near) return PBW_OK;
  }
  checkpoint* added = PBW_PUSH(&reader->kept, &note->checkpoints);
  if (!added) return pbw_reader_fail_memory(reader);
  *added = *position;
  return PBW_OK;
}

static pbw_status find_on_wire(pbw_reader* reader, const pbw_view* list, size_t index,
                               checkpoint* found) {
  checkpoint position;
  position.record = (pbw_record){0};
  pbw_cursor_init(&position.after, list);
  list_note* note = note_on(reader, list);
  if (note && note->is_counted && index >= note->count) return PBW_END;
  if (note) {
    note->went_back |= index + 1 < note->latest.after.index;
    resume(note, index + 1, &position);
  }
  while (position.after.index <= index) {
    pbw_status status = pbw_cursor_step(reader, &position.after, &position.record);
    if (status == PBW_END && note) {
      note->is_counted = true;
      note->count = position.after.index;
    }
    PBW_TRY(status);
    if (note && note->went_back) PBW_TRY(consider_checkpoint(reader, note, &position));
  }
  if (note) note->latest = position;
  *found = position;
  return PBW_OK;
}

pbw_status pbw_cursor_init_at(pbw_reader* reader, pbw_cursor* cursor, const pbw_view* list,
                              size_t index) {
  pbw_cursor_init(cursor, list);
  if (list->backend == PBW_BACKEND_TREE) cursor->index = index;
  if (cursor->index == index) return PBW_OK;
  checkpoint before;
  PBW_TRY(find_on_wire(reader, list, index - 1, &before));
  *cursor = before.after;
  return PBW_OK;
}

// The first element is the one that is asked for most, and it is usually in the first record.
PBW_INLINE bool find_first(const pbw_view* list, pbw_record* record) {
  const pbw_field* field = list->field;
  if (list->backend != PBW_BACKEND_WIRE || !list->size || field->checks_enum ||
      !pbw_read_short_record(list->data, list->data + list->size, record)) {
    return false;
  }
  return record->tag == field->tag ||
         (record->tag == field->packed_tag &&
          pbw_read_packed(field, record->payload, record->payload + record->value, &record->value));
}

pbw_status pbw_view_element(pbw_reader* reader, const pbw_view* list, size_t index,
                            pbw_view* element) {
  const pbw_field* field = list->field;
  pbw_status status = PBW_END;
  pbw_record first;
  if (!index && find_first(list, &first)) {
    status = pbw_view_of_record(reader, field, &first, element);
  } else if (list->backend != PBW_BACKEND_TREE) {
    checkpoint found;
    status = find_on_wire(reader, list, index, &found);
    if (status == PBW_OK) status = pbw_view_of_record(reader, field, &found.record, element);
  } else if (list->tree && index < upb_Array_Size(list->tree)) {
    pbw_view_from_upb(field, upb_Array_Get(list->tree, index), element);
    status = PBW_OK;
  }
  if (status == PBW_OK) pbw_hint_if_wanted(reader, field, element);
  if (status != PBW_END) return status;
  *element = (pbw_view){0};
  return PBW_OK;
}

pbw_status pbw_view_has_any(pbw_reader* reader, const pbw_view* list, bool* has_any) {
  size_t count = 0;
  pbw_cursor cursor;
  pbw_status status;
  if (list->backend == PBW_BACKEND_TREE) {
    status = pbw_view_count(reader, list, &count);
  } else {
    pbw_cursor_init(&cursor, list);
    status = pbw_cursor_step(reader, &cursor, &(pbw_record){0});
    count = cursor.index;
  }
  *has_any = count > 0;
  return status == PBW_END ? PBW_OK : status;
}

pbw_bytes pbw_view_packed_array(const pbw_view* list) {
  const pbw_field* field = list->field;
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  size_t width = wire_type == PBW_WIRE_FIXED32 ? 4 : wire_type == PBW_WIRE_FIXED64 ? 8 : 0;
  pbw_bytes none = {0}, array = {0};
  for (size_t i = 0; width && i < pbw_view_span_count(list); i++) {
    pbw_bytes rest = pbw_view_span(list, i);
    for (pbw_record record; pbw_next_record(&rest, &record);) {
      if (record.tag == field->tag) return none;
      if (record.tag != field->packed_tag) continue;
      if (array.size || record.value % width) return none;
      array = pbw_record_payload(&record);
    }
    if (rest.size) return none;
  }
  return array;
}
