// Writes the man page and the shell completions from the table of commands.
#include <stdio.h>
#include <string.h>

#include "tools/cli/commands.h"

#define EACH_COMMAND(command) for (size_t at = 0; ((command) = cli_commands[at]) != NULL; at++)
#define EACH_OPTION(option, command) \
  for (size_t index = 0; ((option) = next_listed_option(command, &index)) != NULL;)

static const cli_option* next_listed_option(const cli_command* command, size_t* index) {
  const cli_option* option;
  do option = cli_command_option(command, (*index)++);
  while (option && !option->help);
  return option;
}

// Writes `text` with each character of `special` replaced by its entry of `escapes`.
static void put_escaped(const char* text, size_t size, const char* special,
                        const char* const* escapes) {
  for (size_t i = 0; i < size && text[i]; i++) {
    const char* found = strchr(special, text[i]);
    if (found) {
      fputs(escapes[found - special], stdout);
    } else {
      putchar(text[i]);
    }
  }
}

enum { kChoicesSize = 512 };

// Adds each name that stands in `help`, or all if that is NULL.
static void add_choices(char* words, cli_namer* name_of, const char* help) {
  for (int i = 1; name_of(i); i++) {
    size_t used = strlen(words);
    if (!help || strstr(help, name_of(i)))
      snprintf(words + used, kChoicesSize - used, "%s%s", used ? " " : "", name_of(i));
  }
}

static const char* other_format_name(int number) {
  static const char* const kNames[] = {"", "csv", "tsv", "npy", "github", NULL};
  return kNames[number];
}

// The words that an option's value is one of, or NULL. Valid until the next call.
static const char* choices_of(const cli_option* option) {
  static char words[kChoicesSize];
  const char* operands = option->operands ? option->operands : "";
  const char* help = cli_option_help(option, (char[CLI_HELP_SIZE]){0});
  *words = '\0';
  if (strcmp(operands, "FORMAT") == 0) {
    add_choices(words, pbw_format_name, help);
    add_choices(words, other_format_name, help);
  }
  if (strcmp(operands, "FRAMING") == 0) add_choices(words, pbw_framing_name, NULL);
  if (strcmp(operands, "METHOD") == 0) add_choices(words, pbw_compression_name, NULL);
  return *words ? words : NULL;
}

// ---- The man page ----

static void put_roff_line(const char* text, size_t size) {
  fputs("\\&", stdout);
  put_escaped(text, size, "\\-'`", (const char* const[]){"\\e", "\\-", "\\(aq", "\\(ga"});
  putchar('\n');
}

static void put_roff(const char* text) { put_roff_line(text, strlen(text)); }

// Indented lines are examples, and keep their shape.
static void put_roff_paragraphs(const char* text) {
  for (bool is_example = false; *text || is_example;) {
    size_t size = strcspn(text, "\n");
    if (is_example != (*text == ' ')) puts(is_example ? ".fi" : ".nf");
    is_example = *text == ' ';
    if (size) {
      put_roff_line(text, size);
    } else if (*text) {
      puts(".PP");
    }
    text += size + (text[size] == '\n');
  }
}

static void put_roff_option(const cli_option* option) {
  char spelling[128];
  int size = option->letter ? snprintf(spelling, sizeof spelling, "-%c, ", option->letter) : 0;
  snprintf(spelling + size, sizeof spelling - (size_t)size, "--%s%s%s", option->name,
           option->operands ? " " : "", option->operands ? option->operands : "");
  puts(".TP\n.B");
  put_roff(spelling);
  put_roff(cli_option_help(option, (char[CLI_HELP_SIZE]){0}));
}

static void write_man(void) {
  const cli_command* command;
  puts(".TH PBWALK 1 \"\" \"pbwalk " PBW_VERSION
       "\" \"User Commands\"\n"
       ".SH NAME\n"
       "pbwalk \\- read, query, convert and edit any protobuf message by field name\n"
       ".SH SYNOPSIS\n"
       ".B pbwalk\n"
       "COMMAND [OPTION...] [OPERAND...]\n"
       ".SH DESCRIPTION\n"
       "ONNX and TensorFlow files need no options; for others, give a schema with \\fB\\-s\\fR.\n"
       "Options may stand before or after operands. \\fB\\-\\fR, or no file, is standard input.\n"
       ".SH COMMANDS");
  EACH_COMMAND(command) {
    printf(".SS \"pbwalk %s %s\"\n", command->name, command->operands);
    put_roff_paragraphs(command->description ? command->description : command->summary);
    const cli_option* option;
    EACH_OPTION(option, command) put_roff_option(option);
    if (!command->json_keys) continue;
    put_roff_paragraphs("\nWith --to json:\n");
    put_roff_paragraphs(command->json_keys);
  }
  puts(
      ".SH EXIT STATUS\n"
      "0 for success, 1 for a negative answer, and 2 for an error.\n"
      ".SH ENVIRONMENT\n"
      ".TP\n"
      ".B NO_COLOR\n"
      "If set and not empty, output to a terminal has no colour.");
}

