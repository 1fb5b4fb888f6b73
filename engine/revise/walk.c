// One pass over the text, beside the old message and the new. A value that is the same in both is
// passed over, a scalar that differs is replaced, and a container that differs is entered.
#include "engine/format/json/parse.h"
#include "engine/format/text/writer.h"
#include "engine/lex/chars.h"
#include "engine/revise/reviser.h"
#include "engine/tree/compare.h"
#include "engine/view/unknown.h"

enum { kOld, kNew };

typedef struct row_address {
  pbw_container* container;  // NULL if there is no such row.
  size_t index;
} row_address;

// A field that differs.
typedef struct change {
  const pbw_field* field;
  pbw_view values[2];
  bool is_written;  // The text has a part for it.
  // Of a list or a map.
  pbw_window window;
  bool is_rearranged;
  size_t seen;          // How many of the old elements have been passed.
  row_address* rows;    // For the element before the window, those in it, and the one after.
  pbw_container* list;  // The latest pair of brackets.
} change;

// In the text format: one pair of brackets among the parts of a message.
typedef struct inner_list {
  pbw_part owner;
  pbw_container container;
  size_t row;  // Of the owner.
  struct inner_list* next;
} inner_list;

typedef struct message_walk {
  pbw_container container;
  change** changes;  // By the field's index.
  bool is_rearranged;
  inner_list* lists;
  pbw_yaml_keys merged_keys;
  // In the text format, if they differ: whether each old one stays, and the new ones' records.
  bool* keeps_unknown;
  pbw_bytes added_unknown;
} message_walk;

static pbw_status revise_value(pbw_reviser* self, const pbw_node* container, pbw_part* part,
                               const pbw_field* field, const pbw_view values[2]);

static bool is_text(const pbw_reviser* self) { return self->outline.format == PBW_FORMAT_TEXT; }

static pbw_status add_arrival(pbw_reviser* self, pbw_arrivals* arrivals, pbw_arrival_kind kind,
                              const pbw_field* field, const pbw_view* value) {
  pbw_arrival* arrival = pbw_arrivals_add(self, arrivals);
  if (!arrival) return pbw_reviser_fail_memory(self);
  *arrival = (pbw_arrival){.kind = (uint8_t)kind, .field = field, .value = *value};
  return PBW_OK;
}

// ---- Lists and maps ----

static pbw_row* row_at(row_address address) {
  return address.container ? &address.container->rows.items[address.index] : NULL;
}

static pbw_status plan_elements(pbw_reviser* self, change* list) {
  pbw_window* window = &list->window;
  PBW_TRY(pbw_pair_elements(self->reader, &self->scratch, &self->ancestry, &list->values[kOld],
                            &list->values[kNew], window));
  for (int side = kOld; side <= kNew; side++) {
    for (size_t i = 0; i < window->counts[side]; i++)
      list->is_rearranged |= window->partners[side][i] >= PBW_NO_PARTNER;
  }
  if (!list->is_rearranged) return PBW_OK;
  list->rows = PBW_NEW(&self->scratch, row_address, window->counts[kOld] + 2);
  return list->rows ? PBW_OK : pbw_reviser_fail_memory(self);
}

// In JSON and YAML, a part of a map is the value of an entry.
static pbw_status revise_element(pbw_reviser* self, const pbw_node* container, pbw_part* part,
                                 const change* list, size_t index) {
  const pbw_window* window = &list->window;
  const pbw_field* field = list->field;
  pbw_view values[2] = {window->elements[kOld][index],
                        window->elements[kNew][window->partners[kOld][index] & ~PBW_MOVED]};
  if (field->kind == PBW_KIND_MAP && !is_text(self)) {
    field = pbw_map_value(field);
    for (int side = kOld; side <= kNew; side++)
      PBW_TRY(pbw_view_get_or_default(self->reader, &values[side], field, &values[side]));
  }
  if (pbw_views_are_identical(&values[kOld], &values[kNew])) return PBW_OK;
  return revise_value(self, container, part, field, values);
}

