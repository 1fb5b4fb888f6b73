#include "engine/query/machine/loop.h"

#include <stdlib.h>

#include "engine/base/pipeline.h"
#include "engine/query/machine/choice.h"
#include "engine/query/machine/source.h"
#include "engine/query/plan/sinks.h"

// Threads start once a loop has lasted this many portions.
enum { kPortionsAlone = 32, kMostThreads = 8 };

// A portion, and the results of its rows from `from` up to `to`.
typedef struct piece {
  pbw_portion portion;
  pbw_batch batch;
  unsigned warned;  // These two are the loop's, as they were when the piece was handed out.
  bool digests;
  uint32_t from;
  uint32_t to;
  bool is_sound;
} piece;

struct pbw_loop {
  const pbw_plan* plan;
  pbw_machine* machine;
  pbw_loop* next_idle;
  pbw_surroundings around;
  pbw_loop_source source;
  pbw_handover handover;
  unsigned warned;
  bool digests;
  bool may_share;  // No variable that the plan reads has a cell.

  piece* current;
  uint32_t done;  // Rows of its portion.
  bool has_results;
  uint32_t next_result;
  // After a batch gives up, smaller ones are tried. After one of a single row does, the machine
  // gets more and more rows before the next try.
  uint32_t trial_size;
  uint32_t unplanned_left;
  uint32_t unplanned_run;

  uint64_t portion_count;
  pbw_pipeline* pipeline;  // Of pieces, once threads share the work.
  piece own;
  pbw_item variables[];
};

// ---- Batches, on any thread ----

static void run_rows(piece* work, uint32_t from, uint32_t to) {
  const pbw_portion* portion = &work->portion;
  work->from = from;
  work->to = to;
  pbw_batch_input input = {portion->values + from, to - from,    portion->bytes,
                           portion->readable,      work->warned, work->digests};
  work->is_sound = pbw_batch_run(&work->batch, &input);
}

static void run_shared(void* slot) {
  piece* work = slot;
  pbw_portion_touch_ahead(&work->portion);
  run_rows(work, 0, work->portion.count);
}

static void free_shared(void* slot) {
  piece* work = slot;
  if (work->batch.plan) pbw_batch_free(&work->batch);
}

// ---- Sharing them among threads. Without memory for that, the work is only slower. ----

static void stop_sharing(pbw_loop* self) {
  if (self->pipeline) self->machine->is_sharing = false;
  pbw_pipeline_free(self->pipeline);
  self->pipeline = NULL;
}

static void start_sharing(pbw_loop* self) {
  pbw_machine* machine = self->machine;
  if (machine->threads < 2 || machine->is_sharing || !self->may_share) return;
  self->pipeline = pbw_pipeline_new(
      &(pbw_pipeline_options){.threads = PBW_MIN(machine->threads, (uint32_t)kMostThreads),
                              .stack_size = pbw_stack_size(&machine->program->settings.limits),
                              .slot_size = sizeof(piece),
                              .work = run_shared,
                              .free_slot = free_shared});
  machine->is_sharing = self->source.is_shared = self->pipeline != NULL;
}

static bool prepare_shared(pbw_loop* self, piece* work) {
  work->warned = self->warned;
  work->digests = self->digests;
  if (work->batch.columns) return true;
  free_shared(work);
  return pbw_batch_init(&work->batch, self->plan, &self->machine->program->settings, &self->around);
}

// Hands out all the portions that it can, and takes back the oldest. NULL if there is none.
static piece* take_shared(pbw_loop* self) {
  for (piece* work; (work = pbw_pipeline_vacant(self->pipeline)) != NULL;) {
    if (!prepare_shared(self, work) || !pbw_loop_source_fill(&self->source, &work->portion)) break;
    pbw_pipeline_submit(self->pipeline);
  }
  return pbw_pipeline_take(self->pipeline);
}

// ---- Starting and ending ----

static pbw_status hold(void* context, uint32_t row, const pbw_view* value, pbw_item* item) {
  pbw_loop* self = context;
  const piece* work = self->current;
  return pbw_loop_source_hold(&self->source, self->machine, &work->portion, work->from + row, value,
                              item);
}

