/* Building and editing messages by field name. pbwalk/message.h tells of names, handles and
 * threads.
 *
 * What is given is copied, messages too, unless it only changes its place within one field. Such a
 * message is moved, and handles to it still edit the root. That is one which the call itself takes
 * out of the field, as when pbw_message_splice gives a list its own elements in another order. It
 * is also an element copied to another place in its list, if the very next edit overwrites or
 * removes it and the copy was not read, so two calls of pbw_message_set_at swap two elements.
 *
 * A value must suit its field:
 *
 *   integer        INT, UINT or ENUM within its range
 *   float, double  FLOAT, DOUBLE, INT or UINT
 *   bool           BOOL
 *   enum           ENUM, a STRING with a name, or an INT or UINT; if it is closed, a declared one
 *   string         STRING or BYTES of valid UTF-8; any BYTES if the schema does not ask for that
 *   bytes          BYTES
 *   message        a MESSAGE with that full name, from any schema
 *
 * A hinted field also takes what it reads as with hints, a wrapper such as Int32Value what its own
 * field takes, and a google.protobuf.Value a NULL, BOOL, number or STRING. Anything else is
 * PBW_ERROR_TYPE, PBW_ERROR_RANGE or PBW_ERROR_NOT_FOUND. A call that fails changes nothing, unless
 * memory ran out, after which the message is valid but may hold part of the change.
 *
 * The first edit checks the whole root, so it reports any fault in its bytes. It also decodes them,
 * except that a few numbers and strings can be set in canonical bytes, and the result serialized,
 * without that. What edits replace or clear is freed with the root, or by pbw_message_reclaim. */
#ifndef PBWALK_BUILD_H
#define PBWALK_BUILD_H

#include "pbwalk/message.h"

#ifndef __cplusplus
#include <string.h>

/* Values for C callers: pbw_message_set(node, "name", PBW_STRING("relu"), &error). PBW_STRING
 * evaluates its argument twice. */
#define PBW_BOOL(b) (&(pbw_value){.kind = PBW_KIND_BOOL, .integer = (b)})
#define PBW_INT(i) (&(pbw_value){.kind = PBW_KIND_INT, .integer = (i)})
#define PBW_UINT(u) (&(pbw_value){.kind = PBW_KIND_UINT, .unsigned_integer = (u)})
#define PBW_DOUBLE(d) (&(pbw_value){.kind = PBW_KIND_DOUBLE, .real = (d)})
#define PBW_STRING(s) (&(pbw_value){.kind = PBW_KIND_STRING, .data = (s), .size = strlen(s)})
#define PBW_BYTES(d, n) (&(pbw_value){.kind = PBW_KIND_BYTES, .data = (d), .size = (n)})
#define PBW_MESSAGE(m) (&(pbw_value){.kind = PBW_KIND_MESSAGE, .message = (m)})
#endif

/* Decodes the root now, as an edit would: the one long step of editing. */
PBW_API pbw_status pbw_message_decode(pbw_message* message, pbw_error** error);

/* ---- Fields ---- */

/* Sets a singular field, and clears the other members of its oneof. */
PBW_API pbw_status pbw_message_set(pbw_message* message, const char* name, const pbw_value* value,
                                   pbw_error** error);

/* The submessage in a singular field, which is set to an empty one if it was not set. */
PBW_API pbw_status pbw_message_mutable(pbw_message* message, const char* name, pbw_message** child,
                                       pbw_error** error);

/* A field of any shape. One that is not set is no error. */
PBW_API pbw_status pbw_message_clear_field(pbw_message* message, const char* name,
                                           pbw_error** error);
/* PBW_ERROR_NOT_FOUND if the type has no oneof of that name. */
PBW_API pbw_status pbw_message_clear_oneof(pbw_message* message, const char* oneof,
                                           pbw_error** error);

/* ---- Lists. A negative index counts from the end. ---- */

/* PBW_ERROR_RANGE if there is no such element. */
PBW_API pbw_status pbw_message_set_at(pbw_message* message, const char* name, int64_t index,
                                      const pbw_value* value, pbw_error** error);
