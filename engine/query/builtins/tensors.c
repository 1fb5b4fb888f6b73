// What a tensor holds. An unset one gives null, as reading its fields does.
#include "engine/query/builtins/builtin.h"
#include "engine/tensor/element.h"
#include "engine/tensor/layout.h"
#include "engine/tensor/stats.h"
#include "engine/value/elements.h"

static pbw_status elements(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  PBW_TRY(pbw_call_prepare(call, 'm', call->input));
  PBW_TRY(pbw_item_open(call->runtime, call->input));
  return pbw_item_elements(call->runtime, call->input, &call->result);
}

// From the type and the shape alone, so no value or other file is read.
static pbw_status data_size(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  pbw_runtime* runtime = call->runtime;
  PBW_TRY(pbw_call_prepare(call, 'm', call->input));
  PBW_TRY(pbw_item_open(runtime, call->input));
  PBW_TRY(pbw_item_flatten(runtime, call->input));
  if (!pbw_type_is_tensor(call->input->view.type))
    return pbw_call_refuse(call, "a tensor", call->input);
  pbw_reader* reader = pbw_reader_of(runtime, call->input);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  uint64_t refusals = runtime->budget.failures;
  pbw_tensor_head head;
  reader->error = NULL;
  pbw_status status = pbw_tensor_describe(reader, &reader->scratch, &call->input->view, &head);
  reader->error = runtime->error;
  pbw_arena_release(&reader->scratch, mark);
  if (status == PBW_ERROR_MEMORY || runtime->budget.failures != refusals)
    return pbw_runtime_fail_memory(runtime);
  uint64_t bits = status == PBW_OK ? pbw_element_traits_of(head.element_type)->bits : 0;
  if (!bits) return PBW_OK;
  uint64_t count = head.count * head.parts;
  uint64_t size = bits >= 8                            ? count * (bits / 8)
                  : head.layout->packs_narrow_elements ? (count * bits + 7) / 8
                                                       : count;
  return pbw_call_give(call, (pbw_item){.view = {.kind = size >> 63 ? PBW_KIND_UINT : PBW_KIND_INT,
                                                 .unsigned_integer = size}});
}

// ---- stats ----

typedef struct tally {
  pbw_call* call;
  pbw_stats stats;
} tally;

static pbw_status add_value(void* context, const pbw_item* value) {
  tally* self = context;
  if (value->view.kind != PBW_KIND_BOOL && !pbw_item_is_numeric(value))
    return pbw_call_refuse(self->call, "numbers", value);
  pbw_stats_add(&self->stats, &value->view, 1);
  return PBW_OK;
}

static pbw_status add_tensor(tally* self, const pbw_item* tensor) {
  pbw_runtime* runtime = self->call->runtime;
  PBW_HELD cursor = {0};
  PBW_TRY(pbw_item_open_elements(runtime, tensor, &cursor));
  pbw_elements* values = pbw_cursor_elements(runtime, &cursor);
  if (values->head.kind != PBW_KIND_BYTES) return pbw_stats_add_elements(&self->stats, values);
  return pbw_raise(runtime, PBW_ERROR_TYPE, "stats needs numbers, not a tensor of %s",
                   values->head.type_name);
}

static pbw_status add_all(tally* self, pbw_item* input) {
  pbw_runtime* runtime = self->call->runtime;
  PBW_TRY(pbw_item_open(runtime, input));
  const pbw_view* view = &input->view;
  if (view->kind == PBW_ITEM_ELEMENTS ||
      (pbw_item_is_message(input) && pbw_type_is_tensor(view->type))) {
    return add_tensor(self, input);
  }
  if (view->kind == PBW_KIND_LIST && view->field->element_kind <= PBW_KIND_ENUM)
    return pbw_stats_add_list(&self->stats, pbw_reader_of(runtime, input), view);
  if (pbw_item_class(input) == PBW_CLASS_ARRAY)
    return pbw_each_element(runtime, input, add_value, self);
  return pbw_call_refuse(self->call, "a tensor or an array of numbers", input);
}

static pbw_status stats(pbw_call* call) {
  enum { kValuesPerStep = 64 };
  if (!call->input->view.kind) return PBW_OK;
  tally self = {.call = call};
  PBW_TRY(add_all(&self, call->input));
  pbw_runtime_charge(call->runtime, self.stats.count / kValuesPerStep);
  pbw_view figures[PBW_FIGURE_COUNT];
  pbw_stats_figures(&self.stats, figures);
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_OBJECT, 2 * PBW_COUNT(figures), &call->result));
  for (size_t i = 0; i < PBW_COUNT(figures); i++) {
    PBW_TRY(pbw_object_put(call->runtime, &call->result, pbw_item_word(pbw_figure_names[i]),
                           (pbw_item){figures[i], NULL}));
  }
  return PBW_OK;
}

const pbw_builtin pbw_tensor_builtins[] = {
    {"elements", ".", elements, .gives = PBW_GIVES_TENSOR_VALUES, .needs_file = true},
    {"data_size", ".", .run = data_size},
    {"stats", ".", stats, .needs_file = true},
    {0},
};
