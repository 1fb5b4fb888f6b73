// What only a typed message can answer. An unset message gives null, as reading its fields does.
#include "engine/query/builtins/builtin.h"
#include "engine/tensor/tensor.h"
#include "engine/value/splice.h"
#include "engine/value/unknown.h"
#include "engine/value/well_known.h"

static pbw_status take_message(pbw_call* call) {
  PBW_TRY(pbw_call_prepare(call, 'm', call->input));
  return pbw_item_open(call->runtime, call->input);
}

static pbw_status type_name(pbw_call* call) {
  if (!pbw_item_is_message(call->input)) return PBW_OK;
  PBW_TRY(take_message(call));
  return pbw_call_give(call, pbw_item_text(call->input->view.type->full_name));
}

static pbw_status which(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  PBW_TRY(take_message(call));
  const pbw_item* message = call->input;
  const pbw_type* type = message->view.type;
  const pbw_oneof* oneof = NULL;
  pbw_error* error = NULL;
  pbw_status status = pbw_type_find_oneof(type, call->arguments->view.data,
                                          call->arguments->view.size, &oneof, &error);
  if (status != PBW_OK) return pbw_raise_error(call->runtime, status, error);
  const pbw_field* member = NULL;
  PBW_TRY(pbw_item_which(call->runtime, message, oneof, &member));
  return member ? pbw_call_give(call, pbw_item_text(member->name)) : PBW_OK;
}

static pbw_status decode(pbw_call* call) {
  pbw_item* input = call->input;
  const pbw_type* type = NULL;
  PBW_TRY(pbw_require_type(call->runtime, input, call->arguments, &type));
  if (pbw_item_well_known(input) == kUpb_WellKnown_BytesValue && !type->well_known) {
    PBW_TRY(pbw_item_to_scalar(call->runtime, input));
  }
  PBW_TRY(pbw_string_restore(call->runtime, input));
  uint8_t kind = input->view.kind;
  if (kind == PBW_KIND_NULL) return PBW_OK;
  // A hint may already have made a message or text of the bytes.
  if (pbw_item_is_message(input) && !pbw_view_has_payload(&input->view)) {
    PBW_HELD message = pbw_item_take(input);
    PBW_TRY(pbw_splice_to_string(call->runtime, &message, input));
  } else if (kind != PBW_KIND_BYTES && kind != PBW_KIND_STRING && kind != PBW_KIND_MESSAGE) {
    return pbw_call_refuse(call, "bytes", input);
  }
  input->view = pbw_view_of_wire(type, pbw_item_bytes(input));
  return pbw_call_give(call, pbw_item_take(input));
}

static pbw_status byte_size(pbw_call* call) {
  const pbw_item* input = call->input;
  uint8_t kind = input->view.kind;
  if (kind == PBW_KIND_NULL) return pbw_call_give(call, pbw_item_int(0));
  if (pbw_view_has_payload(&input->view)) {
    return pbw_call_give(call, pbw_item_int((int64_t)input->view.size));
  }
  PBW_TRY(pbw_call_prepare(call, 'm', call->input));
  pbw_rope rope;
  pbw_status status = pbw_splice(call->runtime, input, &rope);
  call->result = pbw_item_int((int64_t)rope.size);
  pbw_rope_free(&rope);
  return status;
}

static pbw_status list_unknown(pbw_call* call) {
  return pbw_item_unknown_fields(call->runtime, call->input, &call->result);
}

static pbw_status list_elements(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  pbw_item* message = call->input;
  const pbw_item* base = message->view.kind == PBW_ITEM_PATCH ? &message->cell->items[0] : message;
  PBW_HELD source = pbw_item_copy(base);
  PBW_TRY(pbw_item_flatten(runtime, message));
  // Being no tensor is for `?` to silence; a fault in the data is not.
  pbw_reader* reader = pbw_reader_of(runtime, message);
  pbw_error* error = NULL;
  reader->error = &error;
  pbw_elements elements;
  pbw_status status = pbw_elements_open(reader, pbw_runtime_scratch(runtime), &message->view,
                                        pbw_feed_state_of(runtime, &source)->feed.path, &elements);
  reader->error = runtime->error;
  if (status == PBW_ERROR_TYPE) return pbw_raise_error(runtime, status, error);
  if (status != PBW_OK) {
    pbw_error_append(runtime->error, error);
    return status;
  }
  size_t count = elements.head.count * elements.head.parts;
  if (call->wanted) count = PBW_MIN(count, call->wanted);
  status = pbw_container_new(runtime, PBW_ITEM_ARRAY, count, &call->result);
  for (pbw_view value; status == PBW_OK && count; count--) {
    if ((status = pbw_elements_next(&elements, &value)) != PBW_OK) break;
    status = pbw_container_push(runtime, &call->result, pbw_item_within(message, &value));
  }
  pbw_elements_close(&elements);
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status list_parts(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  PBW_TRY(take_message(call));
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(call->runtime));
  pbw_status status = call->builtin->variant ? list_elements(call) : list_unknown(call);
  pbw_arena_release(pbw_runtime_scratch(call->runtime), mark);
  return status;
}

static pbw_status unwrap(pbw_call* call) {
  PBW_TRY(call->builtin->variant ? pbw_item_unwrap(call->runtime, call->input, 0)
                                 : pbw_item_to_operand(call->runtime, call->input));
  return pbw_call_give(call, pbw_item_take(call->input));
}

// Whether the named field is singular only because it was never seen twice.
static pbw_status is_lone(pbw_call* call) {
  const pbw_type* type = pbw_item_is_message(call->input) ? call->input->view.type : NULL;
  const pbw_field* field = type && type->schema->provenance
                               ? pbw_field_named(type, pbw_item_bytes(call->arguments))
                               : NULL;
  return pbw_call_give(call, pbw_item_bool(field && field->kind != PBW_KIND_LIST));
}

const pbw_builtin pbw_message_builtins[] = {
    {"_is_lone", ".s", .run = is_lone},
    {"type_name", ".", .run = type_name},
    {"which", ".s", which, .gives = PBW_GIVES_MEMBER_NAME},
    {"decode", ".s", decode, .gives = PBW_GIVES_NAMED_TYPE},
    {"byte_size", ".", .run = byte_size},
    {"unknown_fields", ".", list_parts, false, .gives = PBW_GIVES_UNKNOWN_FIELDS},
    {"elements", ".", list_parts, .variant = true, .needs_file = true},
    {"unwrap", ".", unwrap, .variant = true},
    {"_operand", ".", unwrap, .variant = false},
    {0},
};
