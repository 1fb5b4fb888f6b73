// What was seen of each field, and the steps from that to a schema.
//
// The evidence is a graph of nodes, one for each place where a message may be. It starts as a tree,
// and folding turns the levels of a recursive structure into a cycle. A payload's readings are
// hypotheses that are only ever ruled out, so one pass over the data is enough.
#ifndef ENGINE_INFER_EVIDENCE_H
#define ENGINE_INFER_EVIDENCE_H

#include "engine/infer/infer.h"
#include "engine/wire/wire.h"

enum {
  PBW_SAMPLE_SIZE = 40,
  PBW_MOST_FIELDS_OF_TYPE = 3000,  // upb cannot load many more.
};

// What a field is taken for.
typedef enum pbw_guess {
  PBW_GUESS_EMPTY,  // It never had content.
  PBW_GUESS_MESSAGE,
  PBW_GUESS_STRING,
  PBW_GUESS_BYTES,
  PBW_GUESS_PACKED_INTEGERS,
  PBW_GUESS_PACKED_FLOATS,
  PBW_GUESS_PACKED_DOUBLES,
  PBW_GUESS_INTEGER,
  PBW_GUESS_REAL,
  PBW_GUESS_BOOL,  // These two only in text.
  PBW_GUESS_ENUM,
} pbw_guess;

// Marks that one occurrence is enough to set.
enum {
  PBW_SEEN_REPEATED = 1 << 0,
  PBW_SEEN_NO_MESSAGE =
      1 << 1,  // A payload was not one, or was not looked at. Likewise the next two.
  PBW_SEEN_NO_TEXT = 1 << 2,
  PBW_SEEN_NO_VARINTS = 1 << 3,
  PBW_SEEN_UNPRINTABLE = 1 << 4,
  // The literals of the text format.
  PBW_SEEN_STRING = 1 << 5,
  PBW_SEEN_INTEGER = 1 << 6,
  PBW_SEEN_HUGE = 1 << 7,  // Above INT64_MAX.
  PBW_SEEN_NEGATIVE = 1 << 8,
  PBW_SEEN_REAL = 1 << 9,
  PBW_SEEN_BOOL = 1 << 10,
  PBW_SEEN_NAME = 1 << 11,
};

// Counts over a field's occurrences, which add up when two fields are found to be one.
typedef enum pbw_tally {
  PBW_TALLY_OCCURRENCES,
  PBW_TALLY_VARIED,    // Payloads that are not empty, and differ from the one before.
  PBW_TALLY_TEXT,      // Bytes of valid UTF-8.
  PBW_TALLY_CONTROLS,  // Those of them that are not printable.
  // Of the starts of some payloads that are not printable, read as varints: bytes, and values.
  PBW_TALLY_VARINT_BYTES,
  PBW_TALLY_SMALL_ENDS,  // A varint's last byte is below 32.
  PBW_TALLY_ZEROS,
  // Of fixed-width values, and the starts of payloads read so. Zeros are left out.
  PBW_TALLY_WORDS,
  PBW_TALLY_FLOATS,        // Words that are of a usual size as floats.
  PBW_TALLY_ROUND_FLOATS,  // Those of them that have few digits.
  PBW_TALLY_LOW_WORDS,     // Words that would be the low half of a double.
  PBW_TALLY_DOUBLE_WORDS,
  PBW_TALLY_DOUBLES,
  PBW_TALLY_COUNT,
} pbw_tally;

// One tag in one node. In text, a name has a number of its own, and is a varint unless it is a
// block.
typedef struct pbw_seen_field {
  uint32_t tag;
  uint32_t marks;
  uint64_t visit;          // The latest message that it was in.
  struct pbw_node* child;  // While it may be a message, and is not always empty.
  int64_t least, most;     // Of its values with their signs, or of its sizes.
  uint64_t fingerprint;    // Of the latest payload.
  uint64_t size_bits;      // Those that any size has.
  uint64_t tallies[PBW_TALLY_COUNT];
  double least_real, most_real;
  // In text: its place among the node's fields as they are written, and the number made up for it.
  double rank;
  uint32_t number;
  uint8_t longest_varint;
  uint8_t guess;      // A pbw_guess, as of the latest pbw_reach_nodes or folding.
  bool is_recursive;  // It was folded into a node above it.
  uint8_t sample_size;
  char sample[PBW_SAMPLE_SIZE];  // The start of its first payload that is not empty.
} pbw_seen_field;

