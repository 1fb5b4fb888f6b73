// An edit of text is made on its wire bytes. The old message, the new one and the text are then
// walked together, to collect patches. The new message points into the old one, which tells which
// element became which; hashes pair the rest. In YAML, anchors tie values together, so the result
// is read back and refused if it differs.
#include <stdlib.h>

#include "engine/base/utf8.h"
#include "engine/format/formats.h"
#include "engine/revise/reviser.h"

typedef struct session {
  const pbw_revision* job;
  pbw_reader* reader;
  pbw_arena arena;
  pbw_view new_message;
  pbw_ancestry ancestry;
  pbw_skips skips;
} session;

static pbw_status join_pieces(session* self) {
  const pbw_revision* job = self->job;
  size_t* offsets = PBW_NEW(&self->arena, size_t, job->piece_count + 1);
  if (!offsets) return pbw_reader_fail_memory(self->reader);
  for (size_t i = 0; i < job->piece_count; i++) offsets[i + 1] = offsets[i] + job->pieces[i].size;
  pbw_bytes joined = {pbw_arena_alloc(&self->arena, offsets[job->piece_count] + 1),
                      offsets[job->piece_count]};
  if (!joined.data) return pbw_reader_fail_memory(self->reader);
  for (size_t i = 0; i < job->piece_count; i++)
    memcpy((char*)joined.data + offsets[i], job->pieces[i].data, job->pieces[i].size);
  self->ancestry = (pbw_ancestry){job->pieces, offsets, job->piece_count, joined, 0};
  self->new_message = pbw_view_of_wire(job->old_message.type, joined);
  return PBW_OK;
}

// ---- What reading skips ----

static int compare_skips(const void* first, const void* second) {
  const pbw_skip *a = first, *b = second;
  return a->offset != b->offset ? (a->offset > b->offset) * 2 - 1 : a->is_value - b->is_value;
}

static pbw_status find_skips(session* self) {
  const pbw_revision* job = self->job;
  pbw_read_options options = job->reading;
  options.skips = &self->skips;
  self->skips.arena = &self->arena;
  pbw_out wire;
  pbw_out_init_memory(&wire, self->arena.budget);
  pbw_status status = pbw_formats[job->format].read(&job->text, job->old_message.type, &options,
                                                    &wire, self->reader->error);
  pbw_out_free(&wire);
  if (self->skips.count)
    qsort(self->skips.items, self->skips.count, sizeof(pbw_skip), compare_skips);
  return status;
}

// ---- Reading the result back ----

// The same for equal messages, whatever the order of the fields inside an Any.
static pbw_status spell(session* self, const pbw_view* message, pbw_out* out) {
  pbw_text_write_options text = {.struct_size = sizeof text, .readable = true};
  bool is_text = self->job->format == PBW_FORMAT_TEXT;
  PBW_TRY(pbw_formats[is_text ? PBW_FORMAT_TEXT : PBW_FORMAT_JSON].write(
      self->reader, out, message, is_text ? &text : NULL, NULL));
  return pbw_out_finish(out, self->reader->error);
}

// Whether the text reads as the message.
static pbw_status verify(session* self, pbw_bytes text, const pbw_view* message, bool* is_right) {
  const pbw_revision* job = self->job;
  pbw_out outs[3];
  for (size_t i = 0; i < PBW_COUNT(outs); i++) pbw_out_init_memory(&outs[i], self->arena.budget);
  pbw_error* fault = NULL;
  pbw_status status = pbw_formats[job->format].read(&(pbw_text){NULL, text.data, text.size, 0},
                                                    message->type, &job->reading, outs, &fault);
  pbw_view read = pbw_view_of_wire(message->type, pbw_out_bytes(outs));
  *is_right = status == PBW_OK && pbw_views_are_identical(&read, message);
  bool is_fatal = status == PBW_ERROR_MEMORY || status == PBW_ERROR_LIMIT;
  pbw_error_append(is_fatal ? self->reader->error : NULL, fault);
  if (status == PBW_OK && !*is_right) {
    if ((status = spell(self, &read, &outs[1])) == PBW_OK) status = spell(self, message, &outs[2]);
    *is_right =
        status == PBW_OK && pbw_bytes_equal(pbw_out_bytes(&outs[1]), pbw_out_bytes(&outs[2]));
  } else if (!is_fatal) {
    status = PBW_OK;
  }
  for (size_t i = 0; i < PBW_COUNT(outs); i++) pbw_out_free(&outs[i]);
  return status;
}

static pbw_status refuse(const pbw_revision* job, const pbw_text* text, const char* at,
                         const char* reason, pbw_error** error) {
  pbw_status status =
      pbw_fail_at(error, PBW_ERROR_DATA, text, (size_t)(at - text->data), "%s", reason);
  if (job->keeps_unknown) return status;
  return pbw_advise(error, status, "; {} prints the whole file anew", "drop_comments", "true");
}

static pbw_status fail_proof(const pbw_reviser* self) {
  const char* at = self->changed_anchor ? self->changed_anchor : self->spared_alias;
  const char* reason =
      self->changed_anchor ? "the edit would also change or break the other users of this anchor"
      : self->spared_alias ? "the edit would have to change what this shares with other values"
      : self->skips.count  ? "the edit conflicts with a value that the schema lacks"
                           : "the edit cannot keep the way this is written";
  return refuse(self->job, &self->outline.text, at ? at : self->root.start, reason,
                self->reader->error);
}

// ---- Passes ----