// Deals with a part that is the next old element, and closes it.
static pbw_status visit_element(pbw_reviser* self, pbw_container* container, pbw_parts* parts,
                                pbw_part* part, change* list, bool keeps_rows) {
  const pbw_window* window = &list->window;
  bool counts = !part->is_merge && !pbw_has_skipped_value(self, part);
  size_t slot = counts ? ++list->seen - window->first : SIZE_MAX;  // In list->rows.
  bool is_inside = slot - 1 < window->counts[kOld];
  size_t partner = is_inside ? window->partners[kOld][slot - 1] : 0;
  size_t first_patch = self->patches.list.count;
  if (is_inside && partner != PBW_NO_PARTNER)
    PBW_TRY(revise_element(self, parts->container, part, list, slot - 1));
  pbw_parts_close(&self->outline, parts, part);
  if (!keeps_rows) return PBW_OK;
  bool is_noted = list->is_rearranged && slot <= window->counts[kOld] + 1;
  const pbw_field* field = list->field;
  if (field->kind == PBW_KIND_MAP && !is_text(self)) field = pbw_map_value(field);
  PBW_TRY(pbw_keep_row(self, container, part, field, is_noted, partner >= PBW_NO_PARTNER));
  if (!is_noted) return PBW_OK;
  list->rows[slot] = (row_address){container, container->rows.count - 1};
  row_at(list->rows[slot])->first_patch = first_patch;
  row_at(list->rows[slot])->last_patch = self->patches.list.count;
  return PBW_OK;
}

// `merge` receives a merge key that it meets.
static pbw_status visit_elements(pbw_reviser* self, pbw_container* container, change* list,
                                 bool keeps_rows, const pbw_yaml_node** merge) {
  list->list = container;
  for (pbw_parts parts = pbw_parts_of(container->owner);;) {
    pbw_part part;
    pbw_status status = pbw_parts_next(&self->outline, &parts, &part);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    if (part.is_merge) *merge = part.value.yaml;
    PBW_TRY(visit_element(self, container, &parts, &part, list, keeps_rows));
  }
}

// Gives each element that is new, or that moves, its place: after the one before it that stays.
static pbw_status place_elements(pbw_reviser* self, const change* list, pbw_arrivals* last_resort) {
  const pbw_window* window = &list->window;
  pbw_row *previous = row_at(list->rows[0]), *first = row_at(list->rows[1]);
  pbw_arrivals* arrivals = previous ? &previous->after : first ? &first->before : last_resort;
  if (!previous && window->first) arrivals = last_resort;
  for (size_t j = 0; j < window->counts[kNew]; j++) {
    size_t partner = window->partners[kNew][j];
    row_address source =
        partner == PBW_NO_PARTNER ? (row_address){0} : list->rows[(partner & ~PBW_MOVED) + 1];
    if (partner < PBW_NO_PARTNER) {
      arrivals = source.container ? &row_at(source)->after : last_resort;
      continue;
    }
    PBW_TRY(
        add_arrival(self, arrivals, PBW_ARRIVING_ELEMENT, list->field, &window->elements[kNew][j]));
    if (source.container)
      PBW_TRY(pbw_carry(self, source.container, row_at(source), arrivals->last));
  }
  return PBW_OK;
}

// The entries that a map merges in come after its own. One that changes gets a key of its own.
static pbw_status override_entries(pbw_reviser* self, pbw_container* container, const change* map,
                                   const pbw_yaml_node* merge) {
  const pbw_window* window = &map->window;
  if (!self->spared_alias && map->is_rearranged) self->spared_alias = merge->outer;
  for (size_t i = PBW_MAX(map->seen, window->first) - window->first; i < window->counts[kOld];
       i++) {
    size_t partner = window->partners[kOld][i];
    if (partner == PBW_NO_PARTNER) continue;
    const pbw_view* entry = &window->elements[kNew][partner];
    bool is_same;
    PBW_TRY(
        pbw_views_equal(self->reader, &window->elements[kOld][i], self->reader, entry, &is_same));
    if (!is_same && !pbw_spares_shared(self, merge->outer, merge))
      PBW_TRY(add_arrival(self, &container->appended, PBW_ARRIVING_ELEMENT, map->field, entry));
  }
  return PBW_OK;
}

