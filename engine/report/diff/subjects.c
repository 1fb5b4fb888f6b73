// pbwalk/inspect.h: comparing.
#include "engine/report/diff/diff.h"

#include "engine/message/document.h"
#include "engine/records/detect.h"
#include "engine/records/stream.h"
#include "engine/view/validate.h"

// How far ahead each stream is read, to find where records were added or removed.
#define WINDOW_RECORDS 1024
#define WINDOW_BYTES ((size_t)16 << 20)

typedef struct comparison {
  pbw_diff_options options;
  const pbw_type* type;
  pbw_budget budget;
  pbw_arena arena;
  pbw_out out;
  pbw_display_filter filter;
  pbw_differ* differ;
  bool is_in_companion;  // `type` is that of its records.
  pbw_pace pace;         // Over the records.
  pbw_poll poll;         // For each of them. It keeps to its answer.
  pbw_error** error;
} comparison;

static bool should_stop(void* context) {
  return pbw_pace_ask(&((comparison*)context)->pace, NULL) != PBW_OK;
}

static pbw_status begin(comparison* self, const pbw_type* a, const pbw_type* b,
                        const pbw_diff_options* options, const pbw_sink* sink, pbw_error** error) {
  pbw_limits limits = pbw_default_limits();
  pbw_status copied = PBW_COPY_OPTIONS(&self->options, options, error);
  if (copied == PBW_OK) copied = pbw_limits_resolve(self->options.limits, &limits, error);
  self->type = a;
  self->differ = NULL;
  self->is_in_companion = false;
  self->pace = (pbw_pace){0};
  self->poll = (pbw_poll){should_stop, self};
  self->error = error;
  pbw_budget_init(&self->budget, limits.max_memory);
  pbw_arena_init(&self->arena, &self->budget);
  if (sink && self->options.json) {
    pbw_out_init_sink(&self->out, sink);
  } else if (sink) {
    pbw_out_init_display(&self->out, &self->filter, sink);
  } else {
    pbw_out_init_memory(&self->out, NULL);
  }
  PBW_TRY(copied);
  if (!a || !b)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a stream opened with no type cannot be compared");
  if (!pbw_bytes_equal(a->full_name, b->full_name)) {
    pbw_status status = pbw_fail(error, PBW_ERROR_TYPE, "cannot compare \"%s\" with \"%s\"",
                                 a->full_name.data, b->full_name.data);
    return pbw_advise(error, status, "; {} reads both as one type", "type", NULL);
  }
  return pbw_differ_new(&self->arena, a, &self->options, sink ? &self->out : NULL, &self->differ,
                        error);
}

static pbw_status finish(comparison* self, pbw_status status, uint64_t* count) {
  status = pbw_pace_conclude(&self->pace, status, self->error);
  if (status == PBW_OK || status == PBW_END)
    status = pbw_differ_warn_of_unused(self->differ, self->type, status == PBW_OK);
  *count = status == PBW_OK ? pbw_differ_finish(self->differ) : 0;
  pbw_differ_free(self->differ);
  pbw_arena_free(&self->arena);
  return pbw_out_close(&self->out, status, self->error);
}

// A message and how it is read. One of another schema has a copy in the comparison's.
typedef struct held {
  pbw_message* message;
  pbw_message* copy;
} held;

static void let_go(held* record) {
  pbw_message_release(record->copy);
  pbw_message_release(record->message);
}

static pbw_status copy_as(const pbw_type* type, const pbw_limits* limits, held* record,
                          pbw_error** error) {
  pbw_buffer bytes = {0};
  pbw_serialize_options serializing = {.struct_size = sizeof serializing, .partial = true};
  pbw_parse_options parsing = {.struct_size = sizeof parsing,
                               .mode = PBW_PARSE_LAZY,
                               .limits = limits,
                               .name = pbw_message_backing(record->message)->origin.name};
  pbw_status status = pbw_message_serialize(record->message, &serializing,
                                            &(pbw_sink){pbw_buffer_write, &bytes}, error);
  if (status == PBW_OK)
    status = pbw_message_parse(type, bytes.data, bytes.size, &parsing, &record->copy, error);
  pbw_buffer_free(&bytes);
  return status;
}

