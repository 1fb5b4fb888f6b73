#include "engine/rules/rules.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/query/results/results.h"
#include "engine/rules/walk.h"
#include "engine/value/access.h"
#include "engine/view/path.h"

typedef struct pbw_compiled_rule {
  const pbw_rule* rule;
  pbw_results* results;  // NULL if it does not compile.
} compiled_rule;

// One call of pbw_rules_run.
typedef struct runner {
  pbw_rules* rules;
  const pbw_feed* feed;
  const pbw_finding_sink* sink;
} runner;

void pbw_finding_list_add(void* context, const pbw_error* finding) {
  pbw_finding_list* list = context;
  if (pbw_finding_list_has_room(list) && list->listener.report)
    list->listener.report(list->listener.context, finding);
  list->count++;
}

pbw_status pbw_finding_list_conclude(const pbw_finding_list* list, const char* file,
                                     pbw_error** error) {
  if (list->is_full || list->count <= PBW_FINDINGS_SHOWN) return PBW_OK;
  uint64_t rest = list->count - PBW_FINDINGS_SHOWN;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA, "%" PRIu64 " more finding%s", rest, rest == 1 ? "" : "s");
  pbw_advise(&warning, PBW_ERROR_DATA, "; {} lists them", "full", "true");
  pbw_error_set_file(&warning, file);
  return pbw_warn(&list->listener, warning, error);
}

void pbw_rules_free(pbw_rules* rules) {
  for (size_t i = 0; i < rules->compiled.count; i++)
    pbw_results_free(rules->compiled.items[i].results);
  pbw_arena_free(&rules->arena);
}

// ---- Compiling ----

static pbw_status compile(const pbw_rules* self, const pbw_type* type, const pbw_rule* rule,
                          pbw_results** results, pbw_error** error) {
  char name[256];
  snprintf(name, sizeof name, "<rule %.100s of %.120s>", rule->name, type->full_name.data);
  // A low limit of depth is meant for the data, which was held to it already.
  pbw_limits limits = self->limits;
  limits.max_depth = PBW_MAX(limits.max_depth, pbw_default_limits().max_depth);
  pbw_query_options options = {.struct_size = sizeof options, .name = name, .limits = &limits};
  pbw_query* query;
  PBW_TRY(pbw_query_compile(type, rule->query.data, rule->query.size, &options, &query, error));
  pbw_status status = pbw_results_new(query, results, error);
  pbw_query_release(query);
  return status;
}

// Gives NULL for a rule that has failed to compile before.
static pbw_status find_cursor(pbw_rules* self, const pbw_type* type, const pbw_rule* rule,
                              pbw_results** results, pbw_error** error) {
  for (size_t i = 0; i < self->compiled.count; i++) {
    *results = self->compiled.items[i].results;
    if (self->compiled.items[i].rule == rule) return PBW_OK;
  }
  compiled_rule* added = PBW_PUSH(&self->arena, &self->compiled);
  if (!added) return pbw_fail_memory(error);
  *added = (compiled_rule){rule, NULL};
  pbw_status status = compile(self, type, rule, &added->results, error);
  *results = added->results;
  return status;
}

// ---- Findings ----

static pbw_status fail_finding(pbw_runtime* runtime, const char* wanted, const pbw_item* given) {
  return pbw_fail_at(runtime->error, PBW_ERROR_QUERY, &runtime->settings->text, 0,
                     "a rule must give %s, but this gives %s", wanted,
                     pbw_describe_item(runtime, given));
}

// Writes what `path(...)` gives as a query. `type` is that of the message where it starts.
static pbw_status write_steps(pbw_runtime* runtime, const pbw_type* type, const pbw_cell* steps,
                              pbw_out* out) {
  for (const pbw_item* step = steps->items; step < steps->items + steps->count; step++) {
    bool is_name = step->view.kind == PBW_KIND_STRING;
    const pbw_field* field =
        is_name && type && !type->is_map_entry ? pbw_field_named(type, pbw_item_bytes(step)) : NULL;
    if (field) {
      pbw_path_field(out, field);
      type = field->message;
      continue;
    }
    if (!is_name && step->view.kind != PBW_KIND_INT && step->view.kind != PBW_KIND_UINT)
      return fail_finding(runtime, "paths of names and integers", step);
    if (out->at == out->begin) pbw_out_char(out, '.');
    if (is_name) {
      pbw_path_key(out, &step->view);
    } else {
      pbw_out_format(out, "[%" PRId64 "]", step->view.integer);
    }
    if (type && type->is_map_entry) type = type->fields[1].message;
  }
  return PBW_OK;
}

static pbw_status get_part(pbw_runtime* runtime, const pbw_item* finding, const char* name,
                           pbw_item* part) {
  const pbw_item* found = pbw_object_find(finding, pbw_bytes_of(name));
  if (found) *part = pbw_item_copy(found);
  return pbw_item_expand(runtime, part);
}

static pbw_status take_finding(pbw_message_walk* walk, const pbw_type* type, pbw_machine* machine) {
  const runner* self = walk->context;
  pbw_runtime* runtime = &machine->runtime;
  PBW_HELD steps = {0};
  PBW_HELD message = {0};
  if (pbw_item_is_pairs(&machine->value)) {
    PBW_TRY(get_part(runtime, &machine->value, "path", &steps));
    PBW_TRY(get_part(runtime, &machine->value, "message", &message));
  }
  if (steps.view.kind != PBW_ITEM_ARRAY || message.view.kind != PBW_KIND_STRING) {
    return fail_finding(runtime, "objects with an array as \"path\" and a string as \"message\"",
                        &machine->value);
  }
  pbw_out* path = &walk->path;
  size_t size = pbw_out_bytes(path).size;
  pbw_status status = write_steps(runtime, type, steps.cell, path);
  if (path->failure) return pbw_fail_memory(runtime->error);
  if (status == PBW_OK)
    status = self->sink->take(self->sink->context, pbw_out_bytes(path), pbw_item_bytes(&message));
  path->at = path->begin + size;
  return status;
}

