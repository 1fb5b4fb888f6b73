// One way to read a message, over wire bytes or over a upb tree.
//
// A view is a small value that owns nothing. It points into the input, the tree, the schema or the
// reader, never into an arena passed to these calls, so it stays valid until the reader is reset or
// the tree is edited. Wire bytes are validated only as far as they are read, so any call can fail.
#ifndef ENGINE_VIEW_VIEW_H
#define ENGINE_VIEW_VIEW_H

#include "engine/base/limits.h"
#include "engine/base/pace.h"
#include "engine/base/pages.h"
#include "engine/schema/schema.h"
#include "engine/wire/wire.h"

// Only this layer and engine/tree look at a view's backend.
typedef enum pbw_backend {
  PBW_BACKEND_WIRE,   // `data` and `size` are bytes.
  PBW_BACKEND_SPANS,  // Merged records: `spans` has `size` entries, each a run of whole records.
  PBW_BACKEND_TREE,   // `tree` is a upb_Message, upb_Array or upb_Map. NULL reads as empty.
} pbw_backend;

enum {
  // The kind comes from a hint: an ENUM that is an integer, a STRING or MESSAGE that is bytes.
  PBW_VIEW_HINTED = 1,
  // BYTES that are hinted as text but are not text, which output must make plain.
  PBW_VIEW_NOT_TEXT = 2,
  // A STRING that was not checked to be UTF-8, as proto2's are not.
  PBW_VIEW_UNCHECKED = 4,
  // BYTES that are hinted to be written in hex.
  PBW_VIEW_HEX = 8,
};

typedef struct pbw_view {
  uint8_t kind;     // A pbw_kind. Higher layers may add kinds of their own from 16 on.
  uint8_t backend;  // Of a MESSAGE, LIST or MAP.
  uint8_t flags;
  union {
    const pbw_type* type;         // MESSAGE
    const pbw_field* field;       // LIST, MAP
    const pbw_enum* enumeration;  // ENUM
  };
  union {
    int64_t integer;            // BOOL (0 or 1), INT, ENUM
    uint64_t unsigned_integer;  // UINT
    float single;               // FLOAT, with its exact bits
    double real;                // DOUBLE
    // STRING, BYTES. On the wire also MESSAGE: its payload; LIST and MAP: records of the parent,
    // among which are all of the field's.
    const char* data;
    const pbw_bytes* spans;
    const void* tree;
  };
  size_t size;
} pbw_view;

// An input, so that a fault at an address can be given a file, an offset and a path.
typedef struct pbw_origin {
  const char* name;  // Or NULL.
  const pbw_type* type;
  pbw_bytes bytes;
  uint64_t offset;  // Of `bytes` in the file.
  uint64_t record;  // Counted from 1; 0 outside a stream.
  uint64_t line;    // In JSON lines, the record's. Else 0.
  bool is_derived;  // Made from text or JSON, so that offsets mean nothing to the user.
  const struct pbw_origin* next;  // For a reader of several inputs.
} pbw_origin;

// The state of reading, for one thread. Set `error`, `origin` and `use_hints` as you go.
typedef struct pbw_reader {
  pbw_error** error;
  const pbw_origin* origin;  // Or NULL.
  bool use_hints;
  uint32_t threads;                  // That may share the work on a long list.
  pbw_page_releaser* page_releaser;  // Or NULL.
  const char* data_root;  // A real path that links to external data may lead into. Or NULL.
  pbw_pace pace;
  pbw_limits limits;
  pbw_arena scratch;  // For callers to mark, pass to the calls below, and release.
  // Span lists, and what was learnt of large messages in an origin, so that loops are not
  // quadratic.
  pbw_arena kept;
  pbw_table memo;
} pbw_reader;

// For a walk that may be long, at each message or so.
PBW_INLINE pbw_status pbw_reader_step(pbw_reader* reader) {
  return pbw_pace_step(&reader->pace, reader->error);
}

// `limits` is resolved.
void pbw_reader_init(pbw_reader* reader, const pbw_limits* limits, pbw_budget* budget);
// Forgets what it learnt. Needed before the bytes of an origin change or go.
void pbw_reader_reset(pbw_reader* reader);
void pbw_reader_free(pbw_reader* reader);

// Fails with the file, offset and field path of the address `at`, if an origin holds it.
PBW_COLD pbw_status pbw_reader_fail(pbw_reader* reader, pbw_status status, const char* at,
                                    const char* format, ...) PBW_PRINTF(4);
// The same at the place of a message, list, map, string or bytes.
PBW_COLD pbw_status pbw_reader_fail_in(pbw_reader* reader, pbw_status status, const pbw_view* view,
                                       const char* format, ...) PBW_PRINTF(4);
