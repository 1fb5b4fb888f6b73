#include "engine/revise/pairing.h"

enum { kOld, kNew };

typedef struct pairer {
  pbw_reader* reader;
  pbw_arena* arena;
  pbw_ancestry* ancestry;
  pbw_bytes old_bytes;  // Among which are all the old elements.
  pbw_window* window;
} pairer;

pbw_status pbw_view_get_or_default(pbw_reader* reader, const pbw_view* message,
                                   const pbw_field* field, pbw_view* value) {
  PBW_TRY(pbw_view_get(reader, message, field, value));
  if (!value->kind) pbw_view_default(reader, field, value);
  return PBW_OK;
}

// With its end, where an empty element may stand.
static bool contains(pbw_bytes bytes, const char* at) {
  return (uintptr_t)at - (uintptr_t)bytes.data <= bytes.size;
}

static bool is_origin(const pbw_view* element, const char* at) {
  return (uintptr_t)at - (uintptr_t)element->data < PBW_MAX(element->size, (size_t)1);
}

// ---- Ancestry ----

static size_t find_piece(pbw_ancestry* ancestry, size_t offset) {
  size_t low = ancestry->latest;
  if (offset - ancestry->offsets[low] < ancestry->pieces[low].size) return low;
  low = 0;
  for (size_t high = ancestry->count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    *(ancestry->offsets[middle] <= offset ? &low : &high) = middle;
  }
  return ancestry->latest = low;
}

// Where in the old list a new element starts, or else its longest stretch from there. Or NULL.
static const char* find_origin(const pairer* self, const pbw_view* element) {
  pbw_ancestry* ancestry = self->ancestry;
  if (!pbw_view_has_payload(element) || !contains(ancestry->joined, element->data)) return NULL;
  size_t start = (size_t)(element->data - ancestry->joined.data), end = start + element->size;
  const char* origin = NULL;
  size_t longest = 0;
  // From the piece that has the end of its header.
  for (size_t i = find_piece(ancestry, start - 1);
       i < ancestry->count && ancestry->offsets[i] <= end; i++) {
    size_t offset = ancestry->offsets[i], from = PBW_MAX(start, offset);
    size_t size = PBW_MIN(end, offset + ancestry->pieces[i].size) - from;
    const char* source = ancestry->pieces[i].data + (from - offset);
    if (!contains(self->old_bytes, source)) continue;
    // What starts at the end of an element is the next one.
    if (from == start && (offset < end || !ancestry->pieces[i].size)) return source;
    if (size > longest) origin = source;
    longest = PBW_MAX(longest, size);
  }
  return origin;
}

// The old element of the window that holds the address, or PBW_NO_PARTNER.
static size_t find_holder(const pbw_window* window, const char* at) {
  const pbw_view* elements = window->elements[kOld];
  if (!at || !window->counts[kOld]) return PBW_NO_PARTNER;
  size_t low = 0;
  for (size_t high = window->counts[kOld]; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    *(elements[middle].data <= at ? &low : &high) = middle;
  }
  return is_origin(&elements[low], at) ? low : PBW_NO_PARTNER;
}

// ---- The window ----

static size_t bytes_left(const pbw_cursor* cursor) {
  return (uintptr_t)cursor->end - (uintptr_t)cursor->at +
         ((uintptr_t)cursor->run_end - (uintptr_t)cursor->run);
}

static size_t common_ending(const pbw_cursor cursors[2]) {
  enum { kStep = 256 };
  const char *a = cursors[kOld].end, *b = cursors[kNew].end;
  size_t most = PBW_MIN(bytes_left(&cursors[kOld]), bytes_left(&cursors[kNew])), size = 0;
  while (most - size >= kStep && memcmp(a - size - kStep, b - size - kStep, kStep) == 0)
    size += kStep;
  while (size < most && *(a - size - 1) == *(b - size - 1)) size++;
  return size;
}

static pbw_status pass_common_start(pairer* self, pbw_cursor cursors[2]) {
  for (;; self->window->first++) {
    pbw_cursor ahead[2] = {cursors[kOld], cursors[kNew]};
    pbw_view elements[2];
    for (int side = kOld; side <= kNew; side++) {
      pbw_status status = pbw_cursor_next(self->reader, &ahead[side], &elements[side]);
      if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    }
    if (!pbw_views_are_identical(&elements[kOld], &elements[kNew])) return PBW_OK;
    // Of two equal elements, either may be the one that stays.
    const char* origin = find_origin(self, &elements[kNew]);
    if (origin && !is_origin(&elements[kOld], origin)) return PBW_OK;
    memcpy(cursors, ahead, sizeof ahead);
  }
}

