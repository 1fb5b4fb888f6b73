/* Queries and edits, in the language of jq.
 *
 * A query is compiled once. It is immutable, and any number of threads may run it at once, each
 * with a pbw_results of its own. */
#ifndef PBWALK_QUERY_H
#define PBWALK_QUERY_H

#include "pbwalk/schema.h"

typedef struct pbw_message pbw_message;
typedef struct pbw_stream pbw_stream;
typedef struct pbw_value pbw_value;
typedef struct pbw_query pbw_query;
typedef struct pbw_results pbw_results;

/* ---- Compiling ---- */

/* The value of `$name`: a string, or with `is_json` the text of any JSON value. With a NULL name,
 * it is the next of `$ARGS.positional`. */
typedef struct pbw_argument {
  const char* name;
  const char* data;
  size_t size;
  bool is_json;
} pbw_argument;

/* Nothing here needs to outlive the call, except the context of `log` and the data of `arrays`. */
typedef struct pbw_query_options {
  size_t struct_size;
  const char* name; /* Of the expression, for errors. Default "<query>". */
  const pbw_argument* arguments;
  size_t argument_count;
  const pbw_limits* limits; /* For compiling and for each run. May be NULL. */
  bool no_hints;
  bool null_input; /* The input is null, as with jq -n; the type is that of `inputs`. */
  /* For pbw_results_edit: an object added to a message, and `walk` or `map_values` over one, then
   * give a message, which keeps its unknown fields, instead of an object. */
  bool is_edit;
  /* What `$ENV` and `env` hold: "NAME=VALUE" strings and then NULL, such as `environ`. Without it,
   * a query that uses them does not compile. */
  const char* const* environment;
  /* Where `debug`, `stderr` and `halt_error` write, on the thread that runs the query. Without it
   * the first two do not compile, and the third fails with PBW_ERROR_QUERY. */
  pbw_sink log;
  bool unset_as_default; /* A scalar or enum that is not set reads as its default, not as null. */
  bool unwrap;           /* Each result goes through the builtin `unwrap`. */
  bool slurp;            /* The input is an array of all `inputs`. Start it on null. */
  bool no_plan;          /* It runs one value at a time: slower, with the same outcome. */
  /* More arguments, whose data is a NumPy .npy file and must outlive the query. Each reads as a
   * flat array, and sets the shape of a tensor whose `elements` it is assigned to. */
  const pbw_argument* arrays;
  size_t array_count;
} pbw_query_options;

/* Compiles an expression for messages of `type`, and keeps the type's schema alive. Names are
 * checked wherever the type shows what they apply to. With `type` NULL they are checked as the
 * query runs, on messages of any type. Errors have a line and a column. */
PBW_API pbw_status pbw_query_compile(const pbw_type* type, const char* text, size_t size,
                                     const pbw_query_options* options, pbw_query** query,
                                     pbw_error** error);
/* Adds a reference and returns the query. */
PBW_API pbw_query* pbw_query_retain(const pbw_query* query);
/* A cursor holds a reference of its own. Any thread. */
PBW_API void pbw_query_release(pbw_query* query);
/* Whether it calls `input` or `inputs`, so that one run must see a whole stream. */
PBW_API bool pbw_query_reads_inputs(const pbw_query* query);

/* Whether it logs or halts, so that its runs on several messages must be made in their order. */
PBW_API bool pbw_query_has_effects(const pbw_query* query);

/* Writes, for people, which of its loops run in batches and what each does to one. */
PBW_API pbw_status pbw_query_explain(const pbw_query* query, const pbw_sink* sink,
                                     pbw_error** error);

/* The query that summarises messages of the type: the one that its hints give, else a generic one.
 * Run it on the first message, with the others as `inputs`; it gives one object. The text lives as
 * long as the schema. */
PBW_API const char* pbw_type_summary(const pbw_type* type);

/* ---- Running. A pbw_results and the messages it reads belong to one thread at a time. ---- */

/* A cursor over the results of a query, to be started any number of times. */
PBW_API pbw_status pbw_results_new(const pbw_query* query, pbw_results** results,
                                   pbw_error** error);
/* Ends any run. Messages that pbw_results_read gave stay valid. */
PBW_API void pbw_results_free(pbw_results* results);

/* Where `input` and `inputs` get messages. `next` gives a message for the cursor to release, or
 * PBW_END, or an error. */
typedef struct pbw_inputs {
  pbw_status (*next)(void* context, pbw_message** message, pbw_error** error);
  void* context;
} pbw_inputs;

/* The context must live while the cursor runs. NULL means no more messages. */
PBW_API void pbw_results_set_inputs(pbw_results* results, const pbw_inputs* inputs);
/* The same, with the messages of a stream. */
PBW_API void pbw_results_set_stream(pbw_results* results, pbw_stream* stream);

/* During a long run, `should_stop` is asked every few milliseconds, and true ends the run with
 * PBW_ERROR_CANCELLED. It may be NULL. It must not use the cursor or its messages. */
PBW_API void pbw_results_set_poll(pbw_results* results, bool (*should_stop)(void* context),
                                  void* context);

/* Told, once from now on, of a null that is compared in place of a declared default, and of a
 * condition that is true although it is a message that holds false. NULL means no warnings. */
PBW_API void pbw_results_set_warnings(pbw_results* results, const pbw_warnings* warnings);

/* Ends any run and begins one on the message, or on null if that is NULL. The run keeps the message
 * alive until it ends. If the message is edited meanwhile, calls fail with PBW_ERROR_STALE. */
