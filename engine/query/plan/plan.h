// The plan of a loop: what the machine would do for each of its values, as stages that each work
// through a whole batch of them.
//
// A stage makes rows, or a column with a value for each row, or both. Each row comes from a parent
// among earlier rows, and rows stay in the order of their parents, which is the machine's order.
// Stages have no effects. So a batch may give up at any point, as it does for every error and
// warning, and the machine then runs the loop's own code on those values.
#ifndef ENGINE_QUERY_PLAN_PLAN_H
#define ENGINE_QUERY_PLAN_PLAN_H

#include "engine/query/builtins/builtin.h"
#include "engine/query/compile/shape.h"
#include "engine/query/plan/routes.h"
#include "engine/view/projection.h"

// A stage's number, which also names its rows, its column and its map. A map leads from each row to
// one of its ancestors. That of a stage that makes rows leads to their parents.
typedef uint32_t pbw_stage_id;
// The first is no stage, and as a map it leads to the row itself.
enum { PBW_NO_STAGE, PBW_SOURCE };

// The comments list the inputs.
typedef enum pbw_stage_kind {
  // These make rows below `rows`.
  PBW_STAGE_SOURCE,
  PBW_STAGE_WHERE,      // A column.
  PBW_STAGE_UNLESS,     // A column.
  PBW_STAGE_CHILDLESS,  // A map: the rows that it does not lead to.
  PBW_STAGE_FIRST,      // A map from `rows`: the first row for each ancestor.
  PBW_STAGE_EACH,       // A column of containers. Its own has their values.
  PBW_STAGE_ENTRIES,    // The same for maps, with the keys kept for KEYS.
  PBW_STAGE_FIND,       // A column.
  PBW_STAGE_MERGE,      // A map and a column, twice.

  PBW_STAGE_ANCESTORS,  // Two maps, one after the other.
  PBW_STAGE_SCAN,       // A column of messages.

  PBW_STAGE_CONSTANT,
  PBW_STAGE_VARIABLE,  // From outside the loop.
  PBW_STAGE_GATHER,    // A column and a map.
  PBW_STAGE_FIELD,     // A SCAN, a map and the name.
  PBW_STAGE_KEYS,      // An ENTRIES.
  PBW_STAGE_INDEX,     // The container and the key.
  PBW_STAGE_CALL,      // The builtin's input and arguments.
  PBW_STAGE_CHOOSE,    // A map and a column, twice, that cover each row once.
  PBW_STAGE_BUILD,     // None: `term` as a value.
  PBW_STAGE_JOIN,      // Any separator: the parts of `term` as one string.
  PBW_STAGE_COLLECT,   // A map and a column.
  PBW_STAGE_COUNT,     // A map.
  PBW_STAGE_REDUCE,    // A map, a column, and the first state.
  PBW_STAGE_KEY,       // None: `term` as one scalar that is equal where the terms are.
} pbw_stage_kind;

typedef enum pbw_term_kind {
  PBW_TERM_COLUMN,
  PBW_TERM_ARRAY,
  PBW_TERM_OBJECT,  // Its parts are keys, which are constants, and values in turn.
  // Only while planning.
  PBW_TERM_TEXT,       // Strings in a row.
  PBW_TERM_SEVERAL,    // Results in a row.
  PBW_TERM_COLLECTED,  // An array of its one part's values in `subset`.
  PBW_TERM_STATE,      // That of a `reduce`.
} pbw_term_kind;

// A value for each row. Arrays and objects are kept apart until something needs them whole.
typedef struct pbw_term {
  uint8_t kind;
  uint8_t depth;
  pbw_stage_id rows;
  pbw_stage_id column;
  pbw_stage_id subset;  // Of a COLUMN, if known: the rows where it is true.
  pbw_shape shape;
  uint32_t count;
  const struct pbw_term** parts;
  const struct pbw_change* change;  // Of a STATE: what was read of it, and done with that.
} pbw_term;

struct pbw_batch;