typedef struct pbw_node {
  pbw_seen_field** slots;  // A hash table by tag, at most half full.
  uint32_t mask;
  uint32_t field_count;
  uint64_t disorder;  // Fields that came after one with a higher number.
  bool is_overfull;   // Some tags were left out.
  bool is_merged;
  struct pbw_node* alias;  // What it was merged into, or NULL.
  // From the latest walk, whose number is `walk`.
  uint32_t walk;
  uint32_t depth;
  struct pbw_node* parent;
  const pbw_seen_field* entrance;  // The parent's field.
  const char* name;
  // While a folding is tried: the first of the nodes that would be one, and the next of them.
  struct pbw_node* trial_first;
  struct pbw_node* trial_next;
} pbw_node;

typedef PBW_VECTOR(pbw_node*) pbw_nodes;

// A field's name in text. All fields of one name share an enum.
typedef struct pbw_seen_name {
  pbw_bytes text;
  uint32_t number;  // Its place in `names`, from 1.
  bool has_integers;
  pbw_table value_table;
  PBW_VECTOR(pbw_bytes) values;
} pbw_seen_name;

struct pbw_inference {
  pbw_limits limits;
  pbw_budget budget;
  pbw_arena arena;
  pbw_arena scratch;
  pbw_node* root;
  uint64_t message_count;
  uint64_t visit_count;
  uint32_t walk_count;
  size_t field_count;   // Of all that were ever made.
  size_t next_folding;  // At this many fields.
  bool is_text;
  pbw_table name_table;
  PBW_VECTOR(pbw_seen_name*) names;
  pbw_seen_name expected;        // Its values belong to every enum.
  uint32_t highest_bare_number;  // Of the fields that text gives by number.
};

// ---- The graph. What makes something gives NULL or false if memory ran out. ----

pbw_node* pbw_node_new(pbw_inference* self);
PBW_MUST_USE bool pbw_node_insert(pbw_inference* self, pbw_node* node, pbw_seen_field* field);
pbw_seen_field* pbw_node_add(pbw_inference* self, pbw_node* node, uint32_t tag);

PBW_INLINE uint32_t pbw_slot_of(const pbw_node* node, uint32_t tag) {
  uint32_t slot = (tag >> 3) + (tag >> 10) * 0x9E37;
  while (node->slots[slot &= node->mask] && PBW_UNLIKELY(node->slots[slot]->tag != tag)) slot++;
  return slot;
}

PBW_INLINE pbw_seen_field* pbw_node_find(const pbw_node* node, uint32_t tag) {
  return node->slots[pbw_slot_of(node, tag)];
}

static inline pbw_node* pbw_node_resolve(pbw_node* node) {
  while (node && node->alias) node = node->alias;
  return node;
}

PBW_INLINE void pbw_note_value(pbw_seen_field* field, int64_t value) {
  field->least = PBW_MIN(field->least, value);
  field->most = PBW_MAX(field->most, value);
}

PBW_INLINE void pbw_note_real(pbw_seen_field* field, double value) {
  if (value < field->least_real) field->least_real = value;
  if (value > field->most_real) field->most_real = value;
}

void pbw_note_sample(pbw_seen_field* field, pbw_bytes payload);

// The node's fields by rank and then by tag, in the scratch arena.
pbw_seen_field** pbw_node_sorted(pbw_inference* self, const pbw_node* node);

// Guesses the fields of every message from the root on, and lists those messages, nearest first, in
// the scratch arena.
PBW_MUST_USE bool pbw_reach_nodes(pbw_inference* self, pbw_nodes* reached);

// Gives each recursive structure one node.
PBW_MUST_USE bool pbw_fold_nodes(pbw_inference* self);
// The same between messages, if the graph has grown much since the last time.
PBW_MUST_USE pbw_status pbw_fold_if_grown(pbw_inference* self, pbw_error** error);

// ---- Guessing ----

pbw_guess pbw_guess_field(const pbw_inference* self, const pbw_seen_field* field);

// What keeps a field from being declared.
typedef enum pbw_obstacle {
  PBW_NO_OBSTACLE,
  PBW_RESERVED_NUMBER,
  PBW_OTHER_WIRE_TYPE,  // Its number is given to another, usually the more frequent.
  PBW_PACKED_TWIN,      // It holds the packed runs of a field that also comes unpacked: no loss.
} pbw_obstacle;

pbw_obstacle pbw_obstacle_of(const pbw_inference* self, const pbw_node* node,
                             const pbw_seen_field* field);

// Whether its payloads look like messages, although their fields may have obstacles.
bool pbw_looks_like_message(const pbw_seen_field* field);

#endif
