// What an edit has caused: findings of the rules, and faults of tensors.
//
// Elements move when others are added or deleted, so a finding that the input has too is known by
// its message. Of several with one message, those with the same path pair up first.
#include "engine/rules/walk.h"
#include "engine/tensor/store.h"
#include "engine/value/access.h"

static const char kPreface[] = "after the edit, ";

typedef struct finding {
  pbw_bytes whole;  // The path, a NUL and the message.
  size_t path_size;
  bool is_old;
} finding;

typedef struct comparison {
  pbw_rules* rules;
  pbw_runtime* runtime;
  pbw_reader* reader;
  pbw_arena arena;
  PBW_VECTOR(finding) findings;  // The result's, and then the input's.
} comparison;

static pbw_status keep(void* context, pbw_bytes path, pbw_bytes message) {
  comparison* self = context;
  size_t size = path.size + 1 + message.size;
  char* whole = pbw_arena_alloc(&self->arena, size);
  finding* added = whole ? PBW_PUSH(&self->arena, &self->findings) : NULL;
  if (!added) return pbw_runtime_fail_memory(self->runtime);
  char* gap = mempcpy(whole, path.data, path.size);
  *gap = '\0';
  if (message.size) memcpy(gap + 1, message.data, message.size);
  *added = (finding){{whole, size}, path.size, false};
  return PBW_OK;
}

static pbw_bytes message_of(const finding* self) {
  size_t start = self->path_size + 1;
  return (pbw_bytes){self->whole.data + start, self->whole.size - start};
}

// ---- Tensors ----

// Whether a patch leaves alone all that says what the tensor holds.
static bool keeps_values(const pbw_item* tensor) {
  if (tensor->view.kind != PBW_ITEM_PATCH) return false;
  pbw_tensor_head head = {.layout = pbw_tensor_layout_of(tensor->view.type)};
  for (size_t i = 1; i < tensor->cell->count; i += 2) {
    const pbw_field* field = tensor->cell->items[i].view.field;
    if (field->message || pbw_tensor_role_of(&head, field) != PBW_TENSOR_OTHER ||
        pbw_layout_stores_in(head.layout, field)) {
      return false;
    }
  }
  return true;
}

// `reason` receives the tensor's fault, if it has one.
static pbw_status judge(const comparison* self, const pbw_item* tensor, pbw_error** reason) {
  PBW_HELD whole = pbw_item_copy(tensor);
  PBW_TRY(pbw_item_flatten(self->runtime, &whole));
  // With no origin a fault has no position to be found. With no path no file is opened: the output
  // may go elsewhere, and gets a warning of its own.
  pbw_reader reader;
  pbw_reader_init(&reader, &self->reader->limits, &self->runtime->budget);
  reader.error = reason;
  pbw_status status = pbw_tensor_check(&reader, &reader.scratch, &whole.view, NULL);
  pbw_reader_free(&reader);
  if (status != PBW_ERROR_DATA) pbw_error_clear(reason);
  return status == PBW_ERROR_MEMORY ? pbw_fail_memory(self->runtime->error) : PBW_OK;
}

static bool is_from_input(const comparison* self, const pbw_item* message) {
  const pbw_origin* origin = self->reader->origin;
  if (message->view.kind == PBW_ITEM_PATCH || !origin) return false;
  return !pbw_view_has_payload(&message->view) ||
         (uintptr_t)message->view.data - (uintptr_t)origin->bytes.data <= origin->bytes.size;
}

static pbw_status visit_tensor(pbw_message_walk* walk, const pbw_item* message) {
  const comparison* self = walk->context;
  if (is_from_input(self, message)) return PBW_END;
  if (!message->view.type->is_tensor || keeps_values(message)) return PBW_OK;
  pbw_error *reason = NULL, *earlier = NULL;
  pbw_status status = judge(self, message, &reason);
  const pbw_item* base = message->view.kind == PBW_ITEM_PATCH ? message->cell->items : NULL;
  if (status == PBW_OK && reason && base && base->view.size && is_from_input(self, base))
    status = judge(self, base, &earlier);
  if (status == PBW_OK && reason && !earlier) {
    status = pbw_rules_report(self->rules, self->reader, pbw_out_bytes(&walk->path), kPreface,
                              pbw_bytes_of(pbw_error_message(reason)));
  }
  pbw_error_free(earlier);
  pbw_error_free(reason);
  return status;
}

static bool reaches_tensor(const pbw_type* type) { return type->original->reaches_tensor; }

// ---- Rules ----

// Marks as old each of the first `count` findings for which a later one has the same key, and that
// one too. A table's value leads to the next later one with its key that is not yet paired.
static pbw_status pair_up(comparison* self, size_t count, bool by_path) {
  finding* all = self->findings.items;
  finding** next = PBW_NEW(&self->arena, finding*, self->findings.count);
  if (!next) return pbw_runtime_fail_memory(self->runtime);
  pbw_table unpaired = {0};
  for (size_t i = self->findings.count; i-- > 0;) {
    if (all[i].is_old) continue;
    pbw_table_entry* entry =
        pbw_table_insert(&unpaired, &self->arena, by_path ? all[i].whole : message_of(&all[i]));
    if (!entry) return pbw_runtime_fail_memory(self->runtime);
    finding* first = entry->value;
    if (i >= count) {
      next[i] = first;
      entry->value = &all[i];
    } else if (first) {
      all[i].is_old = first->is_old = true;
      entry->value = next[first - all];
    }
  }
  return PBW_OK;
}

static pbw_status compare_findings(comparison* self, const pbw_item* before,
                                   const pbw_item* after) {
  const pbw_feed* feed = &self->runtime->root.feed;
  pbw_finding_sink sink = {keep, self};
  PBW_TRY(pbw_rules_run(self->rules, self->reader, feed, after, &sink));
  size_t count = self->findings.count;
  if (!count) return PBW_OK;
  PBW_TRY(pbw_rules_run(self->rules, self->reader, feed, before, &sink));
  PBW_TRY(pair_up(self, count, true));
  PBW_TRY(pair_up(self, count, false));
  for (const finding* each = self->findings.items; count--; each++) {
    if (each->is_old) continue;
    PBW_TRY(pbw_rules_report(self->rules, self->reader,
                             (pbw_bytes){each->whole.data, each->path_size}, kPreface,
                             message_of(each)));
  }
  return PBW_OK;
}

static pbw_status compare(comparison* self, const pbw_item* before, const pbw_item* after) {
  pbw_message_walk tensors = {self->reader, reaches_tensor, visit_tensor, .context = self};
  PBW_TRY(pbw_walk_messages(&tensors, after));
  return compare_findings(self, before, after);
}

pbw_status pbw_rules_check_edit(pbw_rules* rules, pbw_runtime* runtime, const pbw_item* before,
                                const pbw_item* after) {
  comparison self = {rules, runtime, .reader = pbw_reader_of(runtime, before)};
  pbw_arena_init(&self.arena, &runtime->budget);
  // An edit reads only what it changes, so damage elsewhere must not end it now.
  pbw_error **error = runtime->error, *failure = NULL;
  runtime->error = self.reader->error = &failure;
  pbw_status status = compare(&self, before, after);
  runtime->error = self.reader->error = error;
  pbw_arena_free(&self.arena);
  if (status == PBW_OK && !failure) return PBW_OK;
  if (status == PBW_ERROR_MEMORY || status == PBW_ERROR_CANCELLED) {
    if (failure) pbw_error_append(error, failure);
    return status;
  }
  pbw_note(&failure, NULL, 0, "so the edit's result was not checked");
  return pbw_warn(&rules->warnings, failure, error);
}
