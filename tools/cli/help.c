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
      "usage: pbwalk COMMAND [OPTION...] [OPERAND...]\n"
      "\n"
      "Commands:");
  for (const cli_command* const* command = cli_commands; *command; command++) {
    printf("  %-9s %s\n", (*command)->name, (*command)->summary);
  }
  puts(
      "\n"
      "Examples:\n"
      "  pbwalk summary model.onnx\n"
      "  pbwalk query -r '.graph.node[].op_type' model.onnx\n"
      "  pbwalk convert -s shop.proto -t Order order.binpb --to json\n"
      "\n"
      "\"-\", or no file, is standard input. The exit status is 0 for success, 1 for a\n"
      "negative answer and 2 for an error. See also pbwalk COMMAND --help, and --version.");
}

// Breaks at spaces, and goes on under its own start.
static void print_option_help(const char* text) {
  enum { kIndent = 30, kWidth = 100 - kIndent };
  while (strlen(text) > kWidth) {
    int size = kWidth;
    while (size && text[size] != ' ') size--;
    if (!size) break;
    printf("%.*s\n%*s", size, text, kIndent, "");
    text += size + 1;
  }
  puts(text);
}

void cli_print_help(const cli_command* command) {
  const char* description = command->description ? command->description : command->summary;
  size_t size = strlen(description);
  printf("usage: pbwalk %s %s\n\n%.*s\n\nOptions:\n", command->name, command->operands,
         (int)(size - (size && description[size - 1] == '\n')), description);
  const cli_option* option;
  for (size_t i = 0; (option = cli_command_option(command, i)) != NULL; i++) {
    char spelling[80];
    snprintf(spelling, sizeof spelling, "%s%c%s--%s %s", option->letter ? "-" : " ",
             option->letter ? option->letter : ' ', option->letter ? ", " : "  ", option->name,
             option->operands ? option->operands : "");
    printf("  %-27s ", spelling);
    print_option_help(cli_option_help(option, (char[CLI_HELP_SIZE]){0}));
  }
}

const char* cli_nearest(const char* word, const char* const* names, size_t count) {
  size_t index = pbw_nearest_name(word, strlen(word), names, count);
  return index < count ? names[index] : NULL;
}
