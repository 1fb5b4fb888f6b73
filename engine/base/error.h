// Making errors. Each function takes the caller's slot, which may be NULL, and adds to what the
// slot already holds, so one call can report several faults.
#ifndef ENGINE_BASE_ERROR_H
#define ENGINE_BASE_ERROR_H

#include <stdarg.h>

#include "engine/base/port.h"

// A text that positions are counted in.
typedef struct pbw_text {
  const char* name;
  const char* data;
  size_t size;
  uint64_t lines_before;  // For one record of a larger file.
} pbw_text;

// How much of a file's text comes before some point: whole lines, and characters of the next.
typedef struct pbw_text_position {
  uint64_t lines;
  uint64_t columns;
} pbw_text_position;

void pbw_text_position_pass(pbw_text_position* position, pbw_bytes text);

// Each returns `status`, or PBW_ERROR_MEMORY if the error could not be allocated.
PBW_COLD pbw_status pbw_fail(pbw_error** error, pbw_status status, const char* format, ...)
    PBW_PRINTF(3);
// With the line, column and caret of text->data[offset].
PBW_COLD pbw_status pbw_fail_at(pbw_error** error, pbw_status status, const pbw_text* text,
                                size_t offset, const char* format, ...) PBW_PRINTF(5);
// `text` may be NULL.
PBW_COLD pbw_status pbw_vfail(pbw_error** error, pbw_status status, const pbw_text* text,
                              size_t offset, const char* format, va_list arguments);

PBW_COLD pbw_status pbw_fail_memory(pbw_error** error);
// "FILE: cannot VERB: reason". `file` may be NULL.
PBW_COLD pbw_status pbw_fail_errno(pbw_error** error, int number, const char* verb,
                                   const char* file);

// Adds a note to the last error. `text` may be NULL.
PBW_COLD void pbw_note(pbw_error** error, const pbw_text* text, size_t offset, const char* format,
                       ...) PBW_PRINTF(4);

// Ends the last error or note with a clause that names an option, such as "; {} skips it". The
// engine knows no flag or keyword: whoever shows the error spells the option in place of the "{}".
// `clause` and `option` are constants; see pbw_advice. Returns `status`, which is that error's.
PBW_COLD pbw_status pbw_advise(pbw_error** error, pbw_status status, const char* clause,
                               const char* option, const char* value);

// Writes such a clause. A speller with no function names the option as C does.
struct pbw_out;
void pbw_out_advice(struct pbw_out* out, const pbw_speller* speller, const char* clause,
                    const pbw_advice* advice);

// Fails with the message and advice of `cause`, which is not freed, at a place of the caller's.
PBW_COLD pbw_status pbw_fail_from(pbw_error** error, pbw_status status, const pbw_text* text,
                                  size_t offset, const pbw_error* cause);

// Each fills in a part of the last error's position, unless it is already known.
PBW_COLD void pbw_error_set_file(pbw_error** error, const char* file);
PBW_COLD void pbw_error_set_offset(pbw_error** error, uint64_t offset);
PBW_COLD void pbw_error_set_line(pbw_error** error, uint64_t line, uint64_t column);
PBW_COLD void pbw_error_set_path(pbw_error** error, pbw_bytes path);
PBW_COLD void pbw_error_set_record(pbw_error** error, uint64_t record);

// Corrects the last error and its notes for a pbw_text that starts in the middle of a line.
PBW_COLD void pbw_error_shift_columns(pbw_error** error, pbw_text_position start);

// Moves `more` to the end of the slot's chain, or frees it if there is no slot.
void pbw_error_append(pbw_error** error, pbw_error* more);
// Reports and frees a warning, which may be NULL. Fails if memory ran out while it was made.
PBW_MUST_USE pbw_status pbw_warn(const pbw_warnings* warnings, pbw_error* warning,
                                 pbw_error** error);
// Frees what the slot holds and empties it.
void pbw_error_clear(pbw_error** error);

#endif
