// Where a planned loop gets its values, a portion at a time.
//
// Inputs are looked at before they are taken. One becomes a message, and the latest input, only
// when the machine or a result needs it, and those before it are then passed over.
#ifndef ENGINE_QUERY_MACHINE_SOURCE_H
#define ENGINE_QUERY_MACHINE_SOURCE_H

#include "engine/query/machine/machine.h"
#include "engine/records/lookahead.h"

enum { PBW_PORTION_MAX = 256 };

typedef struct pbw_portion {
  pbw_view values[PBW_PORTION_MAX];
  uint32_t count;
  pbw_bytes bytes;
  pbw_bytes readable;
  size_t trailer;  // How far each record's frame goes on after it.
} pbw_portion;

// With up to `most` records. False if there are none.
bool pbw_portion_fill(pbw_portion* portion, pbw_lookahead* ahead, uint32_t most);
// Takes the page faults of later portions, which would keep every thread waiting for the one that
// fills them.
void pbw_portion_touch_ahead(const pbw_portion* portion);
// Has the stream, which is at row `from`, pass the rows up to `to`.
void pbw_portion_pass(const pbw_portion* portion, pbw_stream* stream, uint32_t from, uint32_t to);

typedef enum pbw_loop_source_kind {
  PBW_FROM_LIST,
  PBW_FROM_INPUTS,
  PBW_FROM_ONE
} pbw_loop_source_kind;

typedef struct pbw_loop_source {
  pbw_loop_source_kind kind;
  uint32_t portion_size;  // It starts small, in case only the first results are wanted.
  uint32_t largest_portion;
  pbw_cursor cursor;  // After a fault it is left just before it.
  pbw_bytes list;
  pbw_reader reader;
  pbw_lookahead ahead;
  bool is_ahead;
  bool is_shared;  // By threads.

  pbw_item owner;  // The list, the one value, or the input that was taken last.
  uint32_t taken;  // How many inputs of the current portion.
  uint64_t expected_input_count;
  uint64_t expected_record;
} pbw_loop_source;

// Takes over `owner`.
void pbw_loop_source_open(pbw_loop_source* self, pbw_machine* machine, pbw_loop_source_kind kind,
                          pbw_item owner, uint32_t largest_portion);
void pbw_loop_source_close(pbw_loop_source* self);

// False if no more can be had without taking an input.
bool pbw_loop_source_fill(pbw_loop_source* self, pbw_portion* portion);
// After that, a portion of the one next value. PBW_END if there is none.
PBW_MUST_USE pbw_status pbw_loop_source_fill_one(pbw_loop_source* self, pbw_machine* machine,
                                                 pbw_portion* portion);

// Takes the inputs up to that row, which is not before any that was taken.
PBW_MUST_USE pbw_status pbw_loop_source_reach(pbw_loop_source* self, pbw_machine* machine,
                                              const pbw_portion* portion, uint32_t row);
// The same, and makes an item of a view into that row.
PBW_MUST_USE pbw_status pbw_loop_source_hold(pbw_loop_source* self, pbw_machine* machine,
                                             const pbw_portion* portion, uint32_t row,
                                             const pbw_view* value, pbw_item* item);
// Whether others have taken inputs since, so that what was looked at is not what comes next.
bool pbw_loop_source_is_overtaken(const pbw_loop_source* self, const pbw_machine* machine);

#endif
