// Walks two messages side by side.
#include <stdlib.h>

#include "engine/report/common/well_known.h"
#include "engine/report/diff/walk.h"
#include "engine/tensor/external.h"

// The elements of one list or map whose differences are written.
#define SHOWN_ELEMENTS 100

pbw_status pbw_differ_new(pbw_arena* arena, const pbw_type* type, const pbw_diff_options* options,
                          pbw_out* out, pbw_differ** differ, pbw_error** error) {
  if (!(options->tolerance >= 0 && options->relative_tolerance >= 0)) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a tolerance must be 0 or more");
  }
  pbw_differ* self = *differ = PBW_NEW(arena, pbw_differ, 1);
  if (!self) return pbw_fail_budget(error, arena->budget);
  *self = (pbw_differ){
      .options = options,
      .arena = arena,
      .error = error,
      .printer = {.out = out, .colour = options->colour && !options->json, .full = options->full}};
  PBW_TRY(pbw_diff_read_options(self, type));
  if (out && options->json) pbw_out_char(out, '[');
  return PBW_OK;
}

// Whether the result of a query's function, such as "elements", is to be ignored at this message.
static bool ignores_function(const pbw_differ* self, const pbw_place* place, const char* name) {
  pbw_field field = {.name = pbw_bytes_of(name), .json_name = pbw_bytes_of(name)};
  return !pbw_diff_descend(self, place, &(pbw_place){.field = &field});
}

// ---- Unknown fields ----

static uint32_t first_number(const pbw_unknowns* rest) {
  return rest->count ? PBW_TAG_NUMBER(rest->items->record.tag) : UINT32_MAX;
}

static PBW_NOINLINE pbw_status compare_unknown(pbw_differ* self, const pbw_place* place,
                                               const pbw_view* const messages[2]) {
  if (ignores_function(self, place, "unknown_fields")) return PBW_OK;
  pbw_unknowns rest[2];
  for (int side = 0; side < 2; side++) {
    pbw_reader* reader = self->readers[side];
    PBW_TRY(pbw_list_unknown(reader, &reader->scratch, messages[side], PBW_BY_NUMBER, &rest[side]));
  }
  while (rest[0].count || rest[1].count) {
    uint32_t number = PBW_MIN(first_number(&rest[0]), first_number(&rest[1]));
    pbw_unknowns runs[2] = {{.items = rest[0].items}, {.items = rest[1].items}};
    for (int side = 0; side < 2; side++) {
      for (; first_number(&rest[side]) == number; rest[side].items++, rest[side].count--)
        runs[side].count++;
    }
    if (!pbw_unknowns_equal(&runs[0], &runs[1]))
      PBW_TRY(pbw_report_unknown(self, place, number, runs));
  }
  return PBW_OK;
}

// ---- Tensors ----

static void drop_storage(const pbw_tensor_head* head, pbw_members* members) {
  size_t kept = 0;
  for (size_t i = 0; i < members->count; i++) {
    pbw_tensor_role role = pbw_tensor_role_of(head, members->items[i].field);
    if (role != PBW_TENSOR_VALUES && role != PBW_TENSOR_PLACE)
      members->items[kept++] = members->items[i];
  }
  members->count = kept;
}

static bool ignores_values(const pbw_differ* self, const pbw_place* place,
                           const pbw_elements tensors[2]) {
  for (int side = 0; side < 2; side++) {
    const pbw_field* storage = tensors[side].state ? tensors[side].head.storage : NULL;
    if (storage && !pbw_diff_descend(self, place, &(pbw_place){.field = storage})) return true;
  }
  return ignores_function(self, place, "elements");
}

static pbw_status warn_unread(pbw_differ* self, const pbw_error* reason) {
  const pbw_warnings* warnings = &self->options->warnings;
  if (self->has_warned || !warnings->report) return PBW_OK;
  self->has_warned = true;
  pbw_error* warning = NULL;
  pbw_fail_from(&warning, PBW_ERROR_IO, NULL, 0, reason);
  pbw_note(&warning, NULL, 0, "so some external values are not compared");
  return pbw_warn(warnings, warning, self->error);
}

// A folder in a download cache is all links, which says nothing against its content.
static bool is_linked_companion(const pbw_differ* self, int side, const pbw_elements* tensor) {
  return self->companion && pbw_link_leads_out(self->paths[side], self->readers[side]->data_root,
                                               tensor->head.location);
}

