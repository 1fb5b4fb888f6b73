#include "engine/edit/edit.h"

#include "engine/tensor/tensor.h"
#include "engine/tree/compare.h"
#include "engine/value/access.h"
#include "engine/value/coerce.h"

// The largest result that is put together in memory only to be looked at.
enum { kLargestInspected = 16 << 20 };

static bool spells(const pbw_rope* rope, pbw_bytes bytes) {
  if (rope->size != bytes.size) return false;
  const char* at = bytes.data;
  for (size_t i = 0; i < rope->pieces.count; i++) {
    pbw_bytes piece = rope->pieces.items[i];
    if (piece.data != at && memcmp(piece.data, at, piece.size) != 0) return false;
    at += piece.size;
  }
  return true;
}

// JSON that was unwrapped and wrapped again may have its keys in another order.
static pbw_status has_same_content(pbw_runtime* runtime, const pbw_edit* edit, bool* is_same) {
  PBW_HELD result = pbw_item_copy(&edit->result);
  PBW_TRY(pbw_item_flatten(runtime, &result));
  return pbw_views_equal(pbw_reader_of(runtime, &edit->input), &edit->input.view,
                         pbw_reader_of(runtime, &result), &result.view, is_same);
}

static pbw_status fail_result(pbw_machine* machine, const pbw_edit* edit) {
  return pbw_fail_at(machine->runtime.error, PBW_ERROR_TYPE, &machine->program->settings.text, 0,
                     "an edit must give the whole %s, but this gives %s; change a part with "
                     "PATH = VALUE, PATH |= FILTER or del(PATH)",
                     edit->input.view.type->full_name.data,
                     pbw_describe_item(&machine->runtime, &edit->result));
}

// An input that is that large already is not the edit's fault.
static pbw_status check_size(const pbw_edit* edit) {
  bool was_large =
      pbw_view_has_payload(&edit->input.view) && edit->input.view.size > PBW_MAX_WIRE_SIZE;
  if (edit->rope.size <= PBW_MAX_WIRE_SIZE || was_large) return PBW_OK;
  return pbw_fail(edit->machine->runtime.error, PBW_ERROR_LIMIT,
                  "the result would have %llu bytes, and other protobuf readers cannot open a "
                  "message of 2 GiB or more",
                  (unsigned long long)edit->rope.size);
}

static pbw_status take_only_result(pbw_machine* machine, pbw_edit* edit) {
  PBW_TRY(pbw_machine_next(machine));
  edit->result = pbw_item_take(&machine->value);
  const pbw_type* type = edit->input.view.type;
  if (pbw_item_is_pairs(&edit->result)) {
    PBW_TRY(pbw_runtime_report(&machine->runtime,
                               pbw_coerce_message(&machine->runtime, type, &edit->result, 0), 0));
  }
  if (!pbw_item_is_message(&edit->result) ||
      !pbw_bytes_equal(edit->result.view.type->full_name, type->full_name)) {
    return fail_result(machine, edit);
  }
  pbw_status status = pbw_machine_next(machine);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  return pbw_fail_at(machine->runtime.error, PBW_ERROR_TYPE, &machine->program->settings.text, 0,
                     "an edit must give one message, but this gives several; join changes with "
                     "\"|\", not \",\"");
}

pbw_status pbw_edit_run(pbw_machine* machine, pbw_edit* edit, pbw_edit_report* report) {
  *edit = (pbw_edit){.machine = machine, .input = machine->value, .has_changed = true};
  machine->keeps_input = true;
  pbw_status status = take_only_result(machine, edit);
  if (status > PBW_END) return status;
  // It must not pass for a record that is dropped.
  if (machine->runtime.has_halted)
    return pbw_fail(machine->runtime.error, PBW_ERROR_QUERY, "the expression halted the edit");
  if (status == PBW_OK) {
    PBW_TRY(pbw_splice(&machine->runtime, &edit->result, &edit->rope));
    PBW_TRY(check_size(edit));
    bool is_same = false;
    if (pbw_view_has_payload(&edit->input.view)) {
      is_same = spells(&edit->rope, pbw_item_bytes(&edit->input));
    } else {
      PBW_TRY(pbw_item_same(&machine->runtime, &edit->input, &edit->result, &is_same));
    }
    if (!is_same && pbw_is_plain_json(edit->input.view.type) &&
        edit->rope.size == edit->input.view.size)
      PBW_TRY(has_same_content(&machine->runtime, edit, &is_same));
    edit->has_changed = !is_same;
  }
  if (report) {
    report->matched += machine->runtime.matched;
    report->changed += status == PBW_OK && edit->has_changed;
    report->dropped += status == PBW_END;
    report->kept += status == PBW_OK;
  }
  return PBW_OK;
}

void pbw_edit_free(pbw_edit* edit) {
  if (!edit->machine) return;
  pbw_rope_free(&edit->rope);
  pbw_item_release(&edit->result);
  edit->machine->keeps_input = false;
  pbw_machine_stop(edit->machine);
}

pbw_status pbw_edit_check_external(const pbw_edit* edit, const char* from, const char* to,
                                   const pbw_warnings* warnings) {
  // A model that keeps its data outside is small. For a large one, the original must do.
  PBW_HELD message =
      pbw_item_copy(edit->rope.size <= kLargestInspected ? &edit->result : &edit->input);
  PBW_TRY(pbw_item_flatten(&edit->machine->runtime, &message));
  pbw_reader* reader = pbw_reader_of(&edit->machine->runtime, &message);
  reader->data_root = edit->machine->runtime.root.feed.data_root;
  return pbw_tensor_check_external(reader, &message.view, from, to, warnings);
}
