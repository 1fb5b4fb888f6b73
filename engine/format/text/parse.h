// Reads the text format to wire bytes: the state that its tokens, scalars and fields share. Names
// and literals point into the text, which is never copied or changed.
#ifndef ENGINE_FORMAT_TEXT_PARSE_H
#define ENGINE_FORMAT_TEXT_PARSE_H

#include "engine/format/common/parse_state.h"
#include "engine/lex/literal.h"

typedef struct pbw_text_parser {
  const char* at;
  const char* obstacle;  // What stopped pbw_text_take_quickly.
  pbw_parse_state state;
} pbw_text_parser;

enum { PBW_TEXT_END = -1 };

// ---- Tokens ----

// Where the fields of a text start, after any marks.
PBW_MUST_USE pbw_status pbw_text_format_start(const pbw_text* text, size_t* start,
                                              pbw_error** error);

int pbw_text_skip_space(pbw_text_parser* parser);

// Moves past spaces and comments, and returns the next byte, or PBW_TEXT_END.
PBW_INLINE int pbw_text_peek(pbw_text_parser* parser) {
  const char* at = parser->at;
  const char* end = parser->state.end;
  if (PBW_UNLIKELY(end - at < 2)) return pbw_text_skip_space(parser);
  // Each caller mostly meets the same gap, so branches beat a search here: none, or one space.
  if ((uint8_t)*at <= ' ') {
    at = *at == ' ' && at[1] != ' ' ? at + 1 : pbw_skip_layout(at, end - 1);
    parser->at = at;
  }
  if (PBW_LIKELY((uint8_t)*at > ' ' && *at != '#')) return (uint8_t)*at;
  return pbw_text_skip_space(parser);
}

PBW_INLINE bool pbw_text_take(pbw_text_parser* parser, char mark) {
  bool is_next = pbw_text_peek(parser) == mark;
  parser->at += is_next;
  return is_next;
}

// As pbw_skip_word, with no loop for a short word.
PBW_INLINE const char* pbw_text_word_end(const char* at, const char* end) {
  if (PBW_LIKELY(end - at >= 16)) {
    pbw_lanes bytes = (pbw_lanes)pbw_load_halves(at);
    size_t size = pbw_first_set(
        (pbw_halves)(((bytes | 0x20) - 'a' >= 26) & (bytes - '0' >= 10) & (bytes != '_')));
    if (PBW_LIKELY(size < 16)) return at + size;
  }
  return pbw_skip_word(at, end);
}

// Passes the letters, digits and underscores that stand right here.
PBW_INLINE pbw_bytes pbw_text_word(pbw_text_parser* parser) {
  const char* start = parser->at;
  parser->at = pbw_text_word_end(start, parser->state.end);
  return (pbw_bytes){start, (size_t)(parser->at - start)};
}

static inline bool pbw_is_quote(int c) { return c == '"' || c == '\''; }

// About the next token. The field may be NULL.
PBW_COLD pbw_status pbw_text_fail_value(pbw_text_parser* parser, const char* what,
                                        const pbw_field* field);

bool pbw_text_is_url_character(const char* at, const char* end);
// An extension's name or an Any's URL: from "[" through "]", without spaces and comments.
pbw_status pbw_text_read_bracketed(pbw_text_parser* parser, pbw_bytes* name);
// Appends to the wire the value of the strings that follow one another here.
pbw_status pbw_text_append_strings(pbw_text_parser* parser);
// A number without a sign. Anything else is reported as not being `what`.
pbw_status pbw_text_read_number(pbw_text_parser* parser, const char* what, const pbw_field* field,
                                pbw_bytes* number, bool* is_float);

// ---- Values ----

// By its name in the text format, or NULL.
const pbw_field* pbw_text_find_field(const pbw_type* type, pbw_bytes name);

// After an opening brace: reads through the closing one and returns true, or reads nothing.
bool pbw_text_take_quickly(pbw_text_parser* parser, const pbw_type* type);

// What the wire holds for a number in a float or double field. Like protoc, this rounds twice.
static inline uint64_t pbw_real_bits(const pbw_field* field, double real) {
  if (field->type != PBW_TYPE_FLOAT) return pbw_load64(&real);
  float single = pbw_narrow_to_float(real);
  return pbw_load32(&single);
}

// One value of a field that holds no messages. A packed field's run is already open. Gives PBW_END,
// having written nothing, for an enum value that is to be ignored.
pbw_status pbw_text_parse_scalar(pbw_text_parser* parser, const pbw_field* field);

// Passes "{" or "<", and counts a level if `is_level`.
PBW_INLINE pbw_status pbw_text_open_block(pbw_text_parser* parser, const pbw_field* field,
                                          bool is_level, int* closer) {
  int opener = pbw_text_peek(parser);
  *closer = opener == '<' ? '>' : '}';
  if (PBW_UNLIKELY(opener != '{' && opener != '<'))
    return pbw_text_fail_value(parser, "\"{\"", field);
  parser->state.depth += is_level;
  if (PBW_UNLIKELY(parser->state.depth > parser->state.options.max_depth)) {
    return pbw_parse_state_fail_depth(&parser->state, parser->at);
  }
  parser->at++;
  return pbw_pace_step(&parser->state.pace, parser->state.error);
}

// For a token that is neither a field nor the `closer` of the block that opened at `opening`.
PBW_COLD pbw_status pbw_text_fail_field_name(pbw_text_parser* parser, int closer,
                                             const char* opening);

// ---- Fields that the schema lacks ----

// What follows the name of a field that nothing wants.
pbw_status pbw_text_pass_field(pbw_text_parser* parser);
// A field by its number, as unknown fields are printed. `type` is NULL inside another one.
pbw_status pbw_text_parse_numbered(pbw_text_parser* parser, const pbw_type* type);

#endif
