// What a query asks of the program that runs it, or tells that program.
#include "engine/query/builtins/builtin.h"
#include "engine/query/builtins/prelude.h"
#include "engine/value/print.h"

// ---- The current input ----

static const pbw_origin* current_origin(pbw_call* call) {
  return pbw_runtime_current_input(call->runtime)->feed.origin;
}

static pbw_status input_filename(pbw_call* call) {
  const pbw_origin* origin = current_origin(call);
  if (!origin || !origin->name || !*origin->name) return PBW_OK;
  return pbw_string_copy(call->runtime, pbw_bytes_of(origin->name), &call->result);
}

static pbw_status input_record_number(pbw_call* call) {
  const pbw_origin* origin = current_origin(call);
  return origin ? pbw_call_give(call, pbw_item_wide(origin->record ? origin->record : 1)) : PBW_OK;
}

static pbw_status input_line_number(pbw_call* call) {
  const pbw_origin* origin = current_origin(call);
  return pbw_call_give(call, pbw_item_wide(origin ? origin->line : 0));
}

// ---- The log ----

static pbw_status write_log(pbw_call* call, const char* before, pbw_print_options options,
                            const char* after) {
  pbw_runtime* runtime = call->runtime;
  pbw_out out;
  pbw_out_init_sink(&out, &runtime->settings->log);
  pbw_out_string(&out, before);
  options.no_newline = options.printable = true;
  pbw_status status = pbw_item_print(runtime, &out, call->input, &options);
  pbw_out_string(&out, after);
  return pbw_out_close(&out, status, runtime->error);
}

static pbw_status debug(pbw_call* call) {
  bool is_raw = call->builtin->variant;
  PBW_TRY(write_log(call, is_raw ? "" : "[\"DEBUG:\",", (pbw_print_options){.raw = is_raw},
                    is_raw ? "" : "]\n"));
  return pbw_call_give(call, pbw_item_take(call->input));
}

// ---- Halting ----

static pbw_status halt_with(pbw_runtime* runtime, int status) {
  runtime->has_halted = true;
  runtime->halt_status = status;
  if (!runtime->settings->is_edit) return PBW_ERROR_CANCELLED;
  return pbw_fail(runtime->error, PBW_ERROR_QUERY, "the edit halted, and so has no result");
}

static pbw_status halt(pbw_call* call) { return halt_with(call->runtime, 0); }

static pbw_status halt_error(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  if (!runtime->settings->log.write) {
    PBW_TRY(pbw_item_to_string(runtime, call->input));
    return pbw_fail(runtime->error, PBW_ERROR_QUERY, "%.*s",
                    PBW_QUOTE(pbw_item_bytes(call->input)));
  }
  bool is_string = pbw_item_class(call->input) == PBW_CLASS_STRING;
  if (call->input->view.kind) {
    PBW_TRY(write_log(call, "", (pbw_print_options){.raw = true}, is_string ? "" : "\n"));
  }
  return halt_with(runtime, (uint8_t)pbw_item_truncate(call->arguments));
}

// ---- The language itself ----

static pbw_status add_builtin(void* context, pbw_bytes name, uint32_t arity) {
  pbw_call* call = context;
  if (*name.data == '@') return PBW_OK;
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_format(&out, "%.*s/%u", PBW_QUOTE(name), arity);
  pbw_item spelt = {0};
  PBW_TRY(pbw_string_from_out(call->runtime, PBW_OK, &out, &spelt));
  return pbw_container_push(call->runtime, &call->result, spelt);
}

static pbw_status builtins(pbw_call* call) {
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 0, &call->result));
  return pbw_each_builtin(add_builtin, call);
}

const pbw_builtin pbw_host_builtins[] = {
    {"input_filename", ".", .run = input_filename, .needs_file = true},
    {"input_record_number", ".", .run = input_record_number, .needs_file = true},
    {"input_line_number", ".", .run = input_line_number, .needs_file = true},
    {"debug", ".", debug, false, PBW_GIVES_REMAINDER, .effect = PBW_EFFECT_LOG},
    {"stderr", ".", debug, true, PBW_GIVES_REMAINDER, .effect = PBW_EFFECT_LOG},
    {"halt", ".", halt, .gives = PBW_GIVES_NOTHING, .effect = PBW_EFFECT_HALT},
    {"halt_error", ".n", halt_error, .gives = PBW_GIVES_NOTHING, .effect = PBW_EFFECT_HALT},
    {"builtins", ".", .run = builtins},
    {0},
};
