// JSON laid out anew: as YAML, or as JSON in some style, which is a kind of YAML.
#ifndef ENGINE_FORMAT_YAML_WRITER_H
#define ENGINE_FORMAT_YAML_WRITER_H

#include "engine/format/common/style.h"

// What stands just before a value. After a colon or a dash, the value brings its own space.
typedef enum pbw_yaml_place {
  PBW_YAML_ALONE,
  PBW_YAML_AFTER_COLON,
  PBW_YAML_AFTER_DASH,
} pbw_yaml_place;

// `json` is a value that one of this library's writers made. No line break comes last.
PBW_MUST_USE pbw_status pbw_restyle_json(pbw_out* out, pbw_bytes json, const pbw_style* style,
                                         pbw_yaml_place place, pbw_budget* budget,
                                         pbw_error** error);
// A key through its colon. In a flow also the blanks after that.
void pbw_restyle_key(pbw_out* out, pbw_bytes key, const pbw_style* style);

// A whole document in the usual style, with its last line ended. `indent` may be 0 for the usual.
PBW_MUST_USE pbw_status pbw_json_to_yaml(pbw_out* out, pbw_bytes json, size_t indent,
                                         pbw_budget* budget, pbw_error** error);

#endif
