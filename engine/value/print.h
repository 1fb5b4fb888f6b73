// Values as JSON, as text and in binary. A failure of `out` is left for pbw_out_finish.
#ifndef ENGINE_VALUE_PRINT_H
#define ENGINE_VALUE_PRINT_H

#include "engine/format/json/writer.h"
#include "engine/value/number.h"
#include "engine/value/runtime.h"

// One result, as pbw_results_print does.
PBW_MUST_USE pbw_status pbw_item_print(pbw_runtime* runtime, pbw_out* out, const pbw_item* item,
                                       const pbw_print_options* options);

// The same as compact JSON, for a table. It adds the number of unknown fields to `*dropped`.
PBW_MUST_USE pbw_status pbw_item_print_cell(pbw_runtime* runtime, pbw_out* out,
                                            const pbw_item* item, bool is_raw, uint64_t* dropped);

// `tojson` and `tostring`, in place.
PBW_MUST_USE pbw_status pbw_item_to_json(pbw_runtime* runtime, pbw_item* item);
PBW_MUST_USE pbw_status pbw_item_to_string(pbw_runtime* runtime, pbw_item* item);

#endif
