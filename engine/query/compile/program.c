// A whole program: its sources, and the passes of the compiler.
#include "engine/query/compile/compiler.h"

// A call that only a return follows can hand its caller on, so that recursion can be a loop.
static void mark_tail_calls(pbw_program* program) {
  pbw_instruction* code = program->code.items;
  for (size_t i = program->code.count; i--;) {
    pbw_instruction* at = &code[i];
    // Jumps go forward, so those after this one are already direct.
    if (at->op == PBW_OP_JUMP && code[at->target].op == PBW_OP_JUMP) {
      at->target = code[at->target].target;
    }
    if (at->op != PBW_OP_CALL && at->op != PBW_OP_CALL_CLOSURE) continue;
    const pbw_instruction* next = at + 1 + at->count;
    at->is_tail = (next->op == PBW_OP_JUMP ? &code[next->target] : next)->op == PBW_OP_RETURN;
  }
}

static bool keep_text(pbw_program* program, pbw_text* text, const char* name, pbw_bytes content) {
  *text = (pbw_text){.name = name,
                     .data = pbw_arena_copy(&program->arena, content.data, content.size),
                     .size = content.size};
  return text->name && text->data;
}

static bool keep_sources(pbw_program* program, pbw_bytes text, const pbw_query_options* options) {
  pbw_arena* arena = &program->arena;
  const char* name = pbw_arena_format(arena, "%s", options->name ? options->name : "<query>");
  program->arguments =
      PBW_NEW(arena, pbw_program_argument, options->argument_count + options->array_count + 1);
  if (!keep_text(program, &program->settings.text, name, text) || !program->arguments) return false;
  for (; program->argument_count < options->argument_count; program->argument_count++) {
    const pbw_argument* given = &options->arguments[program->argument_count];
    pbw_program_argument* kept = &program->arguments[program->argument_count];
    kept->is_json = given->is_json;
    if (!keep_text(program, &kept->text,
                   pbw_arena_format(arena, "$%s", given->name ? given->name : ""),
                   (pbw_bytes){given->data, given->size})) {
      return false;
    }
  }
  for (size_t i = 0; i < options->array_count; i++) {
    const pbw_argument* given = &options->arrays[i];
    name = pbw_arena_format(arena, "$%s", given->name ? given->name : "");
    if (!name) return false;
    program->arguments[program->argument_count++] =
        (pbw_program_argument){{name, given->data, given->size, 0}, .is_npy = true};
  }
  return true;
}

// A plan counts steps, memory and depth only roughly, so under a tight limit there is none.
static const char* why_unplanned(const pbw_query_options* options, const pbw_limits* limits) {
  if (options->no_plan) return "none was wanted";
  if (limits->max_steps < 100000000) return "the limit on steps is below 100,000,000";
  if (limits->max_memory < 64 << 20) return "the limit on memory is below 64 MiB";
  return limits->max_depth < 32 ? "the limit on depth is below 32" : NULL;
}

static pbw_status compile_whole(pbw_query_compiler* self, const pbw_node* tree,
                                const pbw_query_options* options) {
  pbw_program* program = self->program;
  self->slot_count = PBW_SLOT_FIRST;
  pbw_shape input = pbw_shape_of_type(options->null_input ? NULL : program->settings.type);
  pbw_instruction* enter = pbw_emit(self, PBW_OP_ENTER, 0);
  if (!program->null_input) pbw_mark_loop(self, enter, input);
  pbw_node inputs = {
      .kind = PBW_NODE_CALL, .offset = PBW_NO_OFFSET, .name = pbw_bytes_of("inputs")};
  pbw_node array = {.kind = PBW_NODE_ARRAY, .offset = PBW_NO_OFFSET, .a = &inputs};
  pbw_node slurped = {.kind = PBW_NODE_PIPE, .a = &array, .b = (pbw_node*)tree};
  bool is_first_pass = !self->effort_left;
  pbw_shape results = pbw_compile_node(self, options->slurp ? &slurped : tree, input);
  if (is_first_pass && !options->unwrap) program->result_shape = results;
  if (options->unwrap) {
    const pbw_builtin* unwrap = pbw_compile_builtin(self, pbw_bytes_of("unwrap"), 0);
    pbw_emit(self, PBW_OP_NATIVE, 0)->builtin = unwrap;
  }
  pbw_emit(self, PBW_OP_YIELD, 0);
  PBW_TRY(self->status);
  program->code.items[0].slot = self->slot_count;
  mark_tail_calls(program);
  return PBW_OK;
}

static void free_code(pbw_program* program) {
  pbw_budget_free(&program->budget, program->code.items,
                  program->code.capacity * sizeof(pbw_instruction));
}

static pbw_status compile_again(pbw_query_compiler* self, const pbw_node* tree,
                                const pbw_query_options* options) {
  // It recurses on longer pipes than the first pass does.
  enum { kMostCode = 4096 };
  pbw_program* program = self->program;
  if (program->why_unplanned || program->code.count > kMostCode) return PBW_OK;
  pbw_code first = program->code;
  pbw_error** error = self->error;
  program->code = (pbw_code){0};
  self->error = NULL;
  self->try_depth = 1;
  self->effort_left = 32 * first.count + kMostCode;
  pbw_status status = compile_whole(self, tree, options);
  pbw_code kept = status == PBW_OK ? program->code : first;
  if (status == PBW_OK) program->code = first;
  free_code(program);
  program->code = kept;
  return status == PBW_ERROR_MEMORY ? pbw_fail_memory(error) : PBW_OK;
}

pbw_status pbw_program_compile(pbw_program* program, const pbw_type* type, pbw_bytes text,
                               const pbw_query_options* options, pbw_error** error) {
  *program = (pbw_program){.settings = {.type = type,
                                        .log = options->log,
                                        .use_hints = !options->no_hints,
                                        .is_edit = options->is_edit,
                                        .unset_as_default = options->unset_as_default}};
  PBW_TRY(pbw_limits_resolve(options->limits, &program->settings.limits, error));
  pbw_budget_init(&program->budget, program->settings.limits.max_memory);
  pbw_arena_init(&program->arena, &program->budget);
  if (text.size >= INT32_MAX) {
    return pbw_fail(error, PBW_ERROR_LIMIT, "the expression is longer than 2 GiB");
  }
  if (!keep_sources(program, text, options)) return pbw_fail_budget(error, &program->budget);
  program->null_input = options->null_input || options->slurp;
  program->why_unplanned = why_unplanned(options, &program->settings.limits);
  pbw_query_compiler self = {
      .program = program, .error = error, .environment = options->environment};
  pbw_arena_init(&self.arena, &program->budget);
  pbw_node* tree = NULL;
  self.status = pbw_parse_query(&program->settings, &program->arena, &self.arena, &tree, error);
  if (self.status == PBW_OK && pbw_is_plain_json(program->settings.type) &&
      !pbw_unwrap_root(options, &self.arena, &tree))
    self.status = pbw_fail_budget(error, &program->budget);
  pbw_status status = compile_whole(&self, tree, options);
  if (status == PBW_OK) status = compile_again(&self, tree, options);
  pbw_arena_free(&self.arena);
  return status;
}

void pbw_program_free(pbw_program* program) {
  free_code(program);
  pbw_arena_free(&program->arena);
}
