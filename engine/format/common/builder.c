#include "engine/format/common/builder.h"

#include <errno.h>
#include <stdlib.h>

enum { kLongestMoved = 4096 };

void pbw_builder_close_long(pbw_builder* builder, pbw_opening opening) {
  pbw_out* out = builder->out;
  if (!pbw_builder_reserve(builder, PBW_VARINT_MAX)) return;
  size_t size = pbw_builder_position(builder) - opening.payload + (builder->owed - opening.owed);
  size_t extra = pbw_varint_size(size) - 1;
  if (size <= kLongestMoved) {
    char* payload = out->begin + opening.payload;
    memmove(payload + extra, payload, size);
    pbw_write_varint(payload - 1, size);
    out->at += extra;
  } else if (pbw_budget_reserve(out->budget, &builder->late, &builder->late_capacity,
                                builder->late_count + 1, sizeof *builder->late)) {
    builder->late[builder->late_count++] = (pbw_late_length){opening.payload, size};
    builder->owed += extra;
  } else {
    out->failure = ENOMEM;
  }
}

pbw_opening pbw_builder_open_item(pbw_builder* builder, uint32_t extension_number) {
  pbw_out_varint(builder->out, PBW_TAG(PBW_ITEM_NUMBER, PBW_WIRE_GROUP));
  pbw_out_varint(builder->out, PBW_TAG(2, PBW_WIRE_VARINT));
  pbw_out_varint(builder->out, extension_number);
  return pbw_builder_open(builder, PBW_TAG(3, PBW_WIRE_LENGTH));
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