PBW_API pbw_status pbw_results_start(pbw_results* results, const pbw_message* message,
                                     pbw_error** error);
/* Moves to the next result. PBW_END after the last, or an error, ends the run. */
PBW_API pbw_status pbw_results_next(pbw_results* results, pbw_error** error);

/* Whether the latest run ended by `halt` or `halt_error`, which ask that no other be made. `status`
 * receives the exit status that they ask for. */
PBW_API bool pbw_results_has_halted(const pbw_results* results, int* status);

/* ---- The current result ---- */

/* What it is. An array is PBW_KIND_LIST, and an object is PBW_KIND_MAP. */
PBW_API pbw_kind pbw_results_kind(const pbw_results* results);
/* False for null and false, as in a condition. */
PBW_API bool pbw_results_is_true(const pbw_results* results);

/* Takes the result apart, one value a call, depth first; PBW_END after the last.
 *   PBW_KIND_LIST     `size` elements follow.
 *   PBW_KIND_MAP      `size` pairs follow: a key, then its value.
 *   PBW_KIND_MESSAGE  `*message` is a new message, yours to release. Editing it changes nothing
 *                     else, and it stays valid after the run.
 * Otherwise `*message` is NULL. Strings and bytes are borrowed until the next pbw_results_next or
 * pbw_results_start. Nesting beyond twice `max_depth` is PBW_ERROR_LIMIT. */
PBW_API pbw_status pbw_results_read(pbw_results* results, pbw_value* value, pbw_message** message,
                                    pbw_error** error);

typedef struct pbw_print_options {
  size_t struct_size;
  /* JSON, the default, prints anything. Text prints a message in the text format, a scalar as it
   * stands there, and each element of a list. Binary writes a message, bytes or a string, and hex
   * and base64 write the same on a line. PBW_FORMAT_NPY writes a tensor or an array of numbers. */
  pbw_format format;
  uint32_t indent; /* Of JSON: spaces a level, up to 16. 0 writes one line. */
  bool use_tabs;   /* `indent` counts tabs. */
  bool sort_keys;
  bool colour;
  bool raw;        /* A string, or what JSON would show as one, has no quotes or escapes. */
  bool printable;  /* For a terminal: raw strings keep tabs and newlines, but no other control. */
  bool no_newline; /* Otherwise JSON and text end in one. */
} pbw_print_options;

/* After a failure the sink may have received a part of the output. */
PBW_API pbw_status pbw_results_print(pbw_results* results, const pbw_print_options* options,
                                     const pbw_sink* sink, pbw_error** error);
/* Prints every further result, to the end of the run: faster than a loop. PBW_OK at the end. */
PBW_API pbw_status pbw_results_print_all(pbw_results* results, const pbw_print_options* options,
                                         const pbw_sink* sink, pbw_error** error);

/* ---- Editing. The expression gives one message of the input's type, or none to drop it. ---- */

/* What edits did. Start from a zeroed one; calls add to it. */
typedef struct pbw_edit_report {
  uint64_t matched; /* Places that were assigned, updated or deleted. */
  uint64_t changed; /* Messages that came out different. */
  uint64_t dropped; /* Messages for which the expression gave nothing. */
  uint64_t kept;    /* Messages for which it gave one, changed or not. */
} pbw_edit_report;

/* Runs the query on the message, which stays as it is, and writes the result in binary. Whatever
 * the edit does not touch is copied byte for byte. Nothing is written unless the edit is valid.
 * `report` may be NULL. */
PBW_API pbw_status pbw_results_edit(pbw_results* results, const pbw_message* message,
                                    const pbw_sink* sink, pbw_edit_report* report,
                                    pbw_error** error);
/* The same, into a new message that is yours to release; NULL if the message was dropped. */
PBW_API pbw_status pbw_results_edit_message(pbw_results* results, const pbw_message* message,
                                            pbw_message** edited, pbw_edit_report* report,
                                            pbw_error** error);

/* The same, with a cursor of its own, which has no warnings or poll. */
PBW_API pbw_status pbw_message_edit(const pbw_message* message, const pbw_query* query,
                                    pbw_message** edited, pbw_edit_report* report,
                                    pbw_error** error);

typedef struct pbw_edit_options {
  size_t struct_size;
  /* Where the output will be, to warn of external tensor data that is not there. May be NULL. */
  const char* output_path;
  pbw_warnings warnings;
  /* A changed message in text, JSON or YAML is printed anew. Otherwise only what changes is. */
  bool drop_comments;
  bool has_max_records; /* Only the first `max_records` messages are read and written. */
  uint64_t max_records;
  /* Without it, there is a warning of each finding of the hints' rules, and each fault of a tensor,
   * that the edit caused: of the first 20, or with `full` of all. */
  bool no_rules;
  bool full;
  /* In a stream that was opened with `ignore_unknown`, what that skips stays in place. Otherwise a
   * message that changes loses it. */
  bool keep_unknown;
  /* The sink gets a unified diff instead of the result. Binary is compared as readable text. */
  bool diff;
} pbw_edit_options;

/* Edits each remaining message of the stream, and writes them in its format, framing and
 * compression. With the sink of a pbw_output, a file may be replaced by its own edit. */
PBW_API pbw_status pbw_stream_edit(pbw_stream* stream, const pbw_query* query,
                                   const pbw_edit_options* options, const pbw_sink* sink,
                                   pbw_edit_report* report, pbw_error** error);

#endif
