#include "engine/query/builtins/builtin.h"

#include "engine/lex/chars.h"
#include "engine/query/builtins/prelude.h"
#include "engine/value/well_known.h"

static const pbw_builtin* const kTables[] = {
    pbw_operator_builtins, pbw_value_builtins, pbw_array_builtins,   pbw_string_builtins,
    pbw_regex_builtins,    pbw_math_builtins,  pbw_message_builtins, pbw_byte_builtins,
    pbw_date_builtins,     pbw_host_builtins,  pbw_tensor_builtins,
};

const pbw_builtin* pbw_builtin_find(pbw_bytes name, uint32_t arity) {
  for (size_t i = 0; i < PBW_COUNT(kTables); i++) {
    for (const pbw_builtin* builtin = kTables[i]; builtin->name; builtin++) {
      if (*builtin->name == *name.data && strlen(builtin->takes) == (size_t)arity + 1 &&
          pbw_bytes_equal(pbw_bytes_of(builtin->name), name)) {
        return builtin;
      }
    }
  }
  return NULL;
}

pbw_status pbw_each_builtin(pbw_status (*visit)(void* context, pbw_bytes name, uint32_t arity),
                            void* context) {
  for (size_t i = 0; i < PBW_COUNT(kTables); i++) {
    for (const pbw_builtin* builtin = kTables[i]; builtin->name; builtin++) {
      if (!pbw_is_lower(*builtin->name) && *builtin->name != '@') continue;
      PBW_TRY(visit(context, pbw_bytes_of(builtin->name), (uint32_t)strlen(builtin->takes) - 1));
    }
  }
  // Those that compile to instructions.
  static const struct {
    const char* name;
    uint32_t arity;
  } kInstructions[] = {{"empty", 0}, {"inputs", 0}, {"find", 1},
                       {"range", 3}, {"first", 1},  {"path", 1}};
  for (size_t i = 0; i < PBW_COUNT(kInstructions); i++) {
    PBW_TRY(visit(context, pbw_bytes_of(kInstructions[i].name), kInstructions[i].arity));
  }
  pbw_bytes name;
  uint32_t arity;
  for (size_t i = 0; pbw_prelude_at(i, &name, &arity); i++) {
    if (*name.data != '_') PBW_TRY(visit(context, name, arity));
  }
  return PBW_OK;
}

pbw_status pbw_call_prepare_texts(pbw_call* call) {
  PBW_TRY(pbw_call_prepare(call, 'b', call->input));
  PBW_TRY(pbw_call_prepare(call, 'b', call->arguments));
  if (call->input->view.kind == call->arguments->view.kind) return PBW_OK;
  PBW_TRY(pbw_item_simplify(call->runtime, call->input));
  return pbw_item_simplify(call->runtime, call->arguments);
}

pbw_status pbw_call_refuse(pbw_call* call, const char* what, const pbw_item* item) {
  const char* name = call->builtin->name;
  return pbw_raise(call->runtime, PBW_ERROR_TYPE, "%s needs %s, not %s", name + (*name == '_'),
                   what, pbw_describe_item(call->runtime, item));
}

static pbw_status prepare_values(pbw_call* call, pbw_item* item) {
  pbw_runtime* runtime = call->runtime;
  PBW_TRY(pbw_item_expand(runtime, item));
  if (item->view.kind == PBW_ITEM_ARRAY) return PBW_OK;
  PBW_HELD object = pbw_item_take(item);
  if (object.view.kind && object.view.kind != PBW_ITEM_OBJECT) {
    return pbw_call_refuse(call, "an array", &object);
  }
  size_t count = object.view.kind ? object.cell->count : 0;
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_ARRAY, count / 2, item));
  for (size_t i = 1; i < count; i += 2) {
    PBW_TRY(pbw_container_push(runtime, item, pbw_item_copy(&object.cell->items[i])));
  }
  return PBW_OK;
}

pbw_status pbw_call_prepare(pbw_call* call, char letter, pbw_item* item) {
  if (PBW_UNLIKELY(pbw_item_well_known(item)) && strchr("nsb", letter)) {
    PBW_TRY((letter == 'n' ? pbw_item_to_operand : pbw_item_to_scalar)(call->runtime, item));
  }
  pbw_class class_ = pbw_item_class(item);
  switch (letter) {
    case 'n':
      return pbw_item_is_numeric(item) ? PBW_OK : pbw_call_refuse(call, "a number", item);
    case 's':
    case 'b':
      if (class_ != PBW_CLASS_STRING) return pbw_call_refuse(call, "a string", item);
      if (letter == 'b' && item->view.kind == PBW_KIND_BYTES) return PBW_OK;
      return pbw_item_simplify(call->runtime, item);
    case 'a':
      if (class_ != PBW_CLASS_ARRAY) return pbw_call_refuse(call, "an array", item);
      return pbw_item_expand(call->runtime, item);
    case 'c':
      if (class_ < PBW_CLASS_ARRAY) return pbw_call_refuse(call, "an object or an array", item);
      return pbw_item_expand(call->runtime, item);
    case 'm':
      return pbw_item_is_message(item) ? PBW_OK : pbw_call_refuse(call, "a message", item);
    default:
      return prepare_values(call, item);
  }
}
