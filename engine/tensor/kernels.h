// The inner loops over a block of numbers. Each has a form for vector instructions and a portable
// twin, which give the same bits. The numbers may lie at any address.
#ifndef ENGINE_TENSOR_KERNELS_H
#define ENGINE_TENSOR_KERNELS_H

#include "engine/tensor/element.h"

// Every count is a multiple of this, and above 0.
enum { PBW_LANES = 16 };

// Of the numbers less a `shift` that is near them, so that squares keep their precision. If any
// number is not finite, neither are the squares, and the rest means nothing.
typedef struct pbw_sums {
  double sum;
  double squares;
  double low;  // These are of the numbers themselves.
  double high;
  uint64_t zeros;
} pbw_sums;

// The usual vectors are AVX2's or NEON's, and the wide ones AVX-512's.
typedef enum pbw_vectors { PBW_VECTORS_NONE, PBW_VECTORS_USUAL, PBW_VECTORS_WIDE } pbw_vectors;

// The processor has the narrower ones too.
pbw_vectors pbw_widest_vectors(void);

pbw_sums pbw_sum_floats(pbw_vectors vectors, const char* data, size_t count, double shift);
pbw_sums pbw_sum_doubles(pbw_vectors vectors, const char* data, size_t count, double shift);

// From the patterns of a type of up to 16 bits, each in one or two bytes, to their values.
void pbw_widen_to_floats(const pbw_element_traits* traits, const char* data, size_t count,
                         float* values);
// From integers of 32 or 64 bits. False if one may be too large for a double to hold exactly.
bool pbw_widen_to_doubles(const pbw_element_traits* traits, const char* data, size_t count,
                          double* values);

#endif
