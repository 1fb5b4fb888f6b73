// `find` in one pass over the bytes. The machine visits fields by number, which is the order of the
// bytes as every writer emits them. On any others the batch gives up.
#include "engine/query/plan/batch.h"
#include "engine/view/wire_backend.h"

typedef struct finder {
  pbw_batch* batch;
  pbw_reader* reader;
  const pbw_routes* routes;
  pbw_column* rows;
  uint32_t parent;
} finder;

static pbw_status visit(const finder* self, const pbw_view* message, uint64_t depth, bool is_part);

PBW_INLINE bool is_goal(const finder* self, const pbw_type* type) {
  const pbw_type* goal = self->routes->goal;
  return type->original == goal ||
         (type->schema != goal->schema && pbw_bytes_equal(type->full_name, goal->full_name));
}

static pbw_status add_row(const finder* self, const pbw_view* message, bool is_part) {
  pbw_column* rows = self->rows;
  enum { kAtOnce = 64 };
  if (rows->count % kAtOnce == 0) PBW_TRY(pbw_rows_reserve(self->batch, rows, kAtOnce));
  pbw_view* found = (pbw_view*)rows->value_storage.data + rows->count;
  *found = *message;
  if (is_part && message->type->well_known) found->flags |= PBW_ITEM_UNNAMED;
  ((uint32_t*)rows->map_storage.data)[rows->count++] = self->parent;
  return PBW_OK;
}

static PBW_NOINLINE pbw_status visit_map(const finder* self, const pbw_view* message,
                                         const pbw_field* field, uint64_t depth) {
  pbw_view map;
  PBW_TRY(pbw_view_get(self->reader, message, field, &map));
  pbw_mark mark = pbw_arena_mark(&self->reader->scratch);
  pbw_entries entries;
  pbw_status status = pbw_view_entries(self->reader, &self->reader->scratch, &map, &entries);
  for (size_t i = 0; status == PBW_OK && i < entries.count; i++) {
    const pbw_view* value = &entries.items[i].value;
    if (value->kind == PBW_KIND_MESSAGE) status = visit(self, value, depth, true);
  }
  pbw_arena_release(&self->reader->scratch, mark);
  return status;
}

// The next record that may be watched or is rare, or else the end. It may lie past a cut end.
PBW_INLINE const char* skip_unwatched(const char* at, const char* end, uint64_t watched) {
  for (const char* next; at < end; at = next) {
    uint32_t tag = (uint8_t)at[0], high = (uint8_t)at[1];
    next = at + 1;
    if (tag >= 0x80) {
      if (high >= 0x80) break;
      tag += (high - 1) << 7;
      next++;
    }
    if ((watched | 1) >> PBW_TAG_NUMBER(tag) % 64 & 1 || !(next = pbw_skip_usual_value(tag, next)))
      break;
  }
  return at;
}

static pbw_status visit_fields(const finder* self, const pbw_view* message, uint64_t depth) {
  const pbw_type* type = message->type;
  const pbw_field* latest = NULL;
  uint64_t oneofs = 0;
  if (type->is_message_set) return PBW_GIVE_UP;
  bool is_known = type == type->original && type->schema == self->routes->goal->schema;
  uint64_t watched = is_known ? self->routes->watched[type->index] : UINT64_MAX;
  bool may_skip = pbw_may_overread(self->batch->input.readable, message);
  for (pbw_scan scan = pbw_scan_of(message); watched && scan.at != scan.end;) {
    if (PBW_LIKELY(may_skip) && (scan.at = skip_unwatched(scan.at, scan.end, watched)) >= scan.end)
      return scan.at == scan.end ? PBW_OK : PBW_GIVE_UP;
    pbw_record record;
    PBW_TRY(pbw_scan_read(self->reader, &scan, &record));
    const pbw_field* field = pbw_field_tagged(type, record.tag);
    if (!field) continue;
    if (field->oneof) {
      uint64_t bit = (uint64_t)1 << field->oneof->index % 64;
      if (oneofs & bit) return PBW_GIVE_UP;
      oneofs |= bit;
    }
    if (!pbw_field_leads(self->routes, field)) continue;
    bool is_again = field == latest;
    if (is_again ? field->kind < PBW_KIND_LIST : latest && field < latest) return PBW_GIVE_UP;
    latest = field;
    if (field->kind == PBW_KIND_MAP) {
      if (!is_again) PBW_TRY(visit_map(self, message, field, depth));
      continue;
    }
    pbw_view value;
    PBW_TRY(pbw_view_of_record(self->reader, field, &record, &value));
    if (field->kind < PBW_KIND_LIST && pbw_is_implied(field, &value)) continue;
    pbw_hint_if_wanted(self->reader, field, &value);
    if (value.kind == PBW_KIND_MESSAGE) PBW_TRY(visit(self, &value, depth, true));
  }
  return PBW_OK;
}

static pbw_status visit(const finder* self, const pbw_view* message, uint64_t depth, bool is_part) {
  if (depth > self->reader->limits.max_depth || !pbw_view_has_payload(message)) return PBW_GIVE_UP;
  self->batch->steps++;
  pbw_view content = {0};
  if (PBW_UNLIKELY(pbw_type_is_any(message->type)))
    PBW_TRY(pbw_view_unpack_any(self->reader, message, &content, NULL));
  if (is_goal(self, message->type) || (content.kind && is_goal(self, content.type)))
    PBW_TRY(add_row(self, message, is_part));
  return visit_fields(self, content.kind ? &content : message, depth + 1);
}

pbw_status pbw_run_find(pbw_batch* batch, const pbw_stage* stage, pbw_column* rows) {
  // A large message is for the machine, whose loops take its lists batch by batch.
  enum { kLargest = 1 << 20 };
  bool is_of_loop = !stage->routes;
  finder self = {batch, &batch->runtime.root.reader,
                 is_of_loop ? batch->around->routes : stage->routes, rows, 0};
  for (; self.parent < batch->columns[stage->rows].count; self.parent++) {
    const pbw_view* value = pbw_column_at(pbw_input_of(batch, stage, 0), self.parent);
    if (is_of_loop && value->kind < PBW_KIND_MESSAGE) continue;
    // The goal is the type of that name in the schema of the message.
    if (value->kind != PBW_KIND_MESSAGE || value->size > kLargest ||
        (!is_of_loop && value->type->schema != self.routes->goal->schema)) {
      return PBW_GIVE_UP;
    }
    PBW_TRY(visit(&self, value, is_of_loop ? batch->around->depth : 0, is_of_loop));
  }
  return PBW_OK;
}
