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

// The power of two of a unit such as K, MB or GiB; -1 if it is none.
static int unit_shift(const char* unit) {
  static const char kUnits[] = "kmgt";
  if (!*unit) return 0;
  const char* letter = strchr(kUnits, *unit | 0x20);
  bool ends_well = !unit[1] || strcasecmp(unit + 1, "b") == 0 || strcasecmp(unit + 1, "ib") == 0;
  return letter && ends_well ? 10 * (int)(letter - kUnits + 1) : -1;
}

bool cli_count(const cli* self, const char* name, uint64_t* value) {
  const char* text = cli_value(self, name);
  if (!text) return true;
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

bool cli_choice(const cli* self, const char* name, const char* const* choices, int* value) {
  const char* text = cli_value(self, name);
  if (!text) return true;
  char listed[256] = "";
  for (int i = 0; choices[i]; i++) {
    if (strcasecmp(text, choices[i]) == 0) {
      *value = i;
      return true;
    }
    size_t used = strlen(listed);
    snprintf(listed + used, sizeof listed - used, "%s%s",
             !i               ? ""
             : choices[i + 1] ? ", "
                              : " or ",
             choices[i]);
  }
  return !cli_misuse(self, "--%s takes %s, not \"%s\"", name, listed, text);
}

bool cli_format(const cli* self, const char* name, pbw_format* value) {
  static const char* const kFormats[] = {"binary", "json", "text", NULL};
  int index = (int)*value - PBW_FORMAT_BINARY;
  if (!cli_choice(self, name, kFormats, &index)) return false;
  *value = (pbw_format)(PBW_FORMAT_BINARY + index);
  return true;
}

bool cli_framing(const cli* self, const char* name, pbw_framing* value) {
  static const char* const kFramings[] = {"single", "delimited", "tfrecord", "grpc", "lines", NULL};
  int index = (int)*value - PBW_FRAMING_SINGLE;
  if (!cli_choice(self, name, kFramings, &index)) return false;
  *value = (pbw_framing)(PBW_FRAMING_SINGLE + index);
  return true;
}
