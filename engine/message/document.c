// The lives of documents and of the handles into them.
#include <stdlib.h>

#include "engine/message/handle.h"
#include "engine/tree/encode.h"
#include "engine/tree/tree.h"
#include "pbwalk/build.h"
#include "upb/reflection/message.h"

// ---- Documents ----

pbw_status pbw_document_new(const pbw_backing* backing, const pbw_limits* limits,
                            size_t storage_size, pbw_document** document, pbw_error** error) {
  pbw_budget budget;
  pbw_budget_init(&budget, limits->max_memory);
  pbw_document* made = pbw_budget_resize(&budget, NULL, 0, sizeof *made + storage_size);
  *document = made;
  if (!made) {
    if (backing->release) backing->release(backing->context);
    return pbw_fail_budget(error, &budget);
  }
  // Member by member: this runs for each record, and compilers clear a large struct slowly.
  pbw_message* root = &made->root;
  root->references = 1;
  root->document = made;
  root->view = pbw_view_of_wire(backing->origin.type, backing->origin.bytes);
  root->parent = NULL;
  root->field = NULL;
  root->key = (pbw_view){0};
  root->depth = 0;
  root->use_hints = root->is_read_only = false;
  root->places.reads = 0;
  root->pinned = NULL;
  root->previous = root->next = root;
  made->backing = *backing;
  made->budget = budget;
  pbw_reader_init(&made->reader, limits, &made->budget);
  made->reader.origin = &made->backing.origin;
  made->reader.data_root = backing->data_root;
  made->arena = NULL;
  made->generation = 0;
  made->reclaim_at = UINT64_MAX;
  made->overrides = (pbw_overrides){0};
  made->form = PBW_FORM_UNKNOWN;
  made->is_valid = made->is_complete = false;
  made->ring_lock = (pbw_lock)PBW_LOCK_INIT;
  if (!backing->holds_schema) pbw_schema_retain(backing->origin.type->schema);
  return PBW_OK;
}

static void free_document(pbw_document* document) {
  if (document->arena) {
    upb_Arena_Free(document->arena);
    pbw_arena_free(&document->key_heaps.arena);
    for (size_t i = 0; i < document->retired.count; i++) {
      pbw_retired_arena_free(&document->retired.items[i]);
    }
    free(document->retired.items);
  }
  pbw_reader_free(&document->reader);
  assert(document->root.next == &document->root);  // Every handle holds its root.
  if (!document->backing.holds_schema)
    pbw_schema_release((pbw_schema*)document->root.view.type->schema);
  if (document->backing.release) document->backing.release(document->backing.context);
  free(document);
}

pbw_status pbw_message_adopt(const pbw_backing* backing, const pbw_limits* limits,
                             pbw_message** message, pbw_error** error) {
  pbw_document* document;
  pbw_status status = pbw_document_new(backing, limits, 0, &document, error);
  *message = document ? &document->root : NULL;
  return status;
}

pbw_status pbw_message_adopt_copy(const pbw_backing* backing, const pbw_limits* limits,
                                  pbw_message** message, pbw_error** error) {
  *message = NULL;
  pbw_bytes bytes = backing->origin.bytes;
  pbw_document* document;
  PBW_TRY(pbw_document_new(backing, limits, bytes.size, &document, error));
  memcpy(document->storage, bytes.data, bytes.size);
  document->root.view.data = document->backing.origin.bytes.data = document->storage;
  *message = &document->root;
  return PBW_OK;
}

pbw_form pbw_document_form(pbw_document* document) {
  if (document->form == PBW_FORM_UNKNOWN) {
    const pbw_origin* origin = &document->backing.origin;
    const char* unused;
    document->form =
        pbw_form_of(origin->type, origin->bytes, document->reader.limits.max_depth, &unused);
  }
  return document->form;
}

bool pbw_message_is_decoded(const pbw_message* message) { return message->document->arena != NULL; }

const pbw_backing* pbw_message_backing(const pbw_message* message) {
  return &message->document->backing;
}

void pbw_message_allow_threads(const pbw_message* message, uint32_t threads) {
  message->document->reader.threads = threads;
}

