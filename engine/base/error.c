#include "engine/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/out.h"
#include "engine/base/utf8.h"

enum { kMostAdvice = 5 };

typedef struct advice_clause {
  pbw_advice advice;  // Owns its value.
  const char* clause;
} advice_clause;

struct pbw_error {
  pbw_status status;
  bool is_note;
  int system_number;
  char* message;
  size_t statement_size;  // The start of `message`, before its advice.
  advice_clause advice[kMostAdvice];
  char* file;
  char* path;
  char* excerpt;  // The source line, and under it the caret.
  uint64_t line;
  uint64_t column;
  int64_t offset;
  uint64_t record;
  pbw_error* next;
  _Atomic(char*) text;  // Rendered on first request.
};

// Needs no allocation, and is never written. It can only be the first and last of a chain.
static const pbw_error kOutOfMemory = {
    .status = PBW_ERROR_MEMORY, .message = "out of memory", .offset = -1};

// A minified file is one long line: only this many bytes around the caret are shown.
enum { kExcerptBefore = 80, kExcerptAfter = 60 };

static char* printable_copy(const char* data, size_t size) {
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_printable(&out, data, size);
  return pbw_out_take_string(&out);
}

static bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

static uint64_t count_characters(const char* from, const char* to) {
  uint64_t count = 0;
  for (; from < to; from++) count += !is_continuation(*from);
  return count;
}

// Tabs become one space, so that the caret's place does not depend on the terminal.
static void write_source(pbw_out* out, const char* from, const char* to) {
  const char* tab;
  while ((tab = memchr(from, '\t', (size_t)(to - from))) != NULL) {
    pbw_out_printable(out, from, (size_t)(tab - from));
    pbw_out_char(out, ' ');
    from = tab + 1;
  }
  pbw_out_printable(out, from, (size_t)(to - from));
}

static char* make_excerpt(const char* line, const char* at, const char* end) {
  const char* from = at - PBW_MIN(at - line, kExcerptBefore);
  while (from < at && is_continuation(*from)) from++;
  const char* to = at;
  while (to < end && *to != '\n' && *to != '\r' && to - at < kExcerptAfter) to++;
  while (to > at && to < end && is_continuation(*to)) to--;

  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_string(&out, from > line ? "  ..." : "  ");
  write_source(&out, from, at);
  uint64_t caret = count_characters(out.begin, out.at);
  write_source(&out, at, to);
  if (to < end && *to != '\n' && *to != '\r') pbw_out_string(&out, "...");
  pbw_out_char(&out, '\n');
  pbw_out_fill(&out, ' ', caret);
  pbw_out_char(&out, '^');
  return pbw_out_take_string(&out);
}

static bool locate(pbw_error* error, const pbw_text* text, size_t offset) {
  const char* line = text->data ? text->data : "";
  const char* end = line + text->size;
  const char* at = line + PBW_MIN(offset, text->size);
  if (at - line >= 3 && memcmp(line, PBW_UTF8_BOM, 3) == 0) line += 3;
  error->line = text->lines_before + 1;
  for (const char* newline; (newline = memchr(line, '\n', (size_t)(at - line))) != NULL;) {
    line = newline + 1;
    error->line++;
  }
  error->column = count_characters(line, at) + 1;
  if (text->name && !(error->file = printable_copy(text->name, strlen(text->name)))) return false;
  return (error->excerpt = make_excerpt(line, at, end)) != NULL;
}

static pbw_error* make(pbw_status status, const pbw_text* text, size_t offset, const char* format,
                       va_list arguments) {
  pbw_error* error = calloc(1, sizeof *error);
  if (!error) return NULL;
  error->status = status;
  error->offset = -1;
  char message[2048];
  vsnprintf(message, sizeof message, format, arguments);
  error->message = printable_copy(message, strlen(message));
  error->statement_size = error->message ? strlen(error->message) : 0;
  if (error->message && (!text || locate(error, text, offset))) return error;
  pbw_error_free(error);
  return NULL;
}

