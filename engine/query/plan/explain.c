// Plans as text: for each loop its place in the expression, its stages, and its sink.
#include <inttypes.h>

#include "engine/query/plan/plan.h"
#include "engine/value/print.h"

typedef struct explainer {
  const pbw_program* program;
  const pbw_plan* plan;
  pbw_out* out;
} explainer;

static bool is_shown(const pbw_stage* stage) {
  return stage->is_needed && stage->rows && stage->kind != PBW_STAGE_ANCESTORS &&
         stage->kind != PBW_STAGE_GATHER;
}

static void write_constant(const explainer* self, const pbw_item* constant) {
  pbw_runtime runtime;
  pbw_runtime_init(&runtime, &self->program->settings, NULL);
  if (pbw_item_print(&runtime, self->out, constant, &(pbw_print_options){.no_newline = true}) !=
      PBW_OK)
    pbw_out_char(self->out, '?');
  pbw_runtime_free(&runtime);
}

// Stages go by the numbers of their lines.
static void write_name(const explainer* self, pbw_stage_id id) {
  const pbw_stage* stages = self->plan->stages;
  while (stages[id].kind == PBW_STAGE_GATHER) id = stages[id].inputs[0];
  if (stages[id].kind == PBW_STAGE_CONSTANT) {
    write_constant(self, stages[id].constant);
  } else if (stages[id].kind == PBW_STAGE_VARIABLE) {
    pbw_out_string(self->out, "a variable");
  } else {
    uint32_t line = 1;
    for (pbw_stage_id i = PBW_SOURCE + 1; i <= id; i++) line += is_shown(&stages[i]);
    pbw_out_format(self->out, "#%" PRIu32, line);
  }
}

static void write_term(const explainer* self, const pbw_term* term) {
  if (term->kind == PBW_TERM_COLUMN) {
    write_name(self, term->column);
    return;
  }
  bool is_object = term->kind == PBW_TERM_OBJECT;
  pbw_out_char(self->out, is_object ? '{' : '[');
  for (uint32_t i = 0; i < term->count; i++) {
    if (i) pbw_out_string(self->out, is_object && i % 2 ? ": " : ", ");
    write_term(self, term->parts[i]);
  }
  pbw_out_char(self->out, is_object ? '}' : ']');
}

// A digit stands for that input, "r" after % for the rows, "t" the term and "b" the builtin.
static const char* const kDescriptions[] = {
    [PBW_STAGE_WHERE] = "the rows of %r where %0",
    [PBW_STAGE_UNLESS] = "the rows of %r where not %0",
    [PBW_STAGE_CHILDLESS] = "the rows of %r that have no result yet",
    [PBW_STAGE_FIRST] = "the first rows of %r",
    [PBW_STAGE_EACH] = "each value in %0",
    [PBW_STAGE_ENTRIES] = "each entry of %0",
    [PBW_STAGE_FIND] = "each message of the type in %0",
    [PBW_STAGE_MERGE] = "%1, then %3",
    [PBW_STAGE_SCAN] = "scan %0",
    [PBW_STAGE_FIELD] = "field %2 of %0",
    [PBW_STAGE_KEYS] = "the keys of %0",
    [PBW_STAGE_INDEX] = "%0[%1]",
    [PBW_STAGE_CALL] = "%b of %*",
    [PBW_STAGE_CHOOSE] = "%1 or else %3",
    [PBW_STAGE_BUILD] = "build %t",
    [PBW_STAGE_JOIN] = "%b of %t",
    [PBW_STAGE_COLLECT] = "collect %1",
    [PBW_STAGE_COUNT] = "count %1",
    [PBW_STAGE_REDUCE] = "reduce %1 by %b from %2",
    [PBW_STAGE_KEY] = "hash %t",
};

static void write_part(const explainer* self, const pbw_stage* stage, char letter) {
  if (letter == 'r') {
    write_name(self, stage->rows);
  } else if (letter == 't') {
    write_term(self, stage->term);
  } else if (letter == 'b') {
    pbw_out_string(self->out, stage->builtin ? stage->builtin->name : "join");
  } else if (letter != '*') {
    write_name(self, stage->inputs[letter - '0']);
  }
  for (size_t i = 0; letter == '*' && i < PBW_COUNT(stage->inputs) && stage->inputs[i]; i++) {
    if (i) pbw_out_string(self->out, ", ");
    write_name(self, stage->inputs[i]);
  }
}

static void write_stage(const explainer* self, pbw_stage_id id) {
  const pbw_stage* stage = &self->plan->stages[id];
  pbw_out_string(self->out, "  ");
  write_name(self, id);
  pbw_out_string(self->out, " = ");
  for (const char* at = kDescriptions[stage->kind]; *at; at++) {
    if (*at == '%') {
      write_part(self, stage, *++at);
    } else {
      pbw_out_char(self->out, *at);
    }
  }
  if (stage->kind == PBW_STAGE_SCAN)
    pbw_out_format(self->out, " as %s", stage->projection->type->full_name.data);
  if (!pbw_stage_makes_rows(stage) && stage->rows != PBW_SOURCE) {
    pbw_out_string(self->out, ", for ");
    write_name(self, stage->rows);
  }
  pbw_out_char(self->out, '\n');
}

