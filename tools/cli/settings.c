// The values of options.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/cli/cli.h"

static const cli_setting* last_setting(const cli* self, const char* name) {
  for (size_t i = self->setting_count; i-- > 0;) {
    if (strcmp(self->settings[i].option->name, name) == 0) return &self->settings[i];
  }
  return NULL;
}

bool cli_flag(const cli* self, const char* name) { return last_setting(self, name) != NULL; }

const char* cli_value(const cli* self, const char* name) {
  const cli_setting* setting = last_setting(self, name);
  return setting ? setting->values[0] : NULL;
}

size_t cli_values(const cli* self, const char* name, const char** values) {
  size_t count = 0;
  for (size_t i = 0; i < self->setting_count; i++) {
    if (strcmp(self->settings[i].option->name, name) == 0)
      values[count++] = self->settings[i].values[0];
  }
  return count;
}

// The power of two of a unit such as K, MB or GiB; -1 if it is none.
static int unit_shift(const char* unit) {
  static const char kUnits[] = "kmgt";
  if (!*unit) return 0;
  const char* letter = strchr(kUnits, *unit | 0x20);
  bool ends_well = !unit[1] || strcasecmp(unit + 1, "b") == 0 || strcasecmp(unit + 1, "ib") == 0;
  return letter && ends_well ? 10 * (int)(letter - kUnits + 1) : -1;
}

static bool read_count(const cli* self, const char* name, const char* text, uint64_t* value) {
  char* unit;
  errno = 0;
  uint64_t number = strtoull(text, &unit, 10);
  int shift = unit_shift(unit);
  if (*text < '0' || *text > '9' || shift < 0) {
    return !cli_misuse(self, "--%s takes a whole number such as 500 or 64M, not \"%s\"", name,
                       text);
  }
  if (errno || number > UINT64_MAX >> shift)
    return !cli_misuse(self, "--%s %s is too large", name, text);
  *value = number << shift;
  return true;
}

bool cli_count(const cli* self, const char* name, uint64_t* value) {
  const char* text = cli_value(self, name);
  return !text || read_count(self, name, text, value);
}

// Zero would mean the default to the library, which is not what anyone types it for.
bool cli_positive(const cli* self, const char* name, uint64_t* value) {
  if (!cli_count(self, name, value)) return false;
  return *value || !cli_flag(self, name) || !cli_misuse(self, "--%s must be at least 1", name);
}

bool cli_range(const cli* self, const char* name, uint64_t ends[2]) {
  const char* text = cli_value(self, name);
  if (!text) return true;
  const char* colon = strchr(text, ':');
  char start[32];
  if (!colon || (size_t)(colon - text) >= sizeof start)
    return !cli_misuse(self, "--%s takes START:END, such as 0:64M, not \"%s\"", name, text);
  snprintf(start, sizeof start, "%.*s", (int)(colon - text), text);
  ends[0] = 0;
  ends[1] = UINT64_MAX;
  return (!*start || read_count(self, name, start, &ends[0])) &&
         (!colon[1] || read_count(self, name, colon + 1, &ends[1]));
}

bool cli_fraction(const cli* self, const char* name, double* value) {
  const char* text = cli_value(self, name);
  if (!text) return true;
  char* end;
  *value = strtod(text, &end);
  if (strcmp(end, "%") == 0) {
    *value /= 100;
  } else if (*end) {
    *value = 0;
  }
  return (*value > 0 && *value <= 1) ||
         !cli_misuse(self, "--%s takes a fraction above 0 and up to 1, such as 0.01, not \"%s\"",
                     name, text);
}

bool cli_indent(const cli* self, uint32_t* value) {
  uint64_t number = *value;
  if (!cli_count(self, "indent", &number)) return false;
  *value = (uint32_t)number;
  return number <= 16 || !cli_misuse(self, "--indent takes at most 16");
}

static const char* listed(const char* const* choices, char text[CLI_HELP_SIZE]) {
  for (int i = 0, used = 0; choices[i] && used < CLI_HELP_SIZE; i++) {
    const char* joint = !i ? "" : choices[i + 1] ? ", " : " or ";
    used += snprintf(text + used, (size_t)(CLI_HELP_SIZE - used), "%s%s", joint, choices[i]);
  }
  return text;
}

bool cli_choice(const cli* self, const char* name, const char* const* choices, int* value) {
  const char* text = cli_value(self, name);
  if (!text) return true;
  for (int i = 0; choices[i]; i++) {
    if (strcasecmp(text, choices[i]) == 0) {
      *value = i;
      return true;
    }
  }
  char list[CLI_HELP_SIZE];
  return !cli_misuse(self, "--%s takes %s, not \"%s\"", name, listed(choices, list), text);
}

enum { kMostNames = 32 };

// Without "auto".
static const char* const* names_of(cli_namer* name_of, const char* names[kMostNames + 1]) {
  for (int i = 0; i <= kMostNames; i++) names[i] = i < kMostNames ? name_of(i + 1) : NULL;
  return names;
}

bool cli_named(const cli* self, const char* name, cli_namer* name_of, unsigned* value) {
  int index = (int)*value - 1;
  bool is_good =
      cli_choice(self, name, names_of(name_of, (const char * [kMostNames + 1]){0}), &index);
  *value = (unsigned)(index + 1);
  return is_good;
}

bool cli_output_format(const cli* self, const cli_format* others, pbw_format* format) {
  const char* names[kMostNames + 1];
  int named = 0, index = -1;
  for (names_of(pbw_format_name, names); names[named];) named++;
  for (int i = 0; others[i].name; i++) names[named + i] = others[i].name;
  if (!cli_choice(self, "to", names, &index)) return false;
  *format = index < named ? (pbw_format)(index + 1) : others[index - named].format;
  return true;
}

const char* cli_option_help(const cli_option* option, char text[CLI_HELP_SIZE]) {
  const char* gap = strstr(option->help, "{}");
  if (!gap) return option->help;
  cli_namer* name_of = strcmp(option->operands, "FORMAT") == 0    ? pbw_format_name
                       : strcmp(option->operands, "FRAMING") == 0 ? pbw_framing_name
                                                                  : pbw_compression_name;
  char list[CLI_HELP_SIZE];
  snprintf(text, CLI_HELP_SIZE, "%.*s%s%s", (int)(gap - option->help), option->help,
           listed(names_of(name_of, (const char * [kMostNames + 1]){0}), list), gap + 2);
  return text;
}