// An array or an object, in JSON or YAML. `list` is planned.
static pbw_status revise_collection(pbw_reviser* self, pbw_part* owner, change* list) {
  pbw_container container = {.owner = owner};
  const pbw_yaml_node* merge = NULL;
  pbw_note_anchor(self, owner->value.yaml);
  PBW_TRY(visit_elements(self, &container, list, list->is_rearranged || owner->value.yaml, &merge));
  if (merge) PBW_TRY(override_entries(self, &container, list, merge));
  if (list->is_rearranged) PBW_TRY(place_elements(self, list, &container.appended));
  return pbw_lay_out(self, &container);
}

static bool can_enter(const pbw_part* part, const pbw_field* field) {
  return part->value.kind == (field->kind == PBW_KIND_MAP ? PBW_YAML_MAPPING : PBW_YAML_SEQUENCE);
}

// ---- Messages: what differs ----

static bool was_zeroed(const pbw_reviser* self, const pbw_field* field) {
  bool is_found = field->parent->is_map_entry;
  for (size_t i = 0; i < self->job->zeroed_count; i++)
    is_found |= self->job->zeroed[i]->def == field->def;
  return is_found;
}

static pbw_status plan_field(pbw_reviser* self, message_walk* walk, const pbw_field* field,
                             const pbw_view values[2]) {
  bool is_repeated = field->kind >= PBW_KIND_LIST;
  if (!is_repeated && pbw_views_are_identical(&values[kOld], &values[kNew])) return PBW_OK;
  change* made = PBW_NEW(&self->scratch, change, 1);
  if (!made) return pbw_reviser_fail_memory(self);
  *made = (change){.field = field, .values = {values[kOld], values[kNew]}};
  // A list that loses all its known elements may have others, which stay.
  if (!values[kNew].kind && (is_repeated ? self->has_skipped_values : was_zeroed(self, field)))
    pbw_view_default(self->reader, field, &made->values[kNew]);
  if (is_repeated && made->values[kNew].kind) {
    if (!values[kOld].kind) pbw_view_default(self->reader, field, &made->values[kOld]);
    PBW_TRY(plan_elements(self, made));
    if (!made->window.counts[kOld] && !made->window.counts[kNew]) return PBW_OK;
  }
  walk->changes[field->index] = made;
  walk->is_rearranged |= made->is_rearranged || !values[kOld].kind || !made->values[kNew].kind;
  return PBW_OK;
}

// An edit can delete unknown fields, and merging can add some. None changes its place.
PBW_NOINLINE static pbw_status plan_unknown(pbw_reviser* self, message_walk* walk,
                                            const pbw_view messages[2]) {
  pbw_unknowns lists[2];
  for (int side = kOld; side <= kNew; side++)
    PBW_TRY(pbw_list_unknown(self->reader, &self->scratch, &messages[side], PBW_BY_ARRIVAL,
                             &lists[side]));
  if (pbw_unknowns_equal(&lists[kOld], &lists[kNew])) return PBW_OK;
  if (!is_text(self)) return pbw_fail_unknown_fields(self);
  walk->is_rearranged = true;
  if (!(walk->keeps_unknown = PBW_NEW(&self->scratch, bool, lists[kOld].count + 1)))
    return pbw_reviser_fail_memory(self);
  size_t kept = 0;
  for (size_t i = 0; i < lists[kOld].count && kept < lists[kNew].count; i++) {
    const pbw_record *a = &lists[kOld].items[i].record, *b = &lists[kNew].items[kept].record;
    walk->keeps_unknown[i] =
        a->tag == b->tag && pbw_bytes_equal(pbw_record_content(a), pbw_record_content(b));
    kept += walk->keeps_unknown[i];
  }
  pbw_spans spans = {0};
  PBW_TRY(pbw_view_unknown(self->reader, &self->scratch, &messages[kNew], &spans));
  size_t size = 0;
  for (size_t i = 0; i < spans.count; i++) size += spans.items[i].size;
  char* end = pbw_arena_alloc(&self->scratch, size + 1);
  if (!end) return pbw_reviser_fail_memory(self);
  const char* at = end;
  for (size_t i = 0; i < spans.count; i++)
    end = mempcpy(end, spans.items[i].data, spans.items[i].size);
  for (pbw_record record; kept--;) at = pbw_read_record(at, end, &record);
  walk->added_unknown = pbw_between(at, end);
  return PBW_OK;
}

