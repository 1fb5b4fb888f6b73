// Chooses which files of a folder are compiled.
#include "descriptors/builtin.h"
#include "engine/base/nearest.h"
#include "engine/lex/chars.h"
#include "engine/load/load.h"

pbw_status pbw_loader_want(pbw_loader* self, const pbw_inventory_file* file, bool is_optional,
                           pbw_error** error) {
  pbw_wanted_file* slot = PBW_PUSH(&self->arena, &self->wanted);
  if (slot) *slot = (pbw_wanted_file){&file->found, is_optional && !self->scanning.is_strict};
  return slot ? PBW_OK : pbw_fail_budget(error, &self->budget);
}

// Of two files that clash the first stays, so a folder's own come before those it has copied.
static pbw_status want_files(pbw_loader* self, bool needs_word, pbw_error** error) {
  for (int are_vendored = 0; are_vendored < 2; are_vendored++) {
    for (size_t i = 0; i < self->inventory->files.count; i++) {
      const pbw_inventory_file* file = self->inventory->files.items[i];
      if (file->role == PBW_ROLE_CHOSEN && !file->is_duplicate &&
          file->is_vendored == are_vendored && (file->has_needed_word || !needs_word))
        PBW_TRY(pbw_loader_want(self, file, true, error));
    }
  }
  return PBW_OK;
}

pbw_status pbw_loader_want_all(pbw_loader* self, pbw_error** error) {
  return want_files(self, false, error);
}

// ---- Names ----

typedef struct search {
  const pbw_inventory* inventory;
  pbw_bytes name;
  bool is_ending;
} search;

static const pbw_mention* next(const search* self, const pbw_mention* previous) {
  return pbw_inventory_next_definition(self->inventory, self->name, self->is_ending, previous);
}

// A full name goes before an ending.
static search search_for(const pbw_inventory* inventory, pbw_bytes name, bool may_be_ending) {
  search made = {inventory, name, false};
  made.is_ending = may_be_ending && !next(&made, NULL);
  return made;
}

static bool has_one_name(const search* self) {
  const pbw_mention* first = next(self, NULL);
  for (const pbw_mention* each = first; each; each = next(self, each)) {
    if (!pbw_bytes_equal(each->name, first->name)) return false;
  }
  return true;
}

static pbw_status fail_ambiguous(const search* self, pbw_error** error) {
  enum { kMostListed = 8 };
  pbw_out names;
  pbw_out_init_memory(&names, NULL);
  // The first few in order, each once.
  const pbw_mention* least = NULL;
  for (size_t count = 0; count <= kMostListed; count++) {
    const pbw_mention* listed = least;
    least = NULL;
    for (const pbw_mention* each = NULL; (each = next(self, each)) != NULL;) {
      if ((!listed || pbw_bytes_compare(each->name, listed->name) > 0) &&
          (!least || pbw_bytes_compare(each->name, least->name) < 0)) {
        least = each;
      }
    }
    if (!least) break;
    if (count == kMostListed) {
      pbw_out_string(&names, " and more");
    } else {
      pbw_out_format(&names, "%s%s", count ? ", " : "", least->name.data);
    }
  }
  pbw_status status = pbw_fail(error, PBW_ERROR_NOT_FOUND, "\"%.*s\" could be any of %.*s",
                               PBW_QUOTE(self->name), (int)pbw_out_bytes(&names).size, names.begin);
  pbw_out_free(&names);
  return status;
}

// Source before descriptors, and a folder's own files before those it has copied.
enum { kRankCount = 4 };
static int rank_of(const pbw_inventory_file* file) {
  return 2 * file->found.is_descriptor + file->is_vendored;
}

pbw_status pbw_choose_definition(const pbw_inventory* inventory, pbw_bytes name, bool may_be_ending,
                                 const pbw_mention** chosen, pbw_error** error) {
  search found = search_for(inventory, name, may_be_ending);
  *chosen = NULL;
  if (!has_one_name(&found)) return fail_ambiguous(&found, error);
  const pbw_mention* rival = NULL;
  for (const pbw_mention* each = NULL; (each = next(&found, each)) != NULL;) {
    int gain = *chosen ? rank_of((*chosen)->file) - rank_of(each->file) : 1;
    if (gain < 0) continue;
    if (gain || each->file->hash != (*chosen)->file->hash) rival = gain ? NULL : *chosen;
    *chosen = each;
  }
  if (!rival) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_SCHEMA, "\"%s\" is defined both in %s and in %s",
                  rival->name.data, (*chosen)->file->found.path, rival->file->found.path);
}

