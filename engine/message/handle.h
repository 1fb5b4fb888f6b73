// The inside of a pbw_message, for the files that implement pbwalk/message.h and pbwalk/build.h.
//
// A document is a root message with all that its handles share. It reads wire bytes until an edit
// that is no override decodes it to a tree. Just then, before anything else has changed, every
// handle follows the step that made it and is tied to its upb_Message. The arena never frees one,
// and reclaiming takes the handles along, so no edit can make one dangle or slide to another
// element.
#ifndef ENGINE_MESSAGE_HANDLE_H
#define ENGINE_MESSAGE_HANDLE_H

#include "engine/message/document.h"
#include "engine/message/keys.h"
#include "engine/message/move.h"
#include "engine/message/overrides.h"
#include "engine/message/places.h"
#include "engine/os/thread.h"
#include "engine/tree/canonical.h"

typedef struct pbw_document pbw_document;

struct pbw_message {
  size_t references;  // Atomic.
  pbw_document* document;
  pbw_view view;  // A NULL tree stands for a field that is not set yet.
  // How it was reached. With no field, it is another handle to `parent`.
  pbw_message* parent;
  const pbw_field* field;
  pbw_view key;  // An index or a map's key.
  uint32_t depth;
  bool use_hints;
  bool is_read_only;  // It lies inside hinted bytes.
  pbw_places places;
  const upb_Arena* pinned;  // Which reclaiming must not free; or NULL.
  pbw_message* previous;    // In the ring of all handles, oldest first.
  pbw_message* next;
};

// What the tree was in before it was reclaimed, and a pin still needs.
typedef struct pbw_retired_arena {
  upb_Arena* arena;
  pbw_arena keys;
  bool is_pinned;
} pbw_retired_arena;

typedef PBW_VECTOR(pbw_retired_arena) pbw_retired_arenas;

static inline void pbw_retired_arena_free(pbw_retired_arena* retired) {
  upb_Arena_Free(retired->arena);
  pbw_arena_free(&retired->keys);
}

struct pbw_document {
  pbw_message root;  // The ring's head. Its count is the document's.
  pbw_backing backing;
  pbw_budget budget;
  pbw_reader reader;
  upb_Arena* arena;  // NULL until it is a tree.
  uint64_t generation;
  uint64_t reclaim_at;      // Of budget.used. UINT64_MAX while edits have left nothing to free.
  pbw_overrides overrides;  // None once it is a tree.
  // What is known of the stored bytes.
  uint8_t form;  // A pbw_form.
  bool is_valid;
  bool is_complete;  // No required field is missing.
  // These three are undefined until it is a tree.
  pbw_pending_move pending_move;
  pbw_key_heaps key_heaps;
  pbw_retired_arenas retired;  // Oldest first. On the heap.
  pbw_lock ring_lock;          // Any thread may release a handle.
  char storage[];
};

// A document with `storage_size` bytes of storage. If it fails, it has released the backing.
PBW_MUST_USE pbw_status pbw_document_new(const pbw_backing* backing, const pbw_limits* limits,
                                         size_t storage_size, pbw_document** document,
                                         pbw_error** error);

// Decodes the document, unless it is a tree already.
PBW_MUST_USE pbw_status pbw_document_make_tree(pbw_document* document);

// The form of the stored bytes, which it looks at once. Never PBW_FORM_UNKNOWN.
pbw_form pbw_document_form(pbw_document* document);

void pbw_document_begin_waste(pbw_document* document);

static inline bool pbw_document_has_waste(const pbw_document* document) {
  return document->reclaim_at != UINT64_MAX;
}

// For an edit that leaves memory in the arena that nothing uses.
static inline void pbw_document_note_waste(pbw_document* document) {
  if (!pbw_document_has_waste(document)) pbw_document_begin_waste(document);
}

// The message in the tree's `field`, at that index or key, which it has. NULL if it is not set.
const upb_Message* pbw_follow_step(const upb_Message* tree, const pbw_field* field,
                                   const pbw_view* key);

// Whether it reads from one run of the document's own bytes.
static inline bool pbw_message_is_stored(const pbw_message* message) {
  pbw_bytes bytes = message->document->backing.origin.bytes;
  return pbw_view_has_payload(&message->view) && !message->is_read_only && bytes.size &&
         (uintptr_t)message->view.data - (uintptr_t)bytes.data <= bytes.size;
}