// Reads elements until the same bytes are left on both sides.
static pbw_status load_window(pairer* self, pbw_cursor cursors[2]) {
  PBW_VECTOR(pbw_view) loaded[2] = {{0}};
  size_t ending = common_ending(cursors);
  for (bool is_done[2] = {false, false}; !is_done[kOld] || !is_done[kNew];) {
    size_t left = bytes_left(&cursors[kOld]);
    if (left == bytes_left(&cursors[kNew]) && left <= ending &&
        cursors[kOld].run_end - cursors[kOld].run == cursors[kNew].run_end - cursors[kNew].run) {
      break;
    }
    int side = is_done[kOld] || (!is_done[kNew] && left < bytes_left(&cursors[kNew]));
    pbw_view* element = PBW_PUSH(self->arena, &loaded[side]);
    if (!element) return pbw_reader_fail_memory(self->reader);
    pbw_status status = pbw_cursor_next(self->reader, &cursors[side], element);
    if (status > PBW_END) return status;
    is_done[side] = status == PBW_END;
    loaded[side].count -= is_done[side];
  }
  for (int side = kOld; side <= kNew; side++) {
    self->window->counts[side] = loaded[side].count;
    self->window->elements[side] = loaded[side].items;
  }
  return PBW_OK;
}

// ---- Partners ----

static void link_pair(pbw_window* window, size_t old, size_t new, size_t flag) {
  window->partners[kOld][old] = new + flag;
  window->partners[kNew][new] = old + flag;
}

static pbw_status start_unpaired(pairer* self) {
  pbw_window* window = self->window;
  for (int side = kOld; side <= kNew; side++) {
    if (!(window->partners[side] = PBW_NEW(self->arena, size_t, window->counts[side] + 1)))
      return pbw_reader_fail_memory(self->reader);
    for (size_t i = 0; i < window->counts[side]; i++) window->partners[side][i] = PBW_NO_PARTNER;
  }
  return PBW_OK;
}

// It lies in the view, or in what that was read from.
static pbw_bytes identity_of(const pbw_view* value) {
  if (pbw_view_has_payload(value)) return value->size ? pbw_view_bytes(value) : pbw_bytes_of("");
  return (pbw_bytes){(const char*)&value->integer, value->kind == PBW_KIND_FLOAT ? 4 : 8};
}

// The order of a map means nothing, so no entry moves.
static pbw_status pair_by_key(pairer* self, const pbw_field* map) {
  pbw_window* window = self->window;
  PBW_TRY(start_unpaired(self));
  pbw_table olds = {0};
  for (int side = kOld; side <= kNew; side++) {
    pbw_view* keys = PBW_NEW(self->arena, pbw_view, window->counts[side] + 1);
    if (!keys) return pbw_reader_fail_memory(self->reader);
    for (size_t i = 0; i < window->counts[side]; i++) {
      PBW_TRY(pbw_view_get_or_default(self->reader, &window->elements[side][i], pbw_map_key(map),
                                      &keys[i]));
      pbw_table_entry* entry = pbw_table_insert(&olds, self->arena, identity_of(&keys[i]));
      if (!entry) return pbw_reader_fail_memory(self->reader);
      const pbw_view* old = entry->value;
      if (side == kNew && old) link_pair(window, (size_t)(old - window->elements[kOld]), i, 0);
      entry->value = side == kOld ? &window->elements[kOld][i] : NULL;
    }
  }
  return PBW_OK;
}

static uint64_t hash_of(const pbw_view* value) {
  pbw_bytes identity = identity_of(value);
  return pbw_hash(identity.data, identity.size, 0);
}

// Gives an element and the one that it came from a hash that only they have. A copy that is
// unchanged has the first claim.
static pbw_status mark_descendants(pairer* self, uint64_t* hashes[2]) {
  pbw_window* window = self->window;
  PBW_TRY(start_unpaired(self));
  for (int must_be_identical = 1; must_be_identical >= 0; must_be_identical--) {
    for (size_t j = 0; j < window->counts[kNew]; j++) {
      const pbw_view* element = &window->elements[kNew][j];
      if (window->partners[kNew][j] != PBW_NO_PARTNER) continue;
      size_t i = find_holder(window, find_origin(self, element));
      if (i == PBW_NO_PARTNER || window->partners[kOld][i] != PBW_NO_PARTNER ||
          (must_be_identical && !pbw_views_are_identical(&window->elements[kOld][i], element))) {
        continue;
      }
      link_pair(window, i, j, 0);
      hashes[kOld][i] = hashes[kNew][j] = pbw_hash(&i, sizeof i, 1);
    }
  }
  return PBW_OK;
}

static pbw_status take_fingerprint(pairer* self, const pbw_view* message, pbw_fingerprint* print) {
  pbw_mark mark = pbw_arena_mark(self->arena);
  pbw_members members;
  PBW_TRY(pbw_view_members(self->reader, self->arena, message, &members));
  for (size_t i = 0; i < members.count; i++) {
    const pbw_view* value = &members.items[i].value;
    print->fields[members.items[i].field->index % sizeof print->fields] =
        (uint8_t)(value->kind < PBW_KIND_LIST ? hash_of(value) | 1 : 1);
  }
  pbw_arena_release(self->arena, mark);
  return PBW_OK;
}

// Only those that no ancestry has paired need one.
static pbw_status take_fingerprints(pairer* self, int side, pbw_sequence* sequence) {
  pbw_fingerprint* prints = PBW_NEW(self->arena, pbw_fingerprint, sequence->count);
  if (!(sequence->fingerprints = prints)) return pbw_reader_fail_memory(self->reader);
  for (size_t i = 0; i < sequence->count; i++) {
    if (self->window->partners[side][i] == PBW_NO_PARTNER)
      PBW_TRY(take_fingerprint(self, &self->window->elements[side][i], &prints[i]));
  }
  return PBW_OK;
}

