// Advice as the keyword arguments, or the keys of options, of another language.
#include "engine/base/options.h"
#include "engine/base/out.h"
#include "engine/base/quote.h"
#include "engine/lex/chars.h"

// Each half of a pattern, which may be NULL, around its "{}".
static void open_pattern(pbw_out* out, const char* pattern) {
  const char* gap = pattern ? strstr(pattern, "{}") : NULL;
  if (gap) pbw_out_write(out, pattern, (size_t)(gap - pattern));
}

static void close_pattern(pbw_out* out, const char* pattern) {
  const char* gap = pattern ? strstr(pattern, "{}") : NULL;
  if (gap) pbw_out_string(out, gap + 2);
}

static void write_name(pbw_out* out, const char* name, bool is_camel_case) {
  for (; *name; name++) {
    bool is_joint = is_camel_case && name[0] == '_' && pbw_is_lower(name[1]);
    pbw_out_char(out, (char)(is_joint ? pbw_to_upper(*++name) : *name));
  }
}

static bool is_for_compiling(const char* option) {
  static const char* const kOptions[] = {"environment", "log", "unset_as_default"};
  for (size_t i = 0; i < PBW_COUNT(kOptions); i++) {
    if (strcmp(option, kOptions[i]) == 0) return true;
  }
  return false;
}

bool pbw_spell_keyword(void* style, const pbw_advice* advice, const pbw_sink* words) {
  pbw_keyword_style own;
  if (PBW_COPY_OPTIONS(&own, (const pbw_keyword_style*)style, NULL) != PBW_OK) return false;
  const char *option = advice->option, *value = advice->value;
  const char* outer = is_for_compiling(option) ? own.of_query : NULL;
  const char* inner = strncmp(option, "max_", 4) == 0 ? own.limit : value ? NULL : own.alone;
  pbw_out out;
  pbw_out_init_sink(&out, words);
  open_pattern(&out, outer);
  open_pattern(&out, inner);
  write_name(&out, option, own.camel_case);
  if (value) {
    pbw_out_string(&out, own.equals ? own.equals : " = ");
    if (strcmp(value, "true") == 0) {
      pbw_out_string(&out, own.yes ? own.yes : value);
    } else {
      pbw_out_json_string(&out, value, strlen(value));
    }
  }
  close_pattern(&out, inner);
  close_pattern(&out, outer);
  // A sink that fails knows that it did.
  pbw_out_close(&out, PBW_OK, NULL);
  return true;
}
