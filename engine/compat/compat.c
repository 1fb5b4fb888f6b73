// Matches the types of two schemas, and keeps the list of changes.
#include "engine/compat/compat.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/base/limits.h"
#include "engine/base/out.h"

void pbw_compat_report(pbw_compat* self, pbw_compat_subject subject, const char* change,
                       unsigned breaks, const char* format, ...) {
  if (self->folded) {
    *self->folded |= breaks & PBW_BREAKS_ALL;
    return;
  }
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  pbw_out detail;
  pbw_out_init_memory(&detail, NULL);
  pbw_out_printable(&detail, text, strlen(text));

  pbw_arena* arena = &self->changes->arena;
  pbw_schema_change made = {
      .change = change,
      .kind = subject.kind,
      .name = pbw_arena_format(arena, "%s%s%s", subject.scope, subject.member ? "." : "",
                               subject.member ? subject.member : ""),
      .detail = pbw_arena_copy(arena, detail.begin, pbw_out_bytes(&detail).size),
      .breaks_wire = breaks & PBW_BREAKS_WIRE,
      .breaks_json = breaks & PBW_BREAKS_JSON,
      .breaks_text = breaks & PBW_BREAKS_TEXT,
      .breaks_type_names = breaks & PBW_BREAK_TYPE_NAMES,
  };
  self->failed |= !made.name || !made.detail || detail.failure;
  pbw_out_free(&detail);
  if (self->failed || !pbw_compat_place(self, subject, &made)) return;
  pbw_schema_change* slot = PBW_PUSH(arena, &self->changes->list);
  if (slot) *slot = made;
  self->failed |= !slot;
}

// Whether the key is new.
static bool remember(pbw_compat* self, pbw_compat_pair key) {
  if (pbw_table_find(&self->paired, (pbw_bytes){(const char*)&key, sizeof key})) return false;
  char* copy = pbw_arena_copy(&self->scratch, (const char*)&key, sizeof key);
  pbw_table_entry* entry =
      copy ? pbw_table_insert(&self->paired, &self->scratch, (pbw_bytes){copy, sizeof key}) : NULL;
  if (entry) entry->value = copy;
  self->failed |= !entry;
  return entry != NULL;
}

// Has the pair compared, once.
static void pair_up(pbw_compat* self, const void* old_one, const void* new_one, bool are_enums) {
  pbw_compat_pair pair = {old_one, new_one, are_enums};
  if (!remember(self, pair)) return;
  pbw_compat_pair* slot = PBW_PUSH(&self->scratch, &self->pairs);
  if (slot) *slot = pair;
  self->failed |= !slot;
}

// A message type or an enum.
typedef struct item {
  const void* self;
  bool is_enum;
  pbw_bytes name;
  const upb_FileDef* file;
  size_t member_count;
} item;

static item item_of(const void* self, bool is_enum) {
  const pbw_enum* enumeration = self;
  const pbw_type* type = self;
  return is_enum ? (item){self, true, enumeration->full_name, upb_EnumDef_File(enumeration->def),
                          enumeration->value_count}
                 : (item){self, false, type->full_name, upb_MessageDef_File(type->def),
                          type->field_count};
}

// Message types, then enums. False past the last.
static bool item_at(const pbw_schema* schema, size_t index, item* result) {
  if (index >= schema->type_count + schema->enum_count) return false;
  *result = index < schema->type_count ? item_of(&schema->types[index], false)
                                       : item_of(&schema->enums[index - schema->type_count], true);
  return true;
}

static const void* find_same_name(const pbw_schema* schema, item wanted) {
  return wanted.is_enum ? (const void*)pbw_schema_enum_named(schema, wanted.name)
                        : (const void*)pbw_schema_type_named(schema, wanted.name);
}

static bool is_map_entry(item each) {
  return !each.is_enum && ((const pbw_type*)each.self)->is_map_entry;
}

static bool is_standard(item each) {
  static const char kStandard[] = "google/protobuf/";
  return strncmp(upb_FileDef_Name(each.file), kStandard, strlen(kStandard)) == 0;
}

// Whether adding or removing it is reported. Map entries and protobuf's own types are not.
static bool is_unmatched(item each, const pbw_schema* other) {
  return !find_same_name(other, each) && !is_map_entry(each) && !is_standard(each);
}

