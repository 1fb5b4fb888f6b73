// What the commands share: options, reporting, schemas and output.
#ifndef TOOLS_CLI_CLI_H
#define TOOLS_CLI_CLI_H

#include "pbwalk.h"

typedef enum cli_exit { CLI_SUCCESS = 0, CLI_NEGATIVE = 1, CLI_FAILURE = 2 } cli_exit;

// ---- Commands ----

typedef struct cli_option {
  const char* name;      // Without the dashes. "-" and "_" in it are interchangeable.
  char letter;           // Or 0.
  const char* operands;  // A word for each value it takes, as in "FILE" or "NAME VALUE"; or NULL.
  const char* help;      // NULL for one that is parsed only to say why it does not apply.
} cli_option;

// The groups of shared options that a command accepts.
enum {
  CLI_SCHEMA_OPTIONS = 1,  // --schema, --proto_path
  CLI_INPUT_OPTIONS = 2,   // --type, --from, --framing, --envelope, --limit and the like
  CLI_HINT_OPTIONS = 4,    // --hints, --no-hints
  CLI_OUTPUT_OPTION = 8,   // --output
  CLI_JOBS_OPTION = 16,    // --jobs
};

#define CLI_MISSING_IMPORTS_OPTION \
  {"allow-missing-imports", 0, NULL, "Read on without the imports that are not found"}

#define CLI_SPLIT_OPTION \
  {"split", 0, "N", "Start a new file after N results; %d in the name is its number"}

typedef struct cli cli;

typedef struct cli_command {
  const char* name;
  const char* operands;       // "EXPR [FILE...]"
  const char* summary;        // One line.
  const char* description;    // Examples and then paragraphs for --help, wrapped at 80 columns.
  const char* json_keys;      // What --to json writes, for the end of --help; or NULL.
  unsigned shared_options;    // The limits are accepted everywhere.
  const cli_option* options;  // Its own, which replace shared ones. Ended by a zeroed one; or NULL.
  bool expands_at_files;      // An argument @FILE stands for the lines of that file.
  bool writes_folder;         // Its own --output names one, and results go to standard output.
  cli_exit (*run)(cli* self);
} cli_command;

// ---- One invocation ----

// An option as it was given.
typedef struct cli_setting {
  const cli_option* option;
  const char* values[2];
  size_t operands_before;
} cli_setting;

typedef struct cli_list {
  const char** items;
  size_t count;
} cli_list;

struct cli {
  const cli_command* command;
  cli_list operands;
  cli_setting* settings;  // In the order given.
  size_t setting_count;

  // The shared options, checked.
  cli_list schema_paths;
  cli_list include;  // Also split at ":".
  cli_list hint_paths;
  bool no_hints;          // Also set for a command without CLI_HINT_OPTIONS.
  const char* type_name;  // Or NULL.
  pbw_format from;
  pbw_framing framing;
  uint64_t limit;  // UINT64_MAX if none.
  bool skip_corrupt;
  bool ignore_unknown;
  uint64_t jobs;  // 0 for one a core.
  pbw_limits limits;
  const char* output_path;  // Or NULL.
  uint64_t split;           // Or 0.

  bool to_terminal;       // Results go to one.
  bool colour;            // And it wants colour.
  pbw_warnings warnings;  // Prints to standard error.
  pbw_output* output;     // Put in place when the command returns, unless it failed or halted.
  bool has_halted;

  // Private.
  cli_list strings;
  cli_exit status;
  pbw_schema* schema;
  pbw_writer* writer;
  pbw_display_filter display;
  pbw_sink display_sink;
};

// Whether the option was given, and its last value or NULL.
bool cli_flag(const cli* self, const char* name);
const char* cli_value(const cli* self, const char* name);
// Stores the values of a repeatable option, and returns how many there are. `values` has room for
// all the settings.
size_t cli_values(const cli* self, const char* name, const char** values);
// Each leaves `value` alone if the option was not given, and reports and returns false if it is
// bad.
bool cli_count(const cli* self, const char* name, uint64_t* value);
bool cli_positive(const cli* self, const char* name, uint64_t* value);
bool cli_range(const cli* self, const char* name, uint64_t ends[2]);
bool cli_fraction(const cli* self, const char* name, double* value);
bool cli_indent(const cli* self, uint32_t* value);
// `choices` ends in NULL; `value` becomes the index.
bool cli_choice(const cli* self, const char* name, const char* const* choices, int* value);
// The same for an enum of the library's, with a function such as pbw_format_name.
typedef const char* cli_namer(int value);
bool cli_named(const cli* self, const char* name, cli_namer* name_of, unsigned* value);

// The format of --to, which may also be one of `others`, which end in a zeroed one.
typedef struct cli_format {
  const char* name;
  pbw_format format;
} cli_format;
#define CLI_TABLE_FORMATS \
  {"csv", PBW_FORMAT_CSV}, { "tsv", PBW_FORMAT_TSV }
bool cli_output_format(const cli* self, const cli_format* others, pbw_format* format);

#define CLI_TABLE_OPTIONS                                        \
  {"columns", 0, "LIST", "csv: only these, as in id,user.name"}, \
      {"raw-cells", 0, NULL, "csv: leave text that a spreadsheet would run as a formula"}

// Its help, with the library's names for a FORMAT, FRAMING or METHOD in place of "{}".
enum { CLI_HELP_SIZE = 256 };
const char* cli_option_help(const cli_option* option, char text[CLI_HELP_SIZE]);

// ---- Reporting, on standard error. Control characters are escaped. ----

// Spells the library's advice as flags.
extern const pbw_speller cli_speller;

// Prints and frees the error. Returns CLI_FAILURE.
cli_exit cli_report(pbw_error* error);
cli_exit cli_fail(const char* format, ...) __attribute__((format(printf, 1, 2)));
// As cli_fail, and points to the command's --help.
cli_exit cli_misuse(const cli* self, const char* format, ...) __attribute__((format(printf, 2, 3)));
// For an option that has no effect; `when` completes that statement.
void cli_warn_if_given(const cli* self, const char* name, const char* when);

// ---- Schemas. Borrowed from `self`; NULL after a failure was reported. ----

// What the shared options say of loading.
pbw_load_options cli_load_options(const cli* self);
// The schema of -s, with its hints; else all the built-in ones. Of a folder it has what --type
// needs, or all.
const pbw_schema* cli_schema(cli* self);
// The same, for the names that the first operands are.
const pbw_schema* cli_schema_for(cli* self, size_t name_count);

// ---- Jobs ----

// It must not be moved.
typedef struct cli_job {
  pbw_run_options options;
  pbw_stream_options reading;
  pbw_run_report report;
  pbw_error* error;
} cli_job;

// For the operands from `first_file` on, or standard input if there are none. False after a failure
// was reported.
bool cli_job_begin(cli* self, size_t first_file, cli_job* job);
// Reports and frees the error, if there is one.
cli_exit cli_job_end(const cli* self, const cli_job* job);

// ---- What a command prints itself ----

// To `output`, buffered unless that is a terminal.
const pbw_sink* cli_output(cli* self);
// Formats onto a sink. A failure of cli_output's sink is reported when the command returns.
void cli_print(const pbw_sink* sink, const char* format, ...) __attribute__((format(printf, 2, 3)));

#endif
