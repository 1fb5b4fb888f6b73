// Strict JSON, pulled one token at a time. The caller follows the grammar:
//
//   switch (pbw_json_peek(lexer)) {
//     case '[':
//       lexer->at++;
//       for (bool first = true; (status = pbw_json_next(lexer, ']', first)) == PBW_OK; first =
//       false)
//         ...a value; in an object, pbw_json_read_key and then a value...
//     case '"': pbw_json_read_string
//     case 't', 'f', 'n': pbw_json_take_word
//     default: pbw_json_read_number
//   }
#ifndef ENGINE_FORMAT_JSON_LEXER_H
#define ENGINE_FORMAT_JSON_LEXER_H

#include "engine/base/arena.h"
#include "pbwalk/schema.h"

typedef struct pbw_json_lexer {
  const char* at;
  const char* end;
  const pbw_text* text;
  pbw_arena* arena;  // For strings that have escapes.
  pbw_error** error;
} pbw_json_lexer;

// Skips a byte-order mark, and refuses UTF-16.
PBW_MUST_USE pbw_status pbw_json_lexer_init(pbw_json_lexer* lexer, const pbw_text* text,
                                            pbw_arena* arena, pbw_error** error);

enum { PBW_JSON_END = -1 };

int pbw_json_skip_space(pbw_json_lexer* lexer);

// Moves to the next token and returns its first byte, or PBW_JSON_END.
PBW_INLINE int pbw_json_peek(pbw_json_lexer* lexer) {
  if (PBW_LIKELY(lexer->at < lexer->end && (uint8_t)*lexer->at > ' ')) return (uint8_t)*lexer->at;
  return pbw_json_skip_space(lexer);
}

// An error at the address `at` of the text.
PBW_COLD pbw_status pbw_json_fail(pbw_json_lexer* lexer, pbw_status status, const char* at,
                                  const char* format, ...) PBW_PRINTF(4);
// "expected WHAT, found ...", about the next token.
PBW_COLD pbw_status pbw_json_fail_expected(pbw_json_lexer* lexer, const char* what);
// The same at the very position, for the value of a field.
PBW_COLD pbw_status pbw_json_fail_found(pbw_json_lexer* lexer, const char* what,
                                        const pbw_field* field);

// Inside an array or object that `closer` ends: PBW_OK before an item, having passed the comma, or
// PBW_END having passed the closer.
PBW_INLINE pbw_status pbw_json_next(pbw_json_lexer* lexer, char closer, bool is_first) {
  int next = pbw_json_peek(lexer);
  if (next == closer) {
    lexer->at++;
    return PBW_END;
  }
  if (is_first) return PBW_OK;
  if (PBW_UNLIKELY(next != ',')) {
    return pbw_json_fail_expected(lexer, closer == ']' ? "\",\" or \"]\"" : "\",\" or \"}\"");
  }
  lexer->at++;
  return PBW_OK;
}

// Each of these fails if the next token is something else.

// Valid UTF-8, in the text or in the arena.
PBW_MUST_USE pbw_status pbw_json_read_string(pbw_json_lexer* lexer, pbw_bytes* string);
// A string and its colon.
PBW_MUST_USE pbw_status pbw_json_read_key(pbw_json_lexer* lexer, pbw_bytes* key);
// The number as it is spelt, for pbw_parse_double or pbw_json_integer.
PBW_MUST_USE pbw_status pbw_json_read_number(pbw_json_lexer* lexer, pbw_bytes* number);
// Any value, nested at most `max_depth - depth` levels.
PBW_MUST_USE pbw_status pbw_json_skip_value(pbw_json_lexer* lexer, uint64_t depth,
                                            uint64_t max_depth);

// Passes "true", "false" or "null" if that is the next token.
bool pbw_json_take_word(pbw_json_lexer* lexer, const char* word);

// The end of the JSON number at `at`, or NULL if there is none.
const char* pbw_json_scan_number(const char* at, const char* end);

// The exact size of a valid number, such as -12 or 1.5e3; its sign is its first byte.
// PBW_ERROR_TYPE if it has a fraction, and PBW_ERROR_RANGE if it needs more than 64 bits.
PBW_MUST_USE pbw_status pbw_json_integer(pbw_bytes number, uint64_t* magnitude);

#endif
