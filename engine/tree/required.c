#include "engine/tree/required.h"

#include <inttypes.h>

#include "engine/view/path.h"
#include "engine/view/validate.h"

enum { kPathsInError = 8 };

// How a message was reached. A path is only spelt out for a field that is missing.
typedef struct step {
  const struct step* previous;
  const pbw_field* field;
  size_t index;
  const pbw_view* key;
} step;

typedef struct search {
  pbw_reader* reader;
  pbw_out* paths;
  const char* separator;
  uint64_t max_paths;
  uint64_t count;
  uint64_t depth;
} search;

static pbw_status search_message(search* s, const pbw_view* message, const step* last);

static void write_path(pbw_out* out, const step* last) {
  if (last->previous) write_path(out, last->previous);
  pbw_path_field(out, last->field);
  if (last->field->kind == PBW_KIND_LIST) pbw_path_index(out, last->index);
  if (last->field->kind == PBW_KIND_MAP) pbw_path_key(out, last->key);
}

static void report_missing(search* s, const pbw_type* type, const pbw_members* members,
                           const step* last) {
  size_t next = 0;
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    if (next < members->count && members->items[next].field->number == field->number) {
      next++;
    } else if (field->is_required && s->count++ < s->max_paths) {
      write_path(s->paths, &(step){.previous = last, .field = field});
      pbw_out_string(s->paths, s->separator);
    }
  }
}

static pbw_status search_field(search* s, const pbw_member* member, const step* last) {
  step here = {.previous = last, .field = member->field};
  if (member->value.kind == PBW_KIND_MESSAGE) return search_message(s, &member->value, &here);
  if (member->value.kind == PBW_KIND_MAP) {
    pbw_entries entries;
    PBW_TRY(pbw_view_entries(s->reader, &s->reader->scratch, &member->value, &entries));
    for (size_t i = 0; i < entries.count; i++) {
      here.key = &entries.items[i].key;
      PBW_TRY(search_message(s, &entries.items[i].value, &here));
    }
    return PBW_OK;
  }
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, &member->value);
  pbw_view element;
  pbw_status status;
  for (; (status = pbw_cursor_next(s->reader, &cursor, &element)) == PBW_OK; here.index++) {
    PBW_TRY(search_message(s, &element, &here));
  }
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status search_message(search* s, const pbw_view* message, const step* last) {
  if (s->depth++ > s->reader->limits.max_depth) return pbw_reader_fail_depth(s->reader, message);
  pbw_mark mark = pbw_arena_mark(&s->reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(s->reader, &s->reader->scratch, message, &members));
  if (message->type->has_required) report_missing(s, message->type, &members, last);
  for (size_t i = 0; i < members.count; i++) {
    const pbw_type* type = members.items[i].field->message;
    if (type && type->reaches_required) PBW_TRY(search_field(s, &members.items[i], last));
  }
  pbw_arena_release(&s->reader->scratch, mark);
  s->depth--;
  return PBW_OK;
}

pbw_status pbw_find_missing(pbw_reader* reader, const pbw_view* message, pbw_out* paths,
                            const char* separator, uint64_t max_paths, uint64_t* count) {
  *count = 0;
  if (!message->type->reaches_required) return PBW_OK;
  bool use_hints = reader->use_hints;
  reader->use_hints = false;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  search s = {.reader = reader, .paths = paths, .separator = separator, .max_paths = max_paths};
  pbw_status status = search_message(&s, message, NULL);
  pbw_arena_release(&reader->scratch, mark);
  reader->use_hints = use_hints;
  *count = s.count;
  return status;
}

static pbw_status fail_incomplete(pbw_reader* reader, const pbw_type* type, pbw_out* paths,
                                  uint64_t count) {
  if (count > kPathsInError) pbw_out_format(paths, "and %" PRIu64 " more, ", count - kPathsInError);
  if (paths->failure) return pbw_reader_fail_memory(reader);
  pbw_bytes list = pbw_out_bytes(paths);
  pbw_status status =
      pbw_fail(reader->error, PBW_ERROR_INCOMPLETE, "\"%s\" lacks the required %s %.*s",
               pbw_type_full_name(type), count == 1 ? "field" : "fields",
               (int)PBW_MIN(list.size - strlen(", "), (size_t)4096), list.data);
  const pbw_origin* origin = reader->origin;
  if (origin && !origin->next) {
    if (origin->name) pbw_error_set_file(reader->error, origin->name);
    if (origin->record) pbw_error_set_record(reader->error, origin->record);
  }
  return status;
}

pbw_status pbw_check_required(pbw_reader* reader, const pbw_view* message) {
  if (!message->type->reaches_required) return PBW_OK;
  pbw_out paths;
  pbw_out_init_memory(&paths, reader->scratch.budget);
  uint64_t count;
  pbw_status status = pbw_find_missing(reader, message, &paths, ", ", kPathsInError, &count);
  if (status == PBW_OK && count) status = fail_incomplete(reader, message->type, &paths, count);
  pbw_out_free(&paths);
  return status;
}

pbw_status pbw_check_wire(pbw_reader* reader, const pbw_view* message, bool partial) {
  pbw_findings findings = {0};
  PBW_TRY(pbw_validate(reader, message->type, pbw_view_bytes(message), &findings));
  return partial || !findings.may_lack_required ? PBW_OK : pbw_check_required(reader, message);
}
