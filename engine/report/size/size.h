// Where the bytes of binary messages are, by field path. A node's bytes include its tags, its
// lengths and its children's bytes.
#ifndef ENGINE_REPORT_SIZE_SIZE_H
#define ENGINE_REPORT_SIZE_SIZE_H

#include "engine/report/common/interpret.h"
#include "pbwalk/inspect.h"

typedef enum pbw_size_kind {
  PBW_SIZE_ROOT,
  PBW_SIZE_FIELD,
  PBW_SIZE_KEY,         // The entries of a map that have one key.
  PBW_SIZE_OTHER_KEYS,  // Those of all the keys after the first few dozen, or of keys that are
                        // numbers.
  PBW_SIZE_UNKNOWN,     // Unknown fields.
  PBW_SIZE_OVERHEAD,    // The parent's own tags and lengths, and a map's keys.
  PBW_SIZE_FRAMING,     // What lies between the records of a stream.
} pbw_size_kind;

// One value that is large enough to be seen in the SVG.
typedef struct pbw_size_part {
  uint64_t bytes;
  const char* path;
  const char* label;  // The description of the message that holds it, else the innermost element.
} pbw_size_part;

// All the values at one path, whatever their indexes. If it has children, they add up to it.
typedef struct pbw_size_node {
  pbw_size_kind kind;
  const pbw_field* field;  // Of a FIELD, or the map of a KEY.
  pbw_bytes key;
  uint64_t bytes;  // With tags and lengths.
  uint64_t count;  // Of values; 0 where that means nothing.
  const struct pbw_size_node* parent;
  PBW_VECTOR(struct pbw_size_node*) children;  // Largest first, once finished.
  PBW_VECTOR(pbw_size_part)
  parts;  // Likewise. Of strings, bytes and packed numbers, outside streams.

  // For measuring.
  struct pbw_size_node** by_field;  // By the field's index; unknown fields come last.
  const pbw_type* type;             // Of those fields.
  pbw_table by_key;
  uint64_t owner;  // The element being read, in which `index` counts.
  size_t index;
} pbw_size_node;

// One element of a list or a map, or one long value outside any.
typedef struct pbw_size_element {
  uint64_t bytes;
  uint64_t record;    // In a stream, counted from 0. Finishing puts it before the path.
  char* path;         // On the heap, and safe for a terminal.
  char* description;  // Likewise: its key, and its type if it is a tensor. May be empty.
} pbw_size_element;

struct pbw_sizes {
  pbw_budget budget;
  pbw_arena arena;
  pbw_schema* schema;
  const pbw_type* type;
  const char* name;  // Of the input, or "".
  bool is_stream;
  bool is_partial;        // The stream has more records.
  const char* stored;     // How the input differs from what is measured, as in "as JSON"; or NULL.
  uint64_t stored_bytes;  // 0 if that is not known.
  uint64_t end;           // Of the latest record in the input, with its framing.
  bool has_derived;       // A record was not stored as it is measured, so `end` means nothing.
  bool has_many_keys;     // A key had no node of its own only because its map had so many.
  pbw_size_node root;
  pbw_size_element* largest;  // Largest first.
  size_t largest_count;
  size_t largest_capacity;
  uint64_t owners;
};

// `options` is complete. `name` is copied.
PBW_MUST_USE pbw_status pbw_sizes_new(const pbw_type* type, const char* name,
                                      const pbw_measure_options* options, pbw_sizes** sizes,
                                      pbw_error** error);
// Measures the bytes of reader->origin. Hints apply if the reader uses them.
PBW_MUST_USE pbw_status pbw_sizes_add(pbw_sizes* sizes, pbw_reader* reader, pbw_bytes message);
// What `total` has beyond the messages is framing.
PBW_MUST_USE pbw_status pbw_sizes_finish(pbw_sizes* sizes, uint64_t total, pbw_error** error);

// Whether adding the part gives what measuring its messages would. Neither is finished.
bool pbw_sizes_can_merge(const pbw_sizes* sizes, const pbw_sizes* part);
PBW_MUST_USE pbw_status pbw_sizes_merge(pbw_sizes* sizes, pbw_sizes* part, pbw_error** error);

// The three steps of pbw_stream_measure. The second may take the stream part by part.
PBW_MUST_USE pbw_status pbw_sizes_new_for_stream(const pbw_stream* stream,
                                                 const pbw_measure_options* options,
                                                 pbw_sizes** sizes, pbw_error** error);
PBW_MUST_USE pbw_status pbw_sizes_add_stream(pbw_sizes* sizes, pbw_stream* stream,
                                             const pbw_measure_options* options, pbw_error** error);
PBW_MUST_USE pbw_status pbw_sizes_finish_stream(pbw_sizes* sizes, const pbw_stream* stream,
                                                pbw_error** error);

// ---- Writing. A `depth` of 0 means the default. ----

void pbw_sizes_write_table(const pbw_sizes* sizes, uint32_t depth, bool colour, pbw_out* out);
void pbw_sizes_write_json(const pbw_sizes* sizes, uint32_t depth, pbw_out* out);
void pbw_sizes_write_svg(const pbw_sizes* sizes, uint32_t depth, pbw_out* out);

// What the forms share. All of it is safe for a terminal.
// Its last step, such as node[] or ["key"], or what it stands for.
void pbw_size_write_label(pbw_out* out, const pbw_size_node* node);
// A query for its values; for what is no value, the path of its parent.
void pbw_size_write_path(pbw_out* out, const pbw_size_node* node);
// 1.23 MB
void pbw_size_write_bytes(pbw_out* out, uint64_t bytes);
// 12.3%
void pbw_size_write_share(pbw_out* out, uint64_t bytes, uint64_t total);
// The input's name, type and size.
void pbw_size_write_title(pbw_out* out, const pbw_sizes* sizes);

// `bytes` of `total`, on a scale from 0 to `scale`, rounded.
static inline uint64_t pbw_size_scaled(uint64_t bytes, uint64_t total, uint64_t scale) {
  return total ? (uint64_t)((double)bytes / (double)total * (double)scale + 0.5) : 0;
}

#endif
