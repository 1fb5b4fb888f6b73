// How YAML spells null, bools, numbers and strings. Versions 1.1 and 1.2 differ, and both are read.
#ifndef ENGINE_FORMAT_YAML_SCALARS_H
#define ENGINE_FORMAT_YAML_SCALARS_H

#include "engine/base/out.h"

// ---- Reading a scalar that has no quotes ----

bool pbw_yaml_is_null(pbw_bytes text);
// False if it is no bool. `takes_old_words` adds those of YAML 1.1, such as "yes" and "off".
bool pbw_yaml_bool(pbw_bytes text, bool takes_old_words, bool* truth);

typedef enum pbw_yaml_number {
  PBW_YAML_NO_NUMBER,
  PBW_YAML_FINITE,
  PBW_YAML_NOT_FINITE,
  PBW_YAML_AMBIGUOUS,  // As "010", which is 8 in YAML 1.1. It converts as in 1.2.
} pbw_yaml_number;

pbw_yaml_number pbw_yaml_classify_number(pbw_bytes text);
// For a text that is a number. One that is not finite becomes ProtoJSON's string.
void pbw_yaml_number_to_json(pbw_out* out, pbw_bytes text);

// ---- Writing ----

// A JSON number, in a spelling that both versions take for one.
void pbw_yaml_write_number(pbw_out* out, pbw_bytes number);
// Valid UTF-8, on one line. `quote` is the one to prefer, or 0 for none. Quotes are added wherever
// a reader of either version would take the text for something else.
void pbw_yaml_write_string(pbw_out* out, pbw_bytes text, char quote, bool is_in_flow);
// Whether the string has several lines, and a block after "|" or "|-" would hold it exactly.
bool pbw_yaml_suits_literal(pbw_bytes text);

#endif
