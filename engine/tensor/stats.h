// Counts, extremes, mean and spread of numbers, in one pass and no memory.
#ifndef ENGINE_TENSOR_STATS_H
#define ENGINE_TENSOR_STATS_H

#include "engine/tensor/tensor.h"

// Start from a zeroed one. A long double holds every integer of 64 bits, and every double's square.
typedef struct pbw_stats {
  uint64_t count;
  uint64_t nan;
  uint64_t inf;
  uint64_t zeros;
  uint64_t first_odd;  // The place of the first NaN or infinity, if there is one, and its value.
  double odd;
  unsigned kinds;   // A bit for the pbw_kind of each number.
  long double low;  // These are of the finite numbers.
  long double high;
  long double sum;
  long double deviations;  // From the mean, squared and summed.
} pbw_stats;

// Adds a BOOL, INT, UINT, ENUM, FLOAT or DOUBLE, that many times.
void pbw_stats_add(pbw_stats* stats, const pbw_view* number, uint64_t times);

// Adds a list of numbers.
PBW_MUST_USE pbw_status pbw_stats_add_list(pbw_stats* stats, pbw_reader* reader,
                                           const pbw_view* list);

// Adds the values of a tensor of numbers or bools, of which none was read yet. Those that are only
// implied take no time. In a sparse tensor, `first_odd` counts only the stored ones.
PBW_MUST_USE pbw_status pbw_stats_add_elements(pbw_stats* stats, pbw_elements* elements);

enum { PBW_FIGURE_COUNT = 8 };

// "count", "nan", "inf", "zeros", "min", "max", "mean" and "std".
extern const char* const pbw_figure_names[PBW_FIGURE_COUNT];

// In that order. The last four are NULL if no number is finite.
void pbw_stats_figures(const pbw_stats* stats, pbw_view figures[PBW_FIGURE_COUNT]);

#endif