static pbw_status compare_members(pbw_differ* self, const pbw_place* place,
                                  const pbw_members members[2]);

// Compares two tensors' values in place of the fields that store them. Where they cannot be
// decoded, those fields are compared as they are.
static PBW_NOINLINE pbw_status compare_tensors(pbw_differ* self, const pbw_place* place,
                                               const pbw_view* const messages[2],
                                               pbw_members members[2]) {
  // Not on the stack, since tensors may nest to any depth.
  pbw_elements* tensors = PBW_NEW(&self->readers[0]->scratch, pbw_elements, 2);
  if (!tensors) return pbw_reader_fail_memory(self->readers[0]);
  pbw_error* reasons[2] = {0};
  pbw_status status = PBW_OK;
  for (int side = 0; side < 2 && status == PBW_OK; side++) {
    pbw_reader* reader = self->readers[side];
    status = pbw_try_elements(reader, &reader->scratch, messages[side], self->paths[side],
                              PBW_READS_STORED, &tensors[side], &reasons[side]);
  }
  bool is_unread[2];
  bool are_open = tensors[0].state && tensors[1].state;
  for (int side = 0; side < 2; side++) {
    is_unread[side] = reasons[side] && tensors[side].head.location.data;
    if (are_open) drop_storage(&tensors[side].head, &members[side]);
  }
  if (status == PBW_OK) status = compare_members(self, place, members);
  if (status == PBW_OK && !ignores_values(self, place, tensors)) {
    int side = !is_unread[0];
    if (are_open) {
      status = pbw_diff_tensors(self, place, tensors);
    } else if (is_unread[side] &&
               (is_unread[!side] || is_linked_companion(self, side, &tensors[side]))) {
      status = warn_unread(self, reasons[side]);
    } else if (is_unread[side]) {
      status = pbw_report_tensors(self, place, tensors, reasons);
    }
  }
  for (int side = 0; side < 2; side++) {
    pbw_elements_close(&tensors[side]);
    pbw_error_free(reasons[side]);
  }
  return status;
}

// ---- Messages and maps ----

static pbw_status compare_members(pbw_differ* self, const pbw_place* place,
                                  const pbw_members members[2]) {
  for (size_t at[2] = {0, 0}; at[0] < members[0].count || at[1] < members[1].count;) {
    const pbw_member* a = at[0] < members[0].count ? &members[0].items[at[0]] : NULL;
    const pbw_member* b = at[1] < members[1].count ? &members[1].items[at[1]] : NULL;
    if (a && b && a->field->number < b->field->number) b = NULL;
    if (a && b && b->field->number < a->field->number) a = NULL;
    at[0] += a != NULL;
    at[1] += b != NULL;
    pbw_place inner = {.field = a ? a->field : b->field};
    if (!pbw_diff_descend(self, place, &inner)) continue;
    pbw_view zero;
    const pbw_view* unset = NULL;
    if (!(a && b) && !inner.field->has_presence) {
      pbw_view_default(self->readers[0], inner.field, &zero);
      unset = &zero;
    }
    PBW_TRY(pbw_diff_values(self, &inner, a ? &a->value : unset, b ? &b->value : unset));
  }
  return PBW_OK;
}

// `is_done` unless they hold different types, or what cannot be read.
static PBW_NOINLINE pbw_status compare_any(pbw_differ* self, const pbw_place* place,
                                           const pbw_view* const anys[2], bool* is_done) {
  pbw_view contents[2];
  pbw_bytes urls[2];
  for (int side = 0; side < 2; side++) {
    PBW_TRY(pbw_any_content(self->readers[side], anys[side], &contents[side], &urls[side]));
  }
  *is_done = contents[0].kind && contents[1].kind && pbw_bytes_equal(urls[0], urls[1]);
  if (!*is_done) {
    // A query reads an Any as what it holds, so its own fields would make no valid path.
    *is_done = contents[0].kind || contents[1].kind;
    return *is_done ? pbw_report_values(self, place, anys[0], anys[1]) : PBW_OK;
  }
  pbw_place inside = *place;
  inside.depth++;
  inside.element[0] = inside.element[1] = NULL;
  return pbw_diff_values(self, &inside, &contents[0], &contents[1]);
}

