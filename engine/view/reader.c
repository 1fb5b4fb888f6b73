// A reader's life, and its errors. Views carry no path: it is found again when something fails.
#include <inttypes.h>

#include "engine/view/memo.h"
#include "engine/view/path.h"
#include "engine/view/wire_backend.h"

void pbw_reader_init(pbw_reader* reader, const pbw_limits* limits, pbw_budget* budget) {
  // Member by member: this runs for each record, and compilers clear a large struct slowly.
  reader->error = NULL;
  reader->origin = NULL;
  reader->use_hints = false;
  reader->threads = 1;
  reader->page_releaser = NULL;
  reader->data_root = NULL;
  reader->pace = (pbw_pace){0};
  reader->limits = *limits;
  pbw_arena_init(&reader->scratch, budget);
  pbw_arena_init(&reader->kept, budget);
  reader->memo = (pbw_table){0};
}

void pbw_reader_reset(pbw_reader* reader) {
  if (!reader->kept.block) return;
  pbw_arena_reset(&reader->kept);
  reader->memo = (pbw_table){0};
}

void pbw_reader_free(pbw_reader* reader) {
  pbw_arena_free(&reader->scratch);
  pbw_arena_free(&reader->kept);
  reader->memo = (pbw_table){0};
}

static pbw_status place(pbw_reader* reader, pbw_status status, const char* at, bool with_path) {
  const pbw_origin* holder = pbw_reader_origin_of(reader, at);
  const pbw_origin* origin = holder ? holder : reader->origin;
  if (!origin || !reader->error) return status;
  pbw_error_set_file(reader->error, origin->name);
  pbw_error_set_record(reader->error, origin->record);
  if (!holder) return status;
  if (!origin->is_derived) {
    pbw_error_set_offset(reader->error, origin->offset + (uint64_t)(at - origin->bytes.data));
  }
  if (with_path && origin->type) {
    pbw_out path;
    pbw_out_init_memory(&path, NULL);
    pbw_path_to_address(&path, origin, at, reader->limits.max_depth);
    if (!path.failure) pbw_error_set_path(reader->error, pbw_out_bytes(&path));
    pbw_out_free(&path);
  }
  return status;
}

pbw_status pbw_reader_fail(pbw_reader* reader, pbw_status status, const char* at,
                           const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status = pbw_vfail(reader->error, status, NULL, 0, format, arguments);
  va_end(arguments);
  return place(reader, status, at, true);
}

// An address that belongs to the value's own record. For a message that is the last byte of its
// length or start tag, since its first byte belongs to its first field.
static const char* address_of(const pbw_reader* reader, const pbw_view* view) {
  if (view->kind < PBW_KIND_STRING || view->kind > PBW_KIND_MAP ||
      view->backend == PBW_BACKEND_TREE) {
    return NULL;
  }
  const char* at =
      view->backend == PBW_BACKEND_SPANS && view->size ? view->spans->data : view->data;
  const pbw_origin* origin = pbw_reader_origin_of(reader, at);
  if (!origin || at == origin->bytes.data) return NULL;
  return view->kind <= PBW_KIND_MESSAGE ? at - 1 : at;
}

pbw_status pbw_reader_place(pbw_reader* reader, pbw_status status, const pbw_view* view) {
  return place(reader, status, address_of(reader, view), true);
}

pbw_status pbw_reader_fail_in(pbw_reader* reader, pbw_status status, const pbw_view* view,
                              const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status = pbw_vfail(reader->error, status, NULL, 0, format, arguments);
  va_end(arguments);
  return pbw_reader_place(reader, status, view);
}

pbw_status pbw_reader_fail_depth(pbw_reader* reader, const pbw_view* view) {
  pbw_status status =
      pbw_fail_depth(reader->error, NULL, 0, "messages are", reader->limits.max_depth);
  // A path of hundreds of steps would only bury the message.
  return place(reader, status, address_of(reader, view), false);
}

pbw_status pbw_reader_fail_memory(pbw_reader* reader) {
  return place(reader, pbw_fail_budget(reader->error, reader->scratch.budget), NULL, false);
}

pbw_status pbw_reader_fail_record(pbw_reader* reader, const char* at, const char* end) {
  pbw_wire_fault fault;
  pbw_diagnose_record(at, end, &fault);
  const pbw_origin* origin = pbw_reader_origin_of(reader, at);
  bool is_at_end = origin && end == origin->bytes.data + origin->bytes.size;
  const char* filler = is_at_end ? pbw_name_filler((pbw_bytes){at, (size_t)(end - at)}) : NULL;
  if (filler && at > origin->bytes.data &&
      pbw_is_whole_records((pbw_bytes){origin->bytes.data, (size_t)(at - origin->bytes.data)})) {
    pbw_status status =
        pbw_fail(reader->error, PBW_ERROR_DATA, "%s follows the message, and must be removed%s",
                 filler, fault.is_cut ? "; or else the message is cut short" : "");
    return place(reader, status, at, false);
  }
  if (!fault.is_cut || !is_at_end)
    return pbw_reader_fail(reader, PBW_ERROR_DATA, fault.at, "%s", fault.reason);
  // Placed at the very end, so that the path leads to the innermost field that was cut.
  if (!fault.missing)
    return pbw_reader_fail(reader, PBW_ERROR_DATA, end, "cut short: %s", fault.reason);
  return pbw_reader_fail(reader, PBW_ERROR_DATA, end,
                         "cut short: at least %" PRIu64
                         " byte%s missing from the field that starts"
                         " at byte %" PRIu64,
                         fault.missing, fault.missing == 1 ? " is" : "s are",
                         origin->offset + (uint64_t)(fault.at - origin->bytes.data));
}

pbw_status pbw_reader_fail_utf8(pbw_reader* reader, const char* data, size_t size) {
  const char* at = data + pbw_utf8_valid_prefix(data, size);
  return pbw_reader_fail(reader, PBW_ERROR_DATA, at, "the string is not valid UTF-8 (byte 0x%02x)",
                         (uint8_t)*at);
}

pbw_status pbw_reader_fail_packed(pbw_reader* reader, const pbw_field* field, const char* at,
                                  const char* end) {
  if (end - at >= PBW_VARINT_MAX) {
    return pbw_reader_fail(reader, PBW_ERROR_DATA, at, "a packed varint has more than 10 bytes");
  }
  return pbw_reader_fail(reader, PBW_ERROR_DATA, at, "the packed list ends inside its last %s",
                         pbw_field_type_name(field->type));
}