// Equal bytes are passed over unread, so they are validated here: damage is never called equal.
static pbw_status prepare(const comparison* self, held* record, pbw_subject* subject) {
  subject->path = pbw_message_backing(record->message)->path;
  PBW_TRY(pbw_message_enter(record->message, &subject->view, &subject->reader, self->error));
  if (subject->view.type->schema != self->type->schema) {
    PBW_TRY(copy_as(self->type, &subject->reader->limits, record, self->error));
    pbw_message_set_poll(record->copy, subject->reader->pace.poll);
    PBW_TRY(pbw_message_enter(record->copy, &subject->view, &subject->reader, self->error));
  }
  subject->view.flags = 0;
  if (!pbw_view_has_payload(&subject->view)) return PBW_OK;
  pbw_findings findings;
  return pbw_validate(subject->reader, subject->view.type, pbw_view_bytes(&subject->view),
                      &findings);
}

pbw_status pbw_message_diff(const pbw_message* a, const pbw_message* b,
                            const pbw_diff_options* options, const pbw_sink* sink, uint64_t* count,
                            pbw_error** error) {
  comparison self;
  held messages[2] = {{pbw_message_retain(a), NULL}, {pbw_message_retain(b), NULL}};
  pbw_subject subjects[2];
  pbw_status status = begin(&self, pbw_message_type(a), pbw_message_type(b), options, sink, error);
  for (int side = 0; side < 2 && status == PBW_OK; side++)
    status = prepare(&self, &messages[side], &subjects[side]);
  if (status == PBW_OK) status = pbw_differ_compare_summaries(self.differ, a, b, &self.poll);
  if (status == PBW_OK) {
    // They may be different variants of the type, if they were found under different keys of a map.
    if (subjects[0].view.type != subjects[1].view.type)
      subjects[0].view.type = subjects[1].view.type = self.type;
    status = pbw_differ_compare(self.differ, &subjects[0], &subjects[1]);
  }
  for (int side = 0; side < 2; side++) let_go(&messages[side]);
  return finish(&self, status, count);
}

// ---- Streams ----

typedef struct window {
  pbw_stream* stream;
  held* records;
  pbw_subject* subjects;
  size_t bytes;
} window;

static pbw_status fill(comparison* self, window* ahead, pbw_record_run* run, size_t wanted) {
  while (!run->is_last && run->count < wanted && (ahead->bytes < WINDOW_BYTES || run->count < 2)) {
    held* record = &ahead->records[run->count];
    *record = (held){0};
    pbw_status status = pbw_stream_next(ahead->stream, &record->message, self->error);
    run->is_last = status == PBW_END || run->first + run->count + 1 == self->options.max_records;
    if (status == PBW_END) break;
    PBW_TRY(status);
    pbw_subject* subject = &ahead->subjects[run->count++];
    *subject = (pbw_subject){0};
    pbw_message_set_poll(record->message, &self->poll);
    PBW_TRY(prepare(self, record, subject));
    PBW_TRY(pbw_pace_pass(&self->pace, subject->view.size, self->error));
    ahead->bytes += subject->view.size;
  }
  return PBW_OK;
}

static void drop(window* ahead, pbw_record_run* run, size_t count) {
  if (!count) return;
  for (size_t i = 0; i < count; i++) {
    ahead->bytes -= ahead->subjects[i].view.size;
    let_go(&ahead->records[i]);
  }
  run->first += count;
  run->count -= count;
  memmove(ahead->records, ahead->records + count, run->count * sizeof *ahead->records);
  memmove(ahead->subjects, ahead->subjects + count, run->count * sizeof *ahead->subjects);
}

static pbw_status compare_by_key(comparison* self, window windows[2], pbw_record_run runs[2]) {
  for (;;) {
    for (int side = 0; side < 2; side++) PBW_TRY(fill(self, &windows[side], &runs[side], 1));
    if (!runs[0].count && !runs[1].count) return pbw_differ_compare_waiting(self->differ);
    PBW_TRY(pbw_differ_take_by_key(self->differ, runs));
    for (int side = 0; side < 2; side++) drop(&windows[side], &runs[side], runs[side].done);
  }
}

