// Reserved numbers and names, which make a removal safe for good.
#include <inttypes.h>
#include <stdlib.h>

#include "engine/compat/compat.h"
#include "upb/reflection/enum_reserved_range.h"
#include "upb/reflection/message_reserved_range.h"

static void add_range(pbw_compat* self, pbw_compat_reserved* reserved, int64_t first,
                      int64_t last) {
  pbw_compat_range* slot = PBW_PUSH(&self->scratch, &reserved->ranges);
  if (slot) *slot = (pbw_compat_range){first, last};
  self->failed |= !slot;
}

static void add_name(pbw_compat* self, pbw_compat_reserved* reserved, upb_StringView view) {
  pbw_bytes name = {view.data, view.size};
  pbw_bytes* slot = PBW_PUSH(&self->scratch, &reserved->names);
  pbw_table_entry* entry = pbw_table_insert(&reserved->by_name, &self->scratch, name);
  if (slot) *slot = name;
  if (entry) entry->value = self;
  self->failed |= !slot || !entry;
}

static int compare_ranges(const void* a, const void* b) {
  int64_t x = ((const pbw_compat_range*)a)->first;
  int64_t y = ((const pbw_compat_range*)b)->first;
  return (x > y) - (x < y);
}

static void join_ranges(pbw_compat_reserved* reserved) {
  pbw_compat_range* ranges = reserved->ranges.items;
  if (!reserved->ranges.count) return;
  qsort(ranges, reserved->ranges.count, sizeof *ranges, compare_ranges);
  size_t last = 0;
  for (size_t i = 1; i < reserved->ranges.count; i++) {
    if (ranges[i].first != ranges[last].last + 1) ranges[++last].first = ranges[i].first;
    ranges[last].last = ranges[i].last;
  }
  reserved->ranges.count = last + 1;
}

pbw_compat_reserved pbw_compat_reserved_in_message(pbw_compat* self, const upb_MessageDef* def) {
  pbw_compat_reserved reserved = {0};
  for (int i = 0; i < upb_MessageDef_ReservedRangeCount(def); i++) {
    const upb_MessageReservedRange* range = upb_MessageDef_ReservedRange(def, i);
    add_range(self, &reserved, upb_MessageReservedRange_Start(range),
              upb_MessageReservedRange_End(range) - 1);
  }
  for (int i = 0; i < upb_MessageDef_ReservedNameCount(def); i++) {
    add_name(self, &reserved, upb_MessageDef_ReservedName(def, i));
  }
  join_ranges(&reserved);
  return reserved;
}

pbw_compat_reserved pbw_compat_reserved_in_enum(pbw_compat* self, const upb_EnumDef* def) {
  pbw_compat_reserved reserved = {0};
  for (int i = 0; i < upb_EnumDef_ReservedRangeCount(def); i++) {
    const upb_EnumReservedRange* range = upb_EnumDef_ReservedRange(def, i);
    add_range(self, &reserved, upb_EnumReservedRange_Start(range),
              upb_EnumReservedRange_End(range));
  }
  for (int i = 0; i < upb_EnumDef_ReservedNameCount(def); i++) {
    add_name(self, &reserved, upb_EnumDef_ReservedName(def, i));
  }
  join_ranges(&reserved);
  return reserved;
}

static int compare_with_range(const void* number, const void* element) {
  const pbw_compat_range* range = element;
  return (*(const int64_t*)number > range->last) - (*(const int64_t*)number < range->first);
}

static bool covers(const pbw_compat_reserved* reserved, int64_t first, int64_t last) {
  if (!reserved->ranges.count) return false;
  const pbw_compat_range* range = bsearch(&first, reserved->ranges.items, reserved->ranges.count,
                                          sizeof *range, compare_with_range);
  return range && range->last >= last;
}

void pbw_compat_reservations(pbw_compat* self, pbw_compat_subject subject,
                             const pbw_compat_reserved* before, const pbw_compat_reserved* after) {
  for (size_t i = 0; i < before->ranges.count; i++) {
    pbw_compat_range range = before->ranges.items[i];
    if (covers(after, range.first, range.last)) continue;
    if (range.first == range.last) {
      pbw_compat_report(self, subject, "changed", PBW_BREAKS_WIRE,
                        "%" PRId64 " is no longer reserved", range.first);
    } else {
      pbw_compat_report(self, subject, "changed", PBW_BREAKS_WIRE,
                        "%" PRId64 " to %" PRId64 " are no longer all reserved", range.first,
                        range.last);
    }
  }
  for (size_t i = 0; i < before->names.count; i++) {
    pbw_bytes name = before->names.items[i];
    if (pbw_table_find(&after->by_name, name)) continue;
    pbw_compat_report(self, subject, "changed", PBW_BREAKS_NAMES, "\"%.*s\" is no longer reserved",
                      PBW_QUOTE(name));
  }
}

void pbw_compat_removed(pbw_compat* self, pbw_compat_subject subject, int64_t number,
                        const pbw_compat_reserved* after) {
  bool has_number = covers(after, number, number);
  bool has_name = pbw_table_find(&after->by_name, pbw_bytes_of(subject.member));
  pbw_compat_report(self, subject, "removed",
                    (has_number ? 0 : PBW_BREAKS_WIRE) | (has_name ? 0 : PBW_BREAKS_NAMES),
                    "number %" PRId64 "%s", number,
                    has_number ? (has_name ? ", now reserved" : ", whose name is not reserved")
                               : ", which is not reserved");
}