// The first CR without an LF, or NULL.
static const char* find_lone_return(const pbw_text* text) {
  const char* end = text->data + text->size;
  const char* at = text->size ? text->data : NULL;
  while (at && (at = memchr(at, '\r', (size_t)(end - at))) && at + 1 < end && at[1] == '\n') at++;
  return at;
}

// Where values depend on one another, a patch that is right in its place may be wrong elsewhere.
// And a text that is left with lone CRs as its only line ends might not be read again.
static bool needs_proof(const pbw_reviser* self) {
  pbw_format format = self->outline.format;
  return self->has_skipped_values || format == PBW_FORMAT_YAML ||
         (format == PBW_FORMAT_TEXT && find_lone_return(&self->outline.text));
}

// Writes to `out` only if the result is right. `message` is NULL to delete what was skipped.
static pbw_status attempt(session* self, pbw_reviser* reviser, const pbw_view* message,
                          pbw_out* out, bool* is_right) {
  pbw_patches* patches = &reviser->patches;
  pbw_error** error = self->reader->error;
  PBW_TRY(message ? pbw_revise_root(reviser, message) : pbw_prune(reviser, &reviser->root));
  PBW_TRY(pbw_patches_check(patches, error));
  pbw_bytes text = {reviser->outline.text.data, reviser->outline.text.size};
  *is_right = !needs_proof(reviser);
  if (*is_right) {
    pbw_patches_apply(patches, 0, patches->list.count, text, out);
    return PBW_OK;
  }
  pbw_out result;
  pbw_out_init_memory(&result, self->arena.budget);
  pbw_patches_apply(patches, 0, patches->list.count, text, &result);
  pbw_status status = PBW_OK;
  if (!result.failure)
    status =
        verify(self, pbw_out_bytes(&result), message ? message : &self->job->old_message, is_right);
  if (*is_right) pbw_out_write(out, result.begin, pbw_out_bytes(&result).size);
  return pbw_out_close(&result, status, error);
}

static pbw_status run_pass(session* self, pbw_text text, const pbw_view* message, pbw_out* out) {
  pbw_reviser* reviser = PBW_NEW(&self->arena, pbw_reviser, 1);
  if (!reviser) return pbw_reader_fail_memory(self->reader);
  reviser->job = self->job;
  reviser->reader = self->reader;
  reviser->ancestry = self->ancestry;
  reviser->skips = self->skips;
  for (size_t i = 0; i < self->skips.count; i++)
    reviser->has_skipped_values |= self->skips.items[i].is_value;
  reviser->outline = (pbw_outline){self->job->format, text, .scratch = &reviser->scratch,
                                   .error = self->reader->error};
  const char* newline = text.size ? memchr(text.data, '\n', text.size) : NULL;
  reviser->uses_crlf = newline && newline > text.data && newline[-1] == '\r';
  reviser->trusts_aliases = true;
  PBW_TRY(pbw_outline_open(&reviser->outline, &self->job->reading, &self->arena, &reviser->root));
  for (;; reviser->trusts_aliases = false) {
    pbw_arena_init(&reviser->scratch, self->arena.budget);
    pbw_patches_init(&reviser->patches, self->arena.budget);
    reviser->changed_anchor = reviser->spared_alias = NULL;
    bool is_right = false;
    pbw_status status = attempt(self, reviser, message, out, &is_right);
    pbw_patches_free(&reviser->patches);
    pbw_arena_free(&reviser->scratch);
    if (status != PBW_OK || is_right) return status;
    if (!reviser->trusts_aliases || !reviser->spared_alias) return fail_proof(reviser);
  }
}

// YAML 1.1 also ends a line at CR alone and at three other characters, and allows a byte-order mark
// on any. An outline knows none of those.
static pbw_status check_line_breaks(session* self) {
  static const char* const kOddities[] = {"\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9", PBW_UTF8_BOM};
  const pbw_text* text = &self->job->text;
  const char* at = find_lone_return(text);
  for (size_t i = 0; !at && i < PBW_COUNT(kOddities) && text->size; i++) {
    size_t start = strcmp(kOddities[i], PBW_UTF8_BOM) == 0;
    at = memmem(text->data + start, text->size - start, kOddities[i], strlen(kOddities[i]));
  }
  if (!at) return PBW_OK;
  return refuse(self->job, text, at, "an edit cannot keep this unusual line break or mark",
                self->reader->error);
}

static pbw_status run_passes(session* self, pbw_out* pruned, pbw_out* out, bool* has_pruned) {
  const pbw_revision* job = self->job;
  pbw_text text = job->text;
  if (job->format == PBW_FORMAT_YAML) PBW_TRY(check_line_breaks(self));
  PBW_TRY(join_pieces(self));
  if (job->reading.ignore_unknown) PBW_TRY(find_skips(self));
  if (self->skips.count && !job->keeps_unknown) {
    PBW_TRY(run_pass(self, text, NULL, pruned));
    PBW_TRY(pbw_out_finish(pruned, self->reader->error));
    text.data = pruned->begin;
    text.size = pbw_out_bytes(pruned).size;
    self->skips.count = 0;
    *has_pruned = true;
  }
  return run_pass(self, text, &self->new_message, out);
}

pbw_status pbw_revise(pbw_reader* reader, const pbw_revision* revision, pbw_out* out,
                      bool* has_deleted_unknown) {
  session self = {.job = revision, .reader = reader};
  pbw_arena_init(&self.arena, reader->scratch.budget);
  pbw_out pruned;
  pbw_out_init_memory(&pruned, self.arena.budget);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = run_passes(&self, &pruned, out, has_deleted_unknown);
  pbw_arena_release(&reader->scratch, mark);
  pbw_out_free(&pruned);
  pbw_arena_free(&self.arena);
  return status;
}
