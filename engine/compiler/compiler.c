// Takes each file through the stages, after its imports.
#include "engine/base/limits.h"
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
  const pbw_compile_options* flags = &c->job->flags;
  unsigned errors = c->error_count;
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
  for (size_t i = 0; ok && i < PBW_COUNT(kStages); i++) {
    kStages[i](c, file);
    ok = c->error_count == errors;
  }
  file->state = ok ? PBW_IR_BUILT : PBW_IR_FAILED;
}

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
  longjmp(c->escape, 1);
}

// As protoc orders them: without include_imports, only requested files lead to one another.
static void emit(pbw_compiler* c, pbw_ir_file* file, pbw_ir_buffer* out) {
  if (file->is_emitted || !(file->is_requested || c->job->flags.include_imports)) return;
  file->is_emitted = true;
  PBW_IR_EACH(pbw_ir_import, import, file->imports) { emit(c, import->target, out); }
  pbw_emit_file(c, file, out);
}

static void compile(pbw_compiler* c, const pbw_sink* sink) {
  pbw_find_requested(c);
  for (size_t i = 0; i < c->requested.count; i++) {
    if (c->requested.items[i]->state == PBW_IR_FOUND) build(c, c->requested.items[i], 0);
  }
  if (c->status != PBW_OK) return;
  pbw_ir_buffer out = {0};
  for (size_t i = 0; i < c->requested.count; i++) emit(c, c->requested.items[i], &out);
  if (c->status != PBW_OK) return;
  int failure = sink->write(sink->context, out.count ? out.items : "", out.count);
  if (failure) c->status = pbw_fail_errno(c->error, failure, "write the output", NULL);
}

// Apart from its caller, whose locals would be indeterminate after a jump.
static PBW_NOINLINE void compile_or_escape(pbw_compiler* c, const pbw_sink* sink) {
  if (!setjmp(c->escape)) compile(c, sink);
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

  for (size_t i = 0; i < c.contents.count; i++) pbw_content_free(&c.contents.items[i]);
  pbw_arena_free(&c.scratch);
  pbw_arena_free(&c.arena);
  return c.status;
}
