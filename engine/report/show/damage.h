// Tells the readable records of a message from the damaged ones, one level at a time.
#ifndef ENGINE_REPORT_SHOW_DAMAGE_H
#define ENGINE_REPORT_SHOW_DAMAGE_H

#include "engine/view/view.h"

typedef struct pbw_damage {
  const char* at;          // The start of the record.
  const pbw_field* field;  // Or NULL.
  // What can still be read of the field: a message that is cut or damaged in turn, or the start of
  // bytes. Or NULL.
  pbw_view remains;
  pbw_bytes run;  // Instead, the whole values of a packed run. Or no data.
  size_t lost;    // Bytes of the message that cannot be read, if there are no remains.
  const char* reason;
  bool is_cut;       // The input ends in it; `at` is then that end.
  uint64_t missing;  // Bytes that the record lacks, where that is known.
} pbw_damage;

typedef PBW_VECTOR(pbw_damage) pbw_damages;

// Leaves in `message` only its sound records, whose submessages may yet be damaged inside. The
// damage is put in reader->scratch.
PBW_MUST_USE pbw_status pbw_set_damage_aside(pbw_reader* reader, pbw_view* message,
                                             pbw_damages* damages);

#endif
