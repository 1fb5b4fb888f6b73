// What only a typed message can answer. An unset message gives null, as reading its fields does.
#include "engine/query/builtins/builtin.h"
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

static pbw_status unknown_fields(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  PBW_TRY(take_message(call));
  return pbw_item_unknown_fields(call->runtime, call->input, &call->result);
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
    {"unknown_fields", ".", unknown_fields, .gives = PBW_GIVES_UNKNOWN_FIELDS},
    {"unwrap", ".", unwrap, .variant = true},
    {"_operand", ".", unwrap, .variant = false},
    {0},
};
