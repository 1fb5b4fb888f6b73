// Takes each file through the stages, after its imports.
#include "engine/base/limits.h"
#include "engine/base/pace.h"
#include "engine/compiler/stages.h"

static void build(pbw_compiler* c, pbw_ir_file* file, uint64_t depth);

static void fail_cycle(pbw_compiler* c, const pbw_ir_import* closing) {
  // Blame the import that starts the cycle, and show the rest of it backwards.
  const pbw_ir_file* start = closing->target;
  const pbw_ir_import* first = closing;
  pbw_bytes chain = start->node.name;
  for (const pbw_ir_file* file = closing->node.file; file != start; file = file->importer) {
    if (chain.size < 1000) chain = pbw_ir_join(c, file->node.name, " -> ", chain);
    PBW_IR_EACH(pbw_ir_import, import, file->importer->imports) {
      if (import->target == file) first = import;
    }
  }
  pbw_ir_fail(c, &first->node, "the file imports itself: %.*s -> %s", PBW_QUOTE(start->node.name),
              pbw_ir_join(c, chain, "", (pbw_bytes){0}).data);
}

// Whether every import is built. One that failed has been reported where its fault is.
static bool build_imports(pbw_compiler* c, pbw_ir_file* file, uint64_t depth) {
  bool ok = true;
  PBW_IR_EACH(pbw_ir_import, import, file->imports) {
    pbw_ir_file* target = import->target = pbw_find_import(c, import);
    if (target && target->state == PBW_IR_BUILDING) fail_cycle(c, import);
    if (target && target->state == PBW_IR_FOUND) {
      if (depth >= c->max_depth) pbw_ir_too_deep(c, file, import->node.at, "imports are");
      target->importer = file;
      build(c, target, depth + 1);
    }
    ok = ok && target && target->state == PBW_IR_BUILT;
    if (!ok) continue;
    // Counted this way too, so that the limit does not depend on the order of the inputs.
    file->import_depth = PBW_MAX(file->import_depth, target->import_depth + 1);
    if (file->import_depth > c->max_depth) pbw_ir_too_deep(c, file, import->node.at, "imports are");
  }
  return ok;
}

static void build(pbw_compiler* c, pbw_ir_file* file, uint64_t depth) {
  static void (*const kStages[])(pbw_compiler*, pbw_ir_file*) = {
      pbw_link_file,        pbw_interpret_standard_options,
      pbw_resolve_features, pbw_interpret_custom_options,
      pbw_validate_file,
  };
  if (pbw_poll_ask(&c->options.poll, c->error) != PBW_OK) {
    c->status = PBW_ERROR_CANCELLED;
    longjmp(*c->escape, 1);
  }
  const pbw_compile_options* flags = &c->job->flags;
  unsigned errors = c->error_count;
  pbw_ir_file* outer = c->building;
  c->building = file;
  file->state = PBW_IR_BUILDING;
  if (file->descriptor.data) {
    pbw_decode_file(c, file);
  } else {
    bool is_emitted = c->pool == &c->user_pool && (file->is_requested || flags->include_imports);
    pbw_parse_file(c, file, flags->include_source_info && is_emitted);
  }
  bool ok = c->error_count == errors && build_imports(c, file, depth);
  // A clash of names leaves the rest fit to link, so both kinds of error come in one run.
  if (ok) pbw_declare_file(c, file);
  if (ok && c->missing.count) pbw_note_missing_imports(file);
  for (size_t i = 0; ok && i < PBW_COUNT(kStages); i++) {
    kStages[i](c, file);
    ok = c->error_count == errors;
  }
  file->state = ok ? PBW_IR_BUILT : PBW_IR_FAILED;
  c->building = outer;
  if (ok && c->pool == &c->user_pool) *PBW_IR_PUSH(c, &c->arena, &c->built) = file;
}

// ---- Optional files ----

bool pbw_is_fault_of_file(const pbw_error* error) {
  pbw_status status = pbw_error_status(error);
  if (status != PBW_ERROR_IO) return status != PBW_ERROR_MEMORY && status != PBW_ERROR_CANCELLED;
  int number = pbw_error_errno(error);
  return number == EACCES || number == ENOENT || number == ELOOP || number == EISDIR ||
         number == ENAMETOOLONG;
}

// Apart from its caller, whose locals would be indeterminate after a jump.
static PBW_NOINLINE bool build_or_escape(pbw_compiler* c, pbw_ir_file* file) {
  jmp_buf escape;
  c->escape = &escape;
  if (setjmp(escape)) return false;
  build(c, file, 0);
  return true;
}