void pbw_error_append(pbw_error** error, pbw_error* more) {
  if (!error || *error == &kOutOfMemory) {
    pbw_error_free(more);
    return;
  }
  if (more == &kOutOfMemory) pbw_error_clear(error);
  for (; *error; error = &(*error)->next) free(atomic_exchange(&(*error)->text, NULL));
  *error = more;
}

void pbw_error_clear(pbw_error** error) {
  if (!error) return;
  pbw_error_free(*error);
  *error = NULL;
}

pbw_status pbw_fail_memory(pbw_error** error) {
  pbw_error_append(error, (pbw_error*)&kOutOfMemory);
  return PBW_ERROR_MEMORY;
}

pbw_status pbw_vfail(pbw_error** error, pbw_status status, const pbw_text* text, size_t offset,
                     const char* format, va_list arguments) {
  if (!error) return status;
  pbw_error* made = make(status, text, offset, format, arguments);
  if (!made) return pbw_fail_memory(error);
  pbw_error_append(error, made);
  return status;
}

pbw_status pbw_fail(pbw_error** error, pbw_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status = pbw_vfail(error, status, NULL, 0, format, arguments);
  va_end(arguments);
  return status;
}

pbw_status pbw_fail_at(pbw_error** error, pbw_status status, const pbw_text* text, size_t offset,
                       const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status = pbw_vfail(error, status, text, offset, format, arguments);
  va_end(arguments);
  return status;
}

// The last entry that is not a note, about to be changed; NULL if there is none to change.
static pbw_error* last_error(pbw_error** error) {
  if (!error || *error == &kOutOfMemory) return NULL;
  pbw_error* last = NULL;
  for (pbw_error* each = *error; each; each = each->next) {
    free(atomic_exchange(&each->text, NULL));
    if (!each->is_note) last = each;
  }
  return last;
}

pbw_status pbw_fail_errno(pbw_error** error, int number, const char* verb, const char* file) {
  char room[128];
  // The only memory of ours that the kernel can fail to read is a mapping.
  const char* reason = number == EFAULT ? "an input was cut short while it was being read"
                                        : pbw_errno_text(number, room, sizeof room);
  pbw_status status = pbw_fail(error, PBW_ERROR_IO, "cannot %s: %s", verb, reason);
  pbw_error* last = status == PBW_ERROR_IO ? last_error(error) : NULL;
  if (last) last->system_number = number;
  pbw_error_set_file(error, file);
  return status;
}

void pbw_note(pbw_error** error, const pbw_text* text, size_t offset, const char* format, ...) {
  const pbw_error* last = last_error(error);
  if (!last) return;
  va_list arguments;
  va_start(arguments, format);
  pbw_error* note = make(last->status, text, offset, format, arguments);
  va_end(arguments);
  if (!note) return;
  note->is_note = true;
  pbw_error_append(error, note);
}

// ---- Advice ----

static bool spell_as_c(void* context, const pbw_advice* advice, const pbw_sink* words) {
  (void)context;
  const char* parts[] = {advice->option, " = ", advice->value};
  for (size_t i = 0; i < (advice->value ? 3 : 1); i++) {
    words->write(words->context, parts[i], strlen(parts[i]));
  }
  return true;
}

void pbw_out_advice(pbw_out* out, const pbw_speller* speller, const char* clause,
                    const pbw_advice* advice) {
  pbw_out words;
  pbw_out_init_memory(&words, NULL);
  pbw_sink sink = {pbw_out_sink_write, &words};
  if ((speller->spell ? speller->spell : spell_as_c)(speller->context, advice, &sink)) {
    const char* gap = strstr(clause, "{}");
    pbw_out_write(out, clause, (size_t)(gap - clause));
    pbw_out_printable(out, words.begin, pbw_out_bytes(&words).size);
    pbw_out_string(out, gap + 2);
  }
  if (!out->failure) out->failure = words.failure;
  pbw_out_free(&words);
}

// Writes the advice anew after the statement.
static bool spell_message(pbw_error* error, const pbw_speller* speller) {
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_write(&out, error->message, error->statement_size);
  for (size_t i = 0; i < kMostAdvice && error->advice[i].clause; i++) {
    pbw_out_advice(&out, speller, error->advice[i].clause, &error->advice[i].advice);
  }
  char* message = pbw_out_take_string(&out);
  if (!message) return false;
  free(error->message);
  error->message = message;
  return true;
}

