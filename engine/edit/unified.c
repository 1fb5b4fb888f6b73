#include "engine/edit/unified.h"

#include "engine/base/align.h"
#include "engine/base/table.h"

enum { kBefore, kAfter };
enum { kContext = 3 };

// The lines of both texts, without most of those that they start and end with alike.
typedef struct comparison {
  size_t lines_above;
  PBW_VECTOR(pbw_bytes) lines[2];  // Each with its line break.
  pbw_sequence sides[2];
} comparison;

// ---- Lines ----

static size_t count_lines(const char* at, const char* end) {
  size_t count = 0;
  for (; at < end && (at = memchr(at, '\n', (size_t)(end - at))) != NULL; at++) count++;
  return count;
}

static void trim(comparison* self, pbw_bytes texts[2]) {
  const char *a = texts[kBefore].data, *b = texts[kAfter].data;
  size_t most = PBW_MIN(texts[kBefore].size, texts[kAfter].size), head = 0, tail = 0;
  while (head < most && a[head] == b[head]) head++;
  while (head + tail < most &&
         a[texts[kBefore].size - tail - 1] == b[texts[kAfter].size - tail - 1])
    tail++;
  for (int lines = 0; head && (lines += a[head - 1] == '\n') <= kContext;) head--;
  for (int lines = 0; tail && lines <= kContext; tail--)
    lines += a[texts[kBefore].size - tail] == '\n';
  self->lines_above = count_lines(a, a + head);
  for (int side = kBefore; side <= kAfter; side++)
    texts[side] = (pbw_bytes){texts[side].data + head, texts[side].size - head - tail};
}

static bool split(comparison* self, int side, pbw_bytes text, pbw_arena* arena) {
  for (const char *at = text.data, *end = at + text.size; at < end;) {
    const char* newline = memchr(at, '\n', (size_t)(end - at));
    pbw_bytes* line = PBW_PUSH(arena, &self->lines[side]);
    if (!line) return false;
    *line = (pbw_bytes){at, (size_t)((newline ? newline + 1 : end) - at)};
    at += line->size;
  }
  size_t count = self->lines[side].count;
  uint64_t* hashes = PBW_NEW(arena, uint64_t, count + 1);
  for (size_t i = 0; hashes && i < count; i++)
    hashes[i] = pbw_hash(self->lines[side].items[i].data, self->lines[side].items[i].size, 0);
  self->sides[side] = (pbw_sequence){.count = count, .hashes = hashes};
  return hashes;
}

// Whether the line is on both sides. A pair of unequal lines is a change like any other.
static bool stays(const comparison* self, int side, size_t index) {
  size_t partner = self->sides[side].partners[index];
  return partner != PBW_NO_PARTNER &&
         pbw_bytes_equal(self->lines[side].items[index], self->lines[!side].items[partner]);
}

// ---- Hunks ----

// Each moves the positions on both sides, and returns the number of lines that it passed.
static size_t pass_changed(const comparison* self, size_t at[2]) {
  size_t count = 0;
  for (int side = kBefore; side <= kAfter; side++) {
    for (; at[side] < self->sides[side].count && !stays(self, side, at[side]); at[side]++) count++;
  }
  return count;
}

static size_t pass_common(const comparison* self, size_t at[2]) {
  size_t count = 0;
  while (at[kBefore] < self->sides[kBefore].count && at[kAfter] < self->sides[kAfter].count &&
         stays(self, kBefore, at[kBefore]) && stays(self, kAfter, at[kAfter])) {
    at[kBefore]++, at[kAfter]++, count++;
  }
  return count;
}

static void write_line(pbw_out* out, char mark, pbw_bytes line) {
  pbw_out_char(out, mark);
  pbw_out_write(out, line.data, line.size);
  if (line.data[line.size - 1] != '\n') pbw_out_string(out, "\n\\ No newline at end of file\n");
}

static void write_hunk(const comparison* self, pbw_out* out, size_t at[2], const size_t end[2]) {
  pbw_out_string(out, "@@");
  for (int side = kBefore; side <= kAfter; side++) {
    size_t count = end[side] - at[side];
    pbw_out_format(out, " %c%zu", "-+"[side], self->lines_above + at[side] + (count > 0));
    if (count != 1) pbw_out_format(out, ",%zu", count);
  }
  pbw_out_string(out, " @@\n");
  for (;; at[kAfter]++) {
    for (int side = kBefore; side <= kAfter; side++) {
      for (; at[side] < end[side] && !stays(self, side, at[side]); at[side]++)
        write_line(out, "-+"[side], self->lines[side].items[at[side]]);
    }
    if (at[kBefore] == end[kBefore]) return;
    write_line(out, ' ', self->lines[kBefore].items[at[kBefore]++]);
  }
}

static void write_hunks(const comparison* self, pbw_out* out) {
  size_t at[2] = {0, 0};
  size_t common = pass_common(self, at);
  for (size_t above = PBW_MIN(common, (size_t)kContext); !out->failure; above = kContext) {
    size_t start[2] = {at[kBefore] - above, at[kAfter] - above};
    if (!pass_changed(self, at)) return;
    while ((common = pass_common(self, at)) <= 2 * (size_t)kContext && pass_changed(self, at))
      continue;
    size_t surplus = common - PBW_MIN(common, (size_t)kContext);
    write_hunk(self, out, start, (size_t[]){at[kBefore] - surplus, at[kAfter] - surplus});
  }
}

// In quotes and with escapes if it has to be, as `patch` and `git apply` read it.
static void write_name(pbw_out* out, const char* mark, const char* name) {
  bool is_plain = true;
  for (const char* c = name; *c; c++) is_plain &= (uint8_t)*c > ' ' && *c != '"' && *c != '\\';
  pbw_out_format(out, is_plain ? "%s " : "%s \"", mark);
  for (const char* c = name; *c; c++) {
    bool is_escaped = (uint8_t)*c < ' ' || *c == '"' || *c == '\\';
    pbw_out_format(out, is_escaped ? "\\%03o" : "%c", (uint8_t)*c);
  }
  pbw_out_string(out, is_plain ? "\n" : "\"\n");
}

pbw_status pbw_write_unified_diff(pbw_out* out, const char* name, pbw_bytes before, pbw_bytes after,
                                  pbw_budget* budget, pbw_error** error) {
  if (pbw_bytes_equal(before, after)) return PBW_OK;
  comparison self = {0};
  pbw_bytes texts[2] = {before, after};
  trim(&self, texts);
  pbw_arena arena;
  pbw_arena_init(&arena, budget);
  bool fits = split(&self, kBefore, texts[kBefore], &arena) &&
              split(&self, kAfter, texts[kAfter], &arena) &&
              pbw_align(&arena, self.sides, &(pbw_align_options){.finds_anchors = true});
  if (fits) {
    write_name(out, "---", name);
    write_name(out, "+++", name);
    write_hunks(&self, out);
  }
  pbw_status status = fits ? PBW_OK : pbw_fail_budget(error, budget);
  pbw_arena_free(&arena);
  return status;
}