typedef struct pbw_stage {
  uint8_t kind;
  bool is_needed;
  bool is_optional;   // Followed by "?".
  bool is_read;       // A VARIABLE that is more than passed on.
  bool may_multiply;  // Its map may lead to a row more than once.
  pbw_stage_id rows;
  pbw_stage_id inputs[4];
  union {
    const void* subject;
    const pbw_item* constant;
    const pbw_instruction* load;  // VARIABLE
    const pbw_builtin* builtin;   // Or NULL in a JOIN of plain strings.
    const pbw_field* field;
    pbw_projection* projection;
    const pbw_routes* routes;  // NULL for those of the loop itself.
  };
  const pbw_term* term;
  // Does the usual cases of a CALL itself. Or NULL.
  pbw_status (*kernel)(struct pbw_batch* batch, const struct pbw_stage* stage, pbw_view* values);
} pbw_stage;

enum { PBW_CHANGE_MAX_KEYS = 4 };

// `.[KEYS] |= (. // fallback) OPERATOR operand`, in a fold, for each of `rows`.
typedef struct pbw_change {
  const struct pbw_change* earlier;
  pbw_stage_id rows;
  pbw_stage_id map;  // To the rows of the results.
  uint32_t key_count;
  pbw_stage_id keys[PBW_CHANGE_MAX_KEYS];
  const pbw_item* fallback;    // Or NULL.
  const pbw_builtin* builtin;  // NULL to assign the operand.
  pbw_stage_id operand;
  // While planning.
  bool is_path;
  uint32_t operation_count;  // Of those on the state that went into it.
} pbw_change;

enum { PBW_FOLD_MAX_CHANGES = 16 };

// What becomes of the results. Whatever a sink cannot do, the machine does from `resume`.
typedef enum pbw_sink_kind {
  PBW_SINK_RESUME,
  PBW_SINK_YIELD,  // They are the query's results.
  PBW_SINK_APPEND,
  PBW_SINK_FOLD,
  PBW_SINK_DIGEST,
  PBW_SINK_EDIT,  // Each is a record of the source, to be written without the deleted fields.
} pbw_sink_kind;

typedef struct pbw_output_slot {
  uint32_t slot;
  const pbw_term* term;
} pbw_output_slot;

// A field that an edit deletes, or one on the way there. It comes after its parent.
typedef struct pbw_deletion {
  const pbw_field* field;
  pbw_stage_id column;
  uint32_t parent;  // From 1. 0 for the record.
  bool is_leaf;
} pbw_deletion;

enum { PBW_EDIT_MAX_FIELDS = 64 };

typedef struct pbw_operand_column {
  pbw_stage_id column;
  pbw_stage_id map;
} pbw_operand_column;

// Immutable, in its program's arena.
typedef struct pbw_plan {
  const pbw_instruction* loop;
  const pbw_stage* stages;
  uint32_t stage_count;
  const pbw_stage_id* variables;
  uint32_t variable_count;

  pbw_sink_kind sink;
  const pbw_instruction* resume;
  pbw_stage_id rows;
  pbw_stage_id map;        // From those to the source.
  const pbw_term* result;  // The register.
  const pbw_output_slot* slots;
  uint32_t slot_count;

  const pbw_change* changes;  // Of a FOLD, in order.
  uint32_t change_count;

  // A DIGEST has stages of its own after the others, and appends once it can digest no more.
  const pbw_digest* digest;
  uint32_t digest_stage_count;
  pbw_stage_id digested_rows;
  pbw_stage_id digested_map;  // To the source.
  const pbw_term* digested;
  pbw_stage_id key;                      // Or none.
  const pbw_operand_column* aggregated;  // For each of its aggregates, with a map to those rows.

  const pbw_deletion* deletions;
  uint32_t deletion_count;

  bool helps_one;  // It is quicker than the machine even for a batch of one.
} pbw_plan;

static inline bool pbw_stage_makes_rows(const pbw_stage* stage) {
  return stage->kind <= PBW_STAGE_MERGE;
}

// A term nests no deeper than this.
enum { PBW_TERM_MAX_DEPTH = 16 };

// Gives a plan to each loop that gains by one. It fails only for want of memory.
PBW_MUST_USE pbw_status pbw_plan_program(pbw_program* program, pbw_error** error);

// For people.
void pbw_explain_program(const pbw_program* program, pbw_out* out);

#endif