PBW_NOINLINE static pbw_status plan_message(pbw_reviser* self, message_walk* walk,
                                            const pbw_view messages[2]) {
  const pbw_type* type = messages[kOld].type;
  if (!(walk->changes = PBW_NEW(&self->scratch, change*, type->field_count + 1)))
    return pbw_reviser_fail_memory(self);
  pbw_members members[2];
  for (int side = kOld; side <= kNew; side++)
    PBW_TRY(pbw_view_members(self->reader, &self->scratch, &messages[side], &members[side]));
  for (size_t next[2] = {0, 0};
       next[kOld] < members[kOld].count || next[kNew] < members[kNew].count;) {
    uint32_t index = UINT32_MAX;
    for (int side = kOld; side <= kNew; side++) {
      if (next[side] < members[side].count)
        index = PBW_MIN(index, members[side].items[next[side]].field->index);
    }
    pbw_view values[2] = {{0}, {0}};
    for (int side = kOld; side <= kNew; side++) {
      if (next[side] < members[side].count && members[side].items[next[side]].field->index == index)
        values[side] = members[side].items[next[side]++].value;
    }
    PBW_TRY(plan_field(self, walk, &type->fields[index], values));
  }
  bool has_unknown = members[kOld].has_unknown || members[kNew].has_unknown;
  return has_unknown ? plan_unknown(self, walk, messages) : PBW_OK;
}

// ---- Messages: their parts ----

// The key under which the mapping merges the field in, or NULL.
static const pbw_yaml_node* find_merged(const message_walk* walk, const pbw_field* field) {
  for (size_t i = 0; i < walk->merged_keys.count; i++) {
    const pbw_yaml_node* key = walk->merged_keys.items[i];
    if (pbw_json_find_field(field->parent, pbw_yaml_resolve(key)->value) == field) return key;
  }
  return NULL;
}

static pbw_status visit_inner_list(pbw_reviser* self, message_walk* walk, pbw_parts* parts,
                                   pbw_part* part, change* list) {
  inner_list* inner = PBW_NEW(&self->scratch, inner_list, 1);
  if (!inner) return pbw_reviser_fail_memory(self);
  *inner = (inner_list){*part, {.owner = &inner->owner}, walk->container.rows.count, walk->lists};
  PBW_TRY(visit_elements(self, &inner->container, list, list->is_rearranged, NULL));
  part->value.end = inner->owner.value.end;
  pbw_parts_close(&self->outline, parts, part);
  if (list->is_rearranged) walk->lists = inner;
  if (!walk->is_rearranged) return PBW_OK;
  return pbw_keep_row(self, &walk->container, part, list->field, list->is_rearranged, false);
}

// Deals with a part of a field that differs, and closes it.
static pbw_status visit_change(pbw_reviser* self, message_walk* walk, pbw_parts* parts,
                               pbw_part* part, change* target) {
  const pbw_field* field = target->field;
  target->is_written = true;
  bool is_repeated = field->kind >= PBW_KIND_LIST;
  // Null hides what a merge key would put in its place.
  bool leaves = !target->values[kNew].kind && !find_merged(walk, field);
  if (!leaves && is_repeated && is_text(self)) {
    if (part->value.kind == PBW_YAML_SEQUENCE)
      return visit_inner_list(self, walk, parts, part, target);
    return visit_element(self, &walk->container, parts, part, target, walk->is_rearranged);
  }
  if (!leaves && is_repeated && target->values[kNew].kind && can_enter(part, field)) {
    PBW_TRY(revise_collection(self, part, target));
  } else if (!leaves) {
    PBW_TRY(revise_value(self, parts->container, part, field, target->values));
  }
  pbw_parts_close(&self->outline, parts, part);
  return walk->is_rearranged ? pbw_keep_row(self, &walk->container, part, field, false, leaves)
                             : PBW_OK;
}