// In text, a well-known type that differs is one line with the two values. `is_done` unless either
// must be told by its fields, or the difference lies among the values inside both.
static PBW_NOINLINE pbw_status compare_well_known(pbw_differ* self, const pbw_place* place,
                                                  const pbw_view* a, const pbw_view* b,
                                                  bool* is_done) {
  pbw_view values[2] = {*a, *b};
  for (int side = 0; side < 2; side++)
    PBW_TRY(pbw_unwrap_well_known(self->readers[side], &values[side]));
  uint8_t kind = values[0].kind;
  *is_done = kind != PBW_KIND_MESSAGE && values[1].kind != PBW_KIND_MESSAGE &&
             (kind < PBW_KIND_MESSAGE || kind != values[1].kind);
  if (!*is_done) return PBW_OK;
  bool differ;
  PBW_TRY(pbw_diff_probe(self, place, a, b, &differ));
  if (!differ) return PBW_OK;
  bool are_strings = (kind == PBW_KIND_STRING || kind == PBW_KIND_BYTES) && kind == values[1].kind;
  return are_strings && !pbw_bytes_equal(pbw_view_bytes(&values[0]), pbw_view_bytes(&values[1]))
             ? pbw_diff_scalars(self, place, &values[0], &values[1])
             : pbw_report_values(self, place, a, b);
}

static pbw_status compare_messages(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                                   const pbw_view* b) {
  if (place->depth > self->readers[0]->limits.max_depth)
    return pbw_reader_fail_depth(self->readers[0], a);
  const pbw_view* const messages[2] = {a, b};
  if (a->type->well_known == kUpb_WellKnown_Any) {
    bool is_done;
    PBW_TRY(compare_any(self, place, messages, &is_done));
    if (is_done) return PBW_OK;
  } else if (a->type->well_known && !self->is_quiet && !self->options->json) {
    bool is_done;
    PBW_TRY(compare_well_known(self, place, a, b, &is_done));
    if (is_done) return PBW_OK;
  }
  pbw_members members[2];
  for (int side = 0; side < 2; side++) {
    pbw_reader* reader = self->readers[side];
    PBW_TRY(pbw_view_members(reader, &reader->scratch, messages[side], &members[side]));
  }
  PBW_TRY(pbw_type_is_dense_tensor(a->type) ? compare_tensors(self, place, messages, members)
                                            : compare_members(self, place, members));
  return members[0].has_unknown || members[1].has_unknown ? compare_unknown(self, place, messages)
                                                          : PBW_OK;
}

static PBW_NOINLINE pbw_status compare_maps(pbw_differ* self, const pbw_place* place,
                                            const pbw_view* a_map, const pbw_view* b_map) {
  pbw_entries entries[2];
  PBW_TRY(pbw_view_entries(self->readers[0], &self->readers[0]->scratch, a_map, &entries[0]));
  PBW_TRY(pbw_view_entries(self->readers[1], &self->readers[1]->scratch, b_map, &entries[1]));
  pbw_difference_counts counts = {0};
  for (size_t at[2] = {0, 0}; at[0] < entries[0].count || at[1] < entries[1].count;) {
    const pbw_entry* a = at[0] < entries[0].count ? &entries[0].items[at[0]] : NULL;
    const pbw_entry* b = at[1] < entries[1].count ? &entries[1].items[at[1]] : NULL;
    int order = a && b ? pbw_view_compare_keys(&a->key, &b->key) : 0;
    if (order < 0) b = NULL;
    if (order > 0) a = NULL;
    at[0] += a != NULL;
    at[1] += b != NULL;
    pbw_place inner = {.key = a ? &a->key : &b->key};
    if (!pbw_diff_descend(self, place, &inner)) continue;
    PBW_TRY(pbw_diff_elements(self, &inner, a ? &a->value : NULL, b ? &b->value : NULL, &counts));
  }
  return pbw_report_unshown(self, place, &counts);
}

// ---- Any value ----

// Hinted bytes are messages only if both sides are.
static PBW_NOINLINE pbw_status compare_hinted(pbw_differ* self, const pbw_place* place,
                                              const pbw_view* a, const pbw_view* b) {
  pbw_view settled[2] = {*a, *b};
  for (int side = 0; side < 2; side++)
    PBW_TRY(pbw_settle_hint(self->readers[side], &settled[side]));
  if (settled[0].kind == PBW_KIND_MESSAGE && settled[1].kind == PBW_KIND_MESSAGE) {
    return compare_messages(self, place, a, b);
  }
  for (int side = 0; side < 2; side++) settled[side] = pbw_view_as_bytes(&settled[side]);
  return pbw_diff_scalars(self, place, &settled[0], &settled[1]);
}

