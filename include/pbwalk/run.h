/* Jobs over many records and files, on several threads, with ordered output. Include <pbwalk.h>.
 *
 * What a job writes and reports is the same for any number of threads. Every callback is made on
 * the calling thread, in the order of the input. Options and jobs are borrowed for the call. */
#ifndef PBWALK_RUN_H
#define PBWALK_RUN_H

#include "pbwalk/check.h"
#include "pbwalk/inspect.h"
#include "pbwalk/query.h"
#include "pbwalk/stream.h"

/* ---- What all jobs share ---- */

#define PBW_ALL_CORES UINT32_MAX

/* How far a job has come. Members may be added at the end. */
typedef struct pbw_progress {
  size_t file; /* Counted from 0. */
  size_t file_count;
  uint64_t records; /* These three are of that file. */
  uint64_t bytes;
  uint64_t size; /* 0 if it is not known. */
} pbw_progress;

/* What a job reads instead of the file at a path, which is then only a name. Set at most one. */
typedef struct pbw_run_input {
  pbw_source source; /* Read once. The errno value ECANCELED stops the job as `poll` does. */
  const pbw_message* message;
} pbw_run_input;

typedef struct pbw_run_options {
  size_t struct_size;
  /* The inputs: files and folders, of which "-" is standard input, and how to open them; or else
   * a stream of yours, of which the job reads the rest. */
  const char* const* paths;
  size_t path_count;
  const pbw_stream_options* reading; /* Its warnings, poll and output are replaced by those here. */
  pbw_stream* stream;

  /* Where the job writes: an output, which stays yours to commit, or else a sink. An output's name
   * chooses the format where a job says so, and it is refused if it would destroy an input. */
  pbw_output* output;
  pbw_sink sink;
  bool to_terminal; /* Binary is refused, control characters are escaped, and JSON is indented. */
  bool colour;

  uint32_t threads; /* At most this many work at once. Default: only the calling one. */
  bool has_limit;   /* The job stops after `limit` messages. */
  uint64_t limit;

  pbw_warnings warnings;
  /* With this, a failure ends only its file: it is reported here and counted, and the call goes on
   * to return PBW_OK. Without, the call returns the first. */
  pbw_warnings failures;
  void (*progress)(void* context, const pbw_progress* progress); /* Called often. May be NULL. */
  void* progress_context;
  /* Asked between records, in a long query and while waiting. Gives PBW_ERROR_CANCELLED. */
  pbw_poll poll;
  const pbw_run_input* inputs; /* One for each path, or NULL. */
} pbw_run_options;

/* What a job came to. Set `struct_size`, and the job fills in the rest, also if it fails. */
typedef struct pbw_run_report {
  size_t struct_size;
  uint64_t failure_count; /* Those that went to `failures`. */
  uint64_t finding_count; /* Faults that were found, differences, or damaged places. */
  pbw_edit_report edits;
  int halt_status;   /* As pbw_results_has_halted gives it. */
  bool is_last_true; /* Of a query: it had a last result, and that was neither false nor null. */
} pbw_run_report;

/* ---- The jobs. `report` may be NULL. ---- */

typedef struct pbw_query_job {
  size_t struct_size;
  pbw_bytes text; /* Compiled for each type that the inputs have. */
  const pbw_query_options* options;
  /* Without a format and `raw`, the output's name picks one for messages and objects. */
  const pbw_print_options* print;
  pbw_framing framing; /* Of binary results. Default: as the output's name says, or the input's. */
  bool explain;        /* Instead of results: pbw_query_explain, for the type of the first input. */
  const char* envelope; /* Likewise, and as in pbw_writer_options. */
  const char* columns;  /* Of CSV and TSV, as in pbw_arrow_options. */
  bool raw_cells;       /* Otherwise text that looks like a formula gets an apostrophe. */
} pbw_query_job;

/* Prints the results for each message. `inputs` draws on all the files as one sequence. */
PBW_API pbw_status pbw_run_query(const pbw_run_options* options, const pbw_query_job* job,
                                 pbw_run_report* report, pbw_error** error);