// NULL if memory ran out.
static pbw_loop* take_idle(pbw_machine* machine, const pbw_plan* plan) {
  for (pbw_loop** link = &machine->idle_loops; *link; link = &(*link)->next_idle) {
    pbw_loop* idle = *link;
    if (idle->plan != plan) continue;
    *link = idle->next_idle;
    return idle;
  }
  pbw_loop* self = calloc(1, sizeof *self + plan->stage_count * sizeof(pbw_item));
  if (!self) return NULL;
  self->plan = plan;
  self->machine = machine;
  self->around.variables = self->variables;
  self->handover = (pbw_handover){.runtime = &machine->runtime, .hold = hold, .context = self};
  if (pbw_batch_init(&self->own.batch, plan, &machine->program->settings, &self->around))
    return self;
  pbw_batch_free(&self->own.batch);
  free(self);
  return NULL;
}

// False if the plan reads one that only the machine can read at a bounded cost.
static bool fetch_variables(pbw_loop* self) {
  const pbw_plan* plan = self->plan;
  bool suits = self->may_share = true;
  for (uint32_t i = 0; i < plan->variable_count; i++) {
    const pbw_stage* stage = &plan->stages[plan->variables[i]];
    pbw_item* variable = &self->variables[plan->variables[i]];
    *variable = pbw_item_copy(pbw_machine_variable(self->machine, stage->load));
    uint8_t kind = variable->view.kind;
    suits &= kind != PBW_ITEM_LOCATED;
    if (!stage->is_read) continue;
    self->may_share &= kind < PBW_KIND_MESSAGE;
    suits &= kind < PBW_KIND_MESSAGE ? !(variable->view.flags & PBW_ITEM_REPAIRED)
                                     : kind == PBW_ITEM_ARRAY || kind == PBW_ITEM_OBJECT;
  }
  return suits;
}

void pbw_loop_end(pbw_machine* machine, pbw_loop* self) {
  stop_sharing(self);
  pbw_batch_clear(&self->own.batch);
  pbw_loop_source_close(&self->source);
  for (uint32_t i = 0; i < self->plan->variable_count; i++)
    pbw_item_release(&self->variables[self->plan->variables[i]]);
  self->next_idle = machine->idle_loops;
  machine->idle_loops = self;
}

void pbw_loops_free(pbw_machine* machine) {
  for (pbw_loop *idle = machine->idle_loops, *next; idle; idle = next) {
    next = idle->next_idle;
    pbw_batch_free(&idle->own.batch);
    free(idle);
  }
}

pbw_status pbw_loop_start(pbw_machine* machine, pbw_choice* choice, const pbw_plan* plan) {
  // Each has memory of its own, and recursion could nest them without end.
  enum { kMostNested = 256, kValuesInCache = 8192 };
  pbw_loop_source_kind kind = choice->kind == PBW_CHOICE_LIST     ? PBW_FROM_LIST
                              : choice->kind == PBW_CHOICE_INPUTS ? PBW_FROM_INPUTS
                                                                  : PBW_FROM_ONE;
  if (machine->choice_count > kMostNested ||
      (kind != PBW_FROM_INPUTS && pbw_view_span_count(&choice->item.view) != 1)) {
    return PBW_OK;
  }
  pbw_loop* self = take_idle(machine, plan);
  if (!self) return machine->runtime.memory_status = pbw_fail_memory(machine->runtime.error);
  if (!fetch_variables(self)) {
    pbw_loop_end(machine, self);
    return PBW_OK;
  }
  uint32_t largest = PBW_MAX(PBW_MIN(kValuesInCache / plan->stage_count, PBW_PORTION_MAX), 32U);
  pbw_loop_source_open(&self->source, machine, kind, pbw_item_copy(&choice->item), largest);
  // Every result of the whole query is wanted.
  if (plan->loop->op == PBW_OP_ENTER) self->source.portion_size = largest;
  self->around.routes = choice->descends ? choice->routes : NULL;
  self->around.watched_keys = machine->runtime.watched_keys;
  self->around.depth = choice->descends ? choice->depth : 0;
  self->around.print = plan->sink == PBW_SINK_YIELD ? machine->printing.options : NULL;
  self->handover.holds_strings = kind != PBW_FROM_INPUTS;
  self->current = &self->own;
  self->done = self->own.portion.count = 0;
  // A stream comes in parts of a few long records, and what failed in one will fail in the next.
  if (kind != PBW_FROM_INPUTS) self->unplanned_left = self->unplanned_run = 0;
  self->has_results = false;
  self->trial_size = PBW_PORTION_MAX;
  self->portion_count = 0;
  choice->kind = PBW_CHOICE_LOOP;
  choice->loop = self;
  return PBW_OK;
}

