// Builtins over columns. A kernel does the usual rows itself, and calls the builtin for the rest.
#include "engine/query/plan/batch.h"
#include "engine/query/plan/planner.h"
#include "engine/query/plan/usual.h"
#include "engine/view/prefix.h"

// `operands` has the input and then the arguments.
static PBW_NOINLINE pbw_status call_builtin(pbw_batch* batch, const pbw_builtin* builtin,
                                            const pbw_view* const* operands, size_t count,
                                            pbw_view* value) {
  pbw_item lent = pbw_item_lent(operands[0]);
  PBW_HELD input = pbw_item_copy(&lent);
  pbw_call call;
  call.runtime = &batch->runtime;
  call.builtin = builtin;
  call.input = &input;
  call.result = pbw_item_null();
  for (size_t i = 1; i < count; i++) {
    lent = pbw_item_lent(operands[i]);
    call.arguments[i - 1] = pbw_item_copy(&lent);
  }
  pbw_status status = pbw_builtin_run(&call);
  for (size_t i = 1; i < count; i++) pbw_cell_release(call.arguments[i - 1].cell);
  PBW_HELD result = call.result;
  return status == PBW_OK ? pbw_batch_adopt(batch, &result, value) : status;
}

static PBW_NOINLINE pbw_status call_for_row(pbw_batch* batch, const pbw_stage* stage, size_t row,
                                            pbw_view* value) {
  const pbw_view* operands[PBW_COUNT(stage->inputs)] = {value};
  size_t count = 0;
  for (; count < PBW_COUNT(operands) && stage->inputs[count]; count++)
    operands[count] = pbw_column_at(pbw_input_of(batch, stage, count), row);
  assert(count > 0);
  return call_builtin(batch, stage->builtin, operands, count, value);
}

pbw_status pbw_run_call(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  for (size_t i = 0; i < pbw_column_of(batch, stage)->count; i++)
    PBW_TRY(call_for_row(batch, stage, i, &values[i]));
  return PBW_OK;
}

// Does one row, or gives false. `context` is the kernel's own, and `b` the argument if there is
// one.
typedef bool usual_case(void* context, const pbw_view* a, const pbw_view* b, pbw_view* value);

PBW_INLINE pbw_status each_row(pbw_batch* batch, const pbw_stage* stage, pbw_view* values,
                               usual_case* usual, void* context) {
  const pbw_column *left = pbw_input_of(batch, stage, 0),
                   *right = stage->inputs[1] ? pbw_input_of(batch, stage, 1) : left;
  const pbw_view *a = left->values, *b = right->values;
  size_t a_stride = left->stride, b_stride = right->stride;
  for (size_t i = 0, count = pbw_column_of(batch, stage)->count; i < count; i++) {
    if (PBW_UNLIKELY(!usual(context, a + i * a_stride, b + i * b_stride, &values[i])))
      PBW_TRY(call_for_row(batch, stage, i, &values[i]));
  }
  return PBW_OK;
}

PBW_INLINE bool give_bool(pbw_view* value, bool truth) {
  pbw_view_set_scalar(value, PBW_KIND_BOOL, truth);
  return true;
}

// ---- Numbers ----

PBW_INLINE bool calculate(void* symbol, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  return pbw_usual_arithmetic(*(char*)symbol, a, b, value);
}

static pbw_status run_arithmetic(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  char symbol = *stage->builtin->name;
  return each_row(batch, stage, values, calculate, &symbol);
}

PBW_INLINE bool negate(void* unused, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  (void)unused, (void)b;
  double real;
  if (!pbw_usual_real(a, &real)) return false;
  if (pbw_is_int64(a)) {
    pbw_view_set_scalar(value, PBW_KIND_INT, 0 - a->unsigned_integer);
  } else {
    pbw_set_real(value, -real);
  }
  return true;
}

static pbw_status run_negation(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  return each_row(batch, stage, values, negate, NULL);
}