// ---- Completions. Where they offer nothing, the shell offers files. ----

static void write_bash(void) {
  const cli_command* command;
  puts(
      "_pbwalk() {\n"
      "  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
      "  if ((COMP_CWORD == 1)); then");
  fputs("    words='--help --version", stdout);
  EACH_COMMAND(command) printf(" %s", command->name);
  puts("'\n  else\n    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word\" in");
  EACH_COMMAND(command) {
    const cli_option* option;
    EACH_OPTION(option, command) {
      if (choices_of(option))
        printf("      '%s --%s '*) words='%s' ;;\n", command->name, option->name,
               choices_of(option));
    }
    printf("      '%s '*' -'*) words='", command->name);
    EACH_OPTION(option, command) printf(" --%s", option->name);
    puts("' ;;");
  }
  puts(
      "    esac\n"
      "  fi\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
      "}\n"
      "complete -o default -F _pbwalk pbwalk");
}

static void put_zsh(const char* text) {
  put_escaped(text, strlen(text), "'[]:", (const char* const[]){"'\\''", "\\[", "\\]", "\\:"});
}

static void put_zsh_option(const cli_option* option) {
  if (option->letter) {
    printf("    '*'{-%c,--%s}'[", option->letter, option->name);
  } else {
    printf("    '*--%s[", option->name);
  }
  put_zsh(cli_option_help(option, (char[CLI_HELP_SIZE]){0}));
  putchar(']');
  if (choices_of(option)) {
    printf(":%s:(%s)", option->operands, choices_of(option));
  } else if (option->operands) {
    printf("%s:%s:_files", strchr(option->operands, ' ') ? ":NAME: " : "", option->operands);
  }
  puts("' \\");
}

static void write_zsh(void) {
  const cli_command* command;
  puts("#compdef pbwalk\nif ((CURRENT == 2)); then\n  local -a names=(");
  EACH_COMMAND(command) {
    printf("    '%s:", command->name);
    put_zsh(command->summary);
    puts("'");
  }
  puts(
      "  )\n  _describe command names\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] "
      "in");
  EACH_COMMAND(command) {
    printf("  %s) _arguments -s \\\n", command->name);
    const cli_option* option;
    EACH_OPTION(option, command) put_zsh_option(option);
    puts("    '*:file:_files' ;;");
  }
  puts("esac");
}

static void put_fish_description(const char* text) {
  fputs(" -d '", stdout);
  put_escaped(text, strlen(text), "'\\", (const char* const[]){"\\'", "\\\\"});
  puts("'");
}

static void write_fish(void) {
  const cli_command* command;
  EACH_COMMAND(command) {
    printf("complete -c pbwalk -n __fish_use_subcommand -f -a %s", command->name);
    put_fish_description(command->summary);
    const cli_option* option;
    EACH_OPTION(option, command) {
      printf("complete -c pbwalk -n '__fish_seen_subcommand_from %s' -l %s", command->name,
             option->name);
      if (option->letter) printf(" -s %c", option->letter);
      if (option->operands) fputs(" -r", stdout);
      if (choices_of(option)) printf(" -f -a '%s'", choices_of(option));
      put_fish_description(cli_option_help(option, (char[CLI_HELP_SIZE]){0}));
    }
  }
}

static void write_version(void) { puts(PBW_VERSION); }

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*write)(void);
  } kTexts[] = {{"man", write_man},
                {"bash", write_bash},
                {"zsh", write_zsh},
                {"fish", write_fish},
                {"version", write_version}};
  for (size_t i = 0; argc == 2 && i < sizeof kTexts / sizeof *kTexts; i++) {
    if (strcmp(argv[1], kTexts[i].name) != 0) continue;
    kTexts[i].write();
    return fflush(stdout) != 0;
  }
  fputs("usage: manual man|bash|zsh|fish|version\n", stderr);
  return 2;
}
