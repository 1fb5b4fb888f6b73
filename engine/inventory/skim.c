#include "engine/inventory/skim.h"

#include "engine/compiler/buffer.h"
#include "engine/lex/chars.h"

// So that nested names, which repeat those around them, stay in proportion to the file.
enum { kLongestName = 1024 };

static pbw_bytes joined(pbw_skim* self, pbw_bytes scope, pbw_bytes name) {
  if (scope.size + name.size > kLongestName) return (pbw_bytes){0};
  char* text = pbw_arena_alloc(self->arena, scope.size + name.size + 2);
  self->is_out_of_memory |= !text;
  if (!text) return (pbw_bytes){0};
  char* at = scope.size ? mempcpy(text, scope.data, scope.size) : text;
  if (scope.size) *at++ = '.';
  if (name.size) at = mempcpy(at, name.data, name.size);
  *at = '\0';
  return (pbw_bytes){text, (size_t)(at - text)};
}

static pbw_bytes define(pbw_skim* self, pbw_bytes scope, pbw_bytes name) {
  name = joined(self, scope, name);
  pbw_bytes* slot = name.size ? PBW_PUSH(self->arena, &self->definitions) : NULL;
  self->is_out_of_memory |= name.size && !slot;
  if (slot) *slot = name;
  return name;
}

static void extend(pbw_skim* self, pbw_bytes name) {
  name = joined(self, (pbw_bytes){0}, name);
  pbw_bytes* slot = name.size ? PBW_PUSH(self->arena, &self->extended) : NULL;
  self->is_out_of_memory |= name.size && !slot;
  if (slot) *slot = name;
}

// ---- Source ----

static const char* after(const char* at, const char* end, const char* mark) {
  size_t size = strlen(mark);
  const char* found = size == 1 ? memchr(at, *mark, (size_t)(end - at))
                                : memmem(at, (size_t)(end - at), mark, size);
  return found ? found + size : end;
}

// A name with its dots, a string, or one character. Empty at the end.
static pbw_bytes next_token(const char** from, const char* end) {
  const char* at = *from;
  for (;;) {
    while (at < end && pbw_is_space(*at)) at++;
    if (end - at < 2 || *at != '/' || (at[1] != '/' && at[1] != '*')) break;
    at = at[1] == '/' ? after(at + 2, end, "\n") : after(at + 2, end, "*/");
  }
  const char* start = at;
  while (at < end && (pbw_is_word(*at) || *at == '.')) at++;
  if (at == start && at < end) at++;
  if (at > start && (*start == '"' || *start == '\'')) {
    while (at < end && *at != *start && *at != '\n') at += *at == '\\' && end - at > 1 ? 2 : 1;
    at += at < end;
  }
  *from = at;
  return (pbw_bytes){start, (size_t)(at - start)};
}

static bool is_defining(pbw_bytes word) {
  return pbw_ir_is(word, "message") || pbw_ir_is(word, "enum") || pbw_ir_is(word, "service");
}

void pbw_skim_source(pbw_skim* self, pbw_bytes text) {
  enum { kMostBraces = 3 * PBW_MAX_MESSAGE_NESTING };  // A group may be in a oneof or an extend.
  pbw_bytes scopes[kMostBraces + 1] = {{0}};
  size_t depth = 0;
  pbw_bytes before = {0}, last = {0}, group = {0};
  const char* at = text.data;
  for (pbw_bytes token; (token = next_token(&at, text.data + text.size)).size;
       before = last, last = token) {
    if (*token.data == '{' && !depth && pbw_ir_is(last, "package") && !is_defining(before)) {
      return;  // A template. Without its package, its types would pass for those that have none.
    }
    if (*token.data == '{') {
      pbw_bytes scope = scopes[PBW_MIN(depth, (size_t)kMostBraces)];
      if (is_defining(before) || group.size) scope = define(self, scope, group.size ? group : last);
      if (pbw_ir_is(before, "extend")) extend(self, last);
      if (++depth <= kMostBraces) scopes[depth] = scope;
      group.size = 0;
    } else if (*token.data == '}') {
      depth -= depth > 0;
    } else if (*token.data == ';') {
      if (!depth && pbw_ir_is(before, "package"))
        self->package = joined(self, (pbw_bytes){0}, last);
      group.size = 0;
    } else if (*token.data == '=' && pbw_ir_is(before, "group")) {
      group = last;
    }
  }
}

