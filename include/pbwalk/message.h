/* Messages of any type: parsing, reading by field name, comparing and serializing.
 *
 * A message reads its wire bytes in place, and only as far as needed, so any read can fail with
 * PBW_ERROR_DATA unless the bytes were checked. Edits (pbwalk/build.h) make it a tree.
 *
 * A submessage is a handle into its root: it keeps the root alive, sees every edit, and edits the
 * root. Once removed from its parent it lives on by itself. A root and all handles into it belong
 * to one thread at a time, even for reading; any thread may retain and release them.
 *
 * A field's `name` is the schema's spelling, its JSON name, or "[full.name]" for an extension. A
 * name the type lacks is PBW_ERROR_NOT_FOUND; a call that does not suit the field, PBW_ERROR_TYPE.
 */
#ifndef PBWALK_MESSAGE_H
#define PBWALK_MESSAGE_H

#include "pbwalk/schema.h"

typedef struct pbw_message pbw_message;

/* The `name` that means this field: pbw_field_name, or "[full.name]" for an extension. */
PBW_API const char* pbw_field_key(const pbw_field* field);

/* One value. `kind` says which members count; reading zeroes the others. */
typedef struct pbw_value {
  pbw_kind kind;
  int64_t integer;           /* BOOL (0 or 1), INT, ENUM */
  uint64_t unsigned_integer; /* UINT */
  double real;               /* FLOAT, DOUBLE */
  /* STRING and BYTES, with no NUL after them; a proto2 string may hold invalid UTF-8. ENUM: its
   * name, or NULL if the number has none. What was read from a message stays valid and unchanged,
   * across edits too, while any handle into that message is held and pbw_message_reclaim is not
   * called. */
  const char* data;
  size_t size;
  const pbw_enum* enumeration; /* ENUM */
  const pbw_field* field;      /* LIST, MAP */
  pbw_message* message; /* MESSAGE. Yours to release if you read it; borrowed if you give it. */
} pbw_value;

/* ---- Making and releasing ---- */

/* An empty message, which reads as the type's default instance. `limits` may be NULL. */
PBW_API pbw_status pbw_message_new(const pbw_type* type, const pbw_limits* limits,
                                   pbw_message** message, pbw_error** error);

typedef enum pbw_parse_mode {
  PBW_PARSE_CHECKED = 0, /* Validates every byte now, but builds nothing. */
  PBW_PARSE_LAZY = 1,    /* Reads nothing now. A fault shows when a read comes upon it. */
  PBW_PARSE_TREE = 2,    /* Decodes to a tree now, for a message that will be edited. */
} pbw_parse_mode;

typedef struct pbw_parse_options {
  size_t struct_size;
  pbw_parse_mode mode;
  bool partial;     /* Required fields may be missing. Implied by PBW_PARSE_LAZY. */
  const char* name; /* What errors call the input. Copied. */
  const pbw_limits* limits;
  /* If set, the bytes are borrowed instead of copied. They must not change until this is called,
   * which happens once, on any thread, also if parsing fails. */
  void (*release)(void* context);
  void* context;
} pbw_parse_options;

/* A message from binary bytes. PBW_ERROR_DATA gives the offset and path of a fault, and
 * PBW_ERROR_INCOMPLETE the missing required fields. */
PBW_API pbw_status pbw_message_parse(const pbw_type* type, const char* data, size_t size,
                                     const pbw_parse_options* options, pbw_message** message,
                                     pbw_error** error);

/* A new root with the same content, which edits of either leave alone, and which another thread may
 * use. Bytes that were never edited are shared, not copied. */
PBW_API pbw_status pbw_message_clone(const pbw_message* message, pbw_message** clone,
                                     pbw_error** error);

/* Another handle to the same message, which with all handles read from it applies the schema's
 * hints, or does not (the default). With hints, an integer may read as an ENUM, and bytes as a
 * STRING or as a MESSAGE. Such a message is read-only: edit a clone, and set the field to that. */
PBW_API pbw_status pbw_message_with_hints(const pbw_message* message, bool use_hints,
                                          pbw_message** handle, pbw_error** error);

/* Adds a reference and returns the message. */
PBW_API pbw_message* pbw_message_retain(const pbw_message* message);
/* Drops a reference. The root is freed with the last handle into it. Any thread. */
PBW_API void pbw_message_release(pbw_message* message);

/* Its descriptor. The message keeps the schema alive. */
PBW_API const pbw_type* pbw_message_type(const pbw_message* message);

/* ---- Reading ---- */

/* Whether the field is set: for one without presence, not zero; for a list or map, not empty. */
PBW_API pbw_status pbw_message_has(const pbw_message* message, const char* name, bool* has,
                                   pbw_error** error);

/* The field's value, or its default. An unset message field gives an empty message, whose first
 * edit sets the field. A repeated field gives a LIST or MAP that only names the field. */
PBW_API pbw_status pbw_message_get(const pbw_message* message, const char* name, pbw_value* value,
                                   pbw_error** error);

/* The member of the oneof that is set, or NULL. */
PBW_API pbw_status pbw_message_which(const pbw_message* message, const char* oneof,
                                     const pbw_field** field, pbw_error** error);

/* The fields that are set, extensions too, by number. Stores the first `capacity`, and counts all.
 */