// A fault becomes a warning, and fails only the files that have it or import one that does.
static void try_to_build(pbw_compiler* c, pbw_ir_file* file) {
  jmp_buf* escape = c->escape;
  pbw_error** error = c->error;
  pbw_mark mark = pbw_arena_mark(&c->scratch);
  c->error = &c->fault;
  c->is_trying = true;
  c->has_given_up = false;
  bool has_ended = build_or_escape(c, file);
  c->escape = escape;
  c->error = error;
  c->is_trying = false;
  if ((!has_ended && !c->has_given_up) || (c->fault && !pbw_is_fault_of_file(c->fault)))
    longjmp(*c->escape, 1);
  for (; c->building; c->building = c->building->importer) c->building->state = PBW_IR_FAILED;
  pbw_arena_release(&c->scratch, mark);
  c->braces_at = c->error_count = 0;
  c->status = PBW_OK;
  if (!c->fault) return;
  pbw_error** warning = pbw_ir_new_warning(c);
  pbw_note(&c->fault, NULL, 0, "so \"%.*s\" is left out, with any other file that needs the same",
           PBW_QUOTE(file->descriptor.data ? file->node.name : pbw_bytes_of(file->text.name)));
  pbw_error_append(warning, c->fault);
  c->fault = NULL;
}

static void add_extenders_of(pbw_compiler* c, const pbw_ir_message* message) {
  const pbw_loader_calls* loader = &c->job->loader;
  const void* cursor = NULL;
  for (const pbw_found_file* found;
       (found = loader->next_extender(loader->context, pbw_ir_scope_name(&message->scope),
                                      &cursor)) != NULL;) {
    pbw_ir_file* file = pbw_add_found_file(c, found);
    if (c->status != PBW_OK) longjmp(*c->escape, 1);
    if (file->state == PBW_IR_FOUND)
      c->job->refuses_doubt ? build(c, file, 0) : try_to_build(c, file);
    *PBW_IR_PUSH(c, &c->arena, &c->requested) = file;
  }
}

static void add_extenders(pbw_compiler* c) {
  for (size_t count = 0; count < c->built.count;) {
    count = c->built.count;
    for (size_t i = 0; i < c->built.count; i++) {
      pbw_ir_file* file = c->built.items[i];
      // Custom options are no part of the data, unless that holds descriptors.
      bool is_for_options = pbw_ir_is(file->package_name.name, "google.protobuf") &&
                            !file->holds_data && !file->is_requested;
      if (file->has_extenders_sought || is_for_options) continue;
      file->has_extenders_sought = true;
      for (size_t j = 0; j < file->nodes.count; j++) {
        const pbw_ir_message* message = (const pbw_ir_message*)file->nodes.items[j];
        if (file->nodes.items[j]->kind == PBW_IR_MESSAGE && message->extension_ranges.count)
          add_extenders_of(c, message);
      }
    }
  }
}

// Where every file is broken, their faults are errors after all.
static void fail_unless_any_is_built(pbw_compiler* c) {
  for (size_t i = 0; i < c->requested.count; i++) {
    if (c->requested.items[i]->state == PBW_IR_BUILT) return;
  }
  for (size_t i = 0; i < c->warnings.count; i++) {
    pbw_status status = pbw_error_status(c->warnings.items[i]);
    if (c->status == PBW_OK || status == PBW_ERROR_MEMORY) c->status = status;
    pbw_error_append(c->error, c->warnings.items[i]);
  }
  c->warning_count = c->warnings.count = 0;
}

static void build_requested(pbw_compiler* c) {
  for (int are_optional = 0; are_optional < 2 && !(are_optional && c->status); are_optional++) {
    for (size_t i = 0; i < c->requested.count; i++) {
      pbw_ir_file* file = c->requested.items[i];
      bool is_optional = file->is_optional && c->requested.count > 1;
      if (file->state != PBW_IR_FOUND || is_optional != are_optional) continue;
      is_optional ? try_to_build(c, file) : build(c, file, 0);
    }
  }
  if (c->status == PBW_OK) fail_unless_any_is_built(c);
  if (c->status == PBW_OK && c->job->loader.next_extender) add_extenders(c);
}

// ---- The whole ----