static void write_change(const explainer* self, const pbw_change* change) {
  pbw_out_string(self->out, "  fold: .");
  for (uint32_t i = 0; i < change->key_count; i++) {
    pbw_out_char(self->out, '[');
    write_name(self, change->keys[i]);
    pbw_out_char(self->out, ']');
  }
  pbw_out_format(self->out, " %s= ", change->builtin ? change->builtin->name : "");
  write_name(self, change->operand);
  pbw_out_string(self->out, ", for ");
  write_name(self, change->rows);
  pbw_out_char(self->out, '\n');
}

static void write_digest(const explainer* self) {
  static const char* const kKept[] = {"every", "the first", "the lowest", "the highest",
                                      "the first"};
  static const char* const kAggregates[] = {"a count", "the sum of ", "the least ",
                                            "the greatest "};
  const pbw_plan* plan = self->plan;
  const pbw_digest* digest = plan->digest;
  pbw_out_format(self->out, "  keep only %s ", kKept[digest->kind]);
  if (digest->kept) pbw_out_format(self->out, "%" PRIu32 " of ", digest->kept);
  write_term(self, plan->digested);
  for (uint32_t i = 0; i < digest->aggregate_count; i++) {
    pbw_out_format(self->out, " and %s", kAggregates[digest->aggregates[i].kind]);
    if (plan->aggregated[i].column) write_name(self, plan->aggregated[i].column);
  }
  if (plan->key) {
    pbw_out_string(self->out, digest->kept ? " by " : " for each ");
    write_name(self, plan->key);
  }
  pbw_out_char(self->out, '\n');
}

static void write_place(const explainer* self, uint32_t offset) {
  const pbw_text* text = &self->program->settings.text;
  size_t line = 1, start = 0;
  for (size_t i = 0; i < offset; i++) {
    line += text->data[i] == '\n';
    if (text->data[i] == '\n') start = i + 1;
  }
  pbw_out_format(self->out, " at %zu:%zu", line,
                 pbw_text_length((pbw_bytes){text->data + start, offset - start}) + 1);
}

static void write_sink(const explainer* self) {
  const pbw_plan* plan = self->plan;
  for (uint32_t i = 0; i < plan->change_count; i++) write_change(self, &plan->changes[i]);
  if (plan->digest) write_digest(self);
  if (plan->digest || plan->change_count) return;
  if (plan->sink == PBW_SINK_EDIT) {
    pbw_out_string(self->out, "  write the record");
    for (uint32_t i = 0; i < plan->deletion_count; i++) {
      if (!plan->deletions[i].is_leaf) continue;
      pbw_out_string(self->out, " without ");
      write_name(self, plan->deletions[i].column);
    }
  } else if (plan->sink == PBW_SINK_RESUME) {
    pbw_out_string(self->out, "  go on");
    write_place(self, plan->resume->offset);
    pbw_out_string(self->out, ", one value at a time");
  } else {
    pbw_out_string(self->out, plan->sink == PBW_SINK_YIELD ? "  give " : "  collect ");
    write_term(self, plan->result);
  }
  pbw_out_string(self->out, ", for ");
  write_name(self, plan->rows);
  pbw_out_char(self->out, '\n');
}

static void write_plan(const explainer* self) {
  const pbw_instruction* loop = self->plan->loop;
  pbw_out_string(self->out, loop->op == PBW_OP_ENTER     ? "the whole query, on a stream"
                            : loop->op == PBW_OP_INPUTS  ? "`inputs`"
                            : loop->op == PBW_OP_DESCEND ? "`find`, on each repeated field,"
                                                         : "the loop over a repeated field");
  if (loop->op != PBW_OP_ENTER) write_place(self, loop->offset);
  bool has_records = loop->op == PBW_OP_ENTER || loop->op == PBW_OP_INPUTS;
  pbw_out_format(self->out, ":\n  #1 = a batch of %s\n", has_records ? "records" : "elements");
  for (pbw_stage_id id = PBW_SOURCE + 1; id < self->plan->stage_count; id++) {
    if (is_shown(&self->plan->stages[id])) write_stage(self, id);
  }
  write_sink(self);
}

void pbw_explain_program(const pbw_program* program, pbw_out* out) {
  size_t count = program->edit_plan != NULL;
  if (count) write_plan(&(explainer){program, program->edit_plan, out});
  for (const pbw_instruction* at = program->code.items;
       at < program->code.items + program->code.count; at++) {
    if (!pbw_is_loop(at) || !at->plan) continue;
    if (count++) pbw_out_char(out, '\n');
    write_plan(&(explainer){program, at->plan, out});
  }
  if (count) return;
  pbw_out_format(out, "no plan, since %s: the query runs one value at a time\n",
                 program->why_unplanned ? program->why_unplanned
                                        : "no loop over values of a known type gains by one");
}
