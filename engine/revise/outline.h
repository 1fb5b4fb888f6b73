// The shape that JSON, YAML and the text format share: containers of parts, each a value that may
// have a key, with their places in the text. The text has been read once, so it is known to be
// valid.
#ifndef ENGINE_REVISE_OUTLINE_H
#define ENGINE_REVISE_OUTLINE_H

#include "engine/format/yaml/document.h"

typedef struct pbw_outline {
  pbw_format format;
  pbw_text text;
  const char* begin;  // After any marks.
  const char* end;
  pbw_arena* scratch;  // For keys that are not spelt as they are meant.
  pbw_error** error;
} pbw_outline;

typedef struct pbw_node {
  uint8_t kind;  // A pbw_yaml_kind. What cannot be entered, whatever it holds, counts as an alias.
  bool is_bare;  // A container with no brackets: a block in YAML, or all of a text.
  const char* start;
  const char* end;            // NULL until it has been passed.
  const pbw_yaml_node* yaml;  // Or NULL.
} pbw_node;

typedef struct pbw_part {
  const char* floor;  // The end of the part before, or of what opens the container.
  const char* start;
  const char* key_at;  // NULL in a sequence.
  pbw_bytes key;
  // The end of the key. In YAML, that of the colon or dash and of the value's anchor or tag.
  const char* label_end;
  pbw_node value;
  const char* end;  // After its separator. Set by pbw_parts_close, like that.
  char separator;   // Or 0.
  bool is_merge;    // YAML's "<<".
} pbw_part;

// The whole text, as a part with no key. YAML's nodes go to `arena`.
PBW_MUST_USE pbw_status pbw_outline_open(pbw_outline* outline, const pbw_read_options* options,
                                         pbw_arena* arena, pbw_part* root);

// A position among the parts of a container. Nothing is scanned twice unless it is entered twice.
typedef struct pbw_parts {
  pbw_node* container;
  const char* at;
  const pbw_yaml_node* next;
} pbw_parts;

// Those of the part's value, which is a mapping or a sequence.
pbw_parts pbw_parts_of(pbw_part* owner);
// Reads up to the next value. PBW_END, having set the container's end, after the last.
PBW_MUST_USE pbw_status pbw_parts_next(const pbw_outline* outline, pbw_parts* parts,
                                       pbw_part* part);
// Passes that value, unless its parts were read to their end, and what separates it from the next.
void pbw_parts_close(const pbw_outline* outline, pbw_parts* parts, pbw_part* part);

// Sets its end.
void pbw_node_pass(const pbw_outline* outline, pbw_node* node);

static inline bool pbw_node_is_container(const pbw_node* node) {
  return node->kind == PBW_YAML_MAPPING || node->kind == PBW_YAML_SEQUENCE;
}

// Whether indentation alone holds it together.
static inline bool pbw_node_is_block(const pbw_outline* outline, const pbw_node* node) {
  return node->is_bare && outline->format == PBW_FORMAT_YAML;
}

// The field that a key of a message names, or NULL.
const pbw_field* pbw_outline_find_field(const pbw_outline* outline, const pbw_type* type,
                                        pbw_bytes key);

// ---- Lines. Each `at` lies between tokens. ----

static inline bool pbw_is_blank(char c) { return c == ' ' || c == '\t'; }

// The start of its line, or NULL if more than blanks come before it there.
const char* pbw_line_start_before(const pbw_outline* outline, const char* at);
// The end of its line, before any CR, or NULL if more than blanks and a comment come after it.
const char* pbw_line_end_after(const pbw_outline* outline, const char* at);
// All of its line that comes before it.
pbw_bytes pbw_line_before(const pbw_outline* outline, const char* at);
// The blanks that start its line.
pbw_bytes pbw_indentation_at(const pbw_outline* outline, const char* at);

static inline pbw_bytes pbw_between(const char* start, const char* end) {
  return (pbw_bytes){start, (size_t)(end - start)};
}

static inline bool pbw_holds(const char* start, const char* end, char c) {
  return start < end && memchr(start, c, (size_t)(end - start));
}

#endif
