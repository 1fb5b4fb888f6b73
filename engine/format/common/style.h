// The choices of layout that JSON, YAML and the text format leave to whoever writes them.
#ifndef ENGINE_FORMAT_COMMON_STYLE_H
#define ENGINE_FORMAT_COMMON_STYLE_H

#include "engine/base/out.h"

// A block is a message or a map. Each format looks only at the choices that it has.
typedef struct pbw_style {
  pbw_bytes margin;  // Starts every line but the first.
  size_t indent;     // Blanks a level.
  bool uses_tabs;
  bool uses_crlf;

  char quote;        // In YAML, 0 leaves quotes out where it can.
  pbw_bytes colon;   // With the blanks around it.
  bool is_tight;     // No space follows a comma.
  bool pads_blocks;  // On one line: "{ a: 1 }".
  bool pads_lists;
  bool is_inline;       // All is on one line.
  bool inlines_blocks;  // Each is on one line, with all that it holds.
  bool inlines_lists;   // Those of scalars are.

  // JSON and YAML.
  bool schema_names;
  bool bare_integers;  // As in pbw_json_options.

  // YAML.
  bool is_json;
  bool is_flow;  // Brackets rather than indentation.
  bool quotes_keys;
  bool indents_lists;            // A dash stands to the right of its key.
  bool allows_literals;          // "|" for a string of several lines.
  pbw_bytes after_literal_mark;  // A comment, with the blanks before it.

  // The text format.
  pbw_bytes before_block;  // Between a name and its brace.
  bool uses_angles;
  char separator;      // Between fields, or 0.
  bool ends_fields;    // The last one has it too.
  bool lists_scalars;  // "a: [1, 2]" rather than "a: 1 a: 2".
  bool lists_blocks;
} pbw_style;

// As protoc, and most writers of JSON and YAML, lay things out.
static inline pbw_style pbw_usual_style(void) {
  return (pbw_style){
      .indent = 2, .colon = {": ", 2}, .indents_lists = true, .before_block = {" ", 1}};
}

// Starts a line that has `depth` blanks after the margin.
static inline void pbw_style_break(pbw_out* out, const pbw_style* style, size_t depth) {
  pbw_out_string(out, style->uses_crlf ? "\r\n" : "\n");
  pbw_out_write(out, style->margin.data, style->margin.size);
  pbw_out_fill(out, style->uses_tabs ? '\t' : ' ', depth);
}

#endif
