// From the command line to settings and operands.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/commands.h"
#include "tools/cli/internal.h"

enum { kMostOptions = 64, kLargestArgumentFile = 256 << 20 };

static bool append(cli_list* list, const char* item) {
  // Grows at each power of two.
  if ((list->count & (list->count - 1)) == 0) {
    const char** items = realloc(list->items, (list->count ? list->count * 2 : 1) * sizeof *items);
    if (!items) return !cli_fail("out of memory");
    list->items = items;
  }
  list->items[list->count++] = item;
  return true;
}

// Hands a malloc'ed string to `self`, which frees it at the end.
static bool keep(cli* self, char* string) {
  if (!string) return !cli_fail("out of memory");
  if (append(&self->strings, string)) return true;
  free(string);
  return false;
}

static bool append_lines(cli* self, cli_list* list, const char* path) {
  pbw_buffer content = {0};
  pbw_limits limits = {.struct_size = sizeof limits, .max_memory = kLargestArgumentFile};
  pbw_error* error = NULL;
  if (pbw_buffer_read_file(&content, path, &limits, &error) != PBW_OK) return !cli_report(error);
  if (!keep(self, content.data)) return false;
  char* rest = content.data + (strncmp(content.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
  for (char* line; (line = strsep(&rest, "\r\n")) != NULL;) {
    if (*line && !append(list, line)) return false;
  }
  return true;
}

static const cli_option* find_long(const cli* self, const char* name, size_t size) {
  const cli_option* option = cli_command_option_named(self->command, name, size);
  if (option) return option;
  const char* names[kMostOptions];
  size_t count = 0;
  for (size_t i = 0; (option = cli_command_option(self->command, i)) != NULL; i++) {
    if (option->help) names[count++] = option->name;
  }
  char word[64];
  snprintf(word, sizeof word, "%.*s", (int)size, name);
  const char* nearest = cli_nearest(word, names, count);
  cli_misuse(self, "%s has no option --%s%s%s%s", self->command->name, word,
             nearest ? "; did you mean --" : "", nearest ? nearest : "", nearest ? "?" : "");
  return NULL;
}

static const cli_option* find_short(const cli* self, char letter) {
  const cli_option* option;
  for (size_t i = 0; (option = cli_command_option(self->command, i)) != NULL; i++) {
    if (option->letter == letter) return option;
  }
  cli_misuse(self, "%s has no option -%c", self->command->name, letter);
  return NULL;
}

typedef struct parser {
  cli* self;
  cli_list arguments;
  size_t next;
} parser;

// `attached` is the value written in the same argument, or NULL.
static bool add_setting(parser* p, const cli_option* option, const char* attached) {
  size_t wanted = !option->operands ? 0 : strchr(option->operands, ' ') ? 2 : 1;
  if (attached && !wanted) return !cli_misuse(p->self, "--%s takes no value", option->name);
  cli_setting* setting = &p->self->settings[p->self->setting_count++];
  *setting = (cli_setting){option, {attached}, p->self->operands.count};
  for (size_t i = attached != NULL; i < wanted; i++) {
    if (p->next == p->arguments.count) {
      return !cli_misuse(p->self, "--%s needs %s", option->name, option->operands);
    }
    setting->values[i] = p->arguments.items[p->next++];
  }
  return true;
}

static bool parse_long(parser* p, const char* name) {
  size_t size = strcspn(name, "=");
  const cli_option* option = find_long(p->self, name, size);
  return option && add_setting(p, option, name[size] ? name + size + 1 : NULL);
}

// Several may share a dash, as in -rc or -Idir.
static bool parse_short(parser* p, const char* letters) {
  for (; *letters; letters++) {
    const cli_option* option = find_short(p->self, *letters);
    if (!option) return false;
    if (option->operands) return add_setting(p, option, letters[1] ? letters + 1 : NULL);
    if (!add_setting(p, option, NULL)) return false;
  }
  return true;
}

// A negative number, or an expression such as -.x, is an operand.
static bool is_short_option(const char* argument) {
  char lower = (char)(argument[0] == '-' ? argument[1] | 0x20 : 0);
  return lower >= 'a' && lower <= 'z';
}

static bool parse_arguments(parser* p) {
  size_t most_settings = 1;
  for (size_t i = 0; i < p->arguments.count; i++) {
    if (*p->arguments.items[i] == '-') most_settings += strlen(p->arguments.items[i]);
  }
  if (!(p->self->settings = calloc(most_settings, sizeof(cli_setting)))) {
    return !cli_fail("out of memory");
  }
  for (bool options_ended = false; p->next < p->arguments.count;) {
    const char* argument = p->arguments.items[p->next++];
    bool parsed = true;
    if (options_ended || (strncmp(argument, "--", 2) != 0 && !is_short_option(argument))) {
      parsed = append(&p->self->operands, argument);
    } else if (strcmp(argument, "--") == 0) {
      options_ended = true;
    } else {
      parsed = argument[1] == '-' ? parse_long(p, argument + 2) : parse_short(p, argument + 1);
    }
    if (!parsed) return false;
  }
  return true;
}

static bool append_roots(cli* self, const char* joined) {
  char* copy = strdup(joined);
  if (!keep(self, copy)) return false;
  for (char* root; (root = strsep(&copy, ":")) != NULL;) {
    if (*root && !append(&self->include, root)) return false;
  }
  return true;
}

static bool collect_lists(cli* self) {
  for (const cli_setting* each = self->settings; each < self->settings + self->setting_count;
       each++) {
    const char* name = each->option->name;
    const char* value = each->values[0];
    if ((strcmp(name, "schema") == 0 && !append(&self->schema_paths, value)) ||
        (strcmp(name, "hints") == 0 && !append(&self->hint_paths, value)) ||
        (strcmp(name, "proto_path") == 0 && !append_roots(self, value))) {
      return false;
    }
  }
  return true;
}

static bool read_shared_options(cli* self) {
  self->no_hints =
      cli_flag(self, "no-hints") || !(self->command->shared_options & CLI_HINT_OPTIONS);
  self->type_name = cli_value(self, "type");
  self->skip_corrupt = cli_flag(self, "skip-corrupt");
  self->ignore_unknown = cli_flag(self, "ignore-unknown");
  self->output_path = self->command->writes_folder ? NULL : cli_value(self, "output");
  if (!self->output_path) self->output_path = cli_value(self, "descriptor_set_out");
  if (self->output_path && strcmp(self->output_path, "-") == 0) self->output_path = NULL;
  self->limit = UINT64_MAX;
  pbw_limits* limits = &self->limits;
  limits->struct_size = sizeof *limits;
  if (cli_flag(self, "no-hints") && cli_flag(self, "hints")) {
    return !cli_misuse(self, "--hints and --no-hints contradict each other");
  }
  if (cli_flag(self, "split") && !self->output_path)
    return !cli_misuse(self, "--split needs names for its files, as in -o part-%%05d.jsonl");
  return collect_lists(self) && cli_positive(self, "split", &self->split) &&
         cli_named(self, "from", pbw_format_name, &self->from) &&
         cli_named(self, "framing", pbw_framing_name, &self->framing) &&
         cli_count(self, "limit", &self->limit) && cli_positive(self, "jobs", &self->jobs) &&
         cli_positive(self, "max-depth", &limits->max_depth) &&
         cli_positive(self, "max-memory", &limits->max_memory) &&
         cli_positive(self, "max-record-size", &limits->max_record_size) &&
         cli_positive(self, "max-expansion", &limits->max_expansion) &&
         cli_positive(self, "max-elements", &limits->max_elements) &&
         cli_positive(self, "max-steps", &limits->max_steps);
}

bool cli_parse(cli* self, char** arguments, size_t count) {
  parser p = {.self = self};
  bool parsed = true;
  for (size_t i = 0; parsed && i < count; i++) {
    parsed = self->command->expands_at_files && *arguments[i] == '@'
                 ? append_lines(self, &p.arguments, arguments[i] + 1)
                 : append(&p.arguments, arguments[i]);
  }
  parsed = parsed && parse_arguments(&p) && read_shared_options(self);
  free(p.arguments.items);
  return parsed;
}

void cli_free_arguments(cli* self) {
  for (size_t i = 0; i < self->strings.count; i++) free((char*)self->strings.items[i]);
  free(self->strings.items);
  free(self->operands.items);
  free(self->schema_paths.items);
  free(self->include.items);
  free(self->hint_paths.items);
  free(self->settings);
}