// Where several files define it, the first that compiles has it, and each other costs a warning.
static pbw_status want_definitions(pbw_loader* self, const search* found, bool is_optional,
                                   pbw_error** error) {
  const pbw_mention* first = next(found, NULL);
  is_optional |= first && next(found, first);
  for (int rank = 0; rank < kRankCount; rank++) {
    size_t start = self->wanted.count;
    for (const pbw_mention* each = first; each; each = next(found, each)) {
      if (rank_of(each->file) == rank)
        PBW_TRY(pbw_loader_want(self, each->file, is_optional, error));
    }
    // The list runs backwards.
    for (size_t end = self->wanted.count; start + 1 < end; start++, end--) {
      pbw_wanted_file last = self->wanted.items[end - 1];
      self->wanted.items[end - 1] = self->wanted.items[start];
      self->wanted.items[start] = last;
    }
  }
  return PBW_OK;
}

// Only a hint makes a root type, which an ending prefers.
static bool may_have_root(const pbw_loader* self, const search* found) {
  for (const pbw_mention* each = NULL; (each = next(found, each)) != NULL;) {
    for (size_t i = self->options.no_hints; i <= self->options.hint_count; i++) {
      pbw_bytes hints = i ? self->hints[i - 1].content : pbw_all_bundles.hints;
      if (memchr(each->name.data, '.', each->name.size) &&
          memmem(hints.data, hints.size, each->name.data, each->name.size)) {
        return true;
      }
    }
  }
  return false;
}

// From a member's name to its holder's. False if there is none.
static bool drop_last_part(pbw_bytes* name) {
  while (name->size && name->data[name->size - 1] != '.' && name->data[name->size - 1] != '/')
    name->size--;
  name->size -= name->size > 0;
  return name->size > 0;
}

pbw_status pbw_loader_want_needed(pbw_loader* self, bool* is_complete, pbw_error** error) {
  *is_complete = true;
  for (size_t i = 0; i < self->options.needed_count; i++) {
    const char* given = self->options.needed[i];
    pbw_bytes name = pbw_bytes_of(given + (*given == '.' || *given == '/'));
    search found = search_for(self->inventory, name, true);
    bool is_whole = next(&found, NULL);
    while (!self->scanning.is_quick && !next(&found, NULL) && drop_last_part(&name))
      found = search_for(self->inventory, name, true);
    if (is_whole && !self->files.count && !has_one_name(&found) && !may_have_root(self, &found))
      return fail_ambiguous(&found, error);
    *is_complete &= next(&found, NULL) != NULL;
    PBW_TRY(want_definitions(self, &found, self->files.count > 0, error));
  }
  return PBW_OK;
}

// A table's order differs between runs, so ties are broken by the name.
static const pbw_mention* nearest_definition(const pbw_inventory* inventory, pbw_bytes name) {
  const pbw_mention* best = NULL;
  size_t least = SIZE_MAX;
  for (size_t i = 0; i < inventory->definitions.capacity; i++) {
    const pbw_mention* each = inventory->definitions.entries[i].value;
    if (!each) continue;
    pbw_nearest nearest;
    pbw_nearest_init(&nearest, pbw_last_part(name));
    pbw_nearest_offer(&nearest, pbw_last_part(each->name));
    for (; nearest.best.data && each; each = each->next) {
      // The same package counts for less than one letter.
      size_t scope_size = name.size - pbw_last_part(name).size;
      size_t distance =
          2 * nearest.distance + (strncmp(each->name.data, name.data, scope_size) != 0);
      if (distance > least || (distance == least && pbw_bytes_compare(each->name, best->name) > 0))
        continue;
      best = each;
      least = distance;
    }
  }
  return best;
}

pbw_status pbw_loader_want_likely(pbw_loader* self, pbw_error** error) {
  PBW_TRY(want_files(self, true, error));
  for (size_t i = 0; i < self->options.needed_count; i++) {
    const pbw_mention* near =
        nearest_definition(self->inventory, pbw_bytes_of(self->options.needed[i]));
    if (near) PBW_TRY(pbw_loader_want(self, near->file, true, error));
  }
  return PBW_OK;
}

// Hints name types and fields in full, between quotes.
pbw_status pbw_loader_want_hinted(pbw_loader* self, pbw_error** error) {
  for (size_t i = 0; i < self->options.hint_count; i++) {
    pbw_bytes text = self->hints[i].content;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
      char mark = *at++;
      if (mark != '"' && mark != '\'') continue;
      pbw_bytes name = {at, 0};
      while (at < end && (pbw_is_word(*at) || *at == '.')) at++;
      name.size = (size_t)(at - name.data);
      search found = {self->inventory, name, false};
      if (!next(&found, NULL)) drop_last_part(&found.name);
      PBW_TRY(want_definitions(self, &found, true, error));
    }
  }
  return PBW_OK;
}
