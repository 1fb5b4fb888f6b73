#include "tools/cli/commands.h"

#include <string.h>

// Each is defined in commands/NAME.c.
extern const cli_command cli_command_summary, cli_command_show, cli_command_query,
    cli_command_convert, cli_command_edit, cli_command_diff, cli_command_size, cli_command_check,
    cli_command_raw, cli_command_infer, cli_command_describe, cli_command_enum, cli_command_compile,
    cli_command_decompile, cli_command_compat;

const cli_command* const cli_commands[] = {
    &cli_command_summary, &cli_command_show,      &cli_command_query,    &cli_command_convert,
    &cli_command_edit,    &cli_command_diff,      &cli_command_size,     &cli_command_check,
    &cli_command_raw,     &cli_command_infer,     &cli_command_describe, &cli_command_enum,
    &cli_command_compile, &cli_command_decompile, &cli_command_compat,   NULL};

enum { kEverywhere = 0 };

static const struct {
  unsigned group;
  cli_option option;
} kSharedOptions[] = {
    {CLI_OUTPUT_OPTION, {"output", 'o', "FILE", "Write here, whole or not at all"}},
    {CLI_SCHEMA_OPTIONS,
     {"schema", 's', "PATH", "A .proto, descriptor set, folder or program; repeatable"}},
    {CLI_SCHEMA_OPTIONS, {"proto_path", 'I', "DIR", "An import root; repeatable"}},
    {CLI_SCHEMA_OPTIONS, CLI_MISSING_IMPORTS_OPTION},
    {CLI_INPUT_OPTIONS, {"type", 't', "NAME", "The message type, or its ending; default: detect"}},
    {CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS,
     {"no-schema", 0, NULL, "Infer a schema from the input: field 7 is f7"}},
    {CLI_INPUT_OPTIONS, {"from", 0, "FORMAT", "{}; default: detect"}},
    {CLI_INPUT_OPTIONS, {"framing", 0, "FRAMING", "{}"}},
    {CLI_INPUT_OPTIONS,
     {"envelope", 0, "KIND", "Around each message: confluent, k8s, none, or a number of bytes"}},
    {CLI_INPUT_OPTIONS, {"no-checksums", 0, NULL, "Read TFRecord without verifying it"}},
    {CLI_INPUT_OPTIONS,
     {"byte-range", 0, "START:END", "Only the TFRecord records that start in these bytes"}},
    {CLI_INPUT_OPTIONS, {"skip", 0, "N", "Leave out the first N records"}},
    {CLI_INPUT_OPTIONS, {"sample", 0, "FRACTION", "Keep each record with this probability"}},
    {CLI_INPUT_OPTIONS, {"seed", 0, "N", "Draw another sample (0)"}},
    {CLI_INPUT_OPTIONS, {"limit", 0, "N", "Stop after N records"}},
    {CLI_INPUT_OPTIONS, {"skip-corrupt", 0, NULL, "Report each bad record and go on"}},
    {CLI_INPUT_OPTIONS,
     {"ignore-unknown", 0, NULL, "Skip JSON, YAML or text keys that the schema lacks"}},
    {CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS,
     {"data-root", 0, "DIR", "Follow links to external data that lead into DIR"}},
    {CLI_HINT_OPTIONS, {"hints", 0, "FILE", "More hints; repeatable"}},
    {CLI_HINT_OPTIONS, {"no-hints", 0, NULL, "Use no hints: take values as they are stored"}},
    {CLI_JOBS_OPTION,
     {"jobs", 'j', "N", "Threads; default: all cores. The output is the same for every N"}},
    {kEverywhere, {"max-depth", 0, "N", "Levels of nesting (256)"}},
    {kEverywhere, {"max-memory", 0, "SIZE", "Heap for one message, query or schema (8G)"}},
    {CLI_INPUT_OPTIONS, {"max-record-size", 0, "SIZE", "Bytes in one record of a stream (2G)"}},
    {CLI_INPUT_OPTIONS, {"max-expansion", 0, "N", "Inflated bytes for each compressed byte (512)"}},
    {CLI_HINT_OPTIONS, {"max-elements", 0, "N", "Tensor elements implied but not stored (256M)"}},
    {CLI_HINT_OPTIONS, {"max-steps", 0, "N", "Steps of a query on one input (10000000000)"}},
    {kEverywhere, {"help", 'h', NULL, "Show this help"}},
};

static bool is_replaced(const cli_command* command, const cli_option* shared) {
  for (const cli_option* option = command->options; option && option->name; option++) {
    if (strcmp(option->name, shared->name) == 0) return true;
  }
  return false;
}

const cli_option* cli_command_option(const cli_command* command, size_t index) {
  for (const cli_option* option = command->options; option && option->name; option++) {
    if (index-- == 0) return option;
  }
  for (size_t i = 0; i < sizeof kSharedOptions / sizeof *kSharedOptions; i++) {
    unsigned group = kSharedOptions[i].group;
    const cli_option* option = &kSharedOptions[i].option;
    if ((command->shared_options & group) == group && !is_replaced(command, option) && index-- == 0)
      return option;
  }
  return NULL;
}

static bool is_named(const cli_option* option, const char* name, size_t size) {
  for (size_t i = 0; i < size; i++) {
    char own = option->name[i];
    if (own != name[i] && !(own && strchr("-_", own) && strchr("-_", name[i]))) return false;
  }
  return option->name[size] == '\0';
}

const cli_option* cli_command_option_named(const cli_command* command, const char* name,
                                           size_t size) {
  const cli_option* option;
  for (size_t i = 0; (option = cli_command_option(command, i)) != NULL; i++) {
    if (is_named(option, name, size)) break;
  }
  return option;
}
