/* What a binding to another language needs of messages: fields without a look-up by name, their
 * memory, output that goes straight into the host's own objects, and advice in its own words. */
#ifndef PBWALK_BINDING_H
#define PBWALK_BINDING_H

#include "pbwalk/message.h"

/* ---- Fields by handle ----
 *
 * Each does what its namesake pbw_message_* does. The field is one of pbw_message_type(message),
 * or an extension of it; any other is PBW_ERROR_ARGUMENT, also one of another schema's same type.
 */

/* Whether the field is set. */
PBW_API pbw_status pbw_field_has(const pbw_field* field, const pbw_message* message, bool* has,
                                 pbw_error** error);
/* Its value, or its default. */
PBW_API pbw_status pbw_field_get(const pbw_field* field, const pbw_message* message,
                                 pbw_value* value, pbw_error** error);
/* The number of elements of a list, or of keys of a map. */
PBW_API pbw_status pbw_field_count(const pbw_field* field, const pbw_message* message,
                                   size_t* count, pbw_error** error);
/* An element of a list. */
PBW_API pbw_status pbw_field_get_at(const pbw_field* field, const pbw_message* message,
                                    int64_t index, pbw_value* value, pbw_error** error);
/* The value of a map under a key. */
PBW_API pbw_status pbw_field_lookup(const pbw_field* field, const pbw_message* message,
                                    const pbw_value* key, pbw_value* value, pbw_error** error);
/* Sets a singular field. */
PBW_API pbw_status pbw_field_set(const pbw_field* field, pbw_message* message,
                                 const pbw_value* value, pbw_error** error);
/* The submessage in a singular field, which is set if it was not. */
PBW_API pbw_status pbw_field_mutable(const pbw_field* field, pbw_message* message,
                                     pbw_message** child, pbw_error** error);
/* Adds a value at the end of a list. */
PBW_API pbw_status pbw_field_add(const pbw_field* field, pbw_message* message,
                                 const pbw_value* value, pbw_error** error);
/* Adds an empty submessage to a list, and gives it. */
PBW_API pbw_status pbw_field_add_message(const pbw_field* field, pbw_message* message,
                                         pbw_message** child, pbw_error** error);
/* Adds a key to a map, or replaces its value. */
PBW_API pbw_status pbw_field_put(const pbw_field* field, pbw_message* message, const pbw_value* key,
                                 const pbw_value* value, pbw_error** error);

/* ---- Types that a language has values of its own for ---- */

typedef enum pbw_well_known {
  PBW_WELL_KNOWN_NONE = 0,
  PBW_WELL_KNOWN_ANY = 1,
  PBW_WELL_KNOWN_FIELD_MASK = 2,
  PBW_WELL_KNOWN_DURATION = 3,
  PBW_WELL_KNOWN_TIMESTAMP = 4,
  PBW_WELL_KNOWN_WRAPPER = 5, /* Int32Value, StringValue and the like. */
  PBW_WELL_KNOWN_VALUE = 6,
  PBW_WELL_KNOWN_LIST_VALUE = 7,
  PBW_WELL_KNOWN_STRUCT = 8,
} pbw_well_known;

/* Which of google.protobuf's types it is. Such a type is sure to have its usual fields. */
PBW_API pbw_well_known pbw_type_well_known(const pbw_type* type);

/* ---- Memory. These concern the whole root, through any handle into it. ---- */

/* The bytes of heap that it holds now, to tell a garbage collector. Borrowed bytes and mapped files
 * are not among them, nor is the schema. Takes constant time. */
PBW_API size_t pbw_message_native_size(const pbw_message* message);

/* Whether it has been decoded. Until then, an edit or a read after one may take long. */
PBW_API bool pbw_message_is_decoded(const pbw_message* message);

/* Frees what edits have replaced or removed, by copying the rest. Handles and iterators go on, and
 * so do the messages that were removed and have a handle. It counts as an edit for a running query.
 * Strings that were read from the root become invalid, unless they are pinned. A failure changes
 * nothing. */
PBW_API pbw_status pbw_message_reclaim(pbw_message* message, pbw_error** error);

/* Whether its memory has doubled since an edit first left something to free. To reclaim whenever
 * this is true keeps memory in proportion to the content, at a constant cost for each edit. */
PBW_API bool pbw_message_should_reclaim(const pbw_message* message);

/* Another handle to the same message. While it is held, the strings that were read from the message
 * since the last pbw_message_reclaim outlast later ones. A pbw_tensor holds one for its data. */
PBW_API pbw_status pbw_message_pin(const pbw_message* message, pbw_message** pin,
                                   pbw_error** error);

/* ---- Output ---- */

/* As pbw_message_serialize, into memory of the exact size. `allocate` is called at most once, and
 * gives that many bytes, or NULL for PBW_ERROR_MEMORY. It must not use the message. */
PBW_API pbw_status pbw_message_serialize_into(const pbw_message* message,
                                              const pbw_serialize_options* options,
                                              char* (*allocate)(void* context, size_t size),
                                              void* context, pbw_error** error);

/* ---- Advice ---- */

/* How a language writes its options. A pattern holds "{}" once, and NULL stands for just that. */
typedef struct pbw_keyword_style {
  size_t struct_size;
  bool camel_case;      /* "noSchema" for "no_schema". */
  const char* equals;   /* Between a name and its value, which is quoted. Default " = ". */
  const char* yes;      /* Turns an option on. Default "true". */
  const char* alone;    /* A pattern for a name whose value is the user's to choose. */
  const char* limit;    /* Instead, for a member of pbw_limits, such as "limits.{}". */
  const char* of_query; /* A pattern around all of an option that compiling a query takes. */
} pbw_keyword_style;

/* A speller's function for the pbw_keyword_style given as its context. */
PBW_API bool pbw_spell_keyword(void* style, const pbw_advice* advice, const pbw_sink* words);

#endif
