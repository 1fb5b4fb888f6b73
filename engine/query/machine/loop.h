// A planned loop, as one of the machine's choices. It runs its plan on batches of values, and gives
// the machine their results, or else each value that the plan cannot do.
#ifndef ENGINE_QUERY_MACHINE_LOOP_H
#define ENGINE_QUERY_MACHINE_LOOP_H

#include "engine/query/machine/machine.h"
#include "engine/query/plan/plan.h"

// In fewer bytes than this, a list has too few elements to repay a batch.
enum { PBW_LONG_LIST = 64 };

// Makes a LOOP of a choice of a LIST or of INPUTS, or of a FORK with the query's input, if the plan
// suits the values at hand.
PBW_MUST_USE pbw_status pbw_loop_start(pbw_machine* machine, pbw_choice* choice,
                                       const pbw_plan* plan);
// As pbw_choice_advance. It may also say where to go on.
PBW_MUST_USE pbw_status pbw_loop_advance(pbw_machine* machine, pbw_choice* choice,
                                         const pbw_instruction** next);
// Keeps its memory for the next time.
void pbw_loop_end(pbw_machine* machine, pbw_loop* loop);
void pbw_loops_free(pbw_machine* machine);

#endif
