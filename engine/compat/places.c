// Where in the source a change is.
#include "engine/base/out.h"
#include "engine/compat/compat.h"

enum { kOld, kNew };

static const pbw_symbol* find(pbw_compat* self, int side, const char* scope, const char* member) {
  pbw_mark mark = pbw_arena_mark(&self->scratch);
  // An extension is a member under its own full name, in brackets.
  const char* name = !member ? scope
                     : *member == '['
                         ? pbw_arena_copy(&self->scratch, member + 1, strlen(member) - 2)
                         : pbw_arena_format(&self->scratch, "%s.%s", scope, member);
  self->failed |= !name;
  const pbw_symbol* symbol =
      name ? pbw_table_find(&self->outlines[side].by_name, pbw_bytes_of(name)) : NULL;
  pbw_arena_release(&self->scratch, mark);
  return symbol;
}

// What held a symbol of the old revision, in the new one; or NULL.
static const pbw_symbol* holder_now(pbw_compat* self, const pbw_symbol* symbol) {
  for (const pbw_symbol* each = symbol->parent; each; each = each->parent) {
    const pbw_outline* now = &self->outlines[kNew];
    const pbw_symbol* found =
        pbw_table_find(each->parent ? &now->by_name : &now->files, pbw_bytes_of(each->full_name));
    if (found) return found;
  }
  return NULL;
}

// NULL if its schema is built in.
static const pbw_file_origin* origin_of(const pbw_symbol* symbol) {
  return pbw_table_find(&pbw_outline_of(symbol)->schema->origins, pbw_bytes_of(symbol->file->name));
}

static bool is_excluded(const pbw_symbol* symbol) {
  return !symbol || (origin_of(symbol) && origin_of(symbol)->is_excluded);
}

static const char* file_of(pbw_compat* self, const pbw_symbol* symbol) {
  const pbw_file_origin* origin = origin_of(symbol);
  const char* path =
      origin && origin->path && !origin->is_descriptor ? origin->path : symbol->file->name;
  while (strncmp(path, "./", 2) == 0) path += 2;
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_printable(&out, path, strlen(path));
  const char* file = pbw_arena_copy(&self->changes->arena, out.begin, pbw_out_bytes(&out).size);
  self->failed |= !file || out.failure;
  pbw_out_free(&out);
  return file;
}

bool pbw_compat_place(pbw_compat* self, pbw_compat_subject subject, pbw_schema_change* change) {
  for (int side = kOld; side <= kNew && !self->outlines[side].schema; side++) {
    self->outlines[side].schema = (pbw_schema*)(side == kNew ? self->new_schema : self->old_schema);
    pbw_arena_init(&self->outlines[side].arena, &self->changes->budget);
    self->failed |= !pbw_outline_build(&self->outlines[side]);
  }
  if (self->failed) return false;
  const char* new_scope = self->new_scope ? self->new_scope : subject.scope;
  const pbw_symbol* before = find(self, kOld, subject.scope, subject.member);
  const pbw_symbol* after =
      find(self, kNew, new_scope, subject.new_member ? subject.new_member : subject.member);
  if ((before || after) && is_excluded(before) && is_excluded(after)) return false;
  if (!after && subject.member && *subject.member != '[') after = find(self, kNew, new_scope, NULL);
  if (!after && before) after = holder_now(self, before);
  const pbw_outline_node* place = (const pbw_outline_node*)(after ? after : before);
  change->file = place ? file_of(self, &place->symbol) : "";
  change->line = place ? place->symbol.line : 0;
  change->column = change->line ? (uint32_t)place->position + 1 : 0;
  return true;
}
