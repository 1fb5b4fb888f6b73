#include "engine/format/unknown.h"

#include "engine/view/path.h"

pbw_status pbw_count_unknown(pbw_reader* reader, const pbw_view* message, uint64_t* count) {
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_spans unknown = {0};
  pbw_status status = pbw_view_unknown(reader, &reader->scratch, message, &unknown);
  for (size_t i = 0; status == PBW_OK && i < unknown.count; i++) {
    const char* end = unknown.items[i].data + unknown.items[i].size;
    for (const char* at = unknown.items[i].data; at && at < end; ++*count) {
      pbw_record record;
      at = pbw_read_record(at, end, &record);
    }
  }
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

// Each search gives PBW_END if it found one, and then leaves the path as it is.
static pbw_status search_message(pbw_reader* reader, const pbw_view* message, pbw_out* path,
                                 uint64_t depth);

static void cut_path(pbw_out* path, size_t size) {
  if (!path->failure) path->at = path->begin + size;
}

static pbw_status search_field(pbw_reader* reader, const pbw_view* value, pbw_out* path,
                               uint64_t depth) {
  if (value->kind == PBW_KIND_MESSAGE) return search_message(reader, value, path, depth);
  size_t size = pbw_out_bytes(path).size;
  if (value->kind == PBW_KIND_MAP) {
    if (!pbw_map_value(value->field)->message) return PBW_OK;
    pbw_entries entries;
    PBW_TRY(pbw_view_entries(reader, &reader->scratch, value, &entries));
    for (size_t i = 0; i < entries.count; i++) {
      cut_path(path, size);
      pbw_path_key(path, &entries.items[i].key);
      PBW_TRY(search_message(reader, &entries.items[i].value, path, depth));
    }
    return PBW_OK;
  }
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, value);
  for (size_t i = 0;; i++) {
    pbw_view element;
    pbw_status status = pbw_cursor_next(reader, &cursor, &element);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    cut_path(path, size);
    pbw_path_index(path, i);
    PBW_TRY(search_message(reader, &element, path, depth));
  }
}

static pbw_status search_members(pbw_reader* reader, const pbw_view* message, pbw_out* path,
                                 uint64_t depth) {
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, message, &members));
  if (members.has_unknown) return PBW_END;
  if (message->type->well_known == kUpb_WellKnown_Any) {
    pbw_view content;
    PBW_TRY(pbw_view_unpack_any(reader, message, &content, NULL));
    if (content.kind != PBW_KIND_MESSAGE) return PBW_OK;
    return search_message(reader, &content, path, depth + 1);
  }
  size_t size = pbw_out_bytes(path).size;
  for (size_t i = 0; i < members.count; i++) {
    if (!members.items[i].field->message) continue;
    cut_path(path, size);
    pbw_path_field(path, members.items[i].field);
    PBW_TRY(search_field(reader, &members.items[i].value, path, depth + 1));
  }
  return PBW_OK;
}

static pbw_status search_message(pbw_reader* reader, const pbw_view* message, pbw_out* path,
                                 uint64_t depth) {
  if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, message);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = search_members(reader, message, path, depth);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

pbw_status pbw_find_unknown(pbw_reader* reader, const pbw_view* message, pbw_out* path) {
  pbw_status status = search_message(reader, message, path, 0);
  if (!pbw_out_bytes(path).size) pbw_out_char(path, '.');
  return status == PBW_END ? PBW_OK : status;
}
