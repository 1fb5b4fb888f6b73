// Values as JSON, as text and in binary. A failure of `out` is left for pbw_out_finish.
#ifndef ENGINE_QUERY_PRINT_H
#define ENGINE_QUERY_PRINT_H

#include "engine/format/json_writer.h"
#include "engine/query/machine.h"
#include "engine/query/number.h"

// One result, as pbw_results_print does.
PBW_MUST_USE pbw_status pbw_item_print(pbw_machine* machine, pbw_out* out, const pbw_item* item,
                                       const pbw_print_options* options);

// `tojson` and `tostring`, in place.
PBW_MUST_USE pbw_status pbw_item_to_json(pbw_machine* machine, pbw_item* item);
PBW_MUST_USE pbw_status pbw_item_to_string(pbw_machine* machine, pbw_item* item);

#endif