pbw_status pbw_diff_values(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                           const pbw_view* b) {
  if (!a || !b) return pbw_report_values(self, place, a, b);
  uint8_t kind = PBW_MAX(a->kind, b->kind);
  if (kind < PBW_KIND_MESSAGE) return pbw_diff_scalars(self, place, a, b);
  if (self->trusts_bytes && pbw_view_has_payload(a) && pbw_view_has_payload(b) &&
      pbw_bytes_equal(pbw_view_bytes(a), pbw_view_bytes(b))) {
    return PBW_OK;
  }
  pbw_marks marks = pbw_diff_mark(self);
  pbw_status status;
  if (kind == PBW_KIND_MAP) {
    status = compare_maps(self, place, a, b);
  } else if (kind == PBW_KIND_LIST) {
    status = pbw_holds_messages(a->field, self->readers[0])
                 ? pbw_diff_message_lists(self, place, a, b)
                 : pbw_diff_scalar_lists(self, place, a, b);
  } else {
    status = (a->flags | b->flags) & PBW_VIEW_HINTED ? compare_hinted(self, place, a, b)
                                                     : compare_messages(self, place, a, b);
  }
  pbw_diff_release(self, &marks);
  return status;
}

pbw_status pbw_diff_probe(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                          const pbw_view* b, bool* differ) {
  bool was_quiet = self->is_quiet;
  self->is_quiet = true;
  pbw_status status = pbw_diff_values(self, place, a, b);
  self->is_quiet = was_quiet;
  *differ = status == PBW_END;
  return *differ ? PBW_OK : status;
}

pbw_status pbw_diff_elements(pbw_differ* self, const pbw_place* place, const pbw_view* a,
                             const pbw_view* b, pbw_difference_counts* counts) {
  if (counts->shown < SHOWN_ELEMENTS || self->options->full) {
    uint64_t count = self->count;
    PBW_TRY(pbw_diff_values(self, place, a, b));
    counts->shown += self->count > count;
    return PBW_OK;
  }
  bool differ;
  PBW_TRY(pbw_diff_probe(self, place, a, b, &differ));
  *(!a ? &counts->added : !b ? &counts->removed : &counts->changed) += differ;
  return PBW_OK;
}

static pbw_bytes folder_of(const char* path) {
  const char* slash = strrchr(path, '/');
  return (pbw_bytes){path, slash ? (size_t)(slash - path) + 1 : 0};
}

pbw_status pbw_diff_enter(pbw_differ* self, const pbw_subject* a, const pbw_subject* b) {
  const pbw_subject* const subjects[2] = {a, b};
  for (int side = 0; side < 2; side++) {
    self->readers[side] = subjects[side]->reader;
    self->readers[side]->use_hints = !self->options->no_hints;
    self->paths[side] = subjects[side]->path;
  }
  bool shares_folder =
      a->path && b->path && pbw_bytes_equal(folder_of(a->path), folder_of(b->path));
  bool has_external = false;
  if (!shares_folder && !self->options->no_hints && a != b) {
    PBW_TRY(pbw_tensor_has_external(a->reader, &a->view, &has_external));
  }
  self->trusts_bytes = !has_external;
  return PBW_OK;
}

pbw_status pbw_differ_compare(pbw_differ* self, const pbw_subject* a, const pbw_subject* b) {
  PBW_TRY(pbw_diff_enter(self, a, b));
  return pbw_diff_values(self, &(pbw_place){.ignores = self->root_ignores}, &a->view, &b->view);
}

pbw_status pbw_differ_turn_to(pbw_differ* self, const pbw_companion* companion) {
  pbw_place records = {.is_record = true, .index = {PBW_NO_PARTNER, PBW_NO_PARTNER}};
  PBW_TRY(pbw_report_unshown(self, &records, &self->records));
  self->records = (pbw_difference_counts){0};
  self->companion = NULL;
  if (!companion) return PBW_OK;
  self->companion =
      pbw_arena_format(self->arena, "%s/%s", companion->folder, companion->records_file);
  return self->companion ? PBW_OK : pbw_fail_budget(self->error, self->arena->budget);
}

uint64_t pbw_differ_finish(pbw_differ* self) {
  pbw_out* out = self->printer.out;
  // Nothing is read for this line, and a failure to write it stays in `out`.
  if (pbw_differ_turn_to(self, NULL) == PBW_OK && out && self->options->json) {
    pbw_out_string(out, self->count ? "\n]\n" : "]\n");
  }
  return self->count;
}
