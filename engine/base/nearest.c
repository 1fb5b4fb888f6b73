#include "engine/base/nearest.h"

#include <stdio.h>

enum { kLongestName = 200, kEditCost = 4 };

static char fold_case(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }

// Edit distance in which a swap of neighbours is one edit, and a change of case is a fraction.
static size_t edit_distance(pbw_bytes a, pbw_bytes b) {
  uint16_t rows[3][kLongestName + 1];
  for (size_t j = 0; j <= b.size; j++) rows[0][j] = (uint16_t)(j * kEditCost);
  for (size_t i = 1; i <= a.size; i++) {
    uint16_t* row = rows[i % 3];
    const uint16_t* above = rows[(i + 2) % 3];
    const uint16_t* two_above = rows[(i + 1) % 3];
    row[0] = (uint16_t)(i * kEditCost);
    for (size_t j = 1; j <= b.size; j++) {
      char x = a.data[i - 1];
      char y = b.data[j - 1];
      int change = x == y ? 0 : fold_case(x) == fold_case(y) ? 1 : kEditCost;
      int cost = PBW_MIN(above[j - 1] + change, PBW_MIN(above[j], row[j - 1]) + kEditCost);
      if (i > 1 && j > 1 && x == b.data[j - 2] && y == a.data[i - 2]) {
        cost = PBW_MIN(cost, two_above[j - 2] + kEditCost);
      }
      row[j] = (uint16_t)cost;
    }
  }
  return rows[a.size % 3][b.size];
}

void pbw_nearest_init(pbw_nearest* nearest, pbw_bytes word) {
  nearest->word = word;
  nearest->best = (pbw_bytes){0};
  nearest->distance = SIZE_MAX;
}

void pbw_nearest_offer_as(pbw_nearest* nearest, pbw_bytes spelling, pbw_bytes candidate) {
  pbw_bytes word = nearest->word;
  if (!word.size || word.size > kLongestName || spelling.size > kLongestName) return;
  size_t distance = edit_distance(word, spelling);
  bool is_part = word.size >= 3 && memmem(spelling.data, spelling.size, word.data, word.size);
  bool is_close = is_part || distance <= PBW_MAX(word.size, spelling.size) * kEditCost / 2;
  if (is_close && distance < nearest->distance) {
    nearest->best = candidate;
    nearest->distance = distance;
  }
}

void pbw_nearest_offer(pbw_nearest* nearest, pbw_bytes candidate) {
  pbw_nearest_offer_as(nearest, candidate, candidate);
}

const char* pbw_nearest_suggestion(pbw_nearest* nearest) {
  if (!nearest->best.data) return "";
  snprintf(nearest->suggestion, sizeof nearest->suggestion, "; did you mean \"%.*s\"?",
           PBW_QUOTE(nearest->best));
  return nearest->suggestion;
}

size_t pbw_nearest_name(const char* word, size_t size, const char* const* names, size_t count) {
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, (pbw_bytes){word, size});
  for (size_t i = 0; i < count; i++) pbw_nearest_offer(&nearest, pbw_bytes_of(names[i]));
  size_t index = 0;
  while (index < count && names[index] != nearest.best.data) index++;
  return index;
}
