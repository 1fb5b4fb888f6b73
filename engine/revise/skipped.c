// What reading skipped, since the schema lacks it: finding it, and a pass that deletes it.
#include "engine/revise/reviser.h"

// The first one at or after the address.
static const pbw_skip* find_skip(const pbw_reviser* self, const char* at) {
  size_t offset = (size_t)(at - self->outline.text.data), low = 0;
  for (size_t high = self->skips.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (self->skips.items[middle].offset < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < self->skips.count ? &self->skips.items[low] : NULL;
}

bool pbw_is_skipped(const pbw_reviser* self, const char* at, bool is_value) {
  const pbw_skip* skip = self->skips.count && at ? find_skip(self, at) : NULL;
  for (; skip && skip < self->skips.items + self->skips.count &&
         self->outline.text.data + skip->offset == at;
       skip++) {
    if (skip->is_value == is_value) return true;
  }
  return false;
}

bool pbw_has_skipped_value(const pbw_reviser* self, const pbw_part* part) {
  return pbw_is_skipped(self, part->value.yaml ? part->value.yaml->outer : part->value.start, true);
}

pbw_status pbw_prune(pbw_reviser* self, pbw_part* owner) {
  if (!pbw_node_is_container(&owner->value)) return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&self->scratch);
  pbw_container container = {.owner = owner,
                             .has_named_elements = self->outline.format == PBW_FORMAT_TEXT &&
                                                   owner->value.kind == PBW_YAML_MAPPING};
  pbw_parts parts = pbw_parts_of(owner);
  pbw_part part;
  for (pbw_status status; (status = pbw_parts_next(&self->outline, &parts, &part)) != PBW_END;) {
    PBW_TRY(status);
    bool leaves = pbw_is_skipped(self, part.key_at, false) || pbw_has_skipped_value(self, &part);
    if (!leaves) PBW_TRY(pbw_prune(self, &part));
    pbw_parts_close(&self->outline, &parts, &part);
    PBW_TRY(pbw_keep_row(self, &container, &part, NULL, false, leaves));
  }
  PBW_TRY(pbw_lay_out(self, &container));
  pbw_arena_release(&self->scratch, mark);
  return PBW_OK;
}
