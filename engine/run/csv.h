// The job that writes a table as CSV or TSV, on behalf of `convert` and `query`.
#ifndef ENGINE_RUN_CSV_H
#define ENGINE_RUN_CSV_H

#include "engine/run/run.h"

typedef struct pbw_csv_job {
  pbw_format format;
  pbw_compression compression;
  pbw_bytes query;  // No data for the messages themselves.
  const pbw_query_options* query_options;
  const char* columns;
  bool raw_cells;
  const char* other_option;  // One that was given and is for another format, or NULL.
} pbw_csv_job;

// CSV or TSV if that is the format, or if it is AUTO and the output's name says so. Else AUTO.
pbw_format pbw_table_format(const pbw_run_options* options, pbw_format format);

// For a job that writes another format.
PBW_MUST_USE pbw_status pbw_refuse_table_options(const char* columns, bool raw_cells,
                                                 pbw_error** error);

PBW_MUST_USE pbw_status pbw_run_csv(const pbw_run_options* options, const pbw_csv_job* job,
                                    pbw_run_report* report, pbw_error** error);

#endif