typedef struct pbw_convert_job {
  size_t struct_size;
  /* What is AUTO follows the output's name. Beyond that, records keep their framing in binary,
   * become lines in JSON, and follow a comment each in text. */
  pbw_format format;
  pbw_framing framing;
  pbw_compression compression;
  const pbw_json_write_options* json; /* For JSON and YAML. Losses go to the warnings. */
  bool has_indent;                    /* Its indent holds even if it is 0, and on a terminal. */
  bool omit_unknown;                  /* Only for text. */
  bool partial;                       /* Required fields may be missing. */
  const char* envelope;               /* As in pbw_writer_options. The input's is not kept. */
  /* For one message, in binary. Moves the values of tensors of 1 KiB or more to this file, which is
   * in or below the folder of the output, and is committed or discarded with that. */
  const char* external_data;
  bool inline_data;    /* Moves external values into the message. */
  const char* columns; /* These two are as in pbw_query_job. */
  bool raw_cells;
  bool readable; /* Only for text. As in pbw_text_write_options. */
} pbw_convert_job;

/* Writes each message in another format. The output may replace an input, unless that would lose a
 * record or a field. */
PBW_API pbw_status pbw_run_convert(const pbw_run_options* options, const pbw_convert_job* job,
                                   pbw_run_report* report, pbw_error** error);

typedef struct pbw_edit_job {
  size_t struct_size;
  pbw_bytes text;
  const pbw_query_options* options; /* `is_edit` is implied. */
  bool in_place; /* Replaces each file. Otherwise there is one input, which the output may replace.
                  */
  bool drop_comments; /* As in pbw_edit_options. */
  bool no_rules;      /* Likewise. */
  bool full;          /* Likewise. */
  bool keep_unknown;  /* Likewise. The job opens its inputs as that needs. */
  bool diff;          /* Likewise. It takes any number of inputs, and replaces none. */
} pbw_edit_job;

/* As pbw_stream_edit, and warns of an edit that drops records or changes nothing. */
PBW_API pbw_status pbw_run_edit(const pbw_run_options* options, const pbw_edit_job* job,
                                pbw_run_report* report, pbw_error** error);

/* On one file. Borrowed for the callback. Members may be added at the end. */
typedef struct pbw_verdict {
  const char* name;
  bool is_complete;     /* Otherwise the file did not open, or a failure ended the check. */
  const pbw_type* type; /* NULL if only the framing could be checked. */
  pbw_framing framing;
  pbw_check_report report;
  uint64_t finding_count; /* Of the rules, also those that `findings` was not told of. */
} pbw_verdict;

typedef struct pbw_check_job {
  size_t struct_size;
  bool strict;         /* Each remark and finding counts as a fault. */
  pbw_warnings faults; /* Told of the first fault of each bad record. */
  void (*conclude)(void* context, const pbw_verdict* verdict); /* After each file. May be NULL. */
  void* context;
  bool json;           /* Instead of the callbacks, writes an object on a line for each file. */
  pbw_speller speller; /* For the advice in that. */
  /* Told of what the rules of hints find in messages that have no fault: of the first 20 in each
   * file, or with `full` of all. A rule that fails is a warning, or with `strict` a failure. */
  pbw_warnings findings;
  bool full;
  bool no_rules;
  bool finite; /* Each tensor that holds a NaN or an infinity is a fault. */
} pbw_check_job;

/* As pbw_stream_check. The limit is for each file. */
PBW_API pbw_status pbw_run_check(const pbw_run_options* options, const pbw_check_job* job,
                                 pbw_run_report* report, pbw_error** error);

typedef struct pbw_summary_job {
  size_t struct_size;
  bool json;           /* An object for each file, instead of headings and tables. */
  bool full;           /* Lists every row, and shortens no text. */
  pbw_speller speller; /* For the limit, if a title names it. */
  bool total;          /* One summary of all the files, which must hold one type. */
  bool names_files;    /* JSON starts with the file and its type even if there is only one. */
  bool stats;          /* Adds what the query `stats` gives for each tensor. */
} pbw_summary_job;

/* Runs pbw_type_summary on each file. The limit is for each, unless there is one total. */
PBW_API pbw_status pbw_run_summary(const pbw_run_options* options, const pbw_summary_job* job,
                                   pbw_run_report* report, pbw_error** error);

/* As pbw_message_show, with a title for each message. `salvage` also passes over damaged framing.
 */
PBW_API pbw_status pbw_run_show(const pbw_run_options* options, const pbw_show_options* job,
                                pbw_run_report* report, pbw_error** error);

/* As pbw_bytes_write_raw, for each record, after a comment with its number. */
PBW_API pbw_status pbw_run_raw(const pbw_run_options* options, pbw_run_report* report,
                               pbw_error** error);

/* Writes a .proto file under which the messages of all the paths, in binary or else in text, have
 * no unknown field. Its first message is "Root". It warns of what cannot be declared, and returns
 * any failure. */
PBW_API pbw_status pbw_run_infer(const pbw_run_options* options, pbw_run_report* report,
                                 pbw_error** error);

