// Running a type's summary query, and laying its result out as headings and tables, or as JSON.
#ifndef ENGINE_REPORT_SUMMARY_SUMMARY_H
#define ENGINE_REPORT_SUMMARY_SUMMARY_H

#include "engine/base/out.h"
#include "pbwalk/query.h"

typedef struct pbw_summary_source {
  const char* name;
  const pbw_type* type;
  const pbw_limits* limits;
  pbw_inputs inputs;
  bool has_records;  // The inputs are a stream's, or of several files.
  // Gives a cursor those inputs, with their context, and whatever else speeds it. Or NULL.
  void (*feed)(void* context, pbw_results* results);
  pbw_poll poll;
  pbw_warnings warnings;
  pbw_stream* const* stream;  // Where the latest of the inputs came from. Or NULL.
} pbw_summary_source;

typedef struct pbw_summary_style {
  bool json;
  bool names_source;  // JSON starts with the file and the type.
  bool indents;
  bool full;
  bool stats;  // For the caller: see figures.h.
  bool colour;
  pbw_speller speller;
} pbw_summary_style;

// Takes as many messages as the query asks for.
PBW_MUST_USE pbw_status pbw_summarise(const pbw_summary_source* source,
                                      const pbw_summary_style* style, pbw_out* out,
                                      pbw_error** error);

// The same for a stream, which also gets its columns if the query reads all of it.
PBW_MUST_USE pbw_status pbw_summarise_records(const pbw_summary_source* source,
                                              const pbw_summary_style* style, pbw_out* out,
                                              pbw_error** error);

// The same from a query that reads no message, but up to three arguments.
PBW_MUST_USE pbw_status pbw_summarise_from(const pbw_summary_source* source, const char* text,
                                           const pbw_argument* arguments, size_t count,
                                           const pbw_summary_style* style, pbw_out* out,
                                           pbw_error** error);

// Without its newline. `size` is that of the file, or 0.
void pbw_summary_write_title(pbw_out* out, const pbw_summary_source* source,
                             const pbw_summary_style* style, uint64_t size);

// Of a result that is an object of tables: lists of rows, which are lists of integers and strings.
PBW_MUST_USE pbw_status pbw_summary_write_tables(pbw_results* results,
                                                 const pbw_summary_style* style, pbw_out* out,
                                                 pbw_error** error);

#endif
