#include "engine/query/builtins/regex_dialect.h"

#include "engine/lex/chars.h"

typedef struct respeller {
  pbw_out* out;
  const char* at;
  const char* end;
  bool is_in_class;
} respeller;

static bool sees(const respeller* self, const char* text) {
  return (size_t)(self->end - self->at) >= strlen(text) &&
         memcmp(self->at, text, strlen(text)) == 0;
}

// Whether what comes next stands for many characters, as \w and [:alpha:] do.
static bool sees_set(const respeller* self) {
  return sees(self, "[:") || (sees(self, "\\") && self->end - self->at > 1 && self->at[1] &&
                              strchr("dDsSwWpP", self->at[1]));
}

// Copies up to the end of the next `closer`, or of the pattern.
static void copy_through(respeller* self, const char* closer) {
  const char* found = memmem(self->at, (size_t)(self->end - self->at), closer, strlen(closer));
  const char* end = found ? found + strlen(closer) : self->end;
  pbw_out_write(self->out, self->at, (size_t)(end - self->at));
  self->at = end;
}

// \p{Digit}, \P{Letter}, \p{^Punct}: the names that PCRE2 has only in other forms.
static bool respell_property(respeller* self) {
  static const struct {
    const char* name;
    const char* class_name;  // For [:NAME:]; else
    const char* category;    // for \p{CATEGORY}.
  } kNames[] = {
      {"alnum", "alnum", NULL},
      {"blank", "blank", NULL},
      {"cntrl", "cntrl", NULL},
      {"digit", "digit", NULL},
      {"graph", "graph", NULL},
      {"print", "print", NULL},
      {"word", "word", NULL},
      {"xdigit", "xdigit", NULL},
      {"punct", NULL, "P"},
      {"letter", NULL, "L"},
      {"mark", NULL, "M"},
      {"number", NULL, "N"},
      {"punctuation", NULL, "P"},
      {"symbol", NULL, "S"},
      {"separator", NULL, "Z"},
      {"uppercase_letter", NULL, "Lu"},
      {"lowercase_letter", NULL, "Ll"},
      {"decimal_number", NULL, "Nd"},
  };
  const char* name = self->at + 3;
  bool has_caret = name < self->end && *name == '^';
  bool is_negated = has_caret != (self->at[1] == 'P');
  name += has_caret;
  const char* brace = memchr(name, '}', (size_t)(self->end - name));
  for (size_t i = 0; brace && i < PBW_COUNT(kNames); i++) {
    if (!pbw_equals_folded((pbw_bytes){name, (size_t)(brace - name)}, kNames[i].name)) continue;
    if (kNames[i].category) {
      pbw_out_format(self->out, "\\%c{%s}", is_negated ? 'P' : 'p', kNames[i].category);
    } else {
      pbw_out_format(self->out, self->is_in_class ? "[:%s%s:]" : "[[:%s%s:]]",
                     is_negated ? "^" : "", kNames[i].class_name);
    }
    self->at = brace + 1;
    return true;
  }
  return false;
}

static void copy_escape(respeller* self) {
  if (sees(self, "\\Q")) {
    copy_through(self, "\\E");
  } else if (sees(self, "\\p{") || sees(self, "\\P{")) {
    if (!respell_property(self)) copy_through(self, "}");
  } else if (sees(self, "\\O") && !self->is_in_class) {
    pbw_out_string(self->out, "(?s:.)");
    self->at += 2;
  } else {
    size_t size = PBW_MIN((size_t)(self->end - self->at), sees(self, "\\c") ? 3U : 2U);
    // A letter that neither gives a meaning stands for itself.
    bool is_letter = size == 2 && self->at[1] && strchr("ijmqIJT", self->at[1]);
    pbw_out_write(self->out, self->at + is_letter, size - is_letter);
    self->at += size;
  }
}

void pbw_respell_regex(pbw_out* out, pbw_bytes pattern) {
  if (!pattern.size) return;
  respeller self = {out, pattern.data, pattern.data + pattern.size, false};
  while (self.at < self.end) {
    bool is_set = self.is_in_class && sees_set(&self);
    if (*self.at == '\\') {
      copy_escape(&self);
    } else if (is_set) {
      copy_through(&self, ":]");
    } else if (!self.is_in_class && *self.at == '[') {
      self.is_in_class = true;
      // A bracket that comes first is a member.
      size_t size = sees(&self, "[^]") ? 3 : sees(&self, "[]") ? 2 : 1;
      pbw_out_write(out, self.at, size);
      self.at += size;
    } else {
      self.is_in_class &= *self.at != ']';
      pbw_out_char(out, *self.at++);
    }
    // No range starts at a set, so the hyphen in [\w-.] is itself.
    if (is_set && sees(&self, "-")) {
      pbw_out_string(out, "\\-");
      self.at++;
    }
  }
}
