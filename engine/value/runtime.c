#include "engine/value/runtime.h"

#include <stdio.h>

#include "engine/base/utf8.h"
#include "engine/value/print.h"
#include "engine/value/well_known.h"

void pbw_runtime_init(pbw_runtime* runtime, const pbw_query_settings* settings, pbw_error** error) {
  memset(runtime, 0, sizeof *runtime);
  runtime->settings = settings;
  runtime->error = error;
  runtime->steps_left = UINT64_MAX;
  pbw_budget_init(&runtime->budget, settings->limits.max_memory);
  pbw_arena_init(&runtime->arena, &runtime->budget);
  pbw_reader_init(&runtime->root.reader, &settings->limits, &runtime->budget);
  runtime->root.reader.use_hints = settings->use_hints;
}

void pbw_runtime_free(pbw_runtime* runtime) {
  pbw_item_release(&runtime->raised);
  pbw_reader_free(&runtime->root.reader);
  pbw_arena_free(&runtime->arena);
  assert(runtime->budget.used == 0);  // No item outlives it.
}

void pbw_feed_state_free(pbw_feed_state* input) {
  pbw_budget_refund(input->reader.kept.budget, input->charged);
  pbw_reader_free(&input->reader);
  input->feed.release(input->feed.handle);
}

// ---- Errors ----

pbw_status pbw_runtime_fail_memory(pbw_runtime* runtime) {
  return runtime->memory_status = pbw_fail_budget(runtime->error, &runtime->budget);
}

pbw_status pbw_runtime_poll(pbw_runtime* runtime) {
  if (!runtime->steps_to_come) {
    pbw_status status =
        pbw_fail(runtime->error, PBW_ERROR_LIMIT, "the query took more than %llu steps",
                 (unsigned long long)runtime->settings->limits.max_steps);
    return pbw_advise_limit(runtime->error, status, "max_steps");
  }
  if (runtime->poll.should_stop && runtime->poll.should_stop(runtime->poll.context)) {
    return pbw_fail(runtime->error, PBW_ERROR_CANCELLED, "the query was cancelled");
  }
  pbw_runtime_allow_steps(runtime, runtime->steps_to_come - 1);
  return PBW_OK;
}

pbw_status pbw_runtime_fail_depth(pbw_runtime* runtime) {
  return pbw_fail_depth(runtime->error, NULL, 0, "a value is", runtime->settings->limits.max_depth);
}

pbw_status pbw_raise(pbw_runtime* runtime, pbw_status status, const char* format, ...) {
  pbw_item_release(&runtime->raised);
  if (!runtime->is_quiet) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    PBW_TRY(pbw_string_copy(runtime, pbw_bytes_of(text), &runtime->raised));
  }
  runtime->is_raised = true;
  return status;
}

pbw_status pbw_raise_error(pbw_runtime* runtime, pbw_status status, pbw_error* error) {
  if (status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT) {
    pbw_error_append(runtime->error, error);
    return status;
  }
  status = pbw_raise(runtime, status, "%s", pbw_error_message(error));
  pbw_error_free(error);
  return status;
}

static void note_input(pbw_runtime* runtime) {
  const pbw_origin* origin = pbw_runtime_current_input(runtime)->feed.origin;
  const char* name = origin && origin->name && *origin->name ? origin->name : NULL;
  if (origin && origin->record) {
    pbw_error_set_record(runtime->error, origin->record);
    pbw_note(runtime->error, NULL, 0, "while reading record %llu%s%s",
             (unsigned long long)origin->record, name ? " of " : "", name ? name : "");
  } else if (name) {
    pbw_note(runtime->error, NULL, 0, "while reading %s", name);
  }
}