// ---- Results. Each gives PBW_END once it has used them all. ----

static uint32_t source_row_of(const pbw_loop* self, uint32_t result) {
  return pbw_map_at(&self->current->batch.columns[self->plan->map], result);
}

// Has the machine go on from where the plan ends, with the next result.
static pbw_status resume(pbw_loop* self, uint32_t end, const pbw_instruction** next) {
  if (self->next_result == end) return PBW_END;
  const pbw_plan* plan = self->plan;
  pbw_machine* machine = self->machine;
  uint32_t result = self->next_result++, row = source_row_of(self, result);
  PBW_TRY(pbw_loop_source_reach(&self->source, machine, &self->current->portion,
                                self->current->from + row));
  pbw_handover* handover = &self->handover;
  for (uint32_t i = 0; i < plan->slot_count; i++) {
    PBW_HELD value = {0};
    PBW_TRY(pbw_export(handover, plan->slots[i].term, result, row, &value));
    pbw_machine_store(machine, plan->slots[i].slot, pbw_item_take(&value));
  }
  *next = plan->resume;
  return pbw_export(handover, plan->result, result, row, &machine->value);
}

static pbw_status print(pbw_loop* self, uint32_t count) {
  const pbw_batch* batch = &self->current->batch;
  const pbw_printing* printing = &self->machine->printing;
  if (!count) return PBW_END;
  const pbw_term* result = self->plan->result;
  *printing->count += count;
  *printing->is_last_true = result->kind != PBW_TERM_COLUMN ||
                            pbw_item_is_true(&(pbw_item){
                                *pbw_column_at(&batch->columns[result->column], count - 1), NULL});
  pbw_out_write(printing->out, batch->text.begin, pbw_out_bytes(&batch->text).size);
  return printing->out->failure ? pbw_out_finish(printing->out, self->machine->runtime.error)
                                : PBW_END;
}

static pbw_status append(pbw_loop* self, pbw_item* array, uint32_t count) {
  for (uint32_t result = 0; result < count; result++) {
    PBW_HELD value = {0};
    PBW_TRY(pbw_export(&self->handover, self->plan->result, result, source_row_of(self, result),
                       &value));
    PBW_TRY(pbw_container_push(&self->machine->runtime, array, pbw_item_take(&value)));
  }
  return PBW_END;
}

static pbw_status use_results(pbw_loop* self, const pbw_instruction** next) {
  const pbw_plan* plan = self->plan;
  const piece* work = self->current;
  const pbw_column* columns = work->batch.columns;
  pbw_item* slots = &self->machine->frame->items[plan->resume->slot];
  uint32_t count = columns[plan->rows].count;
  if (pbw_loop_source_is_overtaken(&self->source, self->machine))
    count = pbw_first_row_of(&columns[plan->map], count, self->source.taken - work->from);
  self->handover.batch = &work->batch;
  if (self->around.print) return print(self, count);
  if (work->batch.input.digests) {
    PBW_TRY(pbw_digest_batch(&self->handover, slots));
    return PBW_END;
  }
  if (plan->sink == PBW_SINK_APPEND || plan->sink == PBW_SINK_DIGEST)
    return append(self, slots, count);
  if (plan->sink == PBW_SINK_FOLD)
    PBW_TRY(pbw_fold(&self->handover, slots, &self->next_result, count));
  return resume(self, count, next);
}

// ---- Going on ----

