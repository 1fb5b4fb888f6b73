// The type that a google.protobuf.Any names: the one place that splits its URL and looks it up.
//
// A type that the schema lacks may come from a supplement: a further schema, loaded when an Any
// or a search by name first asks for it. A supplement lives exactly as long as its owner, whose
// count of references it shares, and an Any inside one of its types is looked up from the owner
// again.
#ifndef ENGINE_SCHEMA_ANY_H
#define ENGINE_SCHEMA_ANY_H

#include "engine/schema/schema.h"

// Where supplements come from.
struct pbw_supplier {
  // Gives the supplement that would hold the type or enum, or NULL. Unless an Any asks, the name
  // may be an ending, and is replaced by the full one. It may be called on several threads at once,
  // and must be cheap from the second time on.
  pbw_status (*supply)(pbw_supplier* self, pbw_bytes* name, bool is_for_any,
                       const pbw_schema** supplement, pbw_error** error);
  void (*free)(pbw_supplier* self);
};

// Or NULL.
const pbw_schema* pbw_supplement_find(const pbw_schema* owner, pbw_bytes key);
// Takes over a schema whose supplement_key is set. Threads may load the same one at once: the first
// to add it wins and is returned, so a name has one type.
const pbw_schema* pbw_supplement_add(pbw_schema* owner, pbw_schema* made);

// What follows the URL's last slash. No data if it has no slash.
pbw_bytes pbw_any_type_name(pbw_bytes url);

// `type` is NULL if neither the schema of `any` nor a supplement has the type that the URL names.
// Fails only if a supplement cannot be loaded.
PBW_MUST_USE pbw_status pbw_any_find_type(const pbw_type* any, pbw_bytes url, const pbw_type** type,
                                          pbw_error** error);

#endif