static inline bool pbw_stands_for_unset_field(const pbw_message* message) {
  return !message->view.tree && message->document->arena && !message->is_read_only;
}

// For such a handle, since another may have set the field meanwhile.
void pbw_handle_look_again(pbw_message* message);

// As pbw_message_enter, but leaves the overrides out of the view instead of applying them.
PBW_INLINE void pbw_message_enter_stored(const pbw_message* message, pbw_view* view,
                                         pbw_reader** reader, pbw_error** error) {
  if (PBW_UNLIKELY(pbw_stands_for_unset_field(message))) {
    pbw_handle_look_again((pbw_message*)message);
  }
  *view = message->view;
  *reader = &message->document->reader;
  (*reader)->error = error;
  (*reader)->use_hints = false;
}

// The upb_Message to change, in a document that is a tree. Sets the fields that lead to it.
PBW_MUST_USE pbw_status pbw_handle_mutable(pbw_message* message, upb_Message** tree);

// A handle to `view`, which is in the parent's `field`, at the index or under the key `key` (NULL
// for a singular field).
PBW_MUST_USE pbw_status pbw_handle_new(const pbw_message* parent, const pbw_field* field,
                                       const pbw_view* key, const pbw_view* view,
                                       pbw_message** child);

// The public form of a value that was read at that step from `parent`.
PBW_MUST_USE pbw_status pbw_give_value(const pbw_message* parent, const pbw_field* field,
                                       const pbw_view* key, const pbw_view* view, pbw_value* value);

static inline pbw_view pbw_index_view(size_t index) {
  return (pbw_view){.kind = PBW_KIND_INT, .integer = (int64_t)index};
}

// A call on one field of a message.
typedef struct pbw_access {
  pbw_reader* reader;
  pbw_view message;
  const pbw_field* field;
} pbw_access;

typedef enum pbw_cardinality {
  PBW_CARDINALITY_SINGULAR = 1,
  PBW_CARDINALITY_LIST = 2,
  PBW_CARDINALITY_MAP = 4,
  PBW_CARDINALITY_REPEATED = PBW_CARDINALITY_LIST | PBW_CARDINALITY_MAP,
  PBW_CARDINALITY_ANY = PBW_CARDINALITY_SINGULAR | PBW_CARDINALITY_REPEATED,
} pbw_cardinality;

PBW_MUST_USE static inline pbw_status pbw_find_field(const pbw_message* message, const char* name,
                                                     const pbw_field** field, pbw_error** error) {
  return pbw_type_find_field(message->view.type->original, name, strlen(name), field, error);
}

static inline pbw_cardinality pbw_cardinality_of(const pbw_field* field) {
  return field->kind == PBW_KIND_LIST  ? PBW_CARDINALITY_LIST
         : field->kind == PBW_KIND_MAP ? PBW_CARDINALITY_MAP
                                       : PBW_CARDINALITY_SINGULAR;
}

PBW_COLD void pbw_refuse_field(const pbw_message* message, const pbw_field* field,
                               pbw_cardinality allowed, pbw_error** error);

// Enters the message, with the handle's choice of hints and without its overrides, for a field that
// must be its own and one of the `allowed`.
PBW_MUST_USE PBW_INLINE pbw_status pbw_access_field(const pbw_message* message,
                                                    const pbw_field* field, pbw_cardinality allowed,
                                                    pbw_access* access, pbw_error** error) {
  bool is_own = field->parent->def == message->view.type->def;
  if (PBW_UNLIKELY(!is_own || !(allowed & pbw_cardinality_of(field)))) {
    pbw_refuse_field(message, field, allowed, error);
    return is_own ? PBW_ERROR_TYPE : PBW_ERROR_ARGUMENT;
  }
  pbw_message_enter_stored(message, &access->message, &access->reader, error);
  access->reader->use_hints = message->use_hints;
  access->field = pbw_view_own_field(&access->message, field);
  return PBW_OK;
}

// The position that an index means in a list of `count` elements.
PBW_MUST_USE pbw_status pbw_access_index(const pbw_access* access, int64_t index, size_t count,
                                         size_t* position);

// Fails unless the field holds numbers of that C type.
PBW_MUST_USE pbw_status pbw_access_numbers(const pbw_access* access, pbw_field_type element_type);

PBW_MUST_USE pbw_status pbw_check_is_any(const pbw_type* type, pbw_error** error);

#endif