pbw_status pbw_advise(pbw_error** error, pbw_status status, const char* clause, const char* option,
                      const char* value) {
  pbw_error* last = last_error(error);
  if (!last) return status;
  while (last->next) last = last->next;
  advice_clause* added = last->advice;
  while (added < last->advice + kMostAdvice - 1 && added->clause) added++;
  assert(!added->clause);
  *added = (advice_clause){{option, value ? printable_copy(value, strlen(value)) : NULL}, clause};
  if ((!value || added->advice.value) && spell_message(last, &(pbw_speller){0})) {
    return status;
  }
  return pbw_fail_memory(error);
}

pbw_status pbw_fail_from(pbw_error** error, pbw_status status, const pbw_text* text, size_t offset,
                         const pbw_error* cause) {
  if (cause == &kOutOfMemory) return pbw_fail_memory(error);
  status =
      pbw_fail_at(error, status, text, offset, "%.*s", (int)cause->statement_size, cause->message);
  for (size_t i = 0; i < kMostAdvice && cause->advice[i].clause; i++) {
    const advice_clause* each = &cause->advice[i];
    status = pbw_advise(error, status, each->clause, each->advice.option, each->advice.value);
  }
  return status;
}

const pbw_advice* pbw_error_advice(const pbw_error* error, size_t index) {
  return index < kMostAdvice && error->advice[index].clause ? &error->advice[index].advice : NULL;
}

// Replaces a borrowed string, which may be NULL, with a copy.
static bool own_string(char** string) { return !*string || (*string = strdup(*string)) != NULL; }

pbw_error* pbw_error_spell(const pbw_error* error, const pbw_speller* speller) {
  if (error == &kOutOfMemory) return (pbw_error*)error;
  pbw_error* first = NULL;
  bool is_whole = true;
  for (pbw_error** slot = &first; error && is_whole; error = error->next) {
    pbw_error* copy = *slot = malloc(sizeof *copy);
    if (!(is_whole = copy != NULL)) break;
    memcpy(copy, error, offsetof(pbw_error, next));
    copy->next = NULL;
    atomic_init(&copy->text, NULL);
    // None is skipped after a failure, so that the copy is left with no string of the original's.
    char** strings[] = {&copy->message, &copy->file, &copy->path, &copy->excerpt};
    for (size_t i = 0; i < PBW_COUNT(strings); i++) is_whole &= own_string(strings[i]);
    for (size_t i = 0; i < kMostAdvice; i++) {
      is_whole &= own_string((char**)&copy->advice[i].advice.value);
    }
    if (is_whole && speller && copy->advice->clause) is_whole = spell_message(copy, speller);
    slot = &copy->next;
  }
  if (!is_whole) pbw_fail_memory(&first);
  return first;
}

pbw_status pbw_warn(const pbw_warnings* warnings, pbw_error* warning, pbw_error** error) {
  if (warning == &kOutOfMemory) return pbw_fail_memory(error);
  if (warning && warnings && warnings->report) warnings->report(warnings->context, warning);
  pbw_error_free(warning);
  return PBW_OK;
}

// ---- Positions and text ----

void pbw_error_set_file(pbw_error** error, const char* file) {
  pbw_error* last = last_error(error);
  if (last && !last->file && file) last->file = printable_copy(file, strlen(file));
}

void pbw_error_set_offset(pbw_error** error, uint64_t offset) {
  pbw_error* last = last_error(error);
  if (last && last->offset < 0 && !last->line) last->offset = (int64_t)offset;
}

void pbw_error_set_line(pbw_error** error, uint64_t line, uint64_t column) {
  pbw_error* last = last_error(error);
  if (!last || last->line) return;
  last->line = line;
  last->column = column;
}

void pbw_error_shift_columns(pbw_error** error, pbw_text_position start) {
  for (pbw_error* each = last_error(error); each; each = each->next) {
    if (each->line == start.lines + 1) each->column += start.columns;
  }
}

