// Freeing what edits have left behind. An arena frees nothing singly, so what is still in use is
// copied to a new one, and every handle is told where its message went.
#include "engine/message/handle.h"
#include "engine/tree/copy.h"
#include "pbwalk/binding.h"

// Copying any less would not pay for itself.
enum { kLeastGrowth = 64 << 10 };

size_t pbw_message_native_size(const pbw_message* message) {
  return message->document->budget.used + message->document->backing.heap_size;
}

void pbw_document_begin_waste(pbw_document* document) {
  document->reclaim_at = 2 * document->budget.used + kLeastGrowth;
}

bool pbw_message_should_reclaim(const pbw_message* message) {
  return message->document->budget.used >= message->document->reclaim_at;
}

pbw_status pbw_message_pin(const pbw_message* message, pbw_message** pin, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  pbw_message_enter_stored(message, &view, &reader, error);
  bool is_alias = message->parent && !message->field && !message->is_read_only;
  PBW_TRY(pbw_handle_new(is_alias ? message->parent : message, NULL, NULL, &view, pin));
  (*pin)->use_hints = message->use_hints;
  (*pin)->pinned = message->document->arena;
  return PBW_OK;
}

// ---- Copying ----

typedef PBW_VECTOR(pbw_view) view_vector;

// The messages that have handles, parents before their children.
static bool list_held(pbw_document* document, pbw_arena* arena, view_vector* held) {
  const pbw_message* message = &document->root;
  bool has_room = true;
  pbw_lock_take(&document->ring_lock);
  do {
    if (message->is_read_only || !message->view.tree) continue;
    pbw_view* view = PBW_PUSH(arena, held);
    if (view) *view = message->view;
    has_room = view != NULL;
  } while (has_room && (message = message->next) != &document->root);
  pbw_lock_release(&document->ring_lock);
  return has_room;
}

static pbw_status copy_all(pbw_document* document, pbw_arena* scratch, upb_Arena* arena,
                           pbw_tree_moves* moves) {
  view_vector held = {0};
  bool has_room = list_held(document, scratch, &held);
  for (size_t i = 0; has_room && i < held.count; i++) {
    has_room = pbw_tree_moves_watch(moves, scratch, held.items[i].tree);
  }
  const pbw_pending_move* move = &document->pending_move;
  const void* moving[] = {move->copy, move->original, move->replaced, move->list};
  for (size_t i = 0; has_room && move->copy && i < PBW_COUNT(moving); i++) {
    has_room = pbw_tree_moves_watch(moves, scratch, moving[i]);
  }
  if (!has_room) return pbw_reader_fail_memory(&document->reader);
  // One that no earlier copy took along has been removed, and lives on by itself.
  for (size_t i = 0; i < held.count; i++) {
    if (pbw_tree_moves_find(moves, held.items[i].tree)) continue;
    PBW_TRY(pbw_tree_move(&document->reader, &held.items[i], arena, moves));
  }
  return PBW_OK;
}

// ---- Switching to the copy ----

// So that a swap may have its two edits on either side.
static void forward_move(pbw_document* document, const pbw_tree_moves* moves) {
  pbw_pending_move* move = &document->pending_move;
  bool is_pending = move->copy && move->generation == document->generation;
  move->copy = is_pending ? pbw_tree_moves_find(moves, move->copy) : NULL;
  move->original = pbw_tree_moves_find(moves, move->original);
  move->replaced = pbw_tree_moves_find(moves, move->replaced);
  move->list = pbw_tree_moves_find(moves, move->list);
  move->generation = document->generation + 1;
}

static void forward_handles(pbw_document* document, const pbw_tree_moves* moves) {
  pbw_retired_arenas* retired = &document->retired;
  for (size_t i = 0; i < retired->count; i++) retired->items[i].is_pinned = false;
  pbw_message* message = &document->root;
  size_t newest = 0;  // The ring is in order of age, and so are the arenas.
  pbw_lock_take(&document->ring_lock);
  do {
    if (!message->is_read_only) {
      message->view.tree = pbw_tree_moves_find(moves, message->view.tree);
    }
    if (!message->pinned) continue;
    while (retired->items[newest].arena != message->pinned) newest++;
    retired->items[newest].is_pinned = true;
  } while ((message = message->next) != &document->root);
  pbw_lock_release(&document->ring_lock);
}

static void free_unpinned(pbw_retired_arenas* retired) {
  size_t kept = 0;
  for (size_t i = 0; i < retired->count; i++) {
    if (retired->items[i].is_pinned) {
      retired->items[kept++] = retired->items[i];
    } else {
      pbw_retired_arena_free(&retired->items[i]);
    }
  }
  retired->count = kept;
}

static void switch_to(pbw_document* document, upb_Arena* arena, const pbw_tree_moves* moves) {
  pbw_retired_arenas* retired = &document->retired;
  retired->items[retired->count++] =
      (pbw_retired_arena){.arena = document->arena, .keys = document->key_heaps.arena};
  document->arena = arena;
  document->key_heaps = (pbw_key_heaps){.arena.budget = &document->budget};
  forward_move(document, moves);
  forward_handles(document, moves);
  free_unpinned(retired);
  document->generation++;
}

pbw_status pbw_message_reclaim(pbw_message* message, pbw_error** error) {
  pbw_document* document = message->document;
  if (!document->arena) return PBW_OK;
  document->reader.error = error;
  document->reclaim_at = UINT64_MAX;  // After a failure too, which should not come at every edit.
  pbw_retired_arenas* retired = &document->retired;
  if (!pbw_budget_reserve(&document->budget, &retired->items, &retired->capacity,
                          retired->count + 1, sizeof *retired->items)) {
    return pbw_reader_fail_memory(&document->reader);
  }
  upb_Arena* arena = pbw_budget_new_upb_arena(&document->budget);
  if (!arena) return pbw_reader_fail_memory(&document->reader);
  pbw_arena scratch;
  pbw_arena_init(&scratch, &document->budget);
  pbw_tree_moves moves = {.shared = document->backing.origin.bytes};
  pbw_status status = copy_all(document, &scratch, arena, &moves);
  if (status == PBW_OK) {
    switch_to(document, arena, &moves);
  } else {
    upb_Arena_Free(arena);
  }
  pbw_arena_free(&scratch);
  return status;
}