static pbw_status visit_parts(pbw_reviser* self, message_walk* walk) {
  const bool* keeps_unknown = walk->keeps_unknown;
  const pbw_field* field = NULL;
  pbw_bytes name = {0};  // Of that field. A long list repeats it.
  for (pbw_parts parts = pbw_parts_of(walk->container.owner);;) {
    pbw_part part;
    pbw_status status = pbw_parts_next(&self->outline, &parts, &part);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    if (!name.data || !pbw_bytes_equal(name, part.key))
      field = pbw_outline_find_field(&self->outline, walk->container.type, name = part.key);
    if (field && walk->changes[field->index]) {
      PBW_TRY(visit_change(self, walk, &parts, &part, walk->changes[field->index]));
      continue;
    }
    pbw_parts_close(&self->outline, &parts, &part);
    bool is_numbered = keeps_unknown && pbw_is_digit(*part.key.data);
    bool leaves = is_numbered && !*keeps_unknown++;
    if (walk->is_rearranged)
      PBW_TRY(pbw_keep_row(self, &walk->container, &part, field, false, leaves));
  }
}

// What differs and has no part yet, and in the text format the elements that arrive.
static pbw_status place_change(pbw_reviser* self, message_walk* walk, const change* target) {
  pbw_arrivals* appended = &walk->container.appended;
  if (target->is_written) {
    if (!target->is_rearranged || !is_text(self)) return PBW_OK;
    return place_elements(self, target, target->list ? &target->list->appended : appended);
  }
  const pbw_yaml_node* key = find_merged(walk, target->field);
  if (key ? pbw_spares_shared(self, key->outer, key->next) : !target->values[kNew].kind)
    return PBW_OK;
  // One member of a oneof takes the place of another.
  for (size_t i = 0; target->field->oneof && i < walk->container.rows.count; i++) {
    pbw_row* row = &walk->container.rows.items[i];
    if (row->leaves && row->field && row->field->oneof == target->field->oneof)
      appended = &row->before;
  }
  PBW_TRY(add_arrival(self, appended, PBW_ARRIVING_FIELD, target->field, &target->values[kNew]));
  if (key) appended->last->label = pbw_yaml_resolve(key)->value;
  return PBW_OK;
}

// Brackets that lose every element go too, unless that costs a comment and an element only moves.
static pbw_status lay_out_inner(pbw_reviser* self, message_walk* walk, inner_list* inner) {
  pbw_row* owner = &walk->container.rows.items[inner->row];
  bool is_emptied = inner->container.rows.count && !inner->container.appended.first;
  bool has_moved = false;
  for (size_t i = 0; i < inner->container.rows.count; i++) {
    const pbw_row* row = &inner->container.rows.items[i];
    is_emptied &= row->leaves && !row->before.first && !row->after.first;
    has_moved |= row->is_carried;
  }
  const char* line_end = pbw_line_end_after(&self->outline, owner->part.end);
  if (is_emptied && has_moved)
    is_emptied = !pbw_holds(owner->part.floor, line_end ? line_end : owner->part.end, '#');
  owner->leaves = is_emptied;
  return is_emptied ? PBW_OK : pbw_lay_out(self, &inner->container);
}

PBW_NOINLINE static pbw_status rearrange(pbw_reviser* self, message_walk* walk) {
  const pbw_type* type = walk->container.type;
  for (size_t i = 0; i < type->field_count; i++) {
    if (walk->changes[i]) PBW_TRY(place_change(self, walk, walk->changes[i]));
  }
  if (walk->added_unknown.size) {
    pbw_view unknown = pbw_view_of_wire(type, walk->added_unknown);
    PBW_TRY(add_arrival(self, &walk->container.appended, PBW_ARRIVING_FIELDS, NULL, &unknown));
  }
  for (inner_list* inner = walk->lists; inner; inner = inner->next)
    PBW_TRY(lay_out_inner(self, walk, inner));
  return pbw_lay_out(self, &walk->container);
}

static pbw_status revise_fields(pbw_reviser* self, pbw_part* owner, const pbw_view messages[2]) {
  message_walk walk = {
      .container = {owner, messages[kOld].type, .has_named_elements = is_text(self)}};
  const pbw_yaml_node* mapping = owner->value.yaml;
  pbw_note_anchor(self, mapping);
  PBW_TRY(plan_message(self, &walk, messages));
  if (mapping) {
    PBW_TRY(pbw_yaml_list_merged_keys(&self->outline.text, mapping, &self->scratch,
                                      &walk.merged_keys, self->reader->error));
  }
  walk.is_rearranged |= walk.merged_keys.count || walk.container.type->is_map_entry;
  PBW_TRY(visit_parts(self, &walk));
  return walk.is_rearranged ? rearrange(self, &walk) : PBW_OK;
}