static pbw_status next_portion(pbw_loop* self) {
  pbw_loop_source* source = &self->source;
  bool is_overtaken = pbw_loop_source_is_overtaken(source, self->machine);
  const pbw_portion* last = &self->current->portion;
  // An error after the loop names the last input.
  if (last->count && !is_overtaken)
    PBW_TRY(pbw_loop_source_reach(source, self->machine, last, last->count - 1));
  self->current = &self->own;
  self->done = self->own.portion.count = self->own.to = 0;
  if (is_overtaken) {
    stop_sharing(self);
    self->portion_count = 0;
    return pbw_loop_source_fill_one(source, self->machine, &self->own.portion);
  }
  bool has_portions = source->is_ahead || source->kind == PBW_FROM_LIST;
  if (has_portions && ++self->portion_count == kPortionsAlone) start_sharing(self);
  piece* shared = self->pipeline ? take_shared(self) : NULL;
  if (!shared && !pbw_loop_source_fill(source, &self->own.portion))
    return pbw_loop_source_fill_one(source, self->machine, &self->own.portion);
  if (shared) self->current = shared;
  source->taken = 0;
  return PBW_OK;
}

// Tries the plan on the next rows, unless a helper has.
static pbw_status try_batch(pbw_loop* self) {
  pbw_machine* machine = self->machine;
  pbw_runtime* runtime = &machine->runtime;
  piece* work = self->current;
  bool digests =
      self->plan->digest && pbw_digest_has_room(&machine->frame->items[self->plan->resume->slot]);
  self->digests = work->digests = digests;
  self->warned = work->warned = pbw_runtime_quiet_warnings(runtime);
  bool was_tried = !self->done && work->to && work->batch.input.digests == digests;
  if (!was_tried)
    run_rows(work, self->done, PBW_MIN(self->done + self->trial_size, work->portion.count));
  uint32_t size = work->to - work->from;
  if ((self->has_results = work->is_sound)) {
    self->next_result = self->unplanned_run = 0;
    self->trial_size = PBW_MIN(2 * self->trial_size, (uint32_t)PBW_PORTION_MAX);
    // Each input has the limit to itself, and one in a batch is far below it.
    if (self->source.kind != PBW_FROM_INPUTS) pbw_runtime_charge(runtime, work->batch.steps - 1);
    return pbw_runtime_step(runtime);
  }
  work->to = 0;
  self->trial_size = PBW_MAX(size / 4, 1U);
  if (size == 1)
    self->unplanned_left = self->unplanned_run = PBW_MIN(2 * self->unplanned_run + 1, 4096U);
  return PBW_OK;
}

// Inputs that cannot be looked at ahead come one to a batch, which seldom pays for itself.
static bool is_worth_a_batch(const pbw_loop* self) {
  const pbw_plan* plan = self->plan;
  return self->source.kind != PBW_FROM_INPUTS || self->source.is_ahead || plan->helps_one ||
         plan->sink == PBW_SINK_FOLD || plan->sink == PBW_SINK_DIGEST;
}

// A list ends as the machine's own loop, which reports any fault in it.
static pbw_status end(pbw_machine* machine, pbw_choice* choice) {
  pbw_loop* self = choice->loop;
  if (self->source.kind != PBW_FROM_LIST) {
    pbw_choice_pop(machine);
    return PBW_END;
  }
  choice->kind = PBW_CHOICE_LIST;
  choice->cursor = self->source.cursor;
  pbw_loop_end(machine, self);
  return PBW_END;
}

pbw_status pbw_loop_advance(pbw_machine* machine, pbw_choice* choice,
                            const pbw_instruction** next) {
  pbw_loop* self = choice->loop;
  for (;;) {
    const pbw_portion* portion = &self->current->portion;
    if (self->has_results) {
      pbw_status status = use_results(self, next);
      if (status != PBW_END) return status;
      self->has_results = false;
      self->done = self->current->to;
    } else if (self->done == portion->count ||
               pbw_loop_source_is_overtaken(&self->source, machine)) {
      pbw_status status = next_portion(self);
      if (status != PBW_OK) return status == PBW_END ? end(machine, choice) : status;
    } else if (!self->unplanned_left && is_worth_a_batch(self)) {
      PBW_TRY(try_batch(self));
    } else {
      self->unplanned_left -= self->unplanned_left > 0;
      uint32_t row = self->done++;
      PBW_TRY(pbw_loop_source_hold(&self->source, machine, portion, row, &portion->values[row],
                                   &machine->value));
      return choice->descends ? pbw_choice_descend(machine, choice, false) : PBW_OK;
    }
  }
}
