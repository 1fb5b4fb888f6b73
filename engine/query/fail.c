// The errors of a running query.
#include <stdio.h>

#include "engine/base/utf8.h"
#include "engine/query/print.h"
#include "engine/query/well_known.h"

pbw_status pbw_machine_fail_memory(pbw_machine* machine) {
  return machine->memory_status = pbw_fail_budget(machine->error, &machine->budget);
}

pbw_status pbw_machine_poll(pbw_machine* machine) {
  if (!machine->steps_to_come) {
    pbw_status status =
        pbw_fail(machine->error, PBW_ERROR_LIMIT, "the query took more than %llu steps",
                 (unsigned long long)machine->program->limits.max_steps);
    return pbw_advise_limit(machine->error, status, "max_steps");
  }
  if (machine->should_stop && machine->should_stop(machine->poll_context)) {
    return pbw_fail(machine->error, PBW_ERROR_CANCELLED, "the query was cancelled");
  }
  pbw_machine_allow_steps(machine, machine->steps_to_come - 1);
  return PBW_OK;
}

pbw_status pbw_machine_fail_depth(pbw_machine* machine) {
  return pbw_fail_depth(machine->error, NULL, 0, "a value is", machine->program->limits.max_depth);
}

pbw_status pbw_raise(pbw_machine* machine, pbw_status status, const char* format, ...) {
  pbw_item_release(&machine->raised);
  if (!machine->is_quiet) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    PBW_TRY(pbw_string_copy(machine, pbw_bytes_of(text), &machine->raised));
  }
  machine->is_raised = true;
  return status;
}

pbw_status pbw_raise_error(pbw_machine* machine, pbw_status status, pbw_error* error) {
  if (status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT) {
    pbw_error_append(machine->error, error);
    return status;
  }
  status = pbw_raise(machine, status, "%s", pbw_error_message(error));
  pbw_error_free(error);
  return status;
}

static void note_input(pbw_machine* machine) {
  const pbw_origin* origin = pbw_machine_current_input(machine)->feed.origin;
  const char* name = origin && origin->name && *origin->name ? origin->name : NULL;
  if (origin && origin->record) {
    pbw_error_set_record(machine->error, origin->record);
    pbw_note(machine->error, NULL, 0, "while reading record %llu%s%s",
             (unsigned long long)origin->record, name ? " of " : "", name ? name : "");
  } else if (name) {
    pbw_note(machine->error, NULL, 0, "while reading %s", name);
  }
}

pbw_status pbw_machine_report(pbw_machine* machine, pbw_status status, size_t offset) {
  if (!machine->is_raised) {
    // A fault in the data names its file already.
    bool is_bare = machine->error && *machine->error && !*pbw_error_file(*machine->error);
    if (status == PBW_ERROR_LIMIT && is_bare) note_input(machine);
    return status;
  }
  machine->is_raised = false;
  PBW_HELD raised = pbw_item_take(&machine->raised);
  bool is_string = pbw_item_class(&raised) == PBW_CLASS_STRING;
  PBW_TRY(pbw_item_to_string(machine, &raised));
  status =
      pbw_fail_at(machine->error, status, &machine->program->text, offset, "%.*s%s",
                  (int)PBW_MIN(raised.view.size, (size_t)4096),
                  raised.view.size ? raised.view.data : "", is_string ? "" : " (not a string)");
  note_input(machine);
  return status;
}

// ---- Warnings ----

static bool is_due(pbw_machine* machine, pbw_warning_kind kind) {
  return machine->warnings.report && !(machine->warned & kind);
}

pbw_status pbw_warn_of_unset(pbw_machine* machine, const pbw_field* field) {
  if (!is_due(machine, PBW_WARNING_UNSET)) return PBW_OK;
  machine->warned |= PBW_WARNING_UNSET;
  pbw_error* warning = NULL;
  pbw_fail_at(&warning, PBW_ERROR_QUERY, &machine->program->text, machine->call_offset,
              "\"%s\" is not set, so it counts as null and not as its declared default",
              pbw_field_full_name(field));
  pbw_advise(&warning, PBW_ERROR_QUERY, "; {} reads the default", "unset_as_default", "true");
  return pbw_warn(&machine->warnings, warning, machine->error);
}

pbw_status pbw_warn_if_false(pbw_machine* machine, const pbw_item* message, uint32_t offset) {
  int type = pbw_item_well_known(message);
  if (!is_due(machine, PBW_WARNING_FALSE_MESSAGE) ||
      (type != kUpb_WellKnown_BoolValue && type != kUpb_WellKnown_Value)) {
    return PBW_OK;
  }
  PBW_HELD value = pbw_item_copy(message);
  PBW_TRY(pbw_item_to_operand(machine, &value));
  if (pbw_item_is_true(&value)) return PBW_OK;
  machine->warned |= PBW_WARNING_FALSE_MESSAGE;
  pbw_error* warning = NULL;
  pbw_fail_at(
      &warning, PBW_ERROR_TYPE, &machine->program->text, offset,
      "this %s holds %s, but as a condition it is true, being set; put \"| unwrap\" after it",
      message->view.type->full_name.data, value.view.kind ? "false" : "null");
  return pbw_warn(&machine->warnings, warning, machine->error);
}

// ---- Descriptions ----

static void describe_text(char* text, size_t room, const char* what, pbw_bytes string) {
  size_t shown = pbw_utf8_valid_prefix(string.data, PBW_MIN(string.size, (size_t)40));
  snprintf(text, room, "%s (\"%.*s%s\")", what, (int)shown, shown ? string.data : "",
           shown < string.size ? "..." : "");
}

const char* pbw_describe_item(pbw_machine* machine, const pbw_item* item) {
  if (machine->is_quiet) return "";
  char* text = machine->descriptions[machine->next_description++ % 2];
  size_t room = sizeof machine->descriptions[0];
  const pbw_view* view = &item->view;
  pbw_class class_ = pbw_item_class(item);
  if (class_ == PBW_CLASS_NUMBER) {
    char number[PBW_JQ_NUMBER_MAX];
    snprintf(text, room, "number (%.*s)", (int)(pbw_format_number(number, item) - number), number);
  } else if (view->kind == PBW_KIND_BOOL) {
    return view->integer ? "boolean (true)" : "boolean (false)";
  } else if (view->kind == PBW_KIND_STRING) {
    describe_text(text, room, "string", pbw_item_bytes(item));
  } else if (view->kind == PBW_KIND_ENUM) {
    describe_text(text, room, "enum", pbw_bytes_of(pbw_item_enum_value(item)->name));
  } else if (view->kind == PBW_KIND_BYTES) {
    return "bytes";
  } else if (view->kind == PBW_KIND_LIST) {
    snprintf(text, room, "array (the repeated field \"%s\")", view->field->name.data);
  } else if (pbw_item_is_message(item)) {
    snprintf(text, room, "message (%s)", view->type->full_name.data);
  } else {
    return pbw_class_name(class_);
  }
  return text;
}
