// Compiled queries and their cursors.
#include "engine/query/results/results.h"

#include <stdlib.h>

#include "engine/query/plan/plan.h"
#include "engine/value/access.h"
#include "engine/value/print.h"
#include "pbwalk/stream.h"

// ---- Queries ----

pbw_status pbw_query_compile(const pbw_type* type, const char* text, size_t size,
                             const pbw_query_options* options, pbw_query** query,
                             pbw_error** error) {
  *query = NULL;
  pbw_query_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  pbw_query* made = malloc(sizeof *made);
  if (!made) return pbw_fail_memory(error);
  made->references = 1;
  if (type) pbw_schema_retain(type->schema);
  pbw_status status =
      pbw_program_compile(&made->program, type, (pbw_bytes){text, size}, &own, error);
  if (status == PBW_OK) status = pbw_plan_program(&made->program, error);
  if (status == PBW_OK && (own.argument_count || own.array_count)) {
    // A cursor parses the arguments, so one is made now to find any fault in them.
    pbw_results* trial;
    status = pbw_results_new(made, &trial, error);
    pbw_results_free(trial);
  }
  if (status == PBW_OK) {
    *query = made;
  } else {
    pbw_query_release(made);
  }
  return status;
}

pbw_query* pbw_query_retain(const pbw_query* query) {
  pbw_query* retained = (pbw_query*)query;
  if (retained) __atomic_fetch_add(&retained->references, 1, __ATOMIC_RELAXED);
  return retained;
}

void pbw_query_release(pbw_query* query) {
  if (!query || __atomic_sub_fetch(&query->references, 1, __ATOMIC_ACQ_REL) != 0) return;
  if (query->program.settings.type)
    pbw_schema_release((pbw_schema*)query->program.settings.type->schema);
  pbw_program_free(&query->program);
  free(query);
}

bool pbw_query_reads_inputs(const pbw_query* query) { return query->program.reads_inputs; }

bool pbw_query_has_effects(const pbw_query* query) { return query->program.has_effects; }

pbw_status pbw_query_explain(const pbw_query* query, const pbw_sink* sink, pbw_error** error) {
  pbw_out out;
  pbw_display_filter filter;
  pbw_out_init_display(&out, &filter, sink);
  pbw_explain_program(&query->program, &out);
  return pbw_out_close(&out, PBW_OK, error);
}

// ---- Inputs ----

static void release_message(void* message) { pbw_message_release(message); }

// Takes over the message, unless it fails.
static pbw_status feed_of(pbw_message* message, pbw_feed* feed, pbw_error** error) {
  const pbw_backing* backing = pbw_message_backing(message);
  pbw_reader* unused;
  feed->origin = &backing->origin;
  feed->path = backing->path;
  feed->data_root = backing->data_root;
  feed->handle = message;
  feed->release = release_message;
  feed->heap_size = pbw_message_native_size(message);
  return pbw_message_enter(message, &feed->view, &unused, error);
}

static pbw_status next_feed(void* context, pbw_feed* feed, pbw_error** error) {
  pbw_results* results = context;
  pbw_message* message = NULL;
  PBW_TRY(results->inputs.next(results->inputs.context, &message, error));
  pbw_status status = feed_of(message, feed, error);
  if (status == PBW_OK && !pbw_view_has_payload(&feed->view)) {
    // Wire bytes never change, but whoever gave a tree might edit it while the query holds on.
    pbw_message* original = message;
    status = pbw_message_clone(original, &message, error);
    pbw_message_release(original);
    if (status == PBW_OK) status = feed_of(message, feed, error);
  }
  if (status != PBW_OK) pbw_message_release(message);
  return status;
}

void pbw_results_set_inputs(pbw_results* results, const pbw_inputs* inputs) {
  results->inputs = inputs ? *inputs : (pbw_inputs){0};
  results->machine.next_feed = results->inputs.next ? next_feed : NULL;
  results->machine.feed_context = results;
  results->machine.stream = NULL;
}

static pbw_status next_of_stream(void* stream, pbw_message** message, pbw_error** error) {
  return pbw_stream_next(stream, message, error);
}

