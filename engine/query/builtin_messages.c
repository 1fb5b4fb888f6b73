// What only a typed message can answer. An unset message gives null, as reading its fields does.
#include "engine/query/builtin.h"
#include "engine/query/splice.h"
#include "engine/tensor/tensor.h"

static pbw_status take_message(pbw_call* call) {
  PBW_TRY(pbw_call_prepare(call, 'm', call->input));
  return pbw_item_open(call->machine, call->input);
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
  if (status != PBW_OK) return pbw_raise_error(call->machine, status, error);
  bool is_patch = message->view.kind == PBW_ITEM_PATCH;
  const pbw_item* base = is_patch ? &message->cell->items[0] : message;
  const pbw_field* member = NULL;
  PBW_TRY(pbw_view_which(pbw_reader_of(call->machine, base), &base->view, oneof, &member));
  if (is_patch && member && pbw_patch_find(message, member)) member = NULL;
  for (size_t i = 1; is_patch && i < message->cell->count; i += 2) {
    const pbw_field* field = message->cell->items[i].view.field;
    bool is_member = field->oneof && field->oneof->index == oneof->index;
    if (is_member && message->cell->items[i + 1].view.kind) member = field;
  }
  return member ? pbw_call_give(call, pbw_item_text(member->name)) : PBW_OK;
}

static pbw_status decode(pbw_call* call) {
  pbw_item* input = call->input;
  const pbw_type* type = NULL;
  PBW_TRY(pbw_require_type(call->machine, input, call->arguments, &type));
  uint8_t kind = input->view.kind;
  if (kind == PBW_KIND_NULL) return PBW_OK;
  // A hint may already have made a message or text of the bytes.
  if (pbw_item_is_message(input) && (kind == PBW_ITEM_PATCH || input->view.backend)) {
    PBW_HELD message = pbw_item_take(input);
    PBW_TRY(pbw_splice_to_string(call->machine, &message, input));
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
  if (kind == PBW_KIND_STRING || kind == PBW_KIND_BYTES ||
      (kind == PBW_KIND_MESSAGE && input->view.backend == PBW_BACKEND_WIRE)) {
    return pbw_call_give(call, pbw_item_int((int64_t)input->view.size));
  }
  PBW_TRY(pbw_call_prepare(call, 'm', call->input));
  pbw_rope rope;
  pbw_status status = pbw_splice(call->machine, input, &rope);
  call->result = pbw_item_int((int64_t)rope.size);
  pbw_rope_free(&rope);
  return status;
}

static pbw_status add_unknown(pbw_call* call, const pbw_record* record) {
  static const char* const kWireTypes[] = {"varint", "fixed64", "length", "group", "", "fixed32"};
  pbw_machine* machine = call->machine;
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record->tag);
  PBW_HELD value = pbw_item_wide(record->value);
  if (wire_type == PBW_WIRE_LENGTH || wire_type == PBW_WIRE_GROUP) {
    PBW_TRY(pbw_string_copy(machine, (pbw_bytes){record->payload, record->value}, &value));
    value.view.kind = PBW_KIND_BYTES;
  }
  PBW_HELD object = {0};
  PBW_TRY(pbw_container_new(machine, PBW_ITEM_OBJECT, 6, &object));
  PBW_TRY(pbw_object_put(machine, &object, pbw_item_word("number"),
                         pbw_item_int(PBW_TAG_NUMBER(record->tag))));
  PBW_TRY(pbw_object_put(machine, &object, pbw_item_word("wire_type"),
                         pbw_item_word(kWireTypes[wire_type])));
  PBW_TRY(pbw_object_put(machine, &object, pbw_item_word("value"), pbw_item_take(&value)));
  return pbw_container_push(machine, &call->result, pbw_item_take(&object));
}

static pbw_status list_unknown(pbw_call* call) {
  const pbw_item* message = call->input;
  if (message->view.kind == PBW_ITEM_PATCH) message = &message->cell->items[0];
  pbw_reader* reader = pbw_reader_of(call->machine, message);
  PBW_TRY(pbw_container_new(call->machine, PBW_ITEM_ARRAY, 0, &call->result));
  pbw_spans spans = {0};
  PBW_TRY(pbw_view_unknown(reader, pbw_machine_scratch(call->machine), &message->view, &spans));
  for (size_t i = 0; i < spans.count; i++) {
    const char *at = spans.items[i].data, *end = at + spans.items[i].size;
    while (at < end) {
      pbw_record record;
      const char* next = pbw_read_record(at, end, &record);
      if (!next) return pbw_reader_fail(reader, PBW_ERROR_DATA, at, "an unknown field is corrupt");
      PBW_TRY(add_unknown(call, &record));
      at = next;
    }
  }
  return PBW_OK;
}

static pbw_status list_elements(pbw_call* call) {
  pbw_machine* machine = call->machine;
  pbw_item* message = call->input;
  const pbw_item* base = message->view.kind == PBW_ITEM_PATCH ? &message->cell->items[0] : message;
  PBW_HELD source = pbw_item_copy(base);
  PBW_TRY(pbw_item_flatten(machine, message));
  // Being no tensor is for `?` to silence; a fault in the data is not.
  pbw_reader* reader = pbw_reader_of(machine, message);
  pbw_error* error = NULL;
  reader->error = &error;
  pbw_elements elements;
  pbw_status status = pbw_elements_open(reader, pbw_machine_scratch(machine), &message->view,
                                        pbw_reading_of(machine, &source)->feed.path, &elements);
  reader->error = machine->error;
  if (status == PBW_ERROR_TYPE) return pbw_raise_error(machine, status, error);
  if (status != PBW_OK) {
    pbw_error_append(machine->error, error);
    return status;
  }
  size_t count = elements.head.count * elements.head.parts;
  if (call->wanted) count = PBW_MIN(count, call->wanted);
  status = pbw_container_new(machine, PBW_ITEM_ARRAY, count, &call->result);
  for (pbw_view value; status == PBW_OK && count; count--) {
    if ((status = pbw_elements_next(&elements, &value)) != PBW_OK) break;
    status = pbw_container_push(machine, &call->result, pbw_item_within(message, &value));
  }
  pbw_elements_close(&elements);
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status list_parts(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  PBW_TRY(take_message(call));
  pbw_mark mark = pbw_arena_mark(pbw_machine_scratch(call->machine));
  pbw_status status = call->builtin->variant ? list_elements(call) : list_unknown(call);
  pbw_arena_release(pbw_machine_scratch(call->machine), mark);
  return status;
}

static pbw_status input_filename(pbw_call* call) {
  const pbw_origin* origin = pbw_machine_current_input(call->machine)->feed.origin;
  if (!origin || !origin->name || !*origin->name) return PBW_OK;
  return pbw_string_copy(call->machine, pbw_bytes_of(origin->name), &call->result);
}

const pbw_builtin pbw_message_builtins[] = {
    {"type_name", ".", .run = type_name},
    {"which", ".s", which, .gives = PBW_GIVES_MEMBER_NAME},
    {"decode", ".s", decode, .gives = PBW_GIVES_NAMED_TYPE},
    {"byte_size", ".", .run = byte_size},
    {"unknown_fields", ".", list_parts, .variant = false},
    {"elements", ".", list_parts, .variant = true},
    {"input_filename", ".", .run = input_filename},
    {0},
};
