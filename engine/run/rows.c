#include "engine/run/rows.h"

#include "engine/query/machine/source.h"
#include "engine/table/columns.h"
#include "engine/tree/encode.h"
#include "engine/value/access.h"

pbw_status pbw_rows_init(pbw_rows* self, pbw_run* run, const pbw_type* type, const pbw_query* query,
                         pbw_error** error) {
  *self = (pbw_rows){.type = type, .settings = {.type = type, .limits = run->limits}};
  self->settings.use_hints = query && query->program.settings.use_hints;
  pbw_runtime_init(&self->runtime, &self->settings, error);
  return query ? pbw_run_new_results(run, query, &self->results, error) : PBW_OK;
}

void pbw_rows_free(pbw_rows* self) {
  pbw_results_free(self->results);
  pbw_item_release(&self->held);
  pbw_runtime_free(&self->runtime);
}

// ---- Inputs ----

static pbw_stream* stream_of(const pbw_rows* self) {
  return self->sequence ? self->sequence->stream : self->part;
}

static pbw_status next_message(void* context, pbw_message** message, pbw_error** error) {
  pbw_rows* self = context;
  PBW_TRY(self->sequence ? pbw_sequence_next(self->sequence, message, error)
                         : pbw_stream_next(self->part, message, error));
  const pbw_type* type = pbw_message_type(*message);
  if (PBW_LIKELY(pbw_is_same_type(type, self->type))) return PBW_OK;
  pbw_status status = pbw_fail(error, PBW_ERROR_DATA, "this holds %s, but the table is of %s",
                               type->full_name.data, self->type->full_name.data);
  pbw_error_set_file(error, stream_of(self)->traits.name);
  pbw_message_release(*message);
  *message = NULL;
  return status;
}

static void prepare(pbw_rows* self, bool may_plan, pbw_stream* const* stream) {
  self->is_running = self->is_over = self->is_planned = false;
  if (!self->results) return;
  pbw_machine* machine = &self->results->machine;
  const pbw_program* program = machine->program;
  pbw_results_set_inputs(self->results, &(pbw_inputs){next_message, self});
  machine->stream = stream;
  self->is_planned = may_plan && stream && program->code.items->plan && !program->null_input &&
                     !program->reads_inputs;
}

void pbw_rows_read_sequence(pbw_rows* self, pbw_sequence* sequence, bool has_records) {
  pbw_run* run = sequence->run;
  self->sequence = sequence;
  // Records that a plan passes over are not counted.
  prepare(self, has_records, run->options.has_limit ? NULL : &sequence->stream);
  if (!self->results) return;
  self->results->machine.threads = run->options.threads;
  pbw_results_set_warnings(self->results, &run->warnings_once);
  pbw_results_set_poll(self->results, run->options.poll.should_stop, run->options.poll.context);
}

void pbw_rows_read_part(pbw_rows* self, pbw_stream* part) {
  self->part = part;
  prepare(self,
          pbw_stream_framing(part) != PBW_FRAMING_SINGLE &&
              pbw_stream_format(part) == PBW_FORMAT_BINARY,
          &self->part);
}

static pbw_status locate(const pbw_origin* origin, pbw_status status, pbw_error** error) {
  if (!origin) return status;
  pbw_error_set_file(error, origin->name);
  pbw_error_set_record(error, origin->record);
  return status;
}

// ---- Messages ----

// Records that lie ready need no handle. Whatever fails is left for the slow way to explain.
static void give_ready(pbw_rows* self, const pbw_row_taker* taker, bool* is_full) {
  pbw_stream* stream = stream_of(self);
  pbw_lookahead ahead;
  if (!stream || stream->traits.type != self->type ||
      (self->sequence && self->sequence->run->options.has_limit) ||
      !pbw_lookahead_open(&ahead, stream)) {
    return;
  }
  self->runtime.error = NULL;
  pbw_portion portion;
  for (bool goes_on = true; goes_on && pbw_portion_fill(&portion, &ahead, PBW_PORTION_MAX);) {
    uint32_t count = 0;
    self->readable = portion.readable;
    while (count < portion.count && goes_on) {
      goes_on = taker->take(taker->context, &self->runtime,
                            &(pbw_item){portion.values[count], NULL}, is_full) == PBW_OK;
      count += goes_on;
      goes_on &= !*is_full;
    }
    pbw_portion_pass(&portion, stream, 0, count);
    pbw_reader_reset(&self->runtime.root.reader);
  }
  self->readable = (pbw_bytes){0};
  pbw_lookahead_close(&ahead);
}

static pbw_status give_message(pbw_rows* self, const pbw_row_taker* taker, bool* is_full,
                               pbw_error** error) {
  pbw_message* message;
  PBW_TRY(next_message(self, &message, error));
  pbw_reader* reader = &self->runtime.root.reader;
  const pbw_origin* origin = reader->origin = &pbw_message_backing(message)->origin;
  self->runtime.error = error;
  pbw_item row = {pbw_view_of_wire(origin->type, origin->bytes), NULL};
  pbw_status status = taker->take(taker->context, &self->runtime, &row, is_full);
  if (status != PBW_OK) locate(origin, status, error);
  pbw_reader_reset(reader);
  reader->origin = NULL;
  pbw_message_release(message);
  return status;
}

// ---- Results ----

