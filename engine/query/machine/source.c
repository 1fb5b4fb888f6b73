#include "engine/query/machine/source.h"

#include "engine/query/machine/choice.h"
#include "engine/query/plan/batch.h"

// A portion's bytes stay in a core's cache between its stages.
enum { kFirstPortion = 8, kPortionBytes = 64 << 10 };

static pbw_stream* stream_of(const pbw_machine* machine) {
  return machine->stream ? *machine->stream : NULL;
}

void pbw_loop_source_open(pbw_loop_source* self, pbw_machine* machine, pbw_loop_source_kind kind,
                          pbw_item owner, uint32_t largest_portion) {
  self->kind = kind;
  self->portion_size = kFirstPortion;
  self->largest_portion = largest_portion;
  self->is_ahead = self->is_shared = false;
  self->owner = owner;
  self->taken = 0;
  if (kind != PBW_FROM_LIST) return;
  pbw_cursor_init(&self->cursor, &owner.view);
  self->list = pbw_item_bytes(&owner);
  // A cursor takes no memory, and its faults are for the machine to report.
  self->reader = (pbw_reader){.use_hints = machine->program->settings.use_hints};
}

static void stop_looking(pbw_loop_source* self) {
  if (self->is_ahead) pbw_lookahead_close(&self->ahead);
  self->is_ahead = false;
}

void pbw_loop_source_close(pbw_loop_source* self) {
  stop_looking(self);
  pbw_item_release(&self->owner);
}

bool pbw_portion_fill(pbw_portion* portion, pbw_lookahead* ahead, uint32_t most) {
  pbw_bytes records[PBW_PORTION_MAX];
  portion->readable = pbw_lookahead_window(ahead);
  size_t count = pbw_frames_take(&ahead->frames, records, most, kPortionBytes);
  if (!(portion->count = (uint32_t)count)) return false;
  const pbw_type* type = ahead->type;
  for (size_t i = 0; i < count; i++) portion->values[i] = pbw_view_of_wire(type, records[i]);
  const char* end = records[count - 1].data + records[count - 1].size;
  portion->bytes = (pbw_bytes){records->data, (size_t)(end - records->data)};
  portion->trailer = (size_t)(pbw_lookahead_window(ahead).data - end);
  return true;
}

void pbw_portion_touch_ahead(const pbw_portion* portion) {
  enum { kDistance = 512 << 10, kStride = 16 << 10 };
  const pbw_view *first = portion->values, *last = first + portion->count - 1;
  if (first->kind < PBW_KIND_STRING) return;
  size_t from = (size_t)(first->data - portion->readable.data) + kDistance;
  size_t to = from + PBW_MIN((size_t)(last->data - first->data), (size_t)kDistance);
  for (; from <= to && from < portion->readable.size; from += kStride)
    (void)*(const volatile char*)(portion->readable.data + from);
}

void pbw_portion_pass(const pbw_portion* portion, pbw_stream* stream, uint32_t from, uint32_t to) {
  if (from == to) return;
  uint32_t filled = to;
  while (filled > from && !portion->values[filled - 1].size) filled--;
  const pbw_view* last = &portion->values[to - 1];
  pbw_stream_pass(stream, last->data + last->size + portion->trailer, to - from, filled - from);
}

// Long elements come fewer at a time, as long records do.
static void fit_portion_size(pbw_loop_source* self, const pbw_portion* portion) {
  const pbw_view *first = portion->values, *last = first + portion->count - 1;
  if (!pbw_view_has_payload(first) || !pbw_view_has_payload(last)) return;
  size_t size = (uintptr_t)last->data + last->size - (uintptr_t)first->data;
  size_t fitting = (size_t)kPortionBytes * portion->count / (size + 1) + 1;
  self->portion_size = (uint32_t)PBW_MIN((size_t)self->portion_size, fitting);
}

bool pbw_loop_source_fill(pbw_loop_source* self, pbw_portion* portion) {
  portion->count = 0;
  if (self->kind == PBW_FROM_LIST) {
    size_t count;
    pbw_status unused =
        pbw_cursor_fill(&self->reader, &self->cursor, portion->values, self->portion_size, &count);
    (void)unused;
    portion->count = (uint32_t)count;
    portion->bytes = portion->readable = self->list;
  } else if (self->is_ahead) {
    pbw_portion_fill(portion, &self->ahead, self->portion_size);
  }
  self->portion_size = PBW_MIN(2 * self->portion_size, self->largest_portion);
  if (self->kind == PBW_FROM_LIST && portion->count) fit_portion_size(self, portion);
  return portion->count > 0;
}

static pbw_status take_input(pbw_loop_source* self, pbw_machine* machine) {
  // Or it would count as kept by the query.
  pbw_item_release(&self->owner);
  PBW_TRY(pbw_machine_take_input(machine, &self->owner));
  self->expected_input_count = machine->input_count;
  if (stream_of(machine)) self->expected_record = pbw_stream_record(stream_of(machine));
  return PBW_OK;
}

pbw_status pbw_loop_source_fill_one(pbw_loop_source* self, pbw_machine* machine,
                                    pbw_portion* portion) {
  if (self->kind == PBW_FROM_INPUTS) {
    stop_looking(self);
    if (self->is_shared && stream_of(machine)) pbw_stream_prefer_mapping(stream_of(machine));
    PBW_TRY(take_input(self, machine));
    self->is_ahead = stream_of(machine) && pbw_lookahead_open(&self->ahead, stream_of(machine));
  } else if (self->kind == PBW_FROM_LIST || self->taken) {
    return PBW_END;
  }
  self->taken = portion->count = 1;
  portion->values[0] = self->owner.view;
  bool has_bytes = pbw_view_has_payload(&self->owner.view);
  portion->bytes = portion->readable = has_bytes ? pbw_item_bytes(&self->owner) : (pbw_bytes){0};
  return PBW_OK;
}

pbw_status pbw_loop_source_reach(pbw_loop_source* self, pbw_machine* machine,
                                 const pbw_portion* portion, uint32_t row) {
  if (self->kind != PBW_FROM_INPUTS || row < self->taken) return PBW_OK;
  pbw_portion_pass(portion, stream_of(machine), self->taken, row);
  self->taken = row + 1;
  return take_input(self, machine);
}

pbw_status pbw_loop_source_hold(pbw_loop_source* self, pbw_machine* machine,
                                const pbw_portion* portion, uint32_t row, const pbw_view* value,
                                pbw_item* item) {
  PBW_TRY(pbw_loop_source_reach(self, machine, portion, row));
  *item = pbw_item_within(&self->owner, value);
  const pbw_view* record = &portion->values[row];
  // A message may have a copy of its record.
  if (self->kind == PBW_FROM_INPUTS && record->data != self->owner.view.data &&
      pbw_lies_in(pbw_view_bytes(record), value)) {
    item->view.data = self->owner.view.data + (value->data - record->data);
  }
  return PBW_OK;
}

bool pbw_loop_source_is_overtaken(const pbw_loop_source* self, const pbw_machine* machine) {
  return self->is_ahead &&
         (machine->input_count != self->expected_input_count || !stream_of(machine) ||
          pbw_stream_record(stream_of(machine)) != self->expected_record);
}