// Data does not name its types, except in an Any.
static unsigned breaks_of_losing(item each) { return each.is_enum ? 0 : PBW_BREAK_TYPE_NAMES; }

static pbw_compat_subject subject_of(item each) {
  return (pbw_compat_subject){each.is_enum ? "enum" : "message", each.name.data, NULL, NULL};
}

static bool is_taken(const pbw_compat* self, item each) {
  pbw_compat_pair key = {each.self, NULL, false};
  return pbw_table_find(&self->paired, (pbw_bytes){(const char*)&key, sizeof key});
}

// Whether only one revision has its name, and nothing has been found to stand for it in the other.
static bool is_alone(const pbw_compat* self, item each, const pbw_schema* other) {
  return is_unmatched(each, other) && !is_taken(self, each);
}

// Records that a removed type and an added one are the same, renamed.
static void note_rename(pbw_compat* self, item before, item after) {
  if (!is_alone(self, before, self->new_schema) || !is_alone(self, after, self->old_schema)) return;
  remember(self, (pbw_compat_pair){before.self, NULL, false});
  remember(self, (pbw_compat_pair){after.self, NULL, false});
  pbw_compat_report(self, subject_of(before), "renamed", breaks_of_losing(before), "now %s",
                    after.name.data);
}

static void compare_pairs(pbw_compat* self, size_t from) {
  for (size_t i = from; i < self->pairs.count && !self->failed; i++) {
    pbw_compat_pair pair = self->pairs.items[i];
    self->new_scope = item_of(pair.new_one, pair.are_enums).name.data;
    note_rename(self, item_of(pair.old_one, pair.are_enums), item_of(pair.new_one, pair.are_enums));
    if (pair.are_enums) {
      pbw_compat_enums(self, pair.old_one, pair.new_one);
    } else {
      pbw_compat_messages(self, pair.old_one, pair.new_one);
    }
  }
}

unsigned pbw_compat_replace(pbw_compat* self, const void* old_one, const void* new_one,
                            bool are_enums) {
  item before = item_of(old_one, are_enums);
  item after = item_of(new_one, are_enums);
  if (self->folded || pbw_bytes_equal(before.name, after.name) ||
      !(is_standard(before) || is_standard(after))) {
    pair_up(self, old_one, new_one, are_enums);
    return 0;
  }
  unsigned breaks = 0;
  pbw_compat inner = {self->old_schema, self->new_schema, self->changes, .folded = &breaks};
  pbw_arena_init(&inner.scratch, &self->changes->budget);
  pair_up(&inner, old_one, new_one, are_enums);
  compare_pairs(&inner, 0);
  pbw_arena_free(&inner.scratch);
  self->failed |= inner.failed;
  return breaks;
}

// What a renamed type is known by, as a hash. 0 if there is nothing to go by.
typedef uint64_t likeness(item each);

static uint64_t name_in_package(item each) {
  size_t size = strlen(upb_FileDef_Package(each.file));
  size += size > 0;
  return pbw_hash(each.name.data + size, each.name.size - size, 0);
}

static uint64_t members(item each) {
  uint64_t hash = 0;
  for (size_t i = 0; i < each.member_count; i++) {
    if (each.is_enum) {
      const pbw_enum_value* value = &((const pbw_enum*)each.self)->values[i];
      hash = pbw_hash(value->name, value->name_size, hash + (uint32_t)value->number);
    } else {
      const pbw_field* field = &((const pbw_type*)each.self)->fields[i];
      const uint32_t facts[] = {field->number, field->type, field->kind};
      hash = pbw_hash(field->name.data, field->name.size, pbw_hash(facts, sizeof facts, hash));
    }
  }
  return hash;
}

typedef struct candidates {
  uint64_t key[2];
  const void* one[2];  // Of the old schema, and of the new.
  size_t count[2];
} candidates;