pbw_status pbw_run_reduce(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  const pbw_column rows = *pbw_input_of(batch, stage, 0), operands = *pbw_input_of(batch, stage, 1);
  char symbol = *stage->builtin->name;
  uint32_t count = pbw_column_of(batch, stage)->count;
  for (uint32_t i = 0; i < count; i++) values[i] = *pbw_column_at(pbw_input_of(batch, stage, 2), i);
  // One loop over all, since the end of one for each list would be mispredicted.
  for (uint32_t row = 0, end = rows.map ? rows.count : count; row < end; row++) {
    pbw_view* state = &values[pbw_map_at(&rows, row)];
    const pbw_view* operand = pbw_column_at(&operands, row);
    int64_t sum;
    if (PBW_LIKELY(symbol == '+' && state->kind == PBW_KIND_INT && operand->kind == PBW_KIND_INT &&
                   !__builtin_add_overflow(state->integer, operand->integer, &sum))) {
      state->integer = sum;
    } else if (!pbw_usual_arithmetic(symbol, state, operand, state)) {
      PBW_TRY(call_builtin(batch, stage->builtin, (const pbw_view*[]){state, operand}, 2, state));
    }
  }
  return PBW_OK;
}

// ---- Comparisons ----

PBW_INLINE bool compare(void* outcomes, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  int order;
  return pbw_usual_order(a, b, &order) && give_bool(value, *(int*)outcomes >> (order + 1) & 1);
}

static pbw_status run_comparison(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  int outcomes = stage->builtin->variant;
  return each_row(batch, stage, values, compare, &outcomes);
}

typedef struct equality {
  bool wanted;
  // The latest name that an enum was compared with.
  const pbw_view* name;
  const pbw_enum* enumeration;
  const pbw_enum_value* named;
} equality;

PBW_INLINE bool equate(void* context, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  equality* self = context;
  int order;
  if (b->kind == PBW_KIND_STRING && a->kind == PBW_KIND_STRING)
    return give_bool(value, pbw_same_text(pbw_view_bytes(a), pbw_view_bytes(b)) == self->wanted);
  if (b->kind == PBW_KIND_STRING && a->kind == PBW_KIND_ENUM) {
    if (PBW_UNLIKELY(self->name != b || self->enumeration != a->enumeration)) {
      self->name = b;
      self->enumeration = a->enumeration;
      self->named = pbw_enum_from_name(a->enumeration, b->data, b->size);
    }
    return self->named && give_bool(value, (self->named->number == a->integer) == self->wanted);
  }
  if (pbw_usual_order(a, b, &order)) return give_bool(value, !order == self->wanted);
  const pbw_view* other = a->kind ? a : b;
  return pbw_is_plain_null(a->kind ? b : a) &&
         (other->kind != PBW_KIND_MESSAGE || !other->type->well_known) &&
         give_bool(value, !other->kind == self->wanted);
}

// One short string for every row, which others are to equal or to start with.
typedef struct short_text {
  pbw_halves bytes;
  size_t size;
  pbw_bytes readable;
  bool is_prefix;
  bool wanted;
} short_text;

static bool is_short_text(const pbw_batch* batch, const pbw_stage* stage, short_text* text) {
  const pbw_column *others = pbw_input_of(batch, stage, 0), *column = pbw_input_of(batch, stage, 1);
  const pbw_view* value = column->values;
  if (column->stride || value->kind != PBW_KIND_STRING || value->size - 1 >= sizeof text->bytes ||
      !others->count || others->values->kind == PBW_KIND_ENUM) {
    return false;
  }
  *text = (short_text){.size = value->size, .readable = batch->input.readable, .wanted = true};
  memcpy(&text->bytes, value->data, value->size);
  return true;
}

PBW_INLINE bool match_short(void* context, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  const short_text* text = context;
  if (PBW_UNLIKELY(a->kind != PBW_KIND_STRING || !pbw_has_room_for(text->readable, a->data, 16)))
    return !text->is_prefix && equate(&(equality){.wanted = text->wanted}, a, b, value);
  pbw_halves different = pbw_load_prefix(a->data, text->size) ^ text->bytes;
  bool fits = (a->size == text->size) | (text->is_prefix & (a->size > text->size));
  return give_bool(value, (fits & !(different[0] | different[1])) == text->wanted);
}

static pbw_status run_equality(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  short_text text;
  if (is_short_text(batch, stage, &text)) {
    text.wanted = stage->builtin->variant;
    return each_row(batch, stage, values, match_short, &text);
  }
  return each_row(batch, stage, values, equate, &(equality){.wanted = stage->builtin->variant});
}