/* Adds one value at the end. */
PBW_API pbw_status pbw_message_add(pbw_message* message, const char* name, const pbw_value* value,
                                   pbw_error** error);
/* Adds all the values, or none. */
PBW_API pbw_status pbw_message_add_all(pbw_message* message, const char* name,
                                       const pbw_value* values, size_t count, pbw_error** error);
/* The same from a C array, as in pbw_message_get_numbers. */
PBW_API pbw_status pbw_message_add_numbers(pbw_message* message, const char* name,
                                           const void* array, pbw_field_type element_type,
                                           size_t count, pbw_error** error);
/* Adds an empty submessage, and gives it. */
PBW_API pbw_status pbw_message_add_message(pbw_message* message, const char* name,
                                           pbw_message** child, pbw_error** error);
/* PBW_ERROR_RANGE if there is no such element. Later ones move down. */
PBW_API pbw_status pbw_message_remove(pbw_message* message, const char* name, int64_t index,
                                      pbw_error** error);
/* Replaces `removed` elements from `start` on with `count` values: to insert, to remove a range, or
 * to assign, filter or reorder the whole list. `removed` may reach past the end. */
PBW_API pbw_status pbw_message_splice(pbw_message* message, const char* name, size_t start,
                                      size_t removed, const pbw_value* values, size_t count,
                                      pbw_error** error);

/* ---- Maps ---- */

/* Adds the key, or replaces its value. */
PBW_API pbw_status pbw_message_put(pbw_message* message, const char* name, const pbw_value* key,
                                   const pbw_value* value, pbw_error** error);
/* Puts all the pairs, or none. With `replace`, the map then holds nothing else. */
PBW_API pbw_status pbw_message_put_all(pbw_message* message, const char* name,
                                       const pbw_value* keys, const pbw_value* values, size_t count,
                                       bool replace, pbw_error** error);
/* The submessage under a key, which is added with an empty one if it was absent. */
PBW_API pbw_status pbw_message_put_message(pbw_message* message, const char* name,
                                           const pbw_value* key, pbw_message** child,
                                           pbw_error** error);
/* An absent key is no error. `was_present` may be NULL. */
PBW_API pbw_status pbw_message_delete(pbw_message* message, const char* name, const pbw_value* key,
                                      bool* was_present, pbw_error** error);
/* Removes the entry with the least key and gives it, or PBW_END. After the first call on a map,
 * each takes logarithmic time. */
PBW_API pbw_status pbw_message_pop(pbw_message* message, const char* name, pbw_value* key,
                                   pbw_value* value, pbw_error** error);

/* ---- Whole messages ---- */

/* Clears every field, and the unknown ones. */
PBW_API pbw_status pbw_message_clear(pbw_message* message, pbw_error** error);

/* Protobuf's merge: set scalars and map entries replace, lists append, and submessages merge.
 * `other` has the same type name, and may be `message` itself or any part of it. */
PBW_API pbw_status pbw_message_merge(pbw_message* message, const pbw_message* other,
                                     pbw_error** error);
/* The same from binary bytes, in which required fields may be missing. */
PBW_API pbw_status pbw_message_merge_bytes(pbw_message* message, const char* data, size_t size,
                                           pbw_error** error);

/* Replaces the unknown fields. The bytes are in wire format (PBW_ERROR_DATA), and
 * hold nothing that the type knows (PBW_ERROR_TYPE). */
PBW_API pbw_status pbw_message_set_unknown(pbw_message* message, const char* data, size_t size,
                                           pbw_error** error);
/* As pbw_message_set_unknown, but adds to those that are there. */
PBW_API pbw_status pbw_message_merge_unknown(pbw_message* message, const char* data, size_t size,
                                             pbw_error** error);
/* Drops the unknown fields at every depth. */
PBW_API pbw_status pbw_message_discard_unknown(pbw_message* message, pbw_error** error);

/* Makes a google.protobuf.Any hold `content`. `url_prefix` is NULL for "type.googleapis.com/". */
PBW_API pbw_status pbw_message_pack(pbw_message* any, const pbw_message* content,
                                    const char* url_prefix, pbw_error** error);

#endif