// Gives that place to an error that was just made with `status`.
PBW_COLD pbw_status pbw_reader_place(pbw_reader* reader, pbw_status status, const pbw_view* view);
// For a walk that has gone more than limits.max_depth messages below its root.
PBW_COLD pbw_status pbw_reader_fail_depth(pbw_reader* reader, const pbw_view* view);
PBW_COLD pbw_status pbw_reader_fail_memory(pbw_reader* reader);

static inline pbw_view pbw_view_of_wire(const pbw_type* type, pbw_bytes bytes) {
  pbw_view view = {PBW_KIND_MESSAGE, PBW_BACKEND_WIRE, 0, {type}, {0}, bytes.size};
  view.data = bytes.data;
  return view;
}

static inline pbw_view pbw_view_of_tree(const pbw_type* type, const upb_Message* tree) {
  pbw_view view = {PBW_KIND_MESSAGE, PBW_BACKEND_TREE, 0, {type}, {0}, 0};
  view.tree = tree;
  return view;
}

// In whole words. A view that is built apart and then copied makes the copy wait for its stores.
PBW_INLINE void pbw_view_set_scalar(pbw_view* view, uint8_t kind, uint64_t bits) {
  uint64_t head = kind;
  memcpy(view, &head, sizeof head);
  view->type = NULL;
  view->unsigned_integer = bits;
  view->size = 0;
}

static inline pbw_bytes pbw_view_bytes(const pbw_view* string) {
  pbw_bytes bytes = {string->data, string->size};
  return bytes;
}

// The bits of a number, bool or enum: those of a FLOAT in the low half.
static inline uint64_t pbw_view_bits(const pbw_view* number) {
  return number->kind == PBW_KIND_FLOAT ? pbw_load32(&number->single) : number->unsigned_integer;
}

// ---- Stored bytes, for work whose subject they are: copying, measuring or validating them ----

// Whether pbw_view_bytes is the value as it was stored. A message that was merged from several
// records, or built, has no such bytes.
static inline bool pbw_view_has_payload(const pbw_view* view) {
  return view->kind == PBW_KIND_STRING || view->kind == PBW_KIND_BYTES ||
         (view->kind == PBW_KIND_MESSAGE && view->backend == PBW_BACKEND_WIRE);
}

// How many runs of records a message was read from, 0 if it was built, and one of them.
static inline size_t pbw_view_span_count(const pbw_view* message) {
  if (message->backend == PBW_BACKEND_SPANS) return message->size;
  return message->backend == PBW_BACKEND_WIRE;
}

static inline pbw_bytes pbw_view_span(const pbw_view* message, size_t index) {
  assert(index < pbw_view_span_count(message));
  return message->backend == PBW_BACKEND_SPANS ? message->spans[index] : pbw_view_bytes(message);
}

// The message that those runs of records add up to. The array must outlive the view.
pbw_view pbw_view_of_spans(const pbw_type* type, const pbw_bytes* spans, size_t count);

// The list as an array, if it is stored as one packed run of fixed-width numbers. Else no data.
pbw_bytes pbw_view_packed_array(const pbw_view* list);

// ---- Messages. In every call, the result may overwrite the view it is read from. ----

// The field's value. An unset singular field gives NULL, and so does a zero without presence. A
// repeated field always gives a LIST or MAP, without reading anything. `field` must be one of
// message->type->fields: see pbw_view_own_field.
PBW_MUST_USE pbw_status pbw_view_get(pbw_reader* reader, const pbw_view* message,
                                     const pbw_field* field, pbw_view* value);

// The same field in the message's own type, which may be a variant of the field's parent.
static inline const pbw_field* pbw_view_own_field(const pbw_view* message, const pbw_field* field) {
  return &message->type->fields[field->index];
}

// What an unset field reads as: its default, an empty message, list or map. Hinted if the reader
// is.
void pbw_view_default(const pbw_reader* reader, const pbw_field* field, pbw_view* value);

// The member that is set, or NULL.
PBW_MUST_USE pbw_status pbw_view_which(pbw_reader* reader, const pbw_view* message,
                                       const pbw_oneof* oneof, const pbw_field** field);

typedef struct pbw_member {
  const pbw_field* field;
  pbw_view value;
} pbw_member;

typedef struct pbw_members {
  pbw_member* items;
  size_t count;
  bool has_unknown;
} pbw_members;

// Every set field, extensions too, by number, in one pass. No list or map among them is empty.
PBW_MUST_USE pbw_status pbw_view_members(pbw_reader* reader, pbw_arena* arena,
                                         const pbw_view* message, pbw_members* members);