uint64_t pbw_message_generation(const pbw_message* message) {
  return message->document->generation;
}

// ---- Handles ----

pbw_message* pbw_message_retain(const pbw_message* message) {
  pbw_message* retained = (pbw_message*)message;
  if (retained) __atomic_fetch_add(&retained->references, 1, __ATOMIC_RELAXED);
  return retained;
}

// Nobody can race the last owner, who may therefore spare the locked instruction.
static bool drop_reference(pbw_message* message) {
  return __atomic_load_n(&message->references, __ATOMIC_ACQUIRE) == 1 ||
         __atomic_sub_fetch(&message->references, 1, __ATOMIC_ACQ_REL) == 0;
}

void pbw_message_release(pbw_message* message) {
  while (message && drop_reference(message)) {
    pbw_message* parent = message->parent;
    if (!parent) {
      free_document(message->document);
      return;
    }
    pbw_lock_take(&message->document->ring_lock);
    message->previous->next = message->next;
    message->next->previous = message->previous;
    pbw_lock_release(&message->document->ring_lock);
    free(message);
    message = parent;
  }
}

const pbw_type* pbw_message_type(const pbw_message* message) {
  return message->view.type->original;
}

pbw_status pbw_handle_new(const pbw_message* parent, const pbw_field* field, const pbw_view* key,
                          const pbw_view* view, pbw_message** child) {
  pbw_document* document = parent->document;
  *child = NULL;
  if (field && parent->depth == document->reader.limits.max_depth) {
    return pbw_reader_fail_depth(&document->reader, view);
  }
  bool is_read_only = parent->is_read_only || (view->flags & PBW_VIEW_HINTED);
  bool will_be_tied = !document->arena && !is_read_only;
  size_t key_size = will_be_tied && key && key->kind == PBW_KIND_STRING ? key->size : 0;
  pbw_message* made = malloc(sizeof *made + key_size);
  if (!made) return pbw_fail_memory(document->reader.error);
  made->references = 1;
  made->document = document;
  made->view = *view;
  // In a tree, a message that is not set must look like one, whichever way its default is written.
  if (document->arena && !is_read_only && pbw_view_has_payload(view)) {
    made->view = pbw_view_of_tree(view->type, NULL);
  }
  // A copy that has a handle can no longer be replaced unnoticed.
  if (document->arena && view->tree == document->pending_move.copy) {
    document->pending_move.copy = NULL;
  }
  made->parent = pbw_message_retain(parent);
  made->field = field;
  made->key = key ? *key : pbw_index_view(0);
  if (key_size) made->key.data = memcpy(made + 1, key->data, key_size);
  made->depth = parent->depth + (field != NULL);
  made->use_hints = parent->use_hints;
  made->is_read_only = is_read_only;
  made->places.reads = 0;
  made->pinned = is_read_only ? document->arena : NULL;  // It reads a string of the tree.
  pbw_lock_take(&document->ring_lock);
  made->previous = document->root.previous;
  made->next = &document->root;
  made->previous->next = made;
  document->root.previous = made;
  pbw_lock_release(&document->ring_lock);
  *child = made;
  return PBW_OK;
}

const upb_Message* pbw_follow_step(const upb_Message* tree, const pbw_field* field,
                                   const pbw_view* key) {
  upb_MessageValue value = upb_Message_GetFieldByDef(tree, field->def);
  if (field->kind == PBW_KIND_LIST) {
    return upb_Array_Get(value.array_val, (size_t)key->integer).msg_val;
  }
  if (field->kind == PBW_KIND_MAP) {
    upb_Map_Get(value.map_val, pbw_view_to_upb(pbw_map_key(field), key), &value);
    return value.msg_val;
  }
  return upb_Message_HasFieldByDef(tree, field->def) ? value.msg_val : NULL;
}

// Follows the handle's step from its parent, which is tied to the tree already.
static void tie(pbw_message* message) {
  const upb_Message* tree = message->parent->view.tree;
  if (tree && message->field) tree = pbw_follow_step(tree, message->field, &message->key);
  message->view = pbw_view_of_tree(message->view.type, tree);
}

