// The state of writing JSON, shared by the walk over ordinary messages and the well-known types.
#ifndef ENGINE_FORMAT_JSON_WALK_H
#define ENGINE_FORMAT_JSON_WALK_H

#include "engine/format/json_writer.h"

// After a failure, scratch memory is left for the outermost call to release.
typedef struct pbw_json_walk {
  pbw_reader* reader;
  pbw_out* out;
  pbw_json_options options;
  bool is_typed;
  bool is_styled;  // Indented or coloured.
  size_t level;    // Open arrays and objects.
  uint64_t depth;  // Open messages.
  uint64_t dropped;
} pbw_json_walk;

typedef enum pbw_json_colour {
  PBW_COLOUR_NULL,
  PBW_COLOUR_SCALAR,
  PBW_COLOUR_STRING,
  PBW_COLOUR_PUNCTUATION,
  PBW_COLOUR_KEY,
  PBW_COLOUR_NONE,
} pbw_json_colour;

// Switches to the colour, if the style has any.
void pbw_json_paint(pbw_out* out, const pbw_json_style* style, pbw_json_colour colour);

// An integer is a number here; the field decides whether canonical JSON quotes it.
pbw_status pbw_json_walk_value(pbw_json_walk* walk, const pbw_view* value);
pbw_status pbw_json_walk_field(pbw_json_walk* walk, const pbw_field* field, const pbw_view* value);
// A well-known type other than Any, in canonical JSON.
pbw_status pbw_json_walk_well_known(pbw_json_walk* walk, const pbw_view* message);

#endif