void pbw_build_standard_pool(pbw_compiler* c) {
  if (c->standard_pool.files.count) return;
  uint32_t serial = c->serial;
  c->pool = &c->standard_pool;
  pbw_ir_file* file = pbw_find_builtin(c, pbw_bytes_of("google/protobuf/descriptor.proto"));
  if (file) build(c, file, 0);
  c->pool = &c->user_pool;
  c->serial = serial;
  if (file && file->state == PBW_IR_BUILT) return;
  c->status = pbw_fail(c->error, PBW_ERROR_ARGUMENT, "there is no built-in descriptor.proto");
  longjmp(*c->escape, 1);
}

// As protoc orders them: without include_imports, only requested files lead to one another.
static void emit(pbw_compiler* c, pbw_ir_file* file, pbw_ir_buffer* out) {
  if (file->is_emitted || file->state != PBW_IR_BUILT) return;
  if (!file->is_requested && !c->job->flags.include_imports) return;
  file->is_emitted = true;
  PBW_IR_EACH(pbw_ir_import, import, file->imports) { emit(c, import->target, out); }
  pbw_settle_name(c, file);
  pbw_emit_file(c, file, out);
  const pbw_loader_calls* loader = &c->job->loader;
  const char* path = file->is_builtin || file->is_missing ? NULL : file->text.name;
  if (loader->note_file && !loader->note_file(loader->context, file->node.name.data, path,
                                              file->descriptor.data != NULL, file->found)) {
    pbw_ir_out_of_memory(c);
  }
}

static pbw_status report_warnings(pbw_compiler* c) {
  pbw_status status = PBW_OK;
  for (size_t i = 0; i < c->warnings.count; i++) {
    pbw_error** warning = &c->warnings.items[i];
    if (i + 1 == c->warnings.count && c->warning_count > c->warnings.count)
      pbw_note(warning, NULL, 0, "%zu more warnings", c->warning_count - c->warnings.count);
    if (pbw_warn(&c->options.warnings, *warning, c->error) != PBW_OK) status = PBW_ERROR_MEMORY;
  }
  c->warnings.count = 0;
  return status;
}

static void compile(pbw_compiler* c, const pbw_sink* sink) {
  pbw_find_requested(c);
  build_requested(c);
  if (c->status != PBW_OK) return;
  pbw_ir_buffer out = {0};
  for (size_t i = 0; i < c->requested.count; i++) emit(c, c->requested.items[i], &out);
  if (c->status != PBW_OK) return;
  if (c->missing.count) pbw_warn_of_missing_imports(c);
  if ((c->status = report_warnings(c)) != PBW_OK) return;
  if (c->warning_count && c->job->flags.fatal_warnings) {
    c->status = pbw_fail(c->error, PBW_ERROR_SCHEMA, "warnings are fatal, and there %s %zu",
                         c->warning_count == 1 ? "was" : "were", c->warning_count);
    return;
  }
  int failure = sink->write(sink->context, out.count ? out.items : "", out.count);
  if (failure) c->status = pbw_fail_errno(c->error, failure, "write the output", NULL);
}

// Apart from its caller, whose locals would be indeterminate after a jump.
static PBW_NOINLINE void compile_or_escape(pbw_compiler* c, const pbw_sink* sink) {
  jmp_buf escape;
  c->escape = &escape;
  if (!setjmp(escape)) compile(c, sink);
  c->escape = NULL;
}

pbw_status pbw_compilation_run(const pbw_compilation* job, const pbw_sink* sink,
                               pbw_error** error) {
  pbw_compiler c = {.job = job, .error = error};
  c.pool = &c.user_pool;
  c.user_pool.root.node.kind = c.standard_pool.root.node.kind = PBW_IR_PACKAGE;
  PBW_TRY(PBW_COPY_OPTIONS(&c.options, job->flags.load, error));
  pbw_limits limits;
  PBW_TRY(pbw_limits_resolve(c.options.limits, &limits, error));
  c.max_depth = limits.max_depth;
  pbw_budget_init(&c.budget, limits.max_memory);
  pbw_arena_init(&c.arena, &c.budget);
  pbw_arena_init(&c.scratch, &c.budget);

  compile_or_escape(&c, sink);

  if (c.fault) pbw_error_append(error, c.fault);
  if (c.muted) pbw_error_append(error, c.muted);
  // One of protoc's warnings may explain an error, as a root that does not exist does.
  if (!job->is_load && report_warnings(&c) != PBW_OK) c.status = PBW_ERROR_MEMORY;
  for (size_t i = 0; i < c.warnings.count; i++) pbw_error_free(c.warnings.items[i]);
  for (size_t i = 0; i < c.contents.count; i++) pbw_content_free(&c.contents.items[i]);
  pbw_arena_free(&c.scratch);
  pbw_arena_free(&c.arena);
  return c.status;
}