pbw_status pbw_document_make_tree(pbw_document* document) {
  if (document->arena) return PBW_OK;
  pbw_message* root = &document->root;
  upb_Arena* arena = pbw_budget_new_upb_arena(&document->budget);
  if (!arena) return pbw_reader_fail_memory(&document->reader);
  upb_Message* tree;
  pbw_status status = pbw_tree_decode(&document->reader, root->view.type,
                                      document->backing.origin.bytes, 0, arena, &tree);
  if (status == PBW_OK && !pbw_overrides_apply(&document->overrides, tree, arena)) {
    status = pbw_reader_fail_memory(&document->reader);
  }
  if (status != PBW_OK) {
    upb_Arena_Free(arena);
    return status;
  }
  document->arena = arena;
  document->generation++;
  document->overrides.first = NULL;
  document->is_complete = false;
  document->pending_move = (pbw_pending_move){0};
  document->retired = (pbw_retired_arenas){0};
  document->key_heaps = (pbw_key_heaps){0};
  pbw_arena_init(&document->key_heaps.arena, &document->budget);
  root->view = pbw_view_of_tree(root->view.type, tree);
  // The ring is in order of age, so a parent comes before its children.
  pbw_lock_take(&document->ring_lock);
  for (pbw_message* message = root->next; message != root; message = message->next) {
    if (!message->is_read_only) tie(message);
  }
  pbw_lock_release(&document->ring_lock);
  return PBW_OK;
}

void pbw_handle_look_again(pbw_message* message) {
  if (pbw_stands_for_unset_field(message->parent)) pbw_handle_look_again(message->parent);
  tie(message);
}

pbw_status pbw_message_enter(const pbw_message* message, pbw_view* view, pbw_reader** reader,
                             pbw_error** error) {
  if (PBW_UNLIKELY(message->document->overrides.first)) {
    PBW_TRY(pbw_message_decode((pbw_message*)message, error));
  }
  pbw_message_enter_stored(message, view, reader, error);
  return PBW_OK;
}

void pbw_message_set_poll(const pbw_message* message, const pbw_poll* poll) {
  message->document->reader.pace = (pbw_pace){.poll = poll};
}

pbw_status pbw_message_decode(pbw_message* message, pbw_error** error) {
  message->document->reader.error = error;
  return pbw_document_make_tree(message->document);
}

pbw_status pbw_handle_mutable(pbw_message* message, upb_Message** tree) {
  pbw_document* document = message->document;
  assert(document->arena && !message->is_read_only);  // Stored bytes are shared, and never edited.
  document->generation++;
  if (!message->view.tree) {
    upb_MutableMessageValue made;
    PBW_TRY(pbw_handle_mutable(message->parent, &made.msg));
    if (message->field && pbw_tree_has_rival(made.msg, message->field)) {
      pbw_document_note_waste(document);
    }
    if (message->field && !pbw_tree_mutable(made.msg, message->field, document->arena, &made)) {
      return pbw_reader_fail_memory(&document->reader);
    }
    message->view = pbw_view_of_tree(message->view.type, made.msg);
  }
  *tree = (upb_Message*)message->view.tree;
  return PBW_OK;
}

pbw_status pbw_message_with_hints(const pbw_message* message, bool use_hints, pbw_message** handle,
                                  pbw_error** error) {
  // No chain of such handles may grow, since no limit counts it.
  if (message->parent && !message->field) message = message->parent;
  pbw_view view;
  pbw_reader* reader;
  pbw_message_enter_stored(message, &view, &reader, error);
  PBW_TRY(pbw_handle_new(message, NULL, NULL, &view, handle));
  (*handle)->use_hints = use_hints;
  return PBW_OK;
}

// ---- New roots from what another holds ----

static void release_root(void* root) { pbw_message_release(root); }

static bool holds(pbw_bytes bytes, const pbw_view* view) {
  uintptr_t offset = (uintptr_t)view->data - (uintptr_t)bytes.data;
  return pbw_view_has_payload(view) && view->size <= bytes.size &&
         offset <= bytes.size - view->size;
}

