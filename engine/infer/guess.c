// From a field's evidence to its type. Evidence is weighed in bits: how unlikely it is that data of
// another kind would look so by chance.
#include "engine/infer/evidence.h"

enum { kFirstReserved = 19000, kLastReserved = 19999 };

static int capped(uint64_t count, int most) { return (int)PBW_MIN(count, (uint64_t)most); }

// ---- Obstacles ----

static bool holds_packed(const pbw_seen_field* runs, pbw_wire_type wire_type) {
  if (wire_type == PBW_WIRE_VARINT) return !(runs->marks & PBW_SEEN_NO_VARINTS);
  return wire_type != PBW_WIRE_GROUP &&
         runs->size_bits % (wire_type == PBW_WIRE_FIXED32 ? 4 : 8) == 0;
}

// Its claim to its number. A list of numbers has none beside a payload, which it would misread as
// a packed run.
static uint64_t claim_of(const pbw_node* node, const pbw_seen_field* field) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  bool would_misread = field->marks & PBW_SEEN_REPEATED && wire_type != PBW_WIRE_LENGTH &&
                       pbw_node_find(node, PBW_LENGTH_TAG(PBW_TAG_NUMBER(field->tag)));
  return would_misread ? 0 : field->tallies[PBW_TALLY_OCCURRENCES];
}

// Among the others with its number: how many there are, and the one with the best claim.
static size_t find_rivals(const pbw_node* node, const pbw_seen_field* field,
                          const pbw_seen_field** strongest) {
  size_t count = 0;
  for (uint32_t tag = field->tag & ~7U;
       tag <= PBW_TAG(PBW_TAG_NUMBER(field->tag), PBW_WIRE_FIXED32); tag++) {
    const pbw_seen_field* rival = tag == field->tag ? NULL : pbw_node_find(node, tag);
    if (rival && (!count++ || claim_of(node, rival) > claim_of(node, *strongest)))
      *strongest = rival;
  }
  return count;
}

static bool is_all_text(const pbw_seen_field* field) {
  return field->sample_size && !(field->marks & PBW_SEEN_UNPRINTABLE);
}

pbw_obstacle pbw_obstacle_of(const pbw_inference* self, const pbw_node* node,
                             const pbw_seen_field* field) {
  uint32_t number = PBW_TAG_NUMBER(field->tag);
  if (!self->is_text && number >= kFirstReserved && number <= kLastReserved)
    return PBW_RESERVED_NUMBER;
  const pbw_seen_field* rival = NULL;
  size_t count = find_rivals(node, field, &rival);
  if (!count) return PBW_NO_OBSTACLE;
  if (count == 1 && !self->is_text) {
    // In a nested message, a number beside text is better left as bytes than read as a list.
    const pbw_seen_field* runs = PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_LENGTH ? field : rival;
    const pbw_seen_field* single = runs == field ? rival : field;
    if (PBW_TAG_WIRE_TYPE(runs->tag) == PBW_WIRE_LENGTH &&
        holds_packed(runs, PBW_TAG_WIRE_TYPE(single->tag)) &&
        (node == self->root || !is_all_text(runs)))
      return runs == field ? PBW_PACKED_TWIN : PBW_NO_OBSTACLE;
  }
  uint64_t ours = claim_of(node, field), theirs = claim_of(node, rival);
  return ours > theirs || (ours == theirs && field->tag < rival->tag) ? PBW_NO_OBSTACLE
                                                                      : PBW_OTHER_WIRE_TYPE;
}

static bool can_be_declared(const pbw_inference* self, const pbw_node* node) {
  for (uint32_t i = 0; i <= node->mask; i++) {
    pbw_obstacle obstacle =
        node->slots[i] ? pbw_obstacle_of(self, node, node->slots[i]) : PBW_NO_OBSTACLE;
    if (obstacle && obstacle != PBW_PACKED_TWIN) return false;
  }
  return !node->is_overfull;
}

// ---- Lists of numbers ----

static bool is_mostly(const pbw_seen_field* field, pbw_tally part, pbw_tally whole) {
  return 10 * field->tallies[part] >= 9 * field->tallies[whole];
}

// PBW_GUESS_BYTES for neither floats nor doubles.
static pbw_guess guess_packed_reals(const pbw_seen_field* field) {
  const uint64_t* tallies = field->tallies;
  bool may_be_doubles = field->size_bits % 8 == 0 && tallies[PBW_TALLY_DOUBLES] &&
                        is_mostly(field, PBW_TALLY_DOUBLES, PBW_TALLY_DOUBLE_WORDS);
  // Three in ten random words pass for a float, and one in ten pairs for a double.
  bool may_be_floats = field->size_bits % 4 == 0 &&
                       is_mostly(field, PBW_TALLY_FLOATS, PBW_TALLY_WORDS) &&
                       (tallies[PBW_TALLY_FLOATS] >= 3 || tallies[PBW_TALLY_ROUND_FLOATS]);
  // The high half of a double passes for a float, and the low half is zero or random.
  if (may_be_doubles && !tallies[PBW_TALLY_LOW_WORDS]) return PBW_GUESS_PACKED_DOUBLES;
  if (may_be_floats) return PBW_GUESS_PACKED_FLOATS;
  return may_be_doubles && tallies[PBW_TALLY_DOUBLES] >= 2 ? PBW_GUESS_PACKED_DOUBLES
                                                           : PBW_GUESS_BYTES;
}

