#include "engine/tree/compare.h"

#include "engine/view/unknown.h"

// One of the things being walked.
typedef struct side {
  pbw_reader* reader;
  pbw_mark mark;
  bool used_hints;
} side;

static side enter(pbw_reader* reader) {
  side entered = {reader, pbw_arena_mark(&reader->scratch), reader->use_hints};
  reader->use_hints = false;
  return entered;
}

static void leave(const side* entered) {
  pbw_arena_release(&entered->reader->scratch, entered->mark);
  entered->reader->use_hints = entered->used_hints;
}

// ---- Equality ----

typedef struct comparison {
  pbw_reader* a;
  pbw_reader* b;
  uint64_t depth;
} comparison;

// The first difference ends the walk the way a failure does.
#define DIFFERENT PBW_END

static pbw_status compare(comparison* c, const pbw_view* a, const pbw_view* b);

PBW_NOINLINE static pbw_status compare_unknown(comparison* c, const pbw_view* a,
                                               const pbw_view* b) {
  pbw_unknowns left, right;
  PBW_TRY(pbw_list_unknown(c->a, &c->a->scratch, a, PBW_BY_TAG, &left));
  PBW_TRY(pbw_list_unknown(c->b, &c->b->scratch, b, PBW_BY_TAG, &right));
  return pbw_unknowns_equal(&left, &right) ? PBW_OK : DIFFERENT;
}

PBW_NOINLINE static pbw_status compare_messages(comparison* c, const pbw_view* a,
                                                const pbw_view* b) {
  if (a->type->def != b->type->def && !pbw_bytes_equal(a->type->full_name, b->type->full_name)) {
    return DIFFERENT;
  }
  if (c->depth++ > c->a->limits.max_depth) return pbw_reader_fail_depth(c->a, a);
  pbw_mark a_mark = pbw_arena_mark(&c->a->scratch);
  pbw_mark b_mark = pbw_arena_mark(&c->b->scratch);
  pbw_members left;
  pbw_members right;
  PBW_TRY(pbw_view_members(c->a, &c->a->scratch, a, &left));
  PBW_TRY(pbw_view_members(c->b, &c->b->scratch, b, &right));
  if (left.count != right.count) return DIFFERENT;
  for (size_t i = 0; i < left.count; i++) {
    if (left.items[i].field->number != right.items[i].field->number) return DIFFERENT;
    PBW_TRY(compare(c, &left.items[i].value, &right.items[i].value));
  }
  if (left.has_unknown || right.has_unknown) PBW_TRY(compare_unknown(c, a, b));
  pbw_arena_release(&c->b->scratch, b_mark);
  pbw_arena_release(&c->a->scratch, a_mark);
  c->depth--;
  return PBW_OK;
}

PBW_NOINLINE static pbw_status compare_lists(comparison* c, const pbw_view* a, const pbw_view* b) {
  pbw_cursor left;
  pbw_cursor right;
  pbw_cursor_init(&left, a);
  pbw_cursor_init(&right, b);
  for (;;) {
    pbw_view x;
    pbw_view y;
    pbw_status a_status = pbw_cursor_next(c->a, &left, &x);
    if (a_status > PBW_END) return a_status;
    pbw_status b_status = pbw_cursor_next(c->b, &right, &y);
    if (b_status > PBW_END) return b_status;
    if (a_status != b_status) return DIFFERENT;
    if (a_status == PBW_END) return PBW_OK;
    PBW_TRY(compare(c, &x, &y));
  }
}

PBW_NOINLINE static pbw_status compare_maps(comparison* c, const pbw_view* a, const pbw_view* b) {
  pbw_entries left;
  pbw_entries right;
  PBW_TRY(pbw_view_entries(c->a, &c->a->scratch, a, &left));
  PBW_TRY(pbw_view_entries(c->b, &c->b->scratch, b, &right));
  if (left.count != right.count) return DIFFERENT;
  for (size_t i = 0; i < left.count; i++) {
    PBW_TRY(compare(c, &left.items[i].key, &right.items[i].key));
    PBW_TRY(compare(c, &left.items[i].value, &right.items[i].value));
  }
  return PBW_OK;
}