static pbw_status share(pbw_document* source, pbw_reader* reader, const pbw_view* view,
                        pbw_message** message) {
  pbw_backing backing = source->backing;
  backing.origin.type = view->type;
  backing.origin.offset += (uintptr_t)view->data - (uintptr_t)backing.origin.bytes.data;
  backing.origin.bytes = pbw_view_bytes(view);
  backing.origin.next = NULL;
  backing.heap_size = pbw_message_native_size(&source->root);
  backing.holds_schema = false;  // The type may be another schema's.
  // Hold the owner of the bytes, and not a chain of those who shared them.
  bool is_shared = backing.release == release_root;
  backing.context = pbw_message_retain(is_shared ? backing.context : &source->root);
  backing.release = release_root;
  return pbw_message_adopt(&backing, &reader->limits, message, reader->error);
}

// The copy of a string, at an offset of `memory` that it returns, or -1 for NULL.
static ptrdiff_t append_string(pbw_out* memory, const char* string) {
  if (!string) return -1;
  ptrdiff_t offset = memory->at - memory->begin;
  pbw_out_write(memory, string, strlen(string) + 1);
  return offset;
}

typedef struct stamped_copy {
  char* bytes;
  pbw_stamp* stamp;
} stamped_copy;

static void release_stamped(void* context) {
  stamped_copy* self = context;
  pbw_stamp_release(self->stamp);
  free(self->bytes);
  free(self);
}

// For a backing whose context is its bytes, which a failure frees.
static pbw_status keep_stamp(pbw_backing* backing, pbw_stamp* stamp, pbw_error** error) {
  stamped_copy* holder = malloc(sizeof *holder);
  if (!holder) {
    free(backing->context);
    return pbw_fail_memory(error);
  }
  *holder = (stamped_copy){backing->context, backing->stamp = pbw_stamp_retain(stamp)};
  backing->release = release_stamped;
  backing->context = holder;
  return PBW_OK;
}

static pbw_status copy(const pbw_backing* source, pbw_reader* reader, const pbw_view* view,
                       pbw_message** message) {
  pbw_budget budget;
  pbw_budget_init(&budget, reader->limits.max_memory);
  pbw_out memory;
  pbw_out_init_memory(&memory, &budget);
  pbw_status status = PBW_OK;
  if (pbw_view_has_payload(view)) {
    pbw_out_write(&memory, view->data, view->size);
  } else {
    status = pbw_encode(reader, view, &memory);
  }
  size_t size = pbw_out_bytes(&memory).size;
  ptrdiff_t name = append_string(&memory, source ? source->origin.name : NULL);
  ptrdiff_t path = append_string(&memory, source ? source->path : NULL);
  ptrdiff_t data_root = append_string(&memory, source ? source->data_root : NULL);
  if (status != PBW_OK) return pbw_out_close(&memory, status, reader->error);
  char* bytes = pbw_out_take_string(&memory);
  if (!bytes) return pbw_fail_budget(reader->error, &budget);
  pbw_backing backing = {
      .origin = {.name = name < 0 ? NULL : bytes + name,
                 .type = view->type,
                 .bytes = {bytes, size},
                 .is_derived = true},
      .path = path < 0 ? NULL : bytes + path,
      .data_root = data_root < 0 ? NULL : bytes + data_root,
      .release = free,
      .context = bytes,
      .heap_size = size,
  };
  if (source && source->stamp) PBW_TRY(keep_stamp(&backing, source->stamp, reader->error));
  return pbw_message_adopt(&backing, &reader->limits, message, reader->error);
}

pbw_status pbw_message_from_view(const pbw_message* source, pbw_reader* reader,
                                 const pbw_view* view, pbw_message** message) {
  *message = NULL;
  const pbw_backing* backing = source ? pbw_message_backing(source) : NULL;
  if (backing && holds(backing->origin.bytes, view)) {
    return share(source->document, reader, view, message);
  }
  return copy(backing, reader, view, message);
}
