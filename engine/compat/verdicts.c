// Decides which changes fail, with the lists of those that are accepted.
#include "engine/base/file.h"
#include "engine/base/utf8.h"
#include "engine/compat/compat.h"
#include "engine/lex/chars.h"

typedef struct acceptance {
  const pbw_text* text;
  size_t at;
  bool is_used;
  struct acceptance* next;
} acceptance;

typedef struct judge {
  pbw_arena arena;
  pbw_table by_line;
  acceptance* first;
  acceptance** last;
  pbw_error** error;
} judge;

static pbw_bytes trimmed(const char* at, const char* end) {
  while (at < end && pbw_is_space(*at)) at++;
  while (end > at && pbw_is_space(end[-1])) end--;
  return (pbw_bytes){at, (size_t)(end - at)};
}

static pbw_bytes without_verdict(pbw_bytes line) {
  const char* open = line.data[line.size - 1] == ']' ? memrchr(line.data, '[', line.size) : NULL;
  if (!open || open == line.data || open[-1] != ' ') return line;
  const char* proviso = memmem(line.data, line.size, PBW_ANY_PROVISO, strlen(PBW_ANY_PROVISO));
  return trimmed(line.data, proviso ? proviso : open);
}

static pbw_status add_lines(judge* self, const pbw_text* text) {
  size_t start;
  PBW_TRY(pbw_text_start(text, &start, self->error));
  for (const char *at = text->data + start, *end = text->data + text->size, *stop; at < end;
       at = stop + 1) {
    for (stop = at; stop < end && *stop != '\n' && *stop != '\r';) stop++;
    pbw_bytes line = trimmed(at, stop);
    if (!line.size || *line.data == '#') continue;
    acceptance* made = PBW_NEW(&self->arena, acceptance, 1);
    pbw_table_entry* entry =
        made ? pbw_table_insert(&self->by_line, &self->arena, without_verdict(line)) : NULL;
    if (!entry) return pbw_fail_budget(self->error, self->arena.budget);
    if (entry->value) continue;
    *made = (acceptance){.text = text, .at = (size_t)(line.data - text->data)};
    entry->value = *self->last = made;
    self->last = &made->next;
  }
  return PBW_OK;
}

static pbw_status read_list(judge* self, const char* path, const pbw_output* output) {
  PBW_TRY(pbw_output_protect(output, path, self->error));
  pbw_content content;
  PBW_TRY(pbw_content_load(&content, path, false, NULL, self->arena.budget, self->error));
  pbw_text* text = PBW_NEW(&self->arena, pbw_text, 1);
  const char* copy = pbw_arena_copy(&self->arena, content.bytes.data, content.bytes.size);
  if (text) *text = (pbw_text){path, copy, content.bytes.size, 0};
  pbw_content_free(&content);
  return text && copy ? add_lines(self, text) : pbw_fail_budget(self->error, self->arena.budget);
}

static pbw_status find_acceptance(judge* self, pbw_schema_change* change) {
  const char* brief =
      pbw_arena_format(&self->arena, "%s %s %s", change->change, change->kind, change->name);
  const char* whole =
      brief ? pbw_arena_format(&self->arena, "%s: %s", brief, change->detail) : NULL;
  if (!whole) return pbw_fail_budget(self->error, self->arena.budget);
  const char* spellings[] = {change->name, brief, whole};
  for (size_t i = 0; i < PBW_COUNT(spellings); i++) {
    acceptance* found = pbw_table_find(&self->by_line, pbw_bytes_of(spellings[i]));
    if (found) found->is_used = change->is_allowed = true;
  }
  return PBW_OK;
}

static pbw_status warn_of_unused(const judge* self, const pbw_warnings* warnings) {
  enum { kMostWarnings = 20 };
  size_t count = 0;
  for (const acceptance* each = self->first; each && count < kMostWarnings; each = each->next) {
    if (each->is_used) continue;
    pbw_error* warning = NULL;
    pbw_fail_at(&warning, PBW_ERROR_NOT_FOUND, each->text, each->at,
                "there is no such change to accept");
    if (++count == kMostWarnings) pbw_note(&warning, NULL, 0, "later lines are not reported");
    PBW_TRY(pbw_warn(warnings, warning, self->error));
  }
  return PBW_OK;
}

static pbw_status judge_all(judge* self, pbw_schema_changes* changes,
                            const pbw_compare_options* options) {
  for (size_t i = 0; i < options->allow_count; i++)
    PBW_TRY(read_list(self, options->allow[i], options->output));
  size_t kept = 0;
  for (size_t i = 0; i < changes->list.count; i++) {
    pbw_schema_change change = changes->list.items[i];
    if (self->first) PBW_TRY(find_acceptance(self, &change));
    change.fails = !change.is_allowed && (pbw_breaks_of(&change) & changes->fail_on);
    if (change.fails || !options->breaking_only) changes->list.items[kept++] = change;
  }
  changes->list.count = kept;
  return warn_of_unused(self, &options->warnings);
}

pbw_status pbw_compat_judge(pbw_schema_changes* changes, const pbw_compare_options* options,
                            pbw_error** error) {
  changes->fail_on = options->fail_on ? options->fail_on : PBW_BREAKS_ALL;
  judge self = {.last = &self.first, .error = error};
  pbw_arena_init(&self.arena, &changes->budget);
  pbw_status status = judge_all(&self, changes, options);
  pbw_arena_free(&self.arena);
  return status;
}
