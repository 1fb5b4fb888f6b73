// --help, from the table of commands.
#include <stdio.h>
#include <string.h>

#include "tools/cli/commands.h"
#include "tools/cli/internal.h"

void cli_print_overview(void) {
  puts(
      "pbwalk reads, queries, converts and edits any protobuf message by field name.\n"
      "ONNX and TensorFlow files need no options; for others, give a schema with -s.\n"
      "\n"
      "Examples:\n"
      "  pbwalk summary model.onnx\n"
      "  pbwalk query -r '.graph.node[].op_type' model.onnx\n"
      "  pbwalk convert -s protos/ -t Order order.binpb --to json\n"
      "  pbwalk compat git:main protos/\n"
      "\n"
      "usage: pbwalk COMMAND [OPTION...] [OPERAND...]\n"
      "\n"
      "Commands:");
  for (const cli_command* const* command = cli_commands; *command; command++) {
    printf("  %-10s %s\n", (*command)->name, (*command)->summary);
  }
  puts(
      "\n"
      "\"-\", or no file, is standard input. The exit status is 0 for success, 1 for a\n"
      "negative answer and 2 for an error. See also pbwalk COMMAND --help, and --version.");
}

// Breaks at spaces, and goes on under its own start.
static void print_option_help(const char* text) {
  enum { kIndent = 31, kWidth = 100 - kIndent };
  while (strlen(text) > kWidth) {
    int size = kWidth;
    while (size && text[size] != ' ') size--;
    if (!size) break;
    printf("%.*s\n%*s", size, text, kIndent, "");
    text += size + 1;
  }
  puts(text);
}

// An option is under the same heading in every command. Those that no heading names are the common
// ones, and come first.
static const struct {
  const char* heading;
  const char* names;  // With a space on both sides of each.
} kSections[] = {
    {"Options", ""},
    {"Input",
     " from framing envelope no-checksums skip-corrupt ignore-unknown keep-unknown"
     " allow-missing-imports "},
    {"Part of the records", " limit skip sample seed byte-range "},
    {"Expression", " argjson argnpy args jsonargs slurp unset-as-default explain exit-status "},
    {"Output",
     " join-output indent tab sort-keys unwrap to-framing to-envelope compression split columns"
     " raw-cells schema-names defaults enums-as-numbers omit-unknown readable partial"
     " drop-comments "},
    {"Hints and tensors", " hints no-hints no-rules data-root external-data inline-data "},
    {"Limits (a number may end in K, M, G or T)",
     " max-depth max-memory max-record-size max-expansion max-elements max-steps "},
    {"Other", " jobs quiet help "},
};
enum { kSectionCount = sizeof kSections / sizeof *kSections };

static size_t section_of(const cli_option* option) {
  char word[64];
  snprintf(word, sizeof word, " %s ", option->name);
  size_t section = kSectionCount - 1;
  while (section && !strstr(kSections[section].names, word)) section--;
  return section;
}

static void print_section(const cli_command* command, size_t section) {
  size_t printed = 0;
  const cli_option* option;
  for (size_t i = 0; (option = cli_command_option(command, i)) != NULL; i++) {
    if (!option->help || section_of(option) != section) continue;
    if (printed++ == 0) printf("\n%s:\n", kSections[section].heading);
    char spelling[80];
    snprintf(spelling, sizeof spelling, "%s%c%s--%s %s", option->letter ? "-" : " ",
             option->letter ? option->letter : ' ', option->letter ? ", " : "  ", option->name,
             option->operands ? option->operands : "");
    printf("  %-28s ", spelling);
    print_option_help(cli_option_help(option, (char[CLI_HELP_SIZE]){0}));
  }
}

void cli_print_help(const cli_command* command) {
  printf("usage: pbwalk %s %s\n\n%s", command->name, command->operands, command->description);
  for (size_t section = 0; section < kSectionCount; section++) print_section(command, section);
  if (command->json_keys) printf("\nWith --to json:\n%s", command->json_keys);
}

const char* cli_nearest(const char* word, const char* const* names, size_t count) {
  size_t index = pbw_nearest_name(word, strlen(word), names, count);
  return index < count ? names[index] : NULL;
}