static void place_in_input(pbw_error** error, const pbw_origin* origin) {
  if (!origin) return;
  pbw_error_set_file(error, origin->name);
  pbw_error_set_record(error, origin->record);
}

pbw_status pbw_rules_report(pbw_rules* rules, const pbw_reader* reader, pbw_bytes path,
                            const char* preface, pbw_bytes message) {
  if (!pbw_finding_list_has_room(&rules->findings)) {
    rules->findings.count++;
    return PBW_OK;
  }
  pbw_error* finding = NULL;
  pbw_fail(&finding, PBW_ERROR_DATA, "%s%.*s", preface, (int)PBW_MIN(message.size, (size_t)4096),
           message.data);
  pbw_error_set_path(&finding, path.size ? path : pbw_bytes_of("."));
  place_in_input(&finding, reader->origin);
  return pbw_warn(&(pbw_warnings){pbw_finding_list_add, &rules->findings}, finding, reader->error);
}

// ---- Running ----

static void keep_feed(void* handle) { (void)handle; }

static pbw_status run_rule(pbw_message_walk* walk, const pbw_rule* rule, const pbw_item* message,
                           pbw_error** error) {
  const runner* self = walk->context;
  const pbw_type* type = message->view.type->original;
  pbw_results* results = NULL;
  PBW_TRY(find_cursor(self->rules, type, rule, &results, error));
  if (!results) return PBW_OK;
  pbw_machine* machine = &results->machine;
  machine->runtime.error = error;
  machine->runtime.poll = self->rules->poll;
  pbw_feed feed = *self->feed;
  feed.view = message->view.kind == PBW_ITEM_PATCH ? message->cell->items[0].view : message->view;
  feed.release = keep_feed;
  pbw_machine_start(machine, &feed);
  // An edit's result is read as it is, since joining its bytes would copy the whole model.
  if (message->cell) {
    machine->value = pbw_item_copy(message);
    machine->start = machine->program->code.items + 1;
  }
  pbw_status status;
  while ((status = pbw_machine_next(machine)) == PBW_OK &&
         (status = take_finding(walk, type, machine)) == PBW_OK) {
  }
  pbw_machine_stop(machine);
  return status == PBW_END ? PBW_OK : status;
}

// Takes over the failure.
static pbw_status report_failure(pbw_message_walk* walk, const pbw_rule* rule, pbw_status status,
                                 pbw_error* failure) {
  pbw_rules* rules = ((runner*)walk->context)->rules;
  pbw_error** error = walk->reader->error;
  const pbw_origin* origin = walk->reader->origin;
  if (status != PBW_ERROR_MEMORY && status != PBW_ERROR_CANCELLED) {
    pbw_note(&failure, NULL, 0, "so the rule \"%s\" was not applied to all of %s", rule->name,
             origin && origin->name ? origin->name : "the message");
    pbw_advise(&failure, status, "; {} skips the rules", "no_rules", "true");
    if (!rules->is_strict) return pbw_warn(&rules->warnings, failure, error);
  }
  rules->has_failed = true;
  if (failure) pbw_error_append(error, failure);
  return status;
}

static pbw_status visit(pbw_message_walk* walk, const pbw_item* message) {
  const pbw_type_hints* hints = message->view.type->original->hints;
  for (size_t i = 0; hints && i < hints->rules.count; i++) {
    const pbw_rule* rule = &hints->rules.items[i];
    pbw_error* failure = NULL;
    pbw_status status = rule->query.size ? run_rule(walk, rule, message, &failure) : PBW_OK;
    // As with any built-in hint, a revision of the schema may lack what it names.
    if (status == PBW_ERROR_NOT_FOUND && rule->is_builtin) {
      pbw_error_free(failure);
    } else if (status != PBW_OK) {
      PBW_TRY(report_failure(walk, rule, status, failure));
    }
  }
  return PBW_OK;
}

static bool reaches_rules(const pbw_type* type) { return type->original->reaches_rules; }

pbw_status pbw_rules_run(pbw_rules* rules, pbw_reader* reader, const pbw_feed* feed,
                         const pbw_item* message, const pbw_finding_sink* sink) {
  pbw_message_walk walk = {reader, reaches_rules, visit, .context = &(runner){rules, feed, sink}};
  return pbw_walk_messages(&walk, message);
}

// ---- Checking ----

typedef struct reporter {
  pbw_rules* rules;
  const pbw_reader* reader;
} reporter;

static pbw_status report(void* context, pbw_bytes path, pbw_bytes message) {
  const reporter* self = context;
  return pbw_rules_report(self->rules, self->reader, path, "", message);
}

pbw_status pbw_rules_check(pbw_rules* rules, pbw_reader* reader, const pbw_view* message,
                           const char* path) {
  if (!message->type->reaches_rules) return PBW_OK;
  pbw_feed feed = {.origin = reader->origin, .path = path, .data_root = reader->data_root};
  return pbw_rules_run(rules, reader, &feed, &(pbw_item){*message, NULL},
                       &(pbw_finding_sink){report, &(reporter){rules, reader}});
}