static bool has_equal(const pbw_window* window, uint64_t* hashes[2], int side, size_t index) {
  size_t partner = window->partners[side][index];
  return partner != PBW_NO_PARTNER && hashes[side][index] == hashes[!side][partner & ~PBW_MOVED];
}

static void unlink_pair(pbw_window* window, int side, size_t index) {
  size_t partner = window->partners[side][index];
  if (partner != PBW_NO_PARTNER) window->partners[!side][partner & ~PBW_MOVED] = PBW_NO_PARTNER;
}

// pbw_align sees a move only in a value that occurs once.
static pbw_status pair_repeated_values(pairer* self, uint64_t* hashes[2]) {
  pbw_window* window = self->window;
  pbw_table firsts = {0};
  size_t** later = PBW_NEW(self->arena, size_t*, window->counts[kOld]);
  if (!later) return pbw_reader_fail_memory(self->reader);
  for (size_t i = window->counts[kOld]; i--;) {
    if (has_equal(window, hashes, kOld, i)) continue;
    pbw_table_entry* entry =
        pbw_table_insert(&firsts, self->arena, (pbw_bytes){(char*)&hashes[kOld][i], 8});
    if (!entry) return pbw_reader_fail_memory(self->reader);
    later[i] = entry->value;
    entry->value = &window->partners[kOld][i];
  }
  for (size_t j = 0; j < window->counts[kNew]; j++) {
    if (has_equal(window, hashes, kNew, j)) continue;
    pbw_table_entry* entry =
        pbw_table_insert(&firsts, self->arena, (pbw_bytes){(char*)&hashes[kNew][j], 8});
    if (!entry) return pbw_reader_fail_memory(self->reader);
    if (!entry->value) continue;
    size_t i = (size_t)((size_t*)entry->value - window->partners[kOld]);
    entry->value = later[i];
    unlink_pair(window, kOld, i);
    unlink_pair(window, kNew, j);
    link_pair(window, i, j, PBW_MOVED);
  }
  return PBW_OK;
}

static pbw_status pair_by_content(pairer* self, const pbw_field* field) {
  pbw_window* window = self->window;
  uint64_t* hashes[2];
  uint64_t sums[2] = {0, 0};
  pbw_sequence sides[2];
  for (int side = kOld; side <= kNew; side++) {
    if (!(hashes[side] = PBW_NEW(self->arena, uint64_t, window->counts[side])))
      return pbw_reader_fail_memory(self->reader);
    for (size_t i = 0; i < window->counts[side]; i++)
      sums[side] += hashes[side][i] = hash_of(&window->elements[side][i]);
    sides[side] = (pbw_sequence){.count = window->counts[side], .hashes = hashes[side]};
  }
  PBW_TRY(mark_descendants(self, hashes));
  // A number has no ancestry. If as many stay, and not just in another order, each kept its place.
  if (field->element_kind <= PBW_KIND_ENUM && window->counts[kOld] == window->counts[kNew] &&
      sums[kOld] != sums[kNew]) {
    for (size_t i = 0; i < window->counts[kOld]; i++) link_pair(window, i, i, 0);
    return PBW_OK;
  }
  for (int side = kOld; side <= kNew && field->message; side++)
    PBW_TRY(take_fingerprints(self, side, &sides[side]));
  if (!pbw_align(self->arena, sides,
                 &(pbw_align_options){.finds_anchors = true, .finds_moves = true}))
    return pbw_reader_fail_memory(self->reader);
  window->partners[kOld] = sides[kOld].partners;
  window->partners[kNew] = sides[kNew].partners;
  return pair_repeated_values(self, hashes);
}

pbw_status pbw_pair_elements(pbw_reader* reader, pbw_arena* arena, pbw_ancestry* ancestry,
                             const pbw_view* old_list, const pbw_view* new_list,
                             pbw_window* window) {
  *window = (pbw_window){0};
  const pbw_field* field = old_list->field;
  pbw_field listed = *field;
  listed.checks_enum &= field->kind == PBW_KIND_LIST;
  pbw_cursor cursors[2];
  pbw_cursor_init(&cursors[kOld], old_list);
  pbw_cursor_init(&cursors[kNew], new_list);
  cursors[kOld].field = cursors[kNew].field = &listed;
  pairer self = {reader, arena, ancestry, {cursors[kOld].at, bytes_left(&cursors[kOld])}, window};
  if (pbw_bytes_equal(self.old_bytes, (pbw_bytes){cursors[kNew].at, bytes_left(&cursors[kNew])}))
    return PBW_OK;
  PBW_TRY(pass_common_start(&self, cursors));
  PBW_TRY(load_window(&self, cursors));
  if (!window->counts[kOld] || !window->counts[kNew]) return start_unpaired(&self);
  return field->kind == PBW_KIND_MAP ? pair_by_key(&self, field) : pair_by_content(&self, field);
}
