#include "engine/value/characters.h"

#include "engine/view/memo.h"

enum { kLongString = 1024, kShortWalk = 256, kCountsKept = 8 };

// `length` characters start in the `size` bytes at `data`.
typedef struct count {
  const char* data;
  size_t size;
  size_t length;
  uint32_t stamp;  // Of the cell that holds them, since another may get its address. Or 0.
} count;

// The latest first, or NULL. They go when the root's reader is reset, as bytes without a cell may.
static count* counts_of(pbw_runtime* runtime) {
  return pbw_memo_of_reader(&runtime->root.reader, "counts of characters",
                            kCountsKept * sizeof(count));
}

static bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

static count* counts_for(pbw_runtime* runtime, const pbw_item* string) {
  bool is_worth_it = string->view.size >= kLongString && starts_character(*string->view.data);
  return is_worth_it ? counts_of(runtime) : NULL;
}

static count empty_count(pbw_runtime* runtime, const pbw_item* string) {
  pbw_cell* cell = string->cell;
  while (cell && !cell->stamp) cell->stamp = ++runtime->last_stamp;
  return (count){.data = string->view.data, .stamp = cell ? cell->stamp : 0};
}

static size_t distance(size_t a, size_t b) { return a < b ? b - a : a - b; }

// The count of the string's start that ends nearest to `goal`, in bytes or else in characters.
static count* nearest(count* counts, count* empty, size_t goal, bool is_in_bytes) {
  count* best = empty;
  size_t least = goal;
  for (count* each = counts; each < counts + kCountsKept; each++) {
    if (each->data != empty->data || each->stamp != empty->stamp) continue;
    size_t gap = distance(is_in_bytes ? each->size : each->length, goal);
    if (each->size == each->length && goal < each->size) gap = 0;  // A byte is a character.
    if (gap >= least) continue;
    best = each;
    least = gap;
  }
  return best;
}

// A count takes the place of the one that it came from if that is near, and else of the oldest.
static void keep(count* counts, const count* source, count made) {
  bool is_near = source && source->size && distance(source->size, made.size) < kShortWalk;
  memmove(counts + 1, counts,
          (is_near ? (size_t)(source - counts) : kCountsKept - 1) * sizeof made);
  *counts = made;
}

size_t pbw_string_length(pbw_runtime* runtime, const pbw_item* string) {
  pbw_bytes text = pbw_item_bytes(string);
  count* counts = counts_for(runtime, string);
  if (!counts) return pbw_text_length(text);
  count empty = empty_count(runtime, string);
  const count* known = nearest(counts, &empty, text.size, true);
  count made = {text.data, text.size, text.size, empty.stamp};
  if (known->size <= text.size) {
    made.length = known->length +
                  pbw_text_length((pbw_bytes){text.data + known->size, text.size - known->size});
  } else if (known->size != known->length) {
    made.length = known->length -
                  pbw_text_length((pbw_bytes){text.data + text.size, known->size - text.size});
  }
  keep(counts, known, made);
  return made.length;
}

// Where the character of that number starts, or the end.
static size_t offset_of(count* counts, count empty, pbw_bytes text, size_t number) {
  const count* known = nearest(counts, &empty, number, false);
  if (known->size == known->length && number < known->size) return number;
  count at = *known;
  while (at.length > number) at.length -= starts_character(text.data[--at.size]);
  for (; at.size < text.size; at.size++) {
    if (!starts_character(text.data[at.size])) continue;
    if (at.length == number) break;
    at.length++;
  }
  at.size = PBW_MIN(at.size, text.size);
  if (at.size >= kShortWalk) keep(counts, known, at);
  return at.size;
}

pbw_item pbw_string_slice(pbw_runtime* runtime, const pbw_item* string, size_t from, size_t to) {
  pbw_bytes text = pbw_item_bytes(string);
  count* counts = counts_for(runtime, string);
  if (!counts) {
    size_t start = pbw_text_skip(text, 0, from);
    return pbw_item_part(string, start, pbw_text_skip(text, start, to - from));
  }
  count empty = empty_count(runtime, string);
  size_t start = offset_of(counts, empty, text, from), end = offset_of(counts, empty, text, to);
  if (end - start >= kLongString)
    keep(counts, NULL, (count){text.data + start, end - start, to - from, empty.stamp});
  return pbw_item_part(string, start, end);
}

void pbw_string_forget_beyond(pbw_runtime* runtime, const pbw_item* string) {
  count* counts = string->cell->stamp ? counts_of(runtime) : NULL;
  for (size_t i = 0; counts && i < kCountsKept; i++) {
    if (counts[i].stamp == string->cell->stamp &&
        counts[i].data + counts[i].size > string->view.data + string->view.size) {
      counts[i] = (count){0};
    }
  }
}