PBW_API pbw_status pbw_message_fields(const pbw_message* message, const pbw_field** fields,
                                      size_t capacity, size_t* count, pbw_error** error);

/* Writes the fields that the type lacks, in wire format and in the order they came. */
PBW_API pbw_status pbw_message_unknown(const pbw_message* message, const pbw_sink* sink,
                                       pbw_error** error);

/* The number of elements of a list, or of keys of a map. */
PBW_API pbw_status pbw_message_count(const pbw_message* message, const char* name, size_t* count,
                                     pbw_error** error);

/* An element of a list. A negative index counts from the end. PBW_ERROR_RANGE if there is none. */
PBW_API pbw_status pbw_message_get_at(const pbw_message* message, const char* name, int64_t index,
                                      pbw_value* value, pbw_error** error);

/* The C type that holds one number of the field: PBW_TYPE_INT32 (for enums too), INT64, UINT32,
 * UINT64, FLOAT, DOUBLE or BOOL. 0 for other fields. */
PBW_API pbw_field_type pbw_field_number_type(const pbw_field* field);
/* The size of that C type, or 0. */
PBW_API size_t pbw_field_number_size(const pbw_field* field);

/* Copies the first `capacity` elements of a list of numbers into an array of that C type, and
 * counts all. `element_type` names the array's type, and any other is PBW_ERROR_TYPE. */
PBW_API pbw_status pbw_message_get_numbers(const pbw_message* message, const char* name,
                                           void* array, pbw_field_type element_type,
                                           size_t capacity, size_t* count, pbw_error** error);

/* The same array without a copy, if the input holds it as one: a single packed run of fixed-width
 * numbers in a message that was not edited. Otherwise `bytes->data` is NULL. It may be unaligned,
 * and lives as long as the strings of a pbw_value. */
PBW_API pbw_status pbw_message_borrow_numbers(const pbw_message* message, const char* name,
                                              pbw_bytes* bytes, pbw_error** error);

/* The value of a map under a key, or the kind PBW_KIND_NULL if the key is absent. */
PBW_API pbw_status pbw_message_lookup(const pbw_message* message, const char* name,
                                      const pbw_value* key, pbw_value* value, pbw_error** error);

/* Goes through a list in order, or a map by key, and counts as a handle into the message. The
 * message may be edited meanwhile: a list goes on at the next index, and a map with those of its
 * original keys that remain. */
typedef struct pbw_iterator pbw_iterator;

/* An iterator over the list or map `name`, which the caller frees. */
PBW_API pbw_status pbw_message_iterate(const pbw_message* message, const char* name,
                                       pbw_iterator** iterator, pbw_error** error);
/* PBW_END after the last. A list's `key` is the index. Either `key` or `value` may be NULL. */
PBW_API pbw_status pbw_iterator_next(pbw_iterator* iterator, pbw_value* key, pbw_value* value,
                                     pbw_error** error);
/* Messages that it gave stay valid. */
PBW_API void pbw_iterator_free(pbw_iterator* iterator);

/* The content of a google.protobuf.Any, as a new root. With a `type`, the Any must name it
 * (PBW_ERROR_TYPE); with NULL, the type it names must be in its own schema or be built in
 * (PBW_ERROR_NOT_FOUND). */
PBW_API pbw_status pbw_message_unpack(const pbw_message* any, const pbw_type* type,
                                      pbw_message** content, pbw_error** error);

/* ---- Whole messages ---- */

/* Until it is set to NULL, long walks of the message and of all that share its root ask `poll`,
 * which is borrowed. Once it has said to stop, discard what they give. Edit nothing meanwhile. */
PBW_API void pbw_message_set_poll(const pbw_message* message, const pbw_poll* poll);

/* Whether both have the same type name and content, however it is encoded. Floats compare by their
 * bits. Unknown fields count, but not the order among different numbers. */
PBW_API pbw_status pbw_message_equals(const pbw_message* a, const pbw_message* b, bool* equal,
                                      pbw_error** error);

/* The same for equal messages of the same schema text, in every process. */
PBW_API pbw_status pbw_message_hash(const pbw_message* message, uint64_t* hash, pbw_error** error);

/* Whether every required field is set, at any depth. `missing`, which may be NULL, receives the
 * path of each that is not, one a line. */
PBW_API pbw_status pbw_message_is_initialized(const pbw_message* message, const pbw_sink* missing,
                                              bool* is_initialized, pbw_error** error);

typedef struct pbw_serialize_options {
  size_t struct_size;
  bool partial; /* Required fields may be missing. */
  /* Fields by number and maps by key, as C++ writes deterministically. Otherwise a message that was
   * never edited is validated, and written with the very bytes it was read from. */
  bool deterministic;
} pbw_serialize_options;

/* Writes the binary format. PBW_ERROR_INCOMPLETE names missing required fields, and PBW_ERROR_LIMIT
 * a field of 2 GiB or more. A fault in the message is found before anything is written. */
PBW_API pbw_status pbw_message_serialize(const pbw_message* message,
                                         const pbw_serialize_options* options, const pbw_sink* sink,
                                         pbw_error** error);

/* How many bytes pbw_message_serialize would write. It does not look for required fields. */
PBW_API pbw_status pbw_message_byte_size(const pbw_message* message,
                                         const pbw_serialize_options* options, uint64_t* size,
                                         pbw_error** error);

#endif