pbw_status pbw_runtime_report(pbw_runtime* runtime, pbw_status status, size_t offset) {
  if (!runtime->is_raised) {
    // A fault in the data names its file already.
    bool is_bare = runtime->error && *runtime->error && !*pbw_error_file(*runtime->error);
    if (status == PBW_ERROR_LIMIT && is_bare) note_input(runtime);
    return status;
  }
  runtime->is_raised = false;
  PBW_HELD raised = pbw_item_take(&runtime->raised);
  bool is_string = pbw_item_class(&raised) == PBW_CLASS_STRING;
  PBW_TRY(pbw_item_to_string(runtime, &raised));
  status =
      pbw_fail_at(runtime->error, status, &runtime->settings->text, offset, "%.*s%s",
                  (int)PBW_MIN(raised.view.size, (size_t)4096),
                  raised.view.size ? raised.view.data : "", is_string ? "" : " (not a string)");
  note_input(runtime);
  return status;
}

// ---- Warnings ----

static bool is_due(pbw_runtime* runtime, pbw_warning_kind kind) {
  return runtime->warnings.report && !(runtime->warned & kind);
}

pbw_status pbw_warn_of_unset(pbw_runtime* runtime, const pbw_field* field) {
  if (!is_due(runtime, PBW_WARNING_UNSET)) return PBW_OK;
  runtime->warned |= PBW_WARNING_UNSET;
  pbw_error* warning = NULL;
  pbw_fail_at(&warning, PBW_ERROR_QUERY, &runtime->settings->text, runtime->call_offset,
              "\"%s\" is not set, so it counts as null and not as its declared default",
              pbw_field_full_name(field));
  pbw_advise(&warning, PBW_ERROR_QUERY, "; {} reads the default", "unset_as_default", "true");
  return pbw_warn(&runtime->warnings, warning, runtime->error);
}

pbw_status pbw_warn_of_wide_integer(pbw_runtime* runtime) {
  if (!is_due(runtime, PBW_WARNING_WIDE_INTEGER)) return PBW_OK;
  runtime->warned |= PBW_WARNING_WIDE_INTEGER;
  pbw_error* warning = NULL;
  pbw_fail_at(&warning, PBW_ERROR_RANGE, &runtime->settings->text, runtime->call_offset,
              "a google.protobuf.Value holds a double, so an integer above 2^53 may be written "
              "with other digits");
  return pbw_warn(&runtime->warnings, warning, runtime->error);
}

pbw_status pbw_warn_if_false(pbw_runtime* runtime, const pbw_item* message, uint32_t offset) {
  int type = pbw_item_well_known(message);
  if (!is_due(runtime, PBW_WARNING_FALSE_MESSAGE) ||
      (type != kUpb_WellKnown_BoolValue && type != kUpb_WellKnown_Value)) {
    return PBW_OK;
  }
  PBW_HELD value = pbw_item_copy(message);
  PBW_TRY(pbw_item_to_operand(runtime, &value));
  if (pbw_item_is_true(&value)) return PBW_OK;
  runtime->warned |= PBW_WARNING_FALSE_MESSAGE;
  pbw_error* warning = NULL;
  pbw_fail_at(
      &warning, PBW_ERROR_TYPE, &runtime->settings->text, offset,
      "this %s holds %s, but as a condition it is true, being set; put \"| unwrap\" after it",
      message->view.type->full_name.data, value.view.kind ? "false" : "null");
  return pbw_warn(&runtime->warnings, warning, runtime->error);
}

// ---- Descriptions ----

static void describe_text(char* text, size_t room, const char* what, pbw_bytes string) {
  size_t shown = pbw_utf8_valid_prefix(string.data, PBW_MIN(string.size, (size_t)40));
  snprintf(text, room, "%s (\"%.*s%s\")", what, (int)shown, shown ? string.data : "",
           shown < string.size ? "..." : "");
}

const char* pbw_describe_item(pbw_runtime* runtime, const pbw_item* item) {
  if (runtime->is_quiet) return "";
  char* text = runtime->descriptions[runtime->next_description++ % 2];
  size_t room = sizeof runtime->descriptions[0];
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
