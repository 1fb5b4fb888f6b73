/* Reports as values, for a binding. Include <pbwalk.h>.
 *
 * Each call gives what the report's JSON holds, key for key, with integers exact. It ignores the
 * output, sink and failures of its options: the first failure ends it. A report may take up to
 * `max_memory`. Free the result, which depends on nothing else. */
#ifndef PBWALK_DATA_H
#define PBWALK_DATA_H

#include "pbwalk/compat.h"
#include "pbwalk/reflect.h"
#include "pbwalk/run.h"

typedef struct pbw_data pbw_data;

/* A list with what pbw_run_summary writes for each input. */
PBW_API pbw_status pbw_data_summary(const pbw_run_options* options, const pbw_summary_job* job,
                                    pbw_data** data, pbw_error** error);

/* A list with the verdict of pbw_run_check on each input. A fault is no failure. */
PBW_API pbw_status pbw_data_check(const pbw_run_options* options, const pbw_check_job* job,
                                  pbw_data** data, pbw_error** error);

/* The list of the differences that pbw_run_diff finds. */
PBW_API pbw_status pbw_data_diff(const pbw_run_options* options, const pbw_diff_options* job,
                                 pbw_data** data, pbw_error** error);

/* What pbw_run_size measures. `depth` is as in pbw_sizes_write_options. */
PBW_API pbw_status pbw_data_size(const pbw_run_options* options, const pbw_measure_options* job,
                                 uint32_t depth, pbw_data** data, pbw_error** error);

/* The list of the changes. */
PBW_API pbw_status pbw_data_changes(const pbw_schema_changes* changes, pbw_data** data,
                                    pbw_error** error);

/* The symbol that pbw_outline_reach finds, as in pbw_symbol_write_json; or with a NULL name, a list
 * of all the files. */
PBW_API pbw_status pbw_data_describe(const pbw_outline* outline, const char* name, pbw_data** data,
                                     pbw_error** error);

/* The next value, in the order of pbw_results_read, or NULL after the last. It is NULL, BOOL, INT,
 * UINT (above INT64_MAX), DOUBLE, STRING (valid UTF-8), LIST or MAP, and holds until the next call;
 * its string lives as long as the data. One thread at a time. */
PBW_API const pbw_value* pbw_data_read(pbw_data* data);

/* Also ends the life of its strings. */
PBW_API void pbw_data_free(pbw_data* data);

#endif