static pbw_status start_run(pbw_rows* self, pbw_error** error) {
  pbw_machine* machine = &self->results->machine;
  bool runs_once = self->is_planned || machine->program->null_input;
  if (self->is_running && (runs_once || machine->runtime.has_halted)) return PBW_END;
  self->is_running = true;
  if (self->is_planned) return pbw_machine_start_each(machine);
  pbw_message* message = NULL;
  if (!runs_once) PBW_TRY(next_message(self, &message, error));
  pbw_status status = pbw_results_start(self->results, message, error);
  pbw_message_release(message);
  return status;
}

static pbw_status give_result(pbw_rows* self, const pbw_row_taker* taker, bool* is_full,
                              pbw_error** error) {
  pbw_machine* machine = &self->results->machine;
  pbw_runtime* runtime = &machine->runtime;
  runtime->error = error;
  pbw_status status = self->is_running ? pbw_machine_next(machine) : PBW_END;
  if (status != PBW_OK) return status == PBW_END ? start_run(self, error) : status;
  self->is_last_false = !pbw_item_is_true(&machine->value);
  status = taker->take(taker->context, runtime, &machine->value, is_full);
  if (status == PBW_OK) return PBW_OK;
  // A plan does not say which record a result came from.
  if (!self->is_planned && !machine->program->reads_inputs)
    locate(runtime->root.feed.origin, status, error);
  if (self->is_planned && stream_of(self)) pbw_error_set_file(error, stream_of(self)->traits.name);
  pbw_machine_stop(machine);
  return status;
}

// ---- Rows that are held ----

static pbw_status copy_message(pbw_runtime* to, pbw_runtime* from, const pbw_item* message,
                               pbw_item* copy) {
  pbw_out out;
  pbw_out_init_memory(&out, &to->budget);
  pbw_status status = pbw_view_has_payload(&message->view)
                          ? PBW_OK
                          : pbw_encode(pbw_reader_of(from, message), &message->view, &out);
  if (pbw_view_has_payload(&message->view))
    pbw_out_write(&out, message->view.data, message->view.size);
  PBW_TRY(pbw_string_from_out(to, status, &out, copy));
  copy->view = pbw_view_of_wire(message->view.type, pbw_item_bytes(copy));
  return PBW_OK;
}

// Into values that need neither the input nor the runtime that they came from.
static pbw_status copy_value(pbw_runtime* to, pbw_runtime* from, const pbw_item* value,
                             pbw_item* copy, uint64_t depth) {
  uint8_t kind = value->view.kind;
  if (kind < PBW_KIND_STRING) {
    copy->view = value->view;
    return PBW_OK;
  }
  if (kind < PBW_KIND_MESSAGE) {
    PBW_TRY(pbw_string_copy(to, pbw_item_bytes(value), copy));
    copy->view.kind = kind;
    copy->view.flags = value->view.flags & (uint8_t)~PBW_ITEM_REPAIRED;
    return PBW_OK;
  }
  PBW_TRY(pbw_runtime_descend(from, depth));
  PBW_HELD whole = pbw_item_copy(value);
  PBW_TRY(pbw_item_flatten(from, &whole));
  if (whole.view.kind == PBW_KIND_MESSAGE) return copy_message(to, from, &whole, copy);
  PBW_TRY(pbw_item_expand(from, &whole));
  PBW_TRY(pbw_container_new(to, whole.view.kind, whole.cell->count, copy));
  for (size_t i = 0; i < whole.cell->count; i++) {
    PBW_HELD part = {0};
    PBW_TRY(copy_value(to, from, &whole.cell->items[i], &part, depth + 1));
    PBW_TRY(pbw_container_push(to, copy, pbw_item_take(&part)));
  }
  return PBW_OK;
}

pbw_status pbw_rows_hold(pbw_rows* self, pbw_runtime* runtime, const pbw_item* row) {
  self->runtime.error = runtime->error;
  if (!self->held.cell) PBW_TRY(pbw_container_new(&self->runtime, PBW_ITEM_ARRAY, 16, &self->held));
  PBW_HELD copy = {0};
  PBW_TRY(copy_value(&self->runtime, runtime, row, &copy, 0));
  self->next_held = SIZE_MAX;
  return pbw_container_push(&self->runtime, &self->held, pbw_item_take(&copy));
}

static pbw_status give_held(pbw_rows* self, const pbw_row_taker* taker, bool* is_full,
                            pbw_error** error) {
  self->runtime.error = error;
  const pbw_cell* held = self->held.cell;
  self->is_last_false = !pbw_item_is_true(&held->items[self->next_held]);
  pbw_status status =
      taker->take(taker->context, &self->runtime, &held->items[self->next_held++], is_full);
  pbw_reader_reset(&self->runtime.root.reader);
  if (self->next_held == held->count) pbw_item_release(&self->held);
  return status;
}

pbw_status pbw_rows_give(pbw_rows* self, const pbw_row_taker* taker, pbw_error** error) {
  for (bool is_full = false; !is_full;) {
    if (self->held.cell && self->next_held < self->held.cell->count) {
      PBW_TRY(give_held(self, taker, &is_full, error));
      continue;
    }
    if (self->is_over) return PBW_END;
    if (!self->results) give_ready(self, taker, &is_full);
    if (is_full) break;
    pbw_status status = (self->results ? give_result : give_message)(self, taker, &is_full, error);
    self->is_over = status != PBW_OK;
    PBW_TRY(status);
  }
  return PBW_OK;
}
