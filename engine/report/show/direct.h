// The fast way to show a small regular message, without colour: see format/common/direct.h.
//
// Whether a value stays on one line depends on its length. So the whole message is first spelt as
// one line, with a note of where each value lies in it, and the real lines are then cut from that.
#ifndef ENGINE_REPORT_SHOW_DIRECT_H
#define ENGINE_REPORT_SHOW_DIRECT_H

#include "engine/view/view.h"

// The column at which the lines of a message at that depth end. Past the width, deep levels still
// get some room.
static inline uint32_t pbw_show_width_at(uint32_t width, uint64_t depth) {
  enum { kLeastRoom = 40 };
  return (uint32_t)PBW_MAX(width, 2 * depth + kLeastRoom);
}

// Memory to work in, which is made on first use. Free it with free().
typedef struct pbw_draft pbw_draft;

// Writes all that follows the message's name, on a line that has `used` columns, and returns true.
// Or writes nothing.
bool pbw_show_directly(pbw_draft** draft, const pbw_reader* reader, pbw_out* out,
                       const pbw_view* message, uint32_t width, uint64_t depth, uint64_t used);

#endif