/* As pbw_stream_diff, for two paths. With `quiet` it writes nothing, and stops at the first. If
 * one input is a message, the other is read as its type, unless `reading` says how to find one. */
PBW_API pbw_status pbw_run_diff(const pbw_run_options* options, const pbw_diff_options* job,
                                bool quiet, pbw_run_report* report, pbw_error** error);

/* As pbw_stream_measure, for one input. It writes nothing, and returns any failure. */
PBW_API pbw_status pbw_run_size(const pbw_run_options* options, const pbw_measure_options* job,
                                pbw_sizes** sizes, pbw_error** error);

/* ---- Results as values, for a binding. One thread at a time, which may change. ---- */

typedef struct pbw_batches pbw_batches;

/* Starts to run the query on `message` or, if that is NULL, on each message of the inputs. With a
 * NULL query, the messages are the results. All that the options point to must outlive the handle.
 * On several threads it reads ahead between calls, so a stream of yours is then its alone, and
 * the child of a fork cannot go on with it. */
PBW_API pbw_status pbw_batches_open(const pbw_run_options* options, const pbw_query* query,
                                    const pbw_message* message, pbw_batches** batches,
                                    pbw_error** error);

/* Before the first batch: opens the first input that is not empty, to tell its type and framing.
 * Empty ones then hold no records if that has some. It is borrowed until the first batch. */
PBW_API pbw_status pbw_batches_sample(pbw_batches* batches, const pbw_stream** sample,
                                      pbw_error** error);

/* Gives a query to batches that have none, for the messages that are left. On several threads, that
 * is possible only before the first batch. */
PBW_API pbw_status pbw_batches_set_query(pbw_batches* batches, const pbw_query* query,
                                         pbw_error** error);

/* Works or waits until there are results, and stores how many; or gives PBW_END. A failure comes
 * after the results before it. It ends a query, but messages go on as with pbw_stream_next. */
PBW_API pbw_status pbw_batches_next(pbw_batches* batches, size_t* count, pbw_error** error);

/* The batch's next value, in the order of pbw_results_read, or NULL after the last. It neither
 * waits nor fails. A message is yours to release; the rest is borrowed until the next batch. */
PBW_API const pbw_value* pbw_batches_read(pbw_batches* batches);

/* Stops its threads, and releases the messages that were not read. */
PBW_API void pbw_batches_free(pbw_batches* batches);

/* ---- Saving messages of yours. One thread at a time. ---- */

/* A file of messages of one type, which appears whole or not at all. */
typedef struct pbw_file_writer pbw_file_writer;

typedef struct pbw_file_writer_options {
  size_t struct_size;
  const pbw_writer_options* writing; /* What is AUTO there follows the name. */
  /* Where neither says: PBW_FRAMING_SINGLE, which is the default, or a framing for binary records.
   * JSON records are then lines. */
  pbw_framing usual_framing;
  pbw_warnings warnings; /* As in pbw_output_options, and of external data that is left behind. */
  pbw_poll poll;         /* A write that it stops fails with the errno value ECANCELED. */
  pbw_sink sink;         /* Takes the bytes as they come, and the path is then only a name. */
  uint64_t split;        /* As in pbw_output_options. */
  /* These two are as in pbw_convert_job, for one message. */
  const char* external_data;
  bool inline_data;
} pbw_file_writer_options;

/* The contexts, the strings and `losses` must live as long as the writer. */
PBW_API pbw_status pbw_file_writer_open(const char* path, const pbw_file_writer_options* options,
                                        pbw_file_writer** writer, pbw_error** error);

/* PBW_ERROR_TYPE for a message of another type than the first, and PBW_ERROR_ARGUMENT if the file
 * holds its external data. Warns if it replaces the message's own file, and that has comments. */
PBW_API pbw_status pbw_file_writer_write(pbw_file_writer* writer, const pbw_message* message,
                                         pbw_error** error);

/* Puts the file in place, and frees the writer, also on failure. The file that the messages were
 * read from is not replaced if it has changed since (PBW_ERROR_STALE), or if the format drops their
 * unknown fields, or it would lose envelopes or records that were not read (PBW_ERROR_DATA). Nor is
 * a file of their schema (PBW_ERROR_ARGUMENT). */
PBW_API pbw_status pbw_file_writer_commit(pbw_file_writer* writer, pbw_error** error);

/* Frees the writer and leaves the path as it was. */
PBW_API void pbw_file_writer_discard(pbw_file_writer* writer);

#endif
