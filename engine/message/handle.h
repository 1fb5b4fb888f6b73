// The inside of a pbw_message, for the files that implement pbwalk/message.h and pbwalk/build.h.
//
// A document is a root message with all that its handles share. It reads wire bytes until its first
// edit decodes it to a tree. Just then, before anything has changed, every handle follows the step
// that made it and is tied to its upb_Message. The arena never frees one, so from there on no edit
// can make a handle dangle or slide to another element.
#ifndef ENGINE_MESSAGE_HANDLE_H
#define ENGINE_MESSAGE_HANDLE_H

#include "engine/message/document.h"
#include "engine/message/keys.h"
#include "engine/message/move.h"
#include "engine/os/thread.h"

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
  bool is_listed;
  pbw_message* previous;  // In the ring of handles made before the first edit.
  pbw_message* next;
};

struct pbw_document {
  pbw_message root;  // The ring's head. Its count is the document's.
  pbw_backing backing;
  pbw_budget budget;
  pbw_reader reader;
  upb_Arena* arena;  // NULL until it is a tree.
  uint64_t generation;
  // Both are undefined until it is a tree.
  pbw_pending_move pending_move;
  pbw_key_heaps key_heaps;
  pbw_lock ring_lock;  // Any thread may release a handle.
  char storage[];
};

// A document with `storage_size` bytes of storage. If it fails, it has released the backing.
PBW_MUST_USE pbw_status pbw_document_new(const pbw_backing* backing, const pbw_limits* limits,
                                         size_t storage_size, pbw_document** document,
                                         pbw_error** error);

// Decodes the document, unless it is a tree already.
PBW_MUST_USE pbw_status pbw_document_make_tree(pbw_document* document);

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

// Enters the message, with the handle's choice of hints, and finds a field of one of the `allowed`.
PBW_MUST_USE pbw_status pbw_access_field(const pbw_message* message, const char* name,
                                         pbw_cardinality allowed, pbw_access* access,
                                         pbw_error** error);

// The position that an index means in a list of `count` elements.
PBW_MUST_USE pbw_status pbw_access_index(const pbw_access* access, int64_t index, size_t count,
                                         size_t* position);

// Fails unless the field holds numbers of that C type.
PBW_MUST_USE pbw_status pbw_access_numbers(const pbw_access* access, pbw_field_type element_type);

PBW_MUST_USE pbw_status pbw_check_is_any(const pbw_type* type, pbw_error** error);

#endif
