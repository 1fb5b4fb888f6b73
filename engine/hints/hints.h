// Binds hints (descriptors/hints/hints.proto) to the tables of a schema that is not yet shared.
#ifndef ENGINE_HINTS_HINTS_H
#define ENGINE_HINTS_HINTS_H

#include "engine/schema/schema.h"

#define PBW_HINTS_FORMAT_VERSION 1

typedef struct pbw_hints_file {
  pbw_bytes encoded;  // A valid binary pbwalk.Hints.
  // What a user wrote, for positions. Hints without it are built in, and what does not fit the
  // schema is skipped in silence.
  const pbw_text* source;
} pbw_hints_file;

// Whether they have a format version that pbw_hints_bind will refuse as too new.
bool pbw_hints_are_newer(pbw_bytes encoded);

// A name that the schema lacks is a warning; a hint that does not suit its field is an error.
PBW_MUST_USE pbw_status pbw_hints_bind(pbw_schema* schema, const pbw_hints_file* files,
                                       size_t count, const pbw_warnings* warnings,
                                       pbw_error** error);

#endif