// The next place where the word stands alone. The search is for its letter at `rare`, since memchr
// is the fastest search there is.
static const char* find_word(pbw_bytes text, const char* from, pbw_bytes word, size_t rare) {
  const char* end = text.data + text.size;
  for (; (size_t)(end - from) >= word.size; from++) {
    const char* hit = memchr(from + rare, word.data[rare], (size_t)(end - from) - word.size + 1);
    if (!hit) break;
    from = hit - rare;
    if (from[word.size - 1] == word.data[word.size - 1] &&
        memcmp(from, word.data, word.size) == 0 && (from == text.data || !pbw_is_word(from[-1])) &&
        (from + word.size == end || !pbw_is_word(from[word.size]))) {
      return from;
    }
  }
  return NULL;
}

bool pbw_may_define(pbw_bytes text, pbw_bytes word) {
  if (!word.size) return false;
  size_t capital = word.size - 1;
  while (capital && !pbw_is_upper(word.data[capital])) capital--;
  const char* end = text.data + text.size;
  for (const char* at = text.data; (at = find_word(text, at, word, capital)) != NULL;) {
    for (at += word.size; at < end && pbw_is_space(*at);) at++;
    if (at < end && (*at == '{' || *at == '=' || *at == '/')) return true;
  }
  return false;
}

bool pbw_may_extend(pbw_bytes text) {
  static const pbw_bytes kWord = {"extend", 6};
  const char* end = text.data + text.size;
  for (const char* at = text.data; (at = find_word(text, at, kWord, 1)) != NULL;) {
    // In a comment it is seldom followed by one word and a brace.
    for (at += kWord.size; at < end && pbw_is_space(*at);) at++;
    while (at < end && (pbw_is_word(*at) || *at == '.')) at++;
    while (at < end && pbw_is_space(*at)) at++;
    if (at < end && (*at == '{' || *at == '/')) return true;
  }
  return false;
}

// ---- Descriptors ----

static void skim_members(pbw_skim* self, pbw_bytes scope, pbw_bytes rest, unsigned depth) {
  uint32_t message = depth ? PBW_D_MESSAGE_NESTED : PBW_D_FILE_MESSAGE;
  uint32_t enumeration = depth ? PBW_D_MESSAGE_ENUM : PBW_D_FILE_ENUM;
  uint32_t extension = depth ? PBW_D_MESSAGE_EXTENSION : PBW_D_FILE_EXTENSION;
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (PBW_TAG_WIRE_TYPE(record.tag) != PBW_WIRE_LENGTH) continue;
    uint32_t number = PBW_TAG_NUMBER(record.tag);
    pbw_bytes member = pbw_record_payload(&record);
    if (number == extension) extend(self, pbw_string_in(member, PBW_D_FIELD_EXTENDEE));
    if (number != message && number != enumeration && (depth || number != PBW_D_FILE_SERVICE))
      continue;
    pbw_bytes name = define(self, scope, pbw_string_in(member, PBW_D_NAME));
    if (number == message && depth < PBW_MAX_MESSAGE_NESTING)
      skim_members(self, name, member, depth + 1);
  }
}

void pbw_skim_descriptor(pbw_skim* self, pbw_bytes descriptor) {
  self->package = joined(self, (pbw_bytes){0}, pbw_string_in(descriptor, PBW_D_FILE_PACKAGE));
  skim_members(self, (pbw_bytes){0}, descriptor, 0);
}
