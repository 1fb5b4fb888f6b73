// Values that YAML shares through anchors, where a change in one place shows in others.
#include "engine/revise/reviser.h"

void pbw_note_anchor(pbw_reviser* self, const pbw_yaml_node* node) {
  if (node && node->has_users && !self->changed_anchor) self->changed_anchor = node->outer;
}

void pbw_note_anchors_in(pbw_reviser* self, const pbw_yaml_node* node) {
  pbw_note_anchor(self, node);
  if (!node || node->kind == PBW_YAML_ALIAS) return;
  for (node = node->first; node; node = node->next) pbw_note_anchors_in(self, node);
}

static bool reaches_skip(const pbw_reviser* self, const pbw_yaml_node* node) {
  node = pbw_yaml_resolve(node);
  if (pbw_is_skipped(self, node->outer, false) || pbw_is_skipped(self, node->outer, true))
    return true;
  for (node = node->first; node; node = node->next) {
    if (reaches_skip(self, node)) return true;
  }
  return false;
}

bool pbw_spares_shared(pbw_reviser* self, const char* at, const pbw_yaml_node* shared) {
  bool is_spared = self->trusts_aliases || (self->skips.count && reaches_skip(self, shared));
  if (is_spared && !self->spared_alias) self->spared_alias = at;
  return is_spared;
}