PBW_INLINE bool invert(void* unused, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  (void)unused, (void)b;
  return a->kind <= PBW_KIND_BOOL && give_bool(value, !a->kind | !a->integer);
}

static pbw_status run_not(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  return each_row(batch, stage, values, invert, NULL);
}

// ---- Strings and lists ----

PBW_INLINE bool are_strings(const pbw_view* a, const pbw_view* b) {
  return a->kind == PBW_KIND_STRING && b->kind == PBW_KIND_STRING && b->size;
}

PBW_INLINE bool test_affix(void* is_end, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  if (!are_strings(a, b)) return false;
  if (a->size < b->size) return give_bool(value, false);
  const char* start = *(bool*)is_end ? a->data + a->size - b->size : a->data;
  return give_bool(value, pbw_same_bytes(start, b->data, b->size));
}

static pbw_status run_affix(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  bool is_end = *stage->builtin->name == 'e';
  short_text text;
  if (is_end || !is_short_text(batch, stage, &text))
    return each_row(batch, stage, values, test_affix, &is_end);
  text.is_prefix = true;
  return each_row(batch, stage, values, match_short, &text);
}

PBW_INLINE bool search(void* unused, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  // For a short text, memmem takes longer to prepare than this does to search.
  enum { kShort = 256 };
  (void)unused;
  if (!are_strings(a, b) || a->size > kShort) return false;
  if (a->size < b->size) return give_bool(value, false);
  const char* last = a->data + a->size - b->size;
  for (const char* at = a->data; (at = memchr(at, *b->data, (size_t)(last + 1 - at))) != NULL;
       at++) {
    if (pbw_same_bytes(at, b->data, b->size)) return give_bool(value, true);
  }
  return give_bool(value, false);
}

static pbw_status run_contains(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  return each_row(batch, stage, values, search, NULL);
}

PBW_INLINE bool measure(void* reader, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  (void)b;
  size_t count = 0;
  if (a->kind == PBW_KIND_STRING) {
    count = pbw_text_length(pbw_view_bytes(a));
  } else if (a->kind && (a->kind != PBW_KIND_LIST || pbw_view_count(reader, a, &count) != PBW_OK)) {
    return false;
  }
  pbw_view_set_scalar(value, PBW_KIND_INT, count);
  return true;
}

static pbw_status run_length(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  return each_row(batch, stage, values, measure, &batch->runtime.root.reader);
}

PBW_INLINE bool spell(void* context, const pbw_view* a, const pbw_view* b, pbw_view* value) {
  (void)b;
  pbw_batch* batch = context;
  if (a->kind == PBW_KIND_STRING) {
    *value = *a;
  } else if (pbw_is_int64(a)) {
    size_t start = pbw_out_bytes(&batch->text).size;
    pbw_out_int(&batch->text, a->integer);
    *value = pbw_batch_text_since(batch, start);
  } else {
    return false;
  }
  return true;
}

static pbw_status run_to_string(pbw_batch* batch, const pbw_stage* stage, pbw_view* values) {
  PBW_TRY(each_row(batch, stage, values, spell, batch));
  return pbw_batch_keep_text(batch, stage, values);
}

void pbw_choose_kernel(pbw_stage* call) {
  static const struct {
    const char* name;
    bool has_argument;
    pbw_status (*run)(pbw_batch* batch, const pbw_stage* stage, pbw_view* values);
  } kKernels[] = {
      {"+", true, run_arithmetic},        {"-", true, run_arithmetic},
      {"*", true, run_arithmetic},        {"/", true, run_arithmetic},
      {"-", false, run_negation},         {"<", true, run_comparison},
      {"<=", true, run_comparison},       {">", true, run_comparison},
      {">=", true, run_comparison},       {"==", true, run_equality},
      {"!=", true, run_equality},         {"not", false, run_not},
      {"startswith", true, run_affix},    {"endswith", true, run_affix},
      {"contains", true, run_contains},   {"length", false, run_length},
      {"tostring", false, run_to_string}, {"@text", false, run_to_string},
  };
  for (size_t i = 0; i < PBW_COUNT(kKernels); i++) {
    if (kKernels[i].has_argument == (call->inputs[1] != PBW_NO_STAGE) &&
        strcmp(kKernels[i].name, call->builtin->name) == 0) {
      call->kernel = kKernels[i].run;
    }
  }
}