static pbw_status compare(comparison* c, const pbw_view* a, const pbw_view* b) {
  if (a->kind != b->kind) return DIFFERENT;
  switch (a->kind) {
    case PBW_KIND_NULL:
      return PBW_OK;
    case PBW_KIND_MESSAGE:
      return compare_messages(c, a, b);
    case PBW_KIND_LIST:
      return compare_lists(c, a, b);
    case PBW_KIND_MAP:
      return compare_maps(c, a, b);
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      return pbw_bytes_equal(pbw_view_bytes(a), pbw_view_bytes(b)) ? PBW_OK : DIFFERENT;
    default:
      return pbw_view_bits(a) == pbw_view_bits(b) ? PBW_OK : DIFFERENT;
  }
}

pbw_status pbw_views_equal(pbw_reader* a_reader, const pbw_view* a, pbw_reader* b_reader,
                           const pbw_view* b, bool* equal) {
  side left = enter(a_reader);
  side right = enter(b_reader);
  pbw_status status = compare(&(comparison){a_reader, b_reader, 0}, a, b);
  leave(&right);
  leave(&left);
  *equal = status == PBW_OK;
  return status == DIFFERENT ? PBW_OK : status;
}

// ---- Hashing ----

typedef struct hasher {
  pbw_reader* reader;
  uint64_t depth;
  uint64_t hash;
} hasher;

static pbw_status mix_view(hasher* h, const pbw_view* view);

static void mix_bytes(hasher* h, pbw_bytes bytes) {
  h->hash = pbw_hash(bytes.size ? bytes.data : "", bytes.size, h->hash);
}

static void mix_number(hasher* h, uint64_t number) {
  h->hash = pbw_hash(&number, sizeof number, h->hash);
}

PBW_NOINLINE static pbw_status mix_message(hasher* h, const pbw_view* message) {
  if (h->depth++ > h->reader->limits.max_depth) return pbw_reader_fail_depth(h->reader, message);
  pbw_mark mark = pbw_arena_mark(&h->reader->scratch);
  pbw_members members;
  PBW_TRY(pbw_view_members(h->reader, &h->reader->scratch, message, &members));
  mix_number(h, members.count);
  for (size_t i = 0; i < members.count; i++) {
    mix_number(h, members.items[i].field->number);
    PBW_TRY(mix_view(h, &members.items[i].value));
  }
  pbw_unknowns unknown = {0};
  if (members.has_unknown)
    PBW_TRY(pbw_list_unknown(h->reader, &h->reader->scratch, message, PBW_BY_TAG, &unknown));
  for (size_t i = 0; i < unknown.count; i++) {
    mix_number(h, unknown.items[i].record.tag);
    mix_bytes(h, pbw_record_content(&unknown.items[i].record));
  }
  pbw_arena_release(&h->reader->scratch, mark);
  h->depth--;
  return PBW_OK;
}

PBW_NOINLINE static pbw_status mix_list(hasher* h, const pbw_view* list) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_view element;
  pbw_status status;
  while ((status = pbw_cursor_next(h->reader, &cursor, &element)) == PBW_OK) {
    PBW_TRY(mix_view(h, &element));
  }
  return status == PBW_END ? PBW_OK : status;
}

PBW_NOINLINE static pbw_status mix_map(hasher* h, const pbw_view* map) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(h->reader, &h->reader->scratch, map, &entries));
  for (size_t i = 0; i < entries.count; i++) {
    PBW_TRY(mix_view(h, &entries.items[i].key));
    PBW_TRY(mix_view(h, &entries.items[i].value));
  }
  return PBW_OK;
}

static pbw_status mix_view(hasher* h, const pbw_view* view) {
  switch (view->kind) {
    case PBW_KIND_NULL:
      return PBW_OK;
    case PBW_KIND_MESSAGE:
      return mix_message(h, view);
    case PBW_KIND_LIST:
      return mix_list(h, view);
    case PBW_KIND_MAP:
      return mix_map(h, view);
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      mix_bytes(h, pbw_view_bytes(view));
      return PBW_OK;
    default:
      mix_number(h, pbw_view_bits(view));
      return PBW_OK;
  }
}

pbw_status pbw_view_hash(pbw_reader* reader, const pbw_view* view, uint64_t* hash) {
  side entered = enter(reader);
  hasher h = {reader, 0, 0};
  pbw_status status = mix_view(&h, view);
  leave(&entered);
  *hash = h.hash;
  return status;
}