static bool looks_like_varints(const pbw_seen_field* field) {
  // In hundredths of a bit, for each byte among which no varint is longer than the index.
  static const int kShortness[] = {0, 100, 30, 12, 5, 2};
  enum { kEnoughBits = 7 };
  const uint64_t* tallies = field->tallies;
  if (field->marks & PBW_SEEN_NO_VARINTS) return false;
  // So would an array of wider integers be, or of zeros.
  if (2 * tallies[PBW_TALLY_ZEROS] > tallies[PBW_TALLY_VARINT_BYTES]) return false;
  int size = capped(tallies[PBW_TALLY_VARINT_BYTES], 1024);
  int shortness =
      field->longest_varint < PBW_COUNT(kShortness) ? kShortness[field->longest_varint] : 0;
  // One in eight random bytes is a small end.
  int small_ends = PBW_MAX(0, 2 * capped(tallies[PBW_TALLY_SMALL_ENDS], 1024) - size / 3);
  return capped(tallies[PBW_TALLY_VARIED], 64) / 2 + size * shortness / 100 + small_ends + 1 >=
         kEnoughBits;
}

// ---- Messages ----

// A tag of a low number, and above all a length that fits, with text or a message inside.
static int weigh_member(const pbw_node* node, const pbw_seen_field* member) {
  uint32_t number = PBW_TAG_NUMBER(member->tag);
  int bits = number <= 4 ? 3 : number <= 15 ? 2 : number <= 100 ? 1 : number <= 2047 ? -2 : -4;
  const pbw_seen_field* rival = NULL;
  if (find_rivals(node, member, &rival)) bits -= 2;
  if (PBW_TAG_WIRE_TYPE(member->tag) != PBW_WIRE_LENGTH) return bits;
  if (!member->sample_size) return bits + 1;
  return bits + 4 + (member->child || is_all_text(member) ? 4 : 0);
}

// Letters are tags and numbers too, so text often parses. But its lengths seldom fit.
static bool is_printable_message(const pbw_seen_field* field, const pbw_node* node) {
  for (uint32_t i = 0; i <= node->mask; i++) {
    const pbw_seen_field* member = node->slots[i];
    if (!member || PBW_TAG_WIRE_TYPE(member->tag) != PBW_WIRE_LENGTH) continue;
    if (*field->sample == '\n' ||
        (member->least != member->most && field->tallies[PBW_TALLY_VARIED] >= 3))
      return true;
  }
  return false;
}

bool pbw_looks_like_message(const pbw_seen_field* field) {
  enum { kEnoughBits = 4 };
  const pbw_node* node = pbw_node_resolve(field->child);
  if (!node) return false;
  if (!(field->marks & PBW_SEEN_UNPRINTABLE)) return is_printable_message(field, node);
  // Each payload that parses to its very end.
  int bits = 3 * capped(field->tallies[PBW_TALLY_VARIED], 16) - 3 * capped(node->disorder, 2);
  for (uint32_t i = 0; i <= node->mask; i++) {
    if (node->slots[i]) bits += weigh_member(node, node->slots[i]);
  }
  pbw_guess reals = guess_packed_reals(field);
  return bits >= kEnoughBits + (reals == PBW_GUESS_BYTES ? 0 : 6);
}

// ---- Fields ----

static pbw_guess guess_payload(const pbw_inference* self, const pbw_seen_field* field) {
  if (!field->sample_size) return PBW_GUESS_EMPTY;
  if (pbw_looks_like_message(field) && can_be_declared(self, pbw_node_resolve(field->child)))
    return PBW_GUESS_MESSAGE;
  if (!(field->marks & PBW_SEEN_UNPRINTABLE)) return PBW_GUESS_STRING;
  if (pbw_looks_like_message(field)) return PBW_GUESS_BYTES;
  if (!(field->marks & PBW_SEEN_NO_TEXT) &&
      16 * field->tallies[PBW_TALLY_CONTROLS] <= field->tallies[PBW_TALLY_TEXT])
    return PBW_GUESS_STRING;
  pbw_guess reals = guess_packed_reals(field);
  if (reals != PBW_GUESS_BYTES) return reals;
  return looks_like_varints(field) ? PBW_GUESS_PACKED_INTEGERS : PBW_GUESS_BYTES;
}

static pbw_guess guess_literal(uint32_t marks) {
  if (marks & PBW_SEEN_STRING) return marks & PBW_SEEN_NO_TEXT ? PBW_GUESS_BYTES : PBW_GUESS_STRING;
  if (marks & PBW_SEEN_NAME) return PBW_GUESS_ENUM;
  if (marks & PBW_SEEN_BOOL) return PBW_GUESS_BOOL;
  if (marks & PBW_SEEN_REAL || (marks & PBW_SEEN_HUGE && marks & PBW_SEEN_NEGATIVE))
    return PBW_GUESS_REAL;
  return marks & PBW_SEEN_INTEGER ? PBW_GUESS_INTEGER : PBW_GUESS_EMPTY;
}

pbw_guess pbw_guess_field(const pbw_inference* self, const pbw_seen_field* field) {
  if (self->is_text) return field->child ? PBW_GUESS_MESSAGE : guess_literal(field->marks);
  switch (PBW_TAG_WIRE_TYPE(field->tag)) {
    case PBW_WIRE_LENGTH:
      return guess_payload(self, field);
    case PBW_WIRE_GROUP:
      return PBW_GUESS_MESSAGE;
    case PBW_WIRE_FIXED32:
      return is_mostly(field, PBW_TALLY_FLOATS, PBW_TALLY_WORDS) ? PBW_GUESS_REAL
                                                                 : PBW_GUESS_INTEGER;
    case PBW_WIRE_FIXED64:
      return is_mostly(field, PBW_TALLY_DOUBLES, PBW_TALLY_DOUBLE_WORDS) ? PBW_GUESS_REAL
                                                                         : PBW_GUESS_INTEGER;
    default:
      return PBW_GUESS_INTEGER;
  }
}
