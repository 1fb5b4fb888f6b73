// Indexing, slicing and iterating values. A message, a patch and a map read as JSON objects, and a
// list as an array, without being converted. A result holds a reference to what it points into.
#ifndef ENGINE_VALUE_ACCESS_H
#define ENGINE_VALUE_ACCESS_H

#include "engine/value/runtime.h"

// ---- Changes of form, in place. Each leaves other kinds alone. ----

// An ENUM becomes its name, or else its number, and BYTES become base64 or hex.
PBW_MUST_USE pbw_status pbw_item_simplify(pbw_runtime* runtime, pbw_item* item);
// The same, and a well-known type becomes its scalar: what a key is compared as.
PBW_MUST_USE pbw_status pbw_item_to_key(pbw_runtime* runtime, pbw_item* item);
// A LIST or ELEMENTS become an ARRAY; a MAP, a message or a SPARSE object becomes an OBJECT. Their
// parts stay as they are.
PBW_MUST_USE pbw_status pbw_item_expand(pbw_runtime* runtime, pbw_item* item);
// A PATCH becomes a MESSAGE.
PBW_MUST_USE pbw_status pbw_item_flatten(pbw_runtime* runtime, pbw_item* item);

// The BYTES that a STRING spells. Each raises an error if it does not.
PBW_MUST_USE pbw_status pbw_string_from_hex(pbw_runtime* runtime, const pbw_item* string,
                                            pbw_item* bytes);
PBW_MUST_USE pbw_status pbw_string_from_base64(pbw_runtime* runtime, const pbw_item* string,
                                               pbw_item* bytes);

// ---- Indexing ----

// `.[key]`, in place. A slice's key is {start, end}.
PBW_MUST_USE pbw_status pbw_item_index(pbw_runtime* runtime, pbw_item* item, const pbw_item* key);
// Of an array, an object, a string or bytes.
PBW_MUST_USE pbw_status pbw_item_length(pbw_runtime* runtime, const pbw_item* item, size_t* length);
PBW_COLD pbw_status pbw_raise_index(pbw_runtime* runtime, const pbw_item* item,
                                    const pbw_item* key);

// Where a number points among `count` elements; negative if before the first.
int64_t pbw_resolve_index(const pbw_item* number, size_t count);
PBW_MUST_USE pbw_status pbw_resolve_slice(pbw_runtime* runtime, const pbw_item* key, size_t count,
                                          size_t* from, size_t* to);

// ---- Messages and patches ----

// By either spelling, or NULL.
const pbw_field* pbw_field_named(const pbw_type* type, pbw_bytes name);
// Raises an error if the type lacks it.
PBW_MUST_USE pbw_status pbw_require_field(pbw_runtime* runtime, const pbw_type* type,
                                          pbw_bytes name, const pbw_field** field);
// As pbw_view_get.
PBW_MUST_USE pbw_status pbw_item_field(pbw_runtime* runtime, const pbw_item* message,
                                       const pbw_field* field, pbw_item* value);

// What a field that is not set reads as.
PBW_INLINE void pbw_view_unset(pbw_runtime* runtime, const pbw_field* field, pbw_view* view) {
  if (!field->has_presence ||
      (PBW_UNLIKELY(runtime->settings->unset_as_default) && !field->message)) {
    pbw_view_default(&runtime->root.reader, field, view);
  } else {
    *view = (pbw_view){.flags = PBW_ITEM_UNSET, .field = field};
  }
}

// The member that is set, or NULL.
PBW_MUST_USE pbw_status pbw_item_which(pbw_runtime* runtime, const pbw_item* message,
                                       const pbw_oneof* oneof, const pbw_field** member);

static inline bool pbw_type_is_any(const pbw_type* type) {
  return type->well_known == kUpb_WellKnown_Any;
}

// What the message holds, if it is an Any of a known type; else null.
PBW_MUST_USE pbw_status pbw_item_unpack(pbw_runtime* runtime, const pbw_item* message,
                                        pbw_item* content);
// Replaces an Any with what it holds, if it can.
PBW_MUST_USE pbw_status pbw_item_open(pbw_runtime* runtime, pbw_item* message);

// The field that a name means on a message. It belongs to `content` if that is not left null.
PBW_MUST_USE pbw_status pbw_resolve_name(pbw_runtime* runtime, const pbw_item* message,
                                         pbw_bytes name, pbw_item* content,
                                         const pbw_field** field);

// ---- Maps ----

// The key of the map's own kind that a string, number or boolean stands for. False if none does.
bool pbw_map_key_of(const pbw_field* map, const pbw_item* key, pbw_view* typed);
// Its name in an object. `owner` is the map.
PBW_MUST_USE pbw_status pbw_map_key_name(pbw_runtime* runtime, const pbw_item* owner,
                                         const pbw_view* typed, pbw_item* name);

// The schema's type of that name, or an ending of it, in the schema of `near` or else the query's.
PBW_MUST_USE pbw_status pbw_require_type(pbw_runtime* runtime, const pbw_item* near,
                                         const pbw_item* name, const pbw_type** type);

#endif
