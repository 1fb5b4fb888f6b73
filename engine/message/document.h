// Making and entering a pbw_message, for this layer and those above. A message is a handle into a
// document, which owns the bytes or the tree. A view of it holds until the generation changes.
#ifndef ENGINE_MESSAGE_DOCUMENT_H
#define ENGINE_MESSAGE_DOCUMENT_H

#include "engine/base/stamp.h"
#include "engine/view/view.h"
#include "pbwalk/binding.h"
#include "pbwalk/format.h"
#include "pbwalk/message.h"

// Wire bytes for a new lazy message, and what keeps them alive.
typedef struct pbw_backing {
  pbw_origin origin;      // Its name must live until `release` is called.
  const char* path;       // The file on disk, for finding external data; or NULL. Lives as long.
  const char* data_root;  // As in pbw_reader. Likewise.
  pbw_stamp* stamp;       // Of that file, if it is a regular one. Likewise.
  void (*release)(void* context);  // Called once, on any thread, also if the message is not made.
  void* context;
  size_t heap_size;   // What `context` keeps on the heap for this message alone, if that is known.
  bool holds_schema;  // Until `release`; so threads need not contend for its count at each record.
} pbw_backing;

// A root message over the bytes, of which it reads none. `limits` is resolved.
PBW_MUST_USE pbw_status pbw_message_adopt(const pbw_backing* backing, const pbw_limits* limits,
                                          pbw_message** message, pbw_error** error);

// The same over a copy of the bytes, which the backing need not keep alive.
PBW_MUST_USE pbw_status pbw_message_adopt_copy(const pbw_backing* backing, const pbw_limits* limits,
                                               pbw_message** message, pbw_error** error);

// Starts a call on a message: its current view, and the reader that all handles into its document
// share, set to report to `error`, with hints off. A document with overrides is decoded.
PBW_MUST_USE pbw_status pbw_message_enter(const pbw_message* message, pbw_view* view,
                                          pbw_reader** reader, pbw_error** error);

// What the message's document was made from. The bytes are empty for one built from nothing.
const pbw_backing* pbw_message_backing(const pbw_message* message);

// Lets the writing of the message share its long lists among that many threads.
void pbw_message_allow_threads(const pbw_message* message, uint32_t threads);

// Changes whenever an edit may have invalidated views into the message's document.
uint64_t pbw_message_generation(const pbw_message* message);

// A new root with the content of a MESSAGE view, such as a query's result, that `reader` can read.
// Bytes in the backing of `source`, which may be NULL, are shared; anything else is copied.
PBW_MUST_USE pbw_status pbw_message_from_view(const pbw_message* source, pbw_reader* reader,
                                              const pbw_view* view, pbw_message** message);

// In a format other than binary. `options` and `losses` are as in pbw_format_row.
PBW_MUST_USE pbw_status pbw_message_write_as(const pbw_message* message, pbw_format format,
                                             const void* options, pbw_losses* losses,
                                             const pbw_sink* sink, pbw_error** error);

// The public form of a view. Of a MESSAGE, it only sets the kind.
void pbw_value_from_view(const pbw_view* view, pbw_value* value);

#endif
