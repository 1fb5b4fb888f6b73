// The type that a google.protobuf.Any names: the one place that splits its URL and looks it up.
//
// A type that the schema lacks may come from a supplement: a further schema, loaded when an Any
// first asks for it. A supplement lives exactly as long as its owner, whose count of references it
// shares, and an Any inside one of its types is looked up from the owner again.
#ifndef ENGINE_SCHEMA_ANY_H
#define ENGINE_SCHEMA_ANY_H

#include "engine/schema/schema.h"

// Where supplements come from. Both functions may be called on several threads at once.
struct pbw_supplier {
  // The name of the supplement that would hold the type, or NULL if none would. It must be cheap,
  // and the name must outlive the schema.
  const char* (*locate)(const pbw_supplier* self, pbw_bytes type_name);
  pbw_status (*load)(const pbw_supplier* self, const char* name, pbw_schema** supplement,
                     pbw_error** error);
};

// What follows the URL's last slash. No data if it has no slash.
pbw_bytes pbw_any_type_name(pbw_bytes url);

// `type` is NULL if neither the schema of `any` nor a supplement has the type that the URL names.
// Fails only if a supplement cannot be loaded.
PBW_MUST_USE pbw_status pbw_any_find_type(const pbw_type* any, pbw_bytes url, const pbw_type** type,
                                          pbw_error** error);

#endif