void pbw_results_set_stream(pbw_results* results, pbw_stream* stream) {
  pbw_results_set_inputs(results, &(pbw_inputs){stream ? next_of_stream : NULL, stream});
  results->stream = stream;
  results->machine.stream = &results->stream;
}

// ---- Cursors ----

void pbw_results_set_poll(pbw_results* results, bool (*should_stop)(void* context), void* context) {
  results->machine.runtime.poll = (pbw_poll){should_stop, context};
}

void pbw_results_set_warnings(pbw_results* results, const pbw_warnings* warnings) {
  results->machine.runtime.warnings = warnings ? *warnings : (pbw_warnings){0};
  results->machine.runtime.warned = 0;
}

bool pbw_results_has_halted(const pbw_results* results, int* status) {
  *status = results->machine.runtime.has_halted ? results->machine.runtime.halt_status : 0;
  return results->machine.runtime.has_halted;
}

pbw_status pbw_results_new(const pbw_query* query, pbw_results** results, pbw_error** error) {
  pbw_results* made = *results = calloc(1, sizeof *made);
  if (!made) return pbw_fail_memory(error);
  made->query = pbw_query_retain(query);
  pbw_status status = pbw_machine_init(&made->machine, &query->program, error);
  if (status != PBW_OK) {
    pbw_results_free(made);
    *results = NULL;
  }
  return status;
}

static void drop_result(pbw_results* results) {
  results->has_result = false;
  pbw_item_release(&results->trail);
  pbw_item_release(&results->opened);
}

void pbw_results_free(pbw_results* results) {
  if (!results) return;
  drop_result(results);
  pbw_machine_free(&results->machine);
  pbw_query_release(results->query);
  free(results);
}

pbw_status pbw_results_start(pbw_results* results, const pbw_message* message, pbw_error** error) {
  drop_result(results);
  pbw_feed feed = {0};
  if (message) {
    PBW_TRY(feed_of((pbw_message*)message, &feed, error));
    pbw_message_retain(message);
    results->generation = pbw_message_generation(message);
  }
  pbw_machine_start(&results->machine, &feed);
  return PBW_OK;
}

PBW_INLINE pbw_status enter(pbw_results* results, pbw_error** error) {
  results->machine.runtime.error = error;
  const pbw_message* message = results->machine.runtime.root.feed.handle;
  if (!message || pbw_message_generation(message) == results->generation) return PBW_OK;
  drop_result(results);
  pbw_machine_stop(&results->machine);
  return pbw_fail(error, PBW_ERROR_STALE, "the message was edited while a query was reading it");
}

pbw_status pbw_results_next(pbw_results* results, pbw_error** error) {
  drop_result(results);
  PBW_TRY(enter(results, error));
  PBW_TRY(pbw_machine_next(&results->machine));
  results->has_result = true;
  return PBW_OK;
}

// ---- The current result ----

static pbw_status enter_result(pbw_results* results, pbw_error** error) {
  PBW_TRY(enter(results, error));
  if (results->has_result) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "there is no result; call pbw_results_next first");
}

pbw_kind pbw_results_kind(const pbw_results* results) {
  uint8_t kind = results->has_result ? results->machine.value.view.kind : PBW_KIND_NULL;
  if (kind == PBW_ITEM_OBJECT || kind == PBW_ITEM_SPARSE) return PBW_KIND_MAP;
  if (kind == PBW_ITEM_PATCH) return PBW_KIND_MESSAGE;
  return kind == PBW_ITEM_ARRAY || kind == PBW_ITEM_ELEMENTS ? PBW_KIND_LIST : (pbw_kind)kind;
}

bool pbw_results_is_true(const pbw_results* results) {
  return results->has_result && pbw_item_is_true(&results->machine.value);
}