typedef PBW_VECTOR(pbw_bytes) pbw_spans;

// The unknown fields in arrival order, as runs of whole records. Some may be in `arena`.
PBW_MUST_USE pbw_status pbw_view_unknown(pbw_reader* reader, pbw_arena* arena,
                                         const pbw_view* message, pbw_spans* unknown);

// Adds the number of the message's own unknown fields to `*count`.
PBW_MUST_USE pbw_status pbw_count_unknown(pbw_reader* reader, const pbw_view* message,
                                          uint64_t* count);

// The message inside a google.protobuf.Any, or NULL if its type is not known. `type_url` may be
// NULL.
PBW_MUST_USE pbw_status pbw_view_unpack_any(pbw_reader* reader, const pbw_view* any,
                                            pbw_view* content, pbw_bytes* type_url);

// ---- Lists ----

// A position in a list. It owns nothing and may be copied.
typedef struct pbw_cursor {
  const pbw_field* field;
  const char* at;  // The next record; on the wire the end of the last one that was read.
  const char* end;
  const char* run;  // Inside a packed run.
  const char* run_end;
  const pbw_bytes* more;  // The spans after this one.
  size_t more_count;
  const void* array;  // In a tree.
  size_t index;
} pbw_cursor;

void pbw_cursor_init(pbw_cursor* cursor, const pbw_view* list);
// The same, with `index` elements passed, which the list must have. As quick as pbw_view_element.
PBW_MUST_USE pbw_status pbw_cursor_init_at(pbw_reader* reader, pbw_cursor* cursor,
                                           const pbw_view* list, size_t index);
// PBW_END after the last element.
PBW_MUST_USE pbw_status pbw_cursor_next(pbw_reader* reader, pbw_cursor* cursor, pbw_view* element);

// Up to `capacity` next elements. With fewer it gives PBW_END, or a failure that the cursor is left
// just before.
PBW_MUST_USE pbw_status pbw_cursor_fill(pbw_reader* reader, pbw_cursor* cursor, pbw_view* elements,
                                        size_t capacity, size_t* count);

// For a list of numbers, bools or enums: up to `capacity` next elements, each as the 64 bits of its
// view (a FLOAT in the low half), without hints. `count` is 0 only at the end.
PBW_MUST_USE pbw_status pbw_cursor_read(pbw_reader* reader, pbw_cursor* cursor, uint64_t* values,
                                        size_t capacity, size_t* count);

// Of a list, or of a map.
PBW_MUST_USE pbw_status pbw_view_count(pbw_reader* reader, const pbw_view* list, size_t* count);
// Whether that count is above 0, which takes no scan past the first element.
PBW_MUST_USE pbw_status pbw_view_has_any(pbw_reader* reader, const pbw_view* list, bool* has_any);
// NULL past the end. Constant time in a loop, after the first call on a long list.
PBW_MUST_USE pbw_status pbw_view_element(pbw_reader* reader, const pbw_view* list, size_t index,
                                         pbw_view* element);

// ---- Maps ----

typedef struct pbw_entry {
  pbw_view key;
  pbw_view value;  // The default where the entry has none.
} pbw_entry;

typedef struct pbw_entries {
  pbw_entry* items;
  size_t count;
} pbw_entries;

// Ordered by key, each key once.
PBW_MUST_USE pbw_status pbw_view_entries(pbw_reader* reader, pbw_arena* arena, const pbw_view* map,
                                         pbw_entries* entries);
// NULL if the key is absent. `key` has the kind of the map's keys.
PBW_MUST_USE pbw_status pbw_view_lookup(pbw_reader* reader, const pbw_view* map,
                                        const pbw_view* key, pbw_view* value);
// Tells `visit` of up to `most` keys of a map on the wire whose keys are strings, as they lie there
// and unchecked, and returns how many. A fault only ends it.
size_t pbw_view_visit_keys(const pbw_view* map, size_t most,
                           void (*visit)(void* context, pbw_bytes key), void* context);
// The order of two keys of one map.
int pbw_view_compare_keys(const pbw_view* a, const pbw_view* b);

// ---- Conversions ----

// One value of the field, from upb's form and to it. A MESSAGE going to upb must be a tree.
void pbw_view_from_upb(const pbw_field* field, upb_MessageValue value, pbw_view* view);
upb_MessageValue pbw_view_to_upb(const pbw_field* field, const pbw_view* view);

// Gives one value of the field the kind that its hint says. The calls above do so if use_hints is
// set.
void pbw_view_apply_hint(const pbw_field* field, pbw_view* value);

#endif
