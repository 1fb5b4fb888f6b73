// The nodes of one YAML document, each with its place in the text. libyaml knows the syntax.
#ifndef ENGINE_FORMAT_YAML_DOCUMENT_H
#define ENGINE_FORMAT_YAML_DOCUMENT_H

#include "engine/format/common/readers.h"

typedef enum pbw_yaml_kind {
  PBW_YAML_SCALAR,
  PBW_YAML_MAPPING,
  PBW_YAML_SEQUENCE,
  PBW_YAML_ALIAS,
} pbw_yaml_kind;

typedef enum pbw_yaml_tag {
  PBW_YAML_NO_TAG,  // Or a standard one that adds nothing.
  PBW_YAML_STRING_TAG,
  PBW_YAML_FOREIGN_TAG,
} pbw_yaml_tag;

typedef struct pbw_yaml_node {
  uint8_t kind;
  uint8_t tag;
  bool is_plain;      // A scalar whose spelling leaves its type open.
  bool is_block;      // It is delimited by indentation, as a scalar after "|" or ">" is too.
  bool has_users;     // An alias names it.
  const char* outer;  // Where its anchor or tag starts, or else `start`.
  const char* properties_end;  // Where those end, or NULL.
  const char* start;
  const char* end;  // No comment or line break comes last.
  pbw_bytes value;  // Of a scalar.
  // A mapping's children are keys and values by turns. An alias has what it names.
  struct pbw_yaml_node* first;
  struct pbw_yaml_node* next;
} pbw_yaml_node;

// `root` is NULL if the text has only comments and empty documents. With its aliases expanded, the
// document is within the limits of depth and expansion.
PBW_MUST_USE pbw_status pbw_yaml_load(const pbw_text* text, const pbw_read_options* options,
                                      pbw_arena* arena, const pbw_yaml_node** root,
                                      pbw_error** error);

// Passes white space and comments, as YAML and the text format have them.
const char* pbw_skip_comments(const char* at, const char* end);

static inline const pbw_yaml_node* pbw_yaml_resolve(const pbw_yaml_node* node) {
  return node->kind == PBW_YAML_ALIAS ? node->first : node;
}

// Whether it is the key "<<".
static inline bool pbw_yaml_is_merge(const pbw_yaml_node* key) {
  return key->is_plain && pbw_bytes_equal(key->value, pbw_bytes_of("<<"));
}

// The keys of a mapping. A value is its key's `next`.
typedef PBW_VECTOR(const pbw_yaml_node*) pbw_yaml_keys;

// Its own keys in order, and then those that it merges in and does not override. `type`, which may
// be NULL, tells which names are two spellings of one field.
PBW_MUST_USE pbw_status pbw_yaml_list_keys(const pbw_text* text, const pbw_yaml_node* mapping,
                                           const pbw_type* type, pbw_arena* arena,
                                           pbw_yaml_keys* keys, pbw_error** error);
// Only those that it merges in, overridden or not. Of one name, the first counts.
PBW_MUST_USE pbw_status pbw_yaml_list_merged_keys(const pbw_text* text,
                                                  const pbw_yaml_node* mapping, pbw_arena* arena,
                                                  pbw_yaml_keys* keys, pbw_error** error);

#endif
