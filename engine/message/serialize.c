// Writing a message in the binary format: from its stored bytes where they will do, else encoded.
#include "engine/message/handle.h"
#include "engine/os/memory.h"
#include "engine/tree/encode.h"
#include "engine/tree/required.h"
#include "pbwalk/binding.h"

// What is to be written: the pieces if there are any, else the encoding of the view.
typedef struct output {
  pbw_reader* reader;
  pbw_mark mark;  // Of the reader's scratch arena, which holds the pieces.
  pbw_view view;
  pbw_spans pieces;
  uint64_t size;    // Of the pieces.
  pbw_bytes whole;  // Room for a single piece.
} output;

static void take_whole(output* o, pbw_bytes bytes) {
  o->whole = bytes;
  o->pieces = (pbw_spans){&o->whole, 1, 1};
  o->size = bytes.size;
}

static void join(const pbw_spans* pieces, char* to) {
  for (const pbw_bytes* piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
    if (piece->size) to = (char*)memcpy(to, piece->data, piece->size) + piece->size;
  }
}

static bool may_lack_required(const pbw_message* message, const pbw_serialize_options* options) {
  return !options->partial && message->view.type->reaches_required &&
         !(message->document->is_complete && message == &message->document->root);
}

// PBW_END if the document must be decoded after all.
static pbw_status plan_overridden(const pbw_message* message, bool needs_search, output* o) {
  const pbw_document* document = message->document;
  if (!pbw_message_is_stored(message)) return PBW_END;
  if (needs_search) {
    // An override unsets no required field, but may set one that the bytes lack.
    pbw_error** error = o->reader->error;
    o->reader->error = NULL;
    pbw_status status = pbw_check_wire(o->reader, &o->view, false);
    o->reader->error = error;
    if (status != PBW_OK) return PBW_END;
  }
  PBW_TRY(pbw_overrides_splice(&document->overrides, o->reader, pbw_view_bytes(&o->view),
                               &o->pieces, &o->size));
  if (o->size > PBW_MAX_WIRE_SIZE) return PBW_END;
  if (document->form == PBW_FORM_CANONICAL) return PBW_OK;
  // The encoder puts the maps in order.
  char* joined = pbw_arena_alloc(&o->reader->scratch, o->size);
  if (!joined) return pbw_reader_fail_memory(o->reader);
  join(&o->pieces, joined);
  o->view = pbw_view_of_wire(o->view.type, (pbw_bytes){joined, o->size});
  o->pieces.count = 0;
  return PBW_OK;
}

// Bytes of 2 GiB or more may hold a field that is too large, which the encoder will find.
static bool keeps_its_bytes(const pbw_view* view, const pbw_serialize_options* options) {
  return pbw_view_has_payload(view) && view->size <= PBW_MAX_WIRE_SIZE && !options->deterministic;
}

// Only with `checks` does it look for faults in bytes that it keeps. Release `o->mark` afterwards.
static pbw_status plan(const pbw_message* message, const pbw_serialize_options* options,
                       bool checks, output* o, pbw_error** error) {
  pbw_message_enter_stored(message, &o->view, &o->reader, error);
  o->mark = pbw_arena_mark(&o->reader->scratch);
  o->pieces = (pbw_spans){0};
  pbw_serialize_options chosen;
  PBW_TRY(PBW_COPY_OPTIONS(&chosen, options, error));
  chosen.partial |= !checks;
  if (checks) PBW_TRY(pbw_require_real_numbers(o->view.type, error));
  bool needs_search = may_lack_required(message, &chosen);
  if (message->document->overrides.first) {
    pbw_status status = plan_overridden(message, needs_search, o);
    if (status != PBW_END) return status;
    o->pieces.count = 0;
    PBW_TRY(pbw_message_enter(message, &o->view, &o->reader, error));
  }
  if (!keeps_its_bytes(&o->view, &chosen)) {
    return chosen.partial ? PBW_OK : pbw_check_required(o->reader, &o->view);
  }
  bool is_valid = message->document->is_valid && !message->is_read_only;
  if (checks && (needs_search || !is_valid)) {
    PBW_TRY(pbw_check_wire(o->reader, &o->view, chosen.partial));
  }
  take_whole(o, pbw_view_bytes(&o->view));
  return PBW_OK;
}

static pbw_status write_to_sink(const output* o, const pbw_sink* sink) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  for (size_t i = 0; i < o->pieces.count; i++) {
    pbw_out_write(&out, o->pieces.items[i].data, o->pieces.items[i].size);
  }
  pbw_status status = o->pieces.count ? PBW_OK : pbw_encode(o->reader, &o->view, &out);
  return pbw_out_close(&out, status, o->reader->error);
}

pbw_status pbw_message_serialize(const pbw_message* message, const pbw_serialize_options* options,
                                 const pbw_sink* sink, pbw_error** error) {
  output o;
  pbw_status status = plan(message, options, true, &o, error);
  if (status == PBW_OK) status = write_to_sink(&o, sink);
  pbw_arena_release(&o.reader->scratch, o.mark);
  return status;
}

pbw_status pbw_message_serialize_into(const pbw_message* message,
                                      const pbw_serialize_options* options,
                                      char* (*allocate)(void* context, size_t size), void* context,
                                      pbw_error** error) {
  output o;
  pbw_out encoded;
  pbw_out_init_memory(&encoded, NULL);
  pbw_status status = plan(message, options, true, &o, error);
  if (status == PBW_OK && !o.pieces.count) {
    status = pbw_encode(o.reader, &o.view, &encoded);
    take_whole(&o, pbw_out_bytes(&encoded));
  }
  if (status == PBW_OK && !encoded.failure) {
    char* memory = allocate(context, o.size);
    if (memory) {
      pbw_pages_prefer_huge(memory, o.size);
      join(&o.pieces, memory);
    } else {
      status = pbw_fail_memory(error);
    }
  }
  pbw_arena_release(&o.reader->scratch, o.mark);
  return pbw_out_close(&encoded, status, error);
}

pbw_status pbw_message_byte_size(const pbw_message* message, const pbw_serialize_options* options,
                                 uint64_t* size, pbw_error** error) {
  output o;
  pbw_status status = plan(message, options, false, &o, error);
  if (status == PBW_OK && o.pieces.count) *size = o.size;
  if (status == PBW_OK && !o.pieces.count) status = pbw_encoded_size(o.reader, &o.view, size);
  pbw_arena_release(&o.reader->scratch, o.mark);
  return status;
}