static pbw_status compare_streams(comparison* self, window windows[2], pbw_record_run runs[2]) {
  bool is_single = true;
  for (int side = 0; side < 2; side++) {
    is_single &= pbw_stream_framing(windows[side].stream) == PBW_FRAMING_SINGLE;
    windows[side].records = pbw_arena_alloc(&self->arena, WINDOW_RECORDS * sizeof(held));
    runs[side].records = windows[side].subjects =
        pbw_arena_alloc(&self->arena, WINDOW_RECORDS * sizeof(pbw_subject));
    if (!windows[side].records || !windows[side].subjects)
      return pbw_fail_budget(self->error, &self->budget);
  }
  if (!is_single && !self->is_in_companion) {
    PBW_TRY(
        pbw_differ_compare_stream_summaries(self->differ, windows[0].stream, windows[1].stream));
    if (pbw_differ_use_key(self->differ, self->type)) return compare_by_key(self, windows, runs);
  }
  // While the records are equal there is no need to look ahead, and few stay in the cache.
  for (bool is_in_step = true;;) {
    for (int side = 0; side < 2; side++)
      PBW_TRY(fill(self, &windows[side], &runs[side], is_in_step ? 1 : WINDOW_RECORDS));
    if (!runs[0].count && !runs[1].count) return PBW_OK;
    if (is_single && runs[0].count && runs[1].count) {
      PBW_TRY(pbw_differ_compare_summaries(self->differ, windows[0].records->message,
                                           windows[1].records->message, &self->poll));
      return pbw_differ_compare(self->differ, runs[0].records, runs[1].records);
    }
    PBW_TRY(is_in_step ? pbw_differ_skip_equal(self->differ, runs)
                       : pbw_differ_compare_records(self->differ, runs));
    is_in_step = !is_in_step || runs[0].done;
    for (int side = 0; side < 2; side++) drop(&windows[side], &runs[side], runs[side].done);
  }
}

static pbw_status compare_rest(comparison* self, pbw_stream* a, pbw_stream* b) {
  window windows[2] = {{.stream = a}, {.stream = b}};
  pbw_record_run runs[2] = {0};
  pbw_status status = compare_streams(self, windows, runs);
  for (int side = 0; side < 2; side++) drop(&windows[side], &runs[side], runs[side].count);
  return status;
}

static pbw_status compare_companion_records(comparison* self, const pbw_companion* companion,
                                            pbw_stream* const streams[2]) {
  const pbw_type* type = self->type;
  uint64_t max_records = self->options.max_records;
  PBW_TRY(pbw_differ_turn_to(self->differ, companion));
  self->type = companion->records_type;
  self->options.max_records = 0;
  self->is_in_companion = true;
  pbw_status status = compare_rest(self, streams[0], streams[1]);
  self->type = type;
  self->options.max_records = max_records;
  return status == PBW_OK ? pbw_differ_turn_to(self->differ, NULL) : status;
}

// Its files are compared byte for byte, unless its records open on both sides.
static pbw_status compare_companion(comparison* self, const pbw_stream* const owners[2],
                                    const pbw_companion* companion) {
  pbw_stream* streams[2] = {0};
  pbw_status status = PBW_OK;
  for (int side = 0; side < 2 && status == PBW_OK; side++) {
    pbw_error* failure = NULL;
    status = pbw_stream_open_companion(owners[side], companion, &streams[side], &failure);
    if (failure) pbw_error_append(status == PBW_ERROR_DATA ? NULL : self->error, failure);
    if (status == PBW_ERROR_DATA) status = PBW_OK;
  }
  bool has_records = streams[0] && streams[1];
  if (has_records) status = compare_companion_records(self, companion, streams);
  for (int side = 0; side < 2; side++) pbw_stream_close(streams[side]);
  PBW_TRY(status);
  const pbw_bytes folders[2] = {owners[0]->traits.folder, owners[1]->traits.folder};
  return pbw_differ_compare_companion(self->differ, folders, companion, has_records, &self->pace);
}

// The files beside the messages count if both were opened by their folders.
static pbw_status compare_companions(comparison* self, const pbw_stream* a, const pbw_stream* b) {
  const pbw_root* root = self->options.no_hints ? NULL : pbw_root_of(self->type);
  const pbw_bytes folders[2] = {a->traits.folder, b->traits.folder};
  if (!root || !root->companion_count || (!folders[0].size && !folders[1].size)) return PBW_OK;
  if (!folders[0].size || !folders[1].size) {
    pbw_error* warning = NULL;
    pbw_fail(&warning, PBW_ERROR_ARGUMENT,
             "\"%s/\" is not compared, since only one input is a folder", root->companions->folder);
    return pbw_warn(&self->options.warnings, warning, self->error);
  }
  for (size_t i = 0; i < root->companion_count; i++)
    PBW_TRY(compare_companion(self, (const pbw_stream* const[]){a, b}, &root->companions[i]));
  return PBW_OK;
}

pbw_status pbw_stream_diff(pbw_stream* a, pbw_stream* b, const pbw_diff_options* options,
                           const pbw_sink* sink, uint64_t* count, pbw_error** error) {
  comparison self;
  pbw_status status = begin(&self, pbw_stream_type(a), pbw_stream_type(b), options, sink, error);
  self.pace.poll = &a->file.poll;
  if (status == PBW_OK) status = compare_rest(&self, a, b);
  if (status == PBW_OK) status = compare_companions(&self, a, b);
  return finish(&self, status, count);
}
