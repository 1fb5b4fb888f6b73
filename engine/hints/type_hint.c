// Binds a pbwalk.TypeHint.
#include "engine/hints/binder.h"
#include "engine/tensor/external.h"
#include "engine/tensor/tensor.h"

enum { kName = 1, kKey = 2, kTensor = 3, kRoot = 4, kSummary = 5, kDefinitions = 6 };
enum {
  kRootFileName = 1,
  kRootFolderFile = 2,
  kRootExpect = 3,
  kRootFraming = 4,
  kRootCompanion = 5
};
enum { kFlat = 7, kColumnSummary = 8 };
enum { kRule = 10, kRuleName = 1, kRuleQuery = 2 };
enum { kSstable = 11, kFramingSstable = 6 };
enum { kCompanionFolder = 1, kCompanionExpect, kCompanionRecordsFile, kCompanionRecordsType };

static bool copy_strings(pbw_arena* arena, pbw_bytes message, uint32_t number, bool lower_case,
                         const char* const** strings, size_t* count) {
  PBW_VECTOR(const char*) all = {0};
  for (pbw_record record; pbw_hints_next(&message, number, &record);) {
    const char** slot = PBW_PUSH(arena, &all);
    char* copy = pbw_arena_copy(arena, record.payload, record.value);
    if (!slot || !copy) return false;
    for (*slot = copy; lower_case && *copy; copy++) {
      if (*copy >= 'A' && *copy <= 'Z') *copy += 'a' - 'A';
    }
  }
  *strings = all.items;
  *count = all.count;
  return true;
}

static pbw_root* root_of(pbw_binder* self, const pbw_type* type) {
  size_t* number = &self->types[type->index].root_number;
  if (*number) return &self->roots.items[*number - 1];
  *number = self->roots.count + 1;
  return PBW_PUSH(&self->schema->arena, &self->roots);
}

static bool bind_companions(pbw_binder* self, pbw_bytes hint, pbw_root* root) {
  pbw_arena* arena = &self->schema->arena;
  PBW_VECTOR(pbw_companion) all = {0};
  for (pbw_record record; pbw_hints_next(&hint, kRootCompanion, &record);) {
    pbw_bytes given = pbw_hints_bytes(record);
    pbw_bytes folder = pbw_hints_bytes(pbw_hints_last(given, kCompanionFolder));
    pbw_companion* companion = PBW_PUSH(arena, &all);
    if (!companion || !(companion->folder = pbw_arena_copy(arena, folder.data, folder.size)) ||
        !copy_strings(arena, given, kCompanionExpect, false, &companion->expected,
                      &companion->expected_count)) {
      return false;
    }
    pbw_bytes file = pbw_hints_bytes(pbw_hints_last(given, kCompanionRecordsFile));
    pbw_bytes type = pbw_hints_bytes(pbw_hints_last(given, kCompanionRecordsType));
    companion->records_type = file.size && type.size ? pbw_binder_type(self, type) : NULL;
    if (!(companion->records_file = pbw_arena_copy(arena, file.data, file.size))) return false;
  }
  root->companions = all.items;
  root->companion_count = all.count;
  return true;
}

static bool bind_root(pbw_binder* self, const pbw_type* type, pbw_bytes hint) {
  pbw_arena* arena = &self->schema->arena;
  PBW_VECTOR(const pbw_field*) expected = {0};
  pbw_record name;
  for (pbw_bytes rest = hint; pbw_hints_next(&rest, kRootExpect, &name);) {
    const pbw_field* field = pbw_binder_field(self, type, pbw_hints_bytes(name));
    if (!field) continue;
    const pbw_field** slot = PBW_PUSH(arena, &expected);
    if (!slot) return false;
    *slot = field;
  }
  pbw_root* root = root_of(self, type);
  if (!root) return false;
  uint64_t framing = pbw_hints_last(hint, kRootFraming).value;
  *root =
      (pbw_root){.type = type,
                 .is_builtin = !self->file->source,
                 .expected = expected.items,
                 .expected_count = expected.count,
                 .framing = framing <= PBW_FRAMING_LINES ? (pbw_framing)framing : PBW_FRAMING_AUTO};
  if (framing == kFramingSstable) root->framing = PBW_FRAMING_SSTABLE;
  return bind_companions(self, hint, root) &&
         copy_strings(arena, hint, kRootFileName, true, &root->file_names,
                      &root->file_name_count) &&
         copy_strings(arena, hint, kRootFolderFile, false, &root->folder_files,
                      &root->folder_file_count);
}

static pbw_status bind_key(pbw_binder* self, const pbw_type* type, pbw_bytes name,
                           pbw_type_hints* hints) {
  const pbw_field* field = pbw_binder_field(self, type, name);
  if (field && field->kind >= PBW_KIND_MESSAGE) {
    return pbw_binder_mismatch(self, name, "%s cannot be a key, since it is not a single scalar",
                               pbw_field_full_name(field));
  }
  if (field) hints->key = field;
  return PBW_OK;
}

static pbw_status bind_tensor(pbw_binder* self, const pbw_type* type, pbw_bytes layout,
                              pbw_type_hints* hints) {
  pbw_error* problem = NULL;
  pbw_status status = pbw_tensor_layout_bind(self->schema, type, layout, self->file->source != NULL,
                                             &hints->tensor, &problem);
  if (status == PBW_ERROR_MEMORY) {
    status = pbw_fail_memory(self->error);
  } else if (status != PBW_OK) {
    status = pbw_binder_mismatch(self, type->full_name, "%s", pbw_error_message(problem));
  }
  pbw_error_free(problem);
  return status;
}