// ---- Any and the other well-known types ----

// `contents` are NULL unless both hold one type that is known.
PBW_NOINLINE static pbw_status unpack_both(pbw_reviser* self, const pbw_view anys[2],
                                           pbw_view contents[2]) {
  pbw_bytes urls[2];
  uint64_t unknown_count = 0;
  PBW_TRY(pbw_view_unpack_any(self->reader, &anys[kOld], &contents[kOld], &urls[kOld]));
  PBW_TRY(
      is_text(self)
          ? pbw_unpack_for_text(self->reader, &anys[kNew], &contents[kNew], &urls[kNew], &(bool){0})
          : pbw_view_unpack_any(self->reader, &anys[kNew], &contents[kNew], &urls[kNew]));
  for (int side = kOld; side <= kNew; side++)
    PBW_TRY(pbw_count_unknown(self->reader, &anys[side], &unknown_count));
  if (unknown_count || !contents[kNew].kind || !pbw_bytes_equal(urls[kOld], urls[kNew]))
    contents[kOld] = (pbw_view){0};
  return PBW_OK;
}

// Finds the part whose key starts with `prefix`. PBW_END if there is none.
static pbw_status find_part(pbw_reviser* self, pbw_part* owner, pbw_bytes key, bool is_prefix,
                            pbw_part* part) {
  for (pbw_parts parts = pbw_parts_of(owner);; pbw_parts_close(&self->outline, &parts, part)) {
    PBW_TRY(pbw_parts_next(&self->outline, &parts, part));
    pbw_bytes start = {part->key.data,
                       is_prefix ? PBW_MIN(key.size, part->key.size) : part->key.size};
    if (pbw_bytes_equal(start, key)) return PBW_OK;
  }
}

// Gives a message of the text format other fields, whatever it had.
PBW_NOINLINE static pbw_status replace_fields(pbw_reviser* self, pbw_part* owner,
                                              const pbw_view* message) {
  pbw_container container = {.owner = owner, .type = message->type, .has_named_elements = true};
  pbw_parts parts = pbw_parts_of(owner);
  pbw_part part;
  for (pbw_status status; (status = pbw_parts_next(&self->outline, &parts, &part)) != PBW_END;) {
    PBW_TRY(status);
    pbw_parts_close(&self->outline, &parts, &part);
    PBW_TRY(pbw_keep_row(self, &container, &part, NULL, true, true));
  }
  pbw_members members;
  PBW_TRY(pbw_view_members(self->reader, &self->scratch, message, &members));
  if (members.count || members.has_unknown)
    PBW_TRY(add_arrival(self, &container.appended, PBW_ARRIVING_FIELDS, NULL, message));
  return pbw_lay_out(self, &container);
}

PBW_NOINLINE static pbw_status revise_text_any(pbw_reviser* self, pbw_part* owner,
                                               const pbw_view anys[2]) {
  pbw_part expanded;
  pbw_status status = find_part(self, owner, pbw_bytes_of("["), true, &expanded);
  if (status > PBW_END) return status;
  if (status == PBW_END && anys[kOld].size) return revise_fields(self, owner, anys);
  pbw_view contents[2];
  PBW_TRY(unpack_both(self, anys, contents));
  if (!contents[kOld].kind) return replace_fields(self, owner, &anys[kNew]);
  return revise_value(self, &owner->value, &expanded, NULL, contents);
}

// Each of these gives PBW_END if the value has to be written anew.

