// The state of one revision, which the walk over the message, the layout of containers and the
// printing of new values share.
#ifndef ENGINE_REVISE_REVISER_H
#define ENGINE_REVISE_REVISER_H

#include "engine/format/common/style.h"
#include "engine/revise/outline.h"
#include "engine/revise/pairing.h"
#include "engine/revise/patches.h"
#include "engine/revise/revise.h"

// The style of some text, as far as that shows it.
typedef struct pbw_manner {
  pbw_style style;
  char inline_separator;  // Between the fields of a block on one line.
  bool enums_as_numbers;
  uint32_t known;  // A bit for each trait that was seen.
} pbw_manner;

// It must not be moved. After a failure, scratch memory is left for its owner to free.
typedef struct pbw_reviser {
  const pbw_revision* job;
  pbw_reader* reader;
  pbw_ancestry ancestry;
  pbw_outline outline;
  pbw_part root;
  pbw_skips skips;  // By offset.
  bool has_skipped_values;
  pbw_patches patches;
  pbw_arena scratch;
  bool uses_crlf;

  pbw_manner file_manner;
  bool has_file_manner;
  pbw_manner latest_manner;  // That of the part at `latest_example`.
  const char* latest_example;

  // YAML. An alias may come right by itself, if its anchor gets the same change.
  bool trusts_aliases;
  const char* changed_anchor;  // The first with users whose value was changed or moved. Or NULL.
  const char* spared_alias;    // The first alias or merge key that was left to come right. Or NULL.
} pbw_reviser;

static inline pbw_status pbw_reviser_fail_memory(pbw_reviser* self) {
  return pbw_reader_fail_memory(self->reader);
}

// ---- The walk: walk.c ----

// Adds the patches that make the root spell the new message.
PBW_MUST_USE pbw_status pbw_revise_root(pbw_reviser* self, const pbw_view* new_message);

// ---- What reading skipped: skipped.c ----

// Of the key or the value that starts at `at`, which may be NULL.
bool pbw_is_skipped(const pbw_reviser* self, const char* at, bool is_value);
bool pbw_has_skipped_value(const pbw_reviser* self, const pbw_part* part);
// Adds the patches that delete all of it.
PBW_MUST_USE pbw_status pbw_prune(pbw_reviser* self, pbw_part* owner);

// ---- YAML's anchors: anchors.c ----

// Each is told of a node that changes, or NULL. The second also looks at the nodes inside it.
void pbw_note_anchor(pbw_reviser* self, const pbw_yaml_node* node);
void pbw_note_anchors_in(pbw_reviser* self, const pbw_yaml_node* node);
// Whether to leave a value that comes from elsewhere, rather than write out what it now is. That
// would lose the keys that the schema lacks.
bool pbw_spares_shared(pbw_reviser* self, const char* at, const pbw_yaml_node* shared);

// ---- Layout: layout.c ----

typedef enum pbw_arrival_kind {
  PBW_ARRIVING_FIELD,    // All of `field`, or null if the value is NULL.
  PBW_ARRIVING_ELEMENT,  // Of the list or map `field`. That of a map is its entry.
  PBW_ARRIVING_FIELDS,   // In the text format: all those of the message `value`.
  PBW_ARRIVING_TEXT,     // `body`.
} pbw_arrival_kind;

// A part that a container gains.
typedef struct pbw_arrival {
  struct pbw_arrival* next;
  uint8_t kind;
  const pbw_field* field;
  pbw_view value;
  pbw_bytes label;  // Text: all before the body, if it had a key. Else the key to use, or empty.
  pbw_bytes body;
  pbw_bytes lead;   // The comments above it, from the first "#" up to it.
  pbw_bytes trail;  // The comment after it, with the blanks before that.
} pbw_arrival;

typedef struct pbw_arrivals {
  pbw_arrival* first;
  pbw_arrival* last;
} pbw_arrivals;

// A part of a container, and what becomes of it.
typedef struct pbw_row {
  pbw_part part;
  const pbw_field* field;   // That it is or belongs to, or NULL.
  char previous_separator;  // Of the part before.
  bool is_first;
  bool is_noted;  // It leaves, or arrivals may be placed by it.
  bool leaves;
  bool is_carried;                 // To another place, with any comment on its lines.
  size_t first_patch, last_patch;  // Those within it.
  pbw_arrivals before, after;
  pbw_arrival* successor;  // That takes its place.
} pbw_row;

// Of a long container, only the rows that are noted, their neighbours and the two ends are kept.
typedef struct pbw_container {
  pbw_part* owner;
  const pbw_type* type;     // If its keys are a message's fields.
  bool has_named_elements;  // In the text format, where each element may repeat its field's name.
  PBW_VECTOR(pbw_row) rows;
  pbw_arrivals appended;
} pbw_container;

// Keeps a part that was closed. The rows that are noted, or that leave, keep their indexes.
PBW_MUST_USE pbw_status pbw_keep_row(pbw_reviser* self, pbw_container* container,
                                     const pbw_part* part, const pbw_field* field, bool is_noted,
                                     bool leaves);
// A new last one, or NULL on failure.
pbw_arrival* pbw_arrivals_add(pbw_reviser* self, pbw_arrivals* arrivals);
// Takes the text of a row that leaves, with its patches and comments, to another place.
PBW_MUST_USE pbw_status pbw_carry(pbw_reviser* self, const pbw_container* container, pbw_row* row,
                                  pbw_arrival* arrival);
// Adds the patches for what leaves and arrives.
PBW_MUST_USE pbw_status pbw_lay_out(pbw_reviser* self, pbw_container* container);

// ---- New text: manner.c and fresh.c ----

// As `example`, which may be NULL, is written, and beyond that as the start of the file is.
PBW_MUST_USE pbw_status pbw_learn_manner(pbw_reviser* self, const pbw_row* example,
                                         pbw_manner* manner);

// Writes an arrival, without comments or a separator, to the patches' texts. The manner's margin is
// that of its line.
PBW_MUST_USE pbw_status pbw_write_arrival(pbw_reviser* self, const pbw_container* container,
                                          const pbw_arrival* arrival, const pbw_manner* manner,
                                          bool is_inline);
// Adds the patch that gives the part another value of the field, which is NULL for the root.
PBW_MUST_USE pbw_status pbw_replace_value(pbw_reviser* self, const pbw_node* container,
                                          pbw_part* part, const pbw_field* field,
                                          const pbw_view* value);
// The blanks that put the start of a line under `at`. No data on failure.
pbw_bytes pbw_margin_under(pbw_reviser* self, const char* at);

PBW_COLD pbw_status pbw_fail_unknown_fields(pbw_reviser* self);

#endif