static bool add_definitions(pbw_arena* arena, pbw_bound_type* bound, pbw_bytes text) {
  size_t size = bound->definitions.count + text.size + 1;
  if (!pbw_arena_reserve(arena, &bound->definitions.items, &bound->definitions.capacity, size, 1))
    return false;
  *(char*)mempcpy(bound->definitions.items + bound->definitions.count, text.data, text.size) = '\n';
  bound->definitions.count = size;
  return true;
}

// The first `size` bytes of the definitions, and then the query. No data if memory ran out.
static pbw_bytes after_definitions(pbw_arena* arena, const pbw_bound_type* bound, size_t size,
                                   pbw_bytes query) {
  char* text = PBW_NEW(arena, char, size + query.size + 1);
  if (text && size) memcpy(text, bound->definitions.items, size);
  if (text) memcpy(text + size, query.data, query.size);
  return (pbw_bytes){text, size + query.size};
}

pbw_status pbw_bind_summaries(pbw_binder* self) {
  for (size_t i = 0; i < self->schema->type_count; i++) {
    const pbw_bound_type* bound = &self->types[i];
    if (!bound->summary.size) continue;
    pbw_bytes text =
        after_definitions(&self->schema->arena, bound, bound->summary_start, bound->summary);
    if (!text.data) return pbw_fail_memory(self->error);
    ((pbw_type_hints*)self->schema->types[i].hints)->summary = text;
  }
  return PBW_OK;
}

static pbw_status bind_rule(pbw_binder* self, const pbw_bound_type* bound, pbw_bytes hint,
                            pbw_type_hints* hints) {
  pbw_arena* arena = &self->schema->arena;
  pbw_bytes name = pbw_hints_bytes(pbw_hints_last(hint, kRuleName));
  pbw_bytes query = pbw_hints_bytes(pbw_hints_last(hint, kRuleQuery));
  if (!name.size) return pbw_binder_mismatch(self, query, "a rule needs a name");
  pbw_rule* rule = NULL;
  for (size_t i = 0; i < hints->rules.count && !rule; i++) {
    if (pbw_bytes_equal(pbw_bytes_of(hints->rules.items[i].name), name))
      rule = &hints->rules.items[i];
  }
  if (!rule) rule = PBW_PUSH(arena, &hints->rules);
  if (!rule) return pbw_fail_memory(self->error);
  *rule = (pbw_rule){pbw_arena_copy(arena, name.data, name.size), pbw_bytes_of(""),
                     !self->file->source};
  if (query.size) rule->query = after_definitions(arena, bound, bound->definitions.count, query);
  return rule->name && rule->query.data ? PBW_OK : pbw_fail_memory(self->error);
}

static pbw_status bind_type(pbw_binder* self, pbw_type* type, pbw_bytes hint) {
  pbw_arena* arena = &self->schema->arena;
  if (!type->hints && !(type->hints = PBW_NEW(arena, pbw_type_hints, 1))) {
    return pbw_fail_memory(self->error);
  }
  pbw_type_hints* hints = (pbw_type_hints*)type->hints;

  pbw_record part = pbw_hints_last(hint, kKey);
  if (part.value) PBW_TRY(bind_key(self, type, pbw_hints_bytes(part), hints));
  part = pbw_hints_last(hint, kTensor);
  if (part.tag) PBW_TRY(bind_tensor(self, type, pbw_hints_bytes(part), hints));
  type->is_tensor = hints->tensor != NULL;
  type->may_be_external = pbw_type_has_external_data(type);
  part = pbw_hints_last(hint, kFlat);
  if (part.tag) PBW_TRY(pbw_bind_flat(self, type, pbw_hints_bytes(part), &hints->flat));
  part = pbw_hints_last(hint, kSstable);
  if (part.tag) PBW_TRY(pbw_bind_sstable(self, type, pbw_hints_bytes(part), &hints->sstable));
  part = pbw_hints_last(hint, kRoot);
  if (part.tag && !bind_root(self, type, pbw_hints_bytes(part)))
    return pbw_fail_memory(self->error);
  part = pbw_hints_last(hint, kDefinitions);
  pbw_bound_type* bound = &self->types[type->index];
  if (part.value && !add_definitions(&self->scratch, bound, pbw_hints_bytes(part)))
    return pbw_fail_memory(self->error);
  for (pbw_bytes rest = hint; pbw_hints_next(&rest, kRule, &part);)
    PBW_TRY(bind_rule(self, bound, pbw_hints_bytes(part), hints));
  part = pbw_hints_last(hint, kSummary);
  if (part.value) {
    bound->summary = pbw_hints_bytes(part);
    bound->summary_start = bound->definitions.count;
  }
  // It stands for one summary, and relies on one set of columns.
  if (part.value || pbw_hints_last(hint, kFlat).tag) hints->column_summary = (pbw_bytes){0};
  part = pbw_hints_last(hint, kColumnSummary);
  if (!part.value) return PBW_OK;
  hints->column_summary =
      after_definitions(arena, bound, bound->definitions.count, pbw_hints_bytes(part));
  return hints->column_summary.data ? PBW_OK : pbw_fail_memory(self->error);
}

pbw_status pbw_bind_type_hint(pbw_binder* self, pbw_bytes hint) {
  if (!pbw_hints_last(hint, kName).tag) {
    pbw_record part = pbw_hints_last(hint, pbw_hints_last(hint, kKey).tag ? kKey : kSummary);
    return pbw_binder_mismatch(self, pbw_hints_bytes(part), "a type hint needs a name");
  }
  pbw_record name;
  for (pbw_bytes rest = hint; pbw_hints_next(&rest, kName, &name);) {
    pbw_type* type = (pbw_type*)pbw_binder_type(self, pbw_hints_bytes(name));
    if (type) PBW_TRY(bind_type(self, type, hint));
  }
  return PBW_OK;
}