void pbw_text_position_pass(pbw_text_position* position, pbw_bytes text) {
  const char* end = text.data + text.size;
  for (const char* newline;
       (newline = memchr(text.data, '\n', (size_t)(end - text.data))) != NULL;) {
    *position = (pbw_text_position){position->lines + 1, 0};
    text.data = newline + 1;
  }
  position->columns += count_characters(text.data, end);
}

void pbw_error_set_path(pbw_error** error, pbw_bytes path) {
  pbw_error* last = last_error(error);
  if (last && !last->path && path.size) last->path = printable_copy(path.data, path.size);
}

void pbw_error_set_record(pbw_error** error, uint64_t record) {
  pbw_error* last = last_error(error);
  if (last && !last->record) last->record = record;
}

void pbw_error_free(pbw_error* error) {
  while (error && error != &kOutOfMemory) {
    pbw_error* next = error->next;
    for (size_t i = 0; i < kMostAdvice; i++) free((char*)error->advice[i].advice.value);
    free(error->message);
    free(error->file);
    free(error->path);
    free(error->excerpt);
    free(atomic_load(&error->text));
    free(error);
    error = next;
  }
}

// FILE:LINE:COLUMN: message (in PATH)      for text
// FILE: record N, byte N, PATH: message    for binary data
static void render(pbw_out* out, const pbw_error* error) {
  if (error->file) pbw_out_format(out, error->line ? "%s:" : "%s: ", error->file);
  if (error->line) {
    pbw_out_format(out, "%" PRIu64 ":%" PRIu64 ": ", error->line, error->column);
  } else {
    bool has_offset = error->offset >= 0;
    if (error->record) {
      pbw_out_format(out, "record %" PRIu64 "%s", error->record,
                     has_offset || error->path ? ", " : ": ");
    }
    if (has_offset)
      pbw_out_format(out, "byte %" PRId64 "%s", error->offset, error->path ? ", " : ": ");
    if (error->path) pbw_out_format(out, "%s: ", error->path);
  }
  if (error->is_note) pbw_out_string(out, "note: ");
  pbw_out_string(out, error->message);
  if (error->line && error->path) pbw_out_format(out, " (in %s)", error->path);
  if (error->excerpt) pbw_out_format(out, "\n%s", error->excerpt);
}

const char* pbw_error_text(const pbw_error* error) {
  if (error == &kOutOfMemory) return error->message;
  _Atomic(char*)* cached = &((pbw_error*)error)->text;
  char* text = atomic_load(cached);
  if (text) return text;

  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  for (const pbw_error* each = error; each; each = each->next) {
    render(&out, each);
    if (each->next) pbw_out_char(&out, '\n');
  }
  char* made = pbw_out_take_string(&out);
  if (!made) return error->message;
  if (atomic_compare_exchange_strong(cached, &text, made)) return made;
  free(made);
  return text;
}

pbw_status pbw_error_status(const pbw_error* error) { return error->status; }
const char* pbw_error_message(const pbw_error* error) { return error->message; }
const char* pbw_error_file(const pbw_error* error) { return error->file ? error->file : ""; }
uint64_t pbw_error_line(const pbw_error* error) { return error->line; }
uint64_t pbw_error_column(const pbw_error* error) { return error->column; }
int64_t pbw_error_offset(const pbw_error* error) { return error->offset; }
const char* pbw_error_path(const pbw_error* error) { return error->path ? error->path : ""; }
uint64_t pbw_error_record(const pbw_error* error) { return error->record; }
const pbw_error* pbw_error_next(const pbw_error* error) { return error->next; }
bool pbw_error_is_note(const pbw_error* error) { return error->is_note; }

int pbw_error_errno(const pbw_error* error) { return error->system_number; }

const char* pbw_status_name(pbw_status status) {
  static const char* const kNames[] = {
      "ok",        "end",  "memory", "io",         "limit", "syntax", "schema",   "data",
      "not_found", "type", "range",  "incomplete", "query", "stale",  "argument", "cancelled",
  };
  return (size_t)status < PBW_COUNT(kNames) ? kNames[status] : "unknown";
}