// The next value in depth-first order. PBW_END after the last.
static pbw_status next_part(pbw_results* results, pbw_item* part) {
  pbw_machine* machine = &results->machine;
  if (!results->trail.view.kind) {
    *part = pbw_item_copy(&machine->value);
    // A scalar needs no trail, only a sign that it was read.
    results->trail = pbw_item_bool(true);
    return PBW_OK;
  }
  for (pbw_cell* trail = results->trail.cell; trail && trail->count; trail->count -= 2) {
    pbw_item* container = &trail->items[trail->count - 2];
    uint64_t* position = &container[1].view.unsigned_integer;
    if (*position < container->cell->count) {
      *part = pbw_item_copy(&container->cell->items[(*position)++]);
      return PBW_OK;
    }
    pbw_item_release(container);
  }
  return PBW_END;
}

static pbw_status open_part(pbw_results* results, pbw_item* container, pbw_value* value) {
  pbw_machine* machine = &results->machine;
  PBW_TRY(pbw_item_expand(&machine->runtime, container));
  if (!results->trail.cell) {
    PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_ARRAY, 4, &results->opened));
    PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_ARRAY, 4, &results->trail));
  }
  bool is_object = container->view.kind == PBW_ITEM_OBJECT;
  *value = (pbw_value){.kind = is_object ? PBW_KIND_MAP : PBW_KIND_LIST,
                       .size = container->cell->count >> is_object};
  PBW_TRY(pbw_container_push(&machine->runtime, &results->opened, pbw_item_copy(container)));
  PBW_TRY(pbw_container_push(&machine->runtime, &results->trail, pbw_item_take(container)));
  return pbw_container_push(&machine->runtime, &results->trail, pbw_item_int(0));
}

static pbw_status read_part(pbw_results* results, pbw_value* value, pbw_message** message) {
  pbw_machine* machine = &results->machine;
  PBW_HELD part = {0};
  PBW_TRY(next_part(results, &part));
  // A caller will follow the nesting by recursion.
  PBW_TRY(pbw_runtime_descend(&machine->runtime,
                              results->trail.cell ? results->trail.cell->count / 2 : 0));
  if (!pbw_item_is_message(&part)) {
    if (pbw_item_class(&part) >= PBW_CLASS_ARRAY) return open_part(results, &part, value);
    pbw_value_from_view(&part.view, value);
    return PBW_OK;
  }
  PBW_TRY(pbw_item_flatten(&machine->runtime, &part));
  value->kind = PBW_KIND_MESSAGE;
  return pbw_message_from_view(pbw_feed_state_of(&machine->runtime, &part)->feed.handle,
                               pbw_reader_of(&machine->runtime, &part), &part.view, message);
}

pbw_status pbw_results_read(pbw_results* results, pbw_value* value, pbw_message** message,
                            pbw_error** error) {
  *value = (pbw_value){0};
  *message = NULL;
  PBW_TRY(enter_result(results, error));
  pbw_status status = read_part(results, value, message);
  if (status > PBW_END) drop_result(results);
  return status;
}

pbw_status pbw_results_print(pbw_results* results, const pbw_print_options* options,
                             const pbw_sink* sink, pbw_error** error) {
  PBW_TRY(enter_result(results, error));
  pbw_print_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  pbw_machine* machine = &results->machine;
  return pbw_out_close(&out, pbw_item_print(&machine->runtime, &out, &machine->value, &own), error);
}

pbw_status pbw_results_print_all(pbw_results* results, const pbw_print_options* options,
                                 const pbw_sink* sink, pbw_error** error) {
  drop_result(results);
  PBW_TRY(enter(results, error));
  pbw_print_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  pbw_machine* machine = &results->machine;
  pbw_status status = PBW_OK;
  while (!out.failure && (status = pbw_machine_next(machine)) == PBW_OK) {
    pbw_out_mark mark = pbw_out_begin_whole(&out);
    if ((status = pbw_item_print(&machine->runtime, &out, &machine->value, &own)) != PBW_OK) {
      pbw_out_take_back(&out, mark);
      break;
    }
    // The next result may have to wait for input.
    if (machine->program->reads_inputs && pbw_out_finish(&out, NULL) != PBW_OK) break;
  }
  if (status != PBW_END) pbw_machine_stop(machine);
  // The results before a failure are still written.
  pbw_status written = pbw_out_close(&out, PBW_OK, status > PBW_END ? NULL : error);
  return status > PBW_END ? status : written;
}
