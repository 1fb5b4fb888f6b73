#include "engine/format/losses.h"

#include <inttypes.h>

#include "engine/format/text/writer.h"
#include "engine/view/path.h"

// Each step of a search gives PBW_END if it found one, and then leaves the path as it is.
typedef struct search {
  pbw_reader* reader;
  pbw_out* path;
  pbw_loss loss;
} search;

static pbw_status search_message(const search* self, const pbw_view* message, uint64_t depth);

static void cut_path(pbw_out* path, size_t size) {
  if (!path->failure) path->at = path->begin + size;
}

static pbw_status search_field(const search* self, const pbw_view* value, uint64_t depth) {
  if (value->kind == PBW_KIND_MESSAGE) return search_message(self, value, depth);
  size_t size = pbw_out_bytes(self->path).size;
  if (value->kind == PBW_KIND_MAP) {
    if (!pbw_map_value(value->field)->message) return PBW_OK;
    pbw_entries entries;
    PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, value, &entries));
    for (size_t i = 0; i < entries.count; i++) {
      cut_path(self->path, size);
      pbw_path_key(self->path, &entries.items[i].key);
      PBW_TRY(search_message(self, &entries.items[i].value, depth));
    }
    return PBW_OK;
  }
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, value);
  for (size_t i = 0;; i++) {
    pbw_view element;
    pbw_status status = pbw_cursor_next(self->reader, &cursor, &element);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    cut_path(self->path, size);
    pbw_path_index(self->path, i);
    PBW_TRY(search_message(self, &element, depth));
  }
}

static int discard(void* context, const char* data, size_t size) {
  (void)context, (void)data, (void)size;
  return 0;
}

// Only writing them tells.
PBW_NOINLINE static pbw_status search_inexact(pbw_reader* reader, const pbw_view* message) {
  pbw_out nowhere;
  pbw_out_init_sink(&nowhere, &(pbw_sink){discard, NULL});
  uint64_t count = 0;
  pbw_status status = pbw_write_unknown(reader, &nowhere, message, 0, &count);
  pbw_out_free(&nowhere);
  return status == PBW_OK && count ? PBW_END : status;
}

static pbw_status search_members(const search* self, const pbw_view* message, uint64_t depth) {
  pbw_members members;
  PBW_TRY(pbw_view_members(self->reader, &self->reader->scratch, message, &members));
  if (members.has_unknown) {
    PBW_TRY(self->loss == PBW_LOSS_INEXACT_TEXT ? search_inexact(self->reader, message) : PBW_END);
  }
  if (self->loss == PBW_LOSS_JSON && message->type->well_known == kUpb_WellKnown_Any) {
    pbw_view content;
    PBW_TRY(pbw_view_unpack_any(self->reader, message, &content, NULL));
    return content.kind == PBW_KIND_MESSAGE ? search_message(self, &content, depth + 1) : PBW_OK;
  }
  size_t size = pbw_out_bytes(self->path).size;
  for (size_t i = 0; i < members.count; i++) {
    if (!members.items[i].field->message) continue;
    cut_path(self->path, size);
    pbw_path_field(self->path, members.items[i].field);
    PBW_TRY(search_field(self, &members.items[i].value, depth + 1));
  }
  return PBW_OK;
}

static pbw_status search_message(const search* self, const pbw_view* message, uint64_t depth) {
  pbw_reader* reader = self->reader;
  if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, message);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = search_members(self, message, depth);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

pbw_status pbw_find_unknown(pbw_reader* reader, const pbw_view* message, pbw_loss loss,
                            pbw_out* path) {
  search self = {reader, path, loss};
  pbw_status status = search_message(&self, message, 0);
  if (!pbw_out_bytes(path).size) pbw_out_char(path, '.');
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_losses_warn(const pbw_losses* losses, const pbw_warnings* warnings,
                           pbw_error** error) {
  pbw_error* warning = NULL;
  uint64_t count = losses->count;
  if (count) {
    pbw_fail(&warning, PBW_ERROR_DATA, "the output loses %" PRIu64 " unknown field%s, first in %s",
             count, count == 1 ? "" : "s", *losses->first_path ? losses->first_path : ".");
    PBW_TRY(pbw_warn(warnings, warning, error));
  }
  if (!(count = losses->unresolved_count)) return PBW_OK;
  warning = NULL;
  pbw_fail(&warning, PBW_ERROR_NOT_FOUND,
           "the schema lacks the type of %" PRIu64
           " Any message%s, whose bytes are under \"@value\", which only pbwalk reads",
           count, count == 1 ? "" : "s");
  pbw_advise(&warning, PBW_ERROR_NOT_FOUND, "; add the type's file with {}", "schema", NULL);
  return pbw_warn(warnings, warning, error);
}