// Pairs a removed type with an added one if they, and no others, have the same hash.
static void pair_by(pbw_compat* self, likeness* likeness_of) {
  const pbw_schema* schemas[] = {self->old_schema, self->new_schema};
  pbw_table by_key = {0};
  PBW_VECTOR(const void*) in_order = {0};
  item each;
  for (int side = 0; side < 2; side++) {
    for (size_t i = 0; !self->failed && item_at(schemas[side], i, &each); i++) {
      candidates made = {.key = {likeness_of(each), each.is_enum}};
      if (!made.key[0] || !is_alone(self, each, schemas[!side])) continue;
      candidates* alike = pbw_table_find(&by_key, (pbw_bytes){(char*)made.key, sizeof made.key});
      if (!alike) {
        alike = PBW_NEW(&self->scratch, candidates, 1);
        const void** slot = alike ? PBW_PUSH(&self->scratch, &in_order) : NULL;
        if (slot) *alike = made;
        pbw_table_entry* entry =
            slot ? pbw_table_insert(&by_key, &self->scratch,
                                    (pbw_bytes){(char*)alike->key, sizeof made.key})
                 : NULL;
        self->failed |= !entry;
        if (!entry) return;
        *slot = entry->value = alike;
      }
      alike->one[side] = each.self;
      alike->count[side]++;
    }
  }
  for (size_t i = 0; i < in_order.count; i++) {
    const candidates* alike = in_order.items[i];
    bool are_enums = alike->key[1];
    if (alike->count[0] != 1 || alike->count[1] != 1 ||
        is_taken(self, item_of(alike->one[0], are_enums)) ||
        is_taken(self, item_of(alike->one[1], are_enums))) {
      continue;
    }
    size_t from = self->pairs.count;
    pair_up(self, alike->one[0], alike->one[1], are_enums);
    compare_pairs(self, from);
  }
}

static void compare(pbw_compat* self) {
  const pbw_schema* schemas[] = {self->old_schema, self->new_schema};
  item each;
  for (size_t i = 0; item_at(self->old_schema, i, &each); i++) {
    const void* other = find_same_name(self->new_schema, each);
    if (other && !is_map_entry(each)) pair_up(self, each.self, other, each.is_enum);
  }
  pbw_compat_services(self);
  compare_pairs(self, 0);
  // No field leads to a type at the top: it may have moved to another package, or kept its members.
  pair_by(self, name_in_package);
  pair_by(self, members);
  // A field of such a type is reported by itself.
  self->new_scope = NULL;
  for (int is_new = 0; is_new < 2; is_new++) {
    for (size_t i = 0; item_at(schemas[is_new], i, &each); i++) {
      if (!is_alone(self, each, schemas[!is_new])) continue;
      pbw_compat_report(self, subject_of(each), is_new ? "added" : "removed",
                        is_new ? 0 : breaks_of_losing(each), "%s", "");
    }
  }
}

pbw_status pbw_schema_compare(const pbw_schema* old_schema, const pbw_schema* new_schema,
                              const pbw_limits* limits, pbw_schema_changes** result,
                              pbw_error** error) {
  pbw_compare_options options = {.struct_size = sizeof options, .limits = limits};
  return pbw_schema_compare_with(old_schema, new_schema, &options, result, error);
}

pbw_status pbw_schema_compare_with(const pbw_schema* old_schema, const pbw_schema* new_schema,
                                   const pbw_compare_options* given, pbw_schema_changes** result,
                                   pbw_error** error) {
  *result = NULL;
  pbw_compare_options options;
  pbw_limits resolved;
  PBW_TRY(PBW_COPY_OPTIONS(&options, given, error));
  PBW_TRY(pbw_limits_resolve(options.limits, &resolved, error));
  pbw_schema_changes* changes = *result = calloc(1, sizeof *changes);
  if (!changes) return pbw_fail_memory(error);
  pbw_budget_init(&changes->budget, resolved.max_memory);
  pbw_arena_init(&changes->arena, &changes->budget);
  pbw_compat self = {.old_schema = old_schema, .new_schema = new_schema, .changes = changes};
  pbw_arena_init(&self.scratch, &changes->budget);
  compare(&self);
  pbw_arena_free(&self.scratch);
  for (int side = 0; side < 2; side++) pbw_arena_free(&self.outlines[side].arena);
  pbw_status status = self.failed ? pbw_fail_budget(error, &changes->budget)
                                  : pbw_compat_judge(changes, &options, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_schema_changes_free(changes);
  *result = NULL;
  return status;
}

void pbw_schema_changes_free(pbw_schema_changes* changes) {
  if (changes) pbw_arena_free(&changes->arena);
  free(changes);
}

const pbw_schema_change* pbw_schema_changes_at(const pbw_schema_changes* changes, size_t index) {
  return index < changes->list.count ? &changes->list.items[index] : NULL;
}
