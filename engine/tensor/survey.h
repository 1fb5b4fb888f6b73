// The statistics of each tensor in a message.
#ifndef ENGINE_TENSOR_SURVEY_H
#define ENGINE_TENSOR_SURVEY_H

#include "engine/tensor/stats.h"
#include "engine/tensor/walk.h"

typedef struct pbw_surveyed {
  const pbw_view* tensor;
  const pbw_trail* trail;
  pbw_bytes name;  // Its key, or else those of what holds it; or empty.
  pbw_tensor_head head;
  pbw_stats stats;
} pbw_surveyed;

// Start from a zeroed one with the first three members. It may take many messages.
typedef struct pbw_survey {
  pbw_status (*visit)(void* context, const pbw_surveyed* tensor);
  void* context;
  // Only tensors of floats; and of a sparse tensor the one that holds its values, not the whole.
  bool wants_stored_floats;

  uint64_t undecoded_count;  // Tensors of no known element type.
  bool has_begun;
} pbw_survey;

// Visits each tensor of numbers or bools. `model_path` may be NULL.
PBW_MUST_USE pbw_status pbw_survey_message(pbw_survey* self, pbw_reader* reader,
                                           const pbw_view* message, const char* model_path);
// If any tensor was not decoded, warns that `loss`, such as "they have no figures". `file` may be
// NULL.
PBW_MUST_USE pbw_status pbw_survey_warn(const pbw_survey* self, const char* file, const char* loss,
                                        const pbw_warnings* warnings, pbw_error** error);
// After a message of that type: warns that the option has no effect, if it can hold no tensor.
PBW_MUST_USE pbw_status pbw_survey_warn_if_idle(const pbw_survey* self, const pbw_type* type,
                                                const char* option, const pbw_warnings* warnings,
                                                pbw_error** error);

#endif
