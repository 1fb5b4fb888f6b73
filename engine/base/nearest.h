// Finds the name that a misspelt one most likely meant.
#ifndef ENGINE_BASE_NEAREST_H
#define ENGINE_BASE_NEAREST_H

#include "engine/base/port.h"

typedef struct pbw_nearest {
  pbw_bytes word;
  pbw_bytes best;  // No data until a candidate is close enough to suggest.
  size_t distance;
  char suggestion[256];
} pbw_nearest;

void pbw_nearest_init(pbw_nearest* nearest, pbw_bytes word);
// The candidate must outlive the search. Of equally near ones, the first stays.
void pbw_nearest_offer(pbw_nearest* nearest, pbw_bytes candidate);
// Compares the word with `spelling`, but suggests `candidate`: a type's full name for its short
// one.
void pbw_nearest_offer_as(pbw_nearest* nearest, pbw_bytes spelling, pbw_bytes candidate);
// `; did you mean "NAME"?`, or "": the end of an error message.
const char* pbw_nearest_suggestion(pbw_nearest* nearest);

#endif