PBW_NOINLINE static pbw_status revise_json_any(pbw_reviser* self, pbw_part* owner,
                                               const pbw_view anys[2]) {
  pbw_view contents[2];
  PBW_TRY(unpack_both(self, anys, contents));
  if (!contents[kOld].kind) return PBW_END;
  pbw_part part;
  // Bytes may stand there even if the schema has their type.
  pbw_parts parts = pbw_parts_of(owner);
  PBW_TRY(pbw_parts_next(&self->outline, &parts, &part));
  if (pbw_bytes_equal(part.key, pbw_bytes_of("@type"))) {
    pbw_parts_close(&self->outline, &parts, &part);
    pbw_status status = pbw_parts_next(&self->outline, &parts, &part);
    if (status > PBW_END) return status;
    if (status == PBW_OK && pbw_bytes_equal(part.key, pbw_bytes_of("@value"))) return PBW_END;
  }
  if (!contents[kOld].type->well_known) return revise_fields(self, owner, contents);
  pbw_note_anchor(self, owner->value.yaml);
  PBW_TRY(find_part(self, owner, pbw_bytes_of("value"), false, &part));
  return revise_value(self, &owner->value, &part, NULL, contents);
}

// A Struct or a ListValue, or a Value that holds one.
PBW_NOINLINE static pbw_status revise_dynamic(pbw_reviser* self, pbw_part* owner,
                                              const pbw_view messages[2]) {
  const pbw_type* type = messages[kOld].type;
  const pbw_field* field = &type->fields[0];
  if (type->well_known == kUpb_WellKnown_Value) {
    PBW_TRY(pbw_view_which(self->reader, &messages[kOld], &type->oneofs[0], &field));
    if (!field || !field->message) return PBW_END;
  }
  change list = {.field = field};
  uint64_t unknown_count = 0;
  PBW_TRY(pbw_count_unknown(self->reader, &messages[kNew], &unknown_count));
  for (int side = kOld; side <= kNew; side++) {
    PBW_TRY(pbw_view_get(self->reader, &messages[side], field, &list.values[side]));
    if (!list.values[side].kind || unknown_count) return PBW_END;
  }
  if (field->kind == PBW_KIND_MESSAGE) return revise_dynamic(self, owner, list.values);
  if (!can_enter(owner, field)) return PBW_END;
  PBW_TRY(plan_elements(self, &list));
  return revise_collection(self, owner, &list);
}

static pbw_status revise_message(pbw_reviser* self, pbw_part* part, const pbw_view messages[2]) {
  int form = messages[kOld].type->well_known;
  if (is_text(self))
    return (form == kUpb_WellKnown_Any ? revise_text_any : revise_fields)(self, part, messages);
  if (form == kUpb_WellKnown_Value || form == kUpb_WellKnown_Struct ||
      form == kUpb_WellKnown_ListValue)
    return revise_dynamic(self, part, messages);
  if (part->value.kind != PBW_YAML_MAPPING) return PBW_END;
  if (form == kUpb_WellKnown_Any) return revise_json_any(self, part, messages);
  return form ? PBW_END : revise_fields(self, part, messages);
}

// ---- Values ----

// `container` holds the part, and `field` its value. Either may be NULL.
static pbw_status revise_value(pbw_reviser* self, const pbw_node* container, pbw_part* part,
                               const pbw_field* field, const pbw_view values[2]) {
  if (values[kOld].kind == PBW_KIND_MESSAGE && values[kNew].kind == PBW_KIND_MESSAGE) {
    pbw_mark mark = pbw_arena_mark(&self->scratch);
    pbw_status status = revise_message(self, part, values);
    pbw_arena_release(&self->scratch, mark);
    if (status != PBW_END) return status;
    bool is_same;
    PBW_TRY(pbw_views_equal(self->reader, &values[kOld], self->reader, &values[kNew], &is_same));
    if (is_same) return PBW_OK;
  }
  const pbw_yaml_node* node = part->value.yaml;
  if (node && node->kind == PBW_YAML_ALIAS && pbw_spares_shared(self, node->outer, node))
    return PBW_OK;
  pbw_note_anchors_in(self, node);
  pbw_mark mark = pbw_arena_mark(&self->scratch);
  PBW_TRY(pbw_replace_value(self, container, part, field, &values[kNew]));
  pbw_arena_release(&self->scratch, mark);
  return PBW_OK;
}

pbw_status pbw_revise_root(pbw_reviser* self, const pbw_view* new_message) {
  pbw_view values[2] = {self->job->old_message, *new_message};
  return revise_value(self, NULL, &self->root, NULL, values);
}
