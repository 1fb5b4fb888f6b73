// Instructions, their operands, and the compiler's errors.
#include "engine/query/compile/compiler.h"

enum { kCodePerByte = 256 };

void pbw_compiler_fail(pbw_query_compiler* self, pbw_status status, const char* format, ...) {
  if (self->status != PBW_OK) return;
  va_list arguments;
  va_start(arguments, format);
  self->status = pbw_vfail(self->error, status, &self->program->settings.text, self->offset, format,
                           arguments);
  va_end(arguments);
}

void pbw_compiler_check(pbw_query_compiler* self, pbw_status status, pbw_error* fault,
                        bool is_expected) {
  if (status == PBW_ERROR_MEMORY || (status != PBW_OK && !is_expected && !self->try_depth)) {
    pbw_compiler_fail(self, status, "%s", pbw_error_message(fault));
  }
  pbw_error_free(fault);
}

void* pbw_compiler_new(pbw_query_compiler* self, pbw_arena* arena, size_t count, size_t size) {
  if (self->status != PBW_OK) return NULL;
  void* memory = pbw_arena_array(arena, count, size);
  if (!memory) self->status = pbw_fail_budget(self->error, arena->budget);
  return memory;
}

pbw_instruction* pbw_emit(pbw_query_compiler* self, pbw_opcode op, uint32_t slot) {
  pbw_program* program = self->program;
  if (self->status != PBW_OK) return &self->spare;
  // Only a key that stands for its value, {"\(...)"}, is compiled twice, but those can nest.
  if (program->code.count >
      PBW_MIN(kCodePerByte * (program->settings.text.size + 16), (size_t)INT32_MAX)) {
    pbw_compiler_fail(self, PBW_ERROR_LIMIT, "the expression expands to too much code");
    return &self->spare;
  }
  if (!pbw_budget_reserve(&program->budget, &program->code.items, &program->code.capacity,
                          program->code.count + 1, sizeof(pbw_instruction))) {
    self->status = pbw_fail_budget(self->error, &program->budget);
    return &self->spare;
  }
  pbw_instruction* instruction = &program->code.items[program->code.count++];
  *instruction = (pbw_instruction){.op = op, .slot = slot, .offset = self->offset};
  return instruction;
}

uint32_t pbw_emit_jump(pbw_query_compiler* self, pbw_opcode op, uint32_t slot) {
  pbw_emit(self, op, slot);
  return (uint32_t)self->program->code.count - 1;
}

void pbw_emit_target(pbw_query_compiler* self, uint32_t jump) {
  if (self->status != PBW_OK) return;
  self->program->code.items[jump].target = (uint32_t)self->program->code.count;
}

void pbw_mark_loop(pbw_query_compiler* self, pbw_instruction* loop, pbw_shape values) {
  if (values.kind <= PBW_SHAPE_NOTHING || values.arrays || self->digesting) return;
  pbw_shape* kept = pbw_compiler_new(self, &self->program->arena, 1, sizeof *kept);
  if (kept) *kept = values;
  loop->shape = kept;
  self->loop_count++;
}

bool pbw_compiler_spend(pbw_query_compiler* self) {
  if (self->effort_left == 1) pbw_compiler_fail(self, PBW_ERROR_LIMIT, "too much code");
  self->effort_left -= self->effort_left > 1;
  return self->status == PBW_OK;
}

void pbw_emit_bound(pbw_query_compiler* self, pbw_opcode op, const pbw_binding* binding) {
  pbw_emit(self, op, binding->slot)->levels_up = self->level - binding->level;
}

static bool is_simple(const pbw_node* node) {
  return node->kind == PBW_NODE_LITERAL || node->kind == PBW_NODE_VARIABLE;
}

pbw_operand* pbw_compile_operands(pbw_query_compiler* self, const pbw_node* list, uint32_t count,
                                  bool is_reversed, pbw_shape input) {
  pbw_operand* operands = pbw_compiler_new(self, &self->arena, count + 1, sizeof *operands);
  if (!operands) return NULL;
  for (uint32_t i = 0; i < count; i++, list = list->next) operands[i].node = list;
  uint32_t saved = 0;
  for (uint32_t i = 0; i < count; i++) {
    pbw_operand* operand = &operands[is_reversed ? count - 1 - i : i];
    if (is_simple(operand->node)) continue;
    pbw_opcode op = saved ? PBW_OP_LOAD : PBW_OP_SAVE;
    if (!saved) saved = self->slot_count++;
    pbw_emit(self, op, saved);
    operand->shape = pbw_compile_node(self, operand->node, input);
    pbw_emit(self, PBW_OP_MOVE, operand->slot = self->slot_count++);
  }
  if (saved) pbw_emit(self, PBW_OP_TAKE, saved);
  return operands;
}

pbw_instruction* pbw_emit_with(pbw_query_compiler* self, pbw_opcode op, const pbw_operand* operands,
                               uint32_t count) {
  size_t number = self->program->code.count;
  pbw_emit(self, op, 0)->count = count;
  for (uint32_t i = 0; i < count && self->status == PBW_OK; i++) {
    if (operands[i].slot) {
      pbw_emit(self, PBW_OP_TAKE, operands[i].slot);
    } else {
      pbw_compile_node(self, operands[i].node, PBW_UNKNOWN_SHAPE);
    }
  }
  return self->status == PBW_OK ? &self->program->code.items[number] : &self->spare;
}
