#include "engine/edit/planned.h"

#include <stdlib.h>

#include "engine/query/machine/choice.h"
#include "engine/query/machine/source.h"
#include "engine/view/wire_backend.h"

// One record's deletions.
typedef struct cutter {
  const pbw_plan* plan;
  uint64_t changing;  // A bit for each deletion that has something to do.
  uint64_t matched;
} cutter;

// False if the record is for the machine.
static bool find_changes(cutter* self, pbw_batch* batch, uint32_t row) {
  for (uint32_t i = self->plan->deletion_count; i--;) {
    const pbw_deletion* deletion = &self->plan->deletions[i];
    const pbw_view* value = &batch->columns[deletion->column].values[row];
    size_t count = value->kind != PBW_KIND_NULL;
    if (deletion->is_leaf) {
      if (value->kind >= PBW_KIND_LIST) {
        if (pbw_view_count(&batch->runtime.root.reader, value, &count) != PBW_OK) return false;
      } else if (count && pbw_is_implied(deletion->field, value)) {
        count = 0;
      }
      self->changing |= (uint64_t)(count > 0) << i;
      self->matched += count > 0;
    }
    if (deletion->parent) self->changing |= (self->changing >> i & 1) << (deletion->parent - 1);
  }
  return true;
}

// The number from 1 of the deletion that a record is for, or 0.
PBW_INLINE uint32_t deletion_of(const cutter* self, uint32_t parent, uint32_t tag) {
  for (uint64_t rest = self->changing; rest; rest &= rest - 1) {
    uint32_t i = (uint32_t)__builtin_ctzll(rest);
    const pbw_deletion* deletion = &self->plan->deletions[i];
    const pbw_field* field = deletion->field;
    if ((tag == field->tag || tag == field->packed_tag) && deletion->parent == parent) return i + 1;
  }
  return 0;
}

// Writes what stays of a message that was scanned, and returns its end. That is never further from
// `to` than the message is long, but for the room of one length for each level.
static char* cut(const cutter* self, uint32_t parent, pbw_bytes message, char* to) {
  const char *kept = message.data, *end = kept + message.size;
  pbw_record record;
  for (const char *at = kept, *next; at < end; at = next) {
    next = pbw_read_record(at, end, &record);
    uint32_t number = deletion_of(self, parent, record.tag);
    if (PBW_LIKELY(!number)) continue;
    to = mempcpy(to, kept, (size_t)(at - kept));
    kept = next;
    if (self->plan->deletions[number - 1].is_leaf) continue;
    to = pbw_write_varint(to, record.tag);
    char* inside = to + PBW_VARINT_MAX;
    size_t size = (size_t)(cut(self, number, pbw_record_payload(&record), inside) - inside);
    to = (char*)memmove(pbw_write_varint(to, size), inside, size) + size;
  }
  return mempcpy(to, kept, (size_t)(end - kept));
}

// Writes the results, and gives the first source row that is left to do.
static pbw_status write_results(pbw_planned_edit* self, const pbw_portion* portion, uint32_t* done,
                                pbw_edit_report* report, pbw_error** error) {
  pbw_batch* batch = self->batch;
  const pbw_plan* plan = batch->plan;
  pbw_framing framing = pbw_stream_framing(self->stream);
  size_t room = portion->bytes.size + (size_t)PBW_EDIT_MAX_FIELDS * PBW_VARINT_MAX;
  char* buffer = pbw_batch_reserve(batch, &batch->columns[PBW_NO_STAGE].extra, room, 1);
  for (uint32_t row = 0; row < batch->columns[plan->rows].count; row++) {
    *done = pbw_map_at(&batch->columns[plan->map], row);
    cutter changes = {.plan = plan};
    if (!buffer || !find_changes(&changes, batch, row)) return PBW_OK;
    pbw_bytes record = pbw_view_bytes(&portion->values[*done]);
    if (changes.changing)
      record = (pbw_bytes){buffer, (size_t)(cut(&changes, 0, record, buffer) - buffer)};
    PBW_TRY(pbw_write_record(framing, record.data, record.size, self->sink, error));
    report->matched += changes.matched;
    report->changed += changes.changing != 0;
    report->kept++;
  }
  *done = portion->count;
  return PBW_OK;
}

static pbw_status edit_portions(pbw_planned_edit* self, pbw_lookahead* ahead, pbw_error** error) {
  const pbw_runtime* runtime = &self->machine->runtime;
  pbw_edit_report unwanted = {0}, *report = self->report ? self->report : &unwanted;
  pbw_portion portion;
  while (!self->unplanned_left && pbw_portion_fill(&portion, ahead, PBW_PORTION_MAX)) {
    pbw_batch_input input = {portion.values,
                             portion.count,
                             portion.bytes,
                             portion.readable,
                             pbw_runtime_quiet_warnings(runtime),
                             false};
    uint32_t done = 0;
    uint64_t kept = report->kept;
    if (pbw_batch_run(self->batch, &input))
      PBW_TRY(write_results(self, &portion, &done, report, error));
    report->dropped += done - (report->kept - kept);
    pbw_portion_pass(&portion, self->stream, 0, done);
    self->unplanned_left = portion.count - done;
  }
  return PBW_OK;
}

// False if memory ran out.
static bool prepare(pbw_planned_edit* self, const pbw_plan* plan) {
  if (!(self->batch = calloc(1, sizeof *self->batch + plan->stage_count * sizeof(pbw_item))))
    return false;
  pbw_item* variables = (pbw_item*)(self->batch + 1);
  // They can only be arguments, which last as long as the machine.
  for (uint32_t i = 0; i < plan->variable_count; i++) {
    pbw_stage_id id = plan->variables[i];
    variables[id] = *pbw_machine_variable(self->machine, plan->stages[id].load);
  }
  self->around.variables = variables;
  self->around.watched_keys = self->machine->runtime.watched_keys;
  return pbw_batch_init(self->batch, plan, &self->machine->program->settings, &self->around);
}

pbw_status pbw_planned_edit_run(pbw_planned_edit* self, pbw_error** error) {
  const pbw_program* program = self->machine->program;
  self->unplanned_left -= self->unplanned_left > 0;
  if (self->unplanned_left) return PBW_OK;
  pbw_lookahead ahead;
  if (!program->edit_plan || pbw_stream_type(self->stream) != program->settings.type ||
      (self->is_checked && program->edit_plan->deletion_count) ||
      !pbw_lookahead_open(&ahead, self->stream)) {
    return PBW_OK;
  }
  pbw_status status = self->batch || prepare(self, program->edit_plan)
                          ? edit_portions(self, &ahead, error)
                          : pbw_fail_memory(error);
  pbw_lookahead_close(&ahead);
  return status;
}

void pbw_planned_edit_free(pbw_planned_edit* self) {
  if (self->batch) pbw_batch_free(self->batch);
  free(self->batch);
}
