#include "engine/wire/builder.h"

#include <errno.h>
#include <stdlib.h>

enum { kLongestMoved = 4096 };

void pbw_builder_close_long(pbw_builder* builder, pbw_opening opening) {
  pbw_out* out = builder->out;
  if (!pbw_builder_reserve(builder, PBW_VARINT_MAX)) return;
  size_t size = pbw_builder_position(builder) - opening.payload + (builder->owed - opening.owed);
  if (size <= kLongestMoved) {
    out->at = pbw_write_length_before(out->begin + opening.payload, out->at);
  } else if (pbw_budget_reserve(out->budget, &builder->late, &builder->late_capacity,
                                builder->late_count + 1, sizeof *builder->late)) {
    builder->late[builder->late_count++] = (pbw_late_length){opening.payload, size};
    builder->owed += pbw_varint_size(size) - 1;
  } else {
    out->failure = ENOMEM;
  }
}

pbw_opening pbw_builder_open_any(pbw_builder* builder, pbw_delimiter delimiter) {
  char* at = pbw_out_reserve(builder->out, PBW_OPENING_MAX + 1);
  builder->out->at = pbw_write_opening(at, delimiter) + pbw_has_length(delimiter);
  return (pbw_opening){pbw_builder_position(builder), builder->owed};
}

void pbw_builder_close_any(pbw_builder* builder, pbw_delimiter delimiter, pbw_opening opening) {
  if (pbw_has_length(delimiter)) pbw_builder_close(builder, opening);
  if (pbw_closing_tag(delimiter)) pbw_out_varint(builder->out, pbw_closing_tag(delimiter));
}

static int last_first(const void* a, const void* b) {
  size_t left = ((const pbw_late_length*)a)->payload;
  size_t right = ((const pbw_late_length*)b)->payload;
  return (left < right) - (left > right);
}

static void place_late_lengths(pbw_builder* builder) {
  if (!builder->late_count || !pbw_builder_reserve(builder, builder->owed)) return;
  qsort(builder->late, builder->late_count, sizeof *builder->late, last_first);
  char* end = builder->out->at;
  size_t shift = builder->owed;
  builder->out->at += shift;
  for (size_t i = 0; i < builder->late_count; i++) {
    char* payload = builder->out->begin + builder->late[i].payload;
    memmove(payload + shift, payload, (size_t)(end - payload));
    shift -= pbw_varint_size(builder->late[i].size) - 1;
    end = payload - 1;
    pbw_write_varint(end + shift, builder->late[i].size);
  }
}

pbw_status pbw_builder_finish(pbw_builder* builder, pbw_status status, pbw_error** error) {
  if (status == PBW_OK) place_late_lengths(builder);
  pbw_budget_free(builder->out->budget, builder->late,
                  builder->late_capacity * sizeof *builder->late);
  return status == PBW_OK ? pbw_out_finish(builder->out, error) : status;
}
