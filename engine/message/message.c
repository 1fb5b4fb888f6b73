// Whole messages: making, parsing and comparing.
#include "engine/message/handle.h"
#include "engine/schema/any.h"
#include "engine/tree/compare.h"
#include "engine/tree/required.h"

pbw_status pbw_message_new(const pbw_type* type, const pbw_limits* limits, pbw_message** message,
                           pbw_error** error) {
  *message = NULL;
  pbw_limits resolved;
  PBW_TRY(pbw_limits_resolve(limits, &resolved, error));
  pbw_backing backing = {.origin = {.type = type, .bytes = {"", 0}}};
  return pbw_message_adopt(&backing, &resolved, message, error);
}

// Bytes in canonical form are valid, so one pass over those also settles if they take overrides.
static pbw_status check_bytes(pbw_document* document, bool partial) {
  pbw_reader* reader = &document->reader;
  const pbw_origin* origin = &document->backing.origin;
  bool is_valid = false;
  if (partial || !origin->type->reaches_required) {
    const char* doubt;
    document->form = pbw_form_of(origin->type, origin->bytes, reader->limits.max_depth, &doubt);
    is_valid = document->form != PBW_FORM_IRREGULAR ||
               pbw_is_valid_from(reader, origin->type, origin->bytes, doubt);
  }
  if (!is_valid) PBW_TRY(pbw_check_wire(reader, &document->root.view, partial));
  document->is_valid = true;
  document->is_complete = !partial;
  return PBW_OK;
}

static pbw_status read_as_asked(pbw_document* document, const pbw_parse_options* options) {
  pbw_reader* reader = &document->reader;
  switch (options->mode) {
    case PBW_PARSE_CHECKED:
      return check_bytes(document, options->partial);
    case PBW_PARSE_LAZY:
      return PBW_OK;
    case PBW_PARSE_TREE:
      PBW_TRY(pbw_document_make_tree(document));
      return options->partial ? PBW_OK : pbw_check_required(reader, &document->root.view);
  }
  return pbw_fail(reader->error, PBW_ERROR_ARGUMENT, "there is no parse mode %d", options->mode);
}

pbw_status pbw_message_parse(const pbw_type* type, const char* data, size_t size,
                             const pbw_parse_options* options, pbw_message** message,
                             pbw_error** error) {
  *message = NULL;
  pbw_parse_options chosen;
  pbw_limits limits;
  pbw_status status = PBW_COPY_OPTIONS(&chosen, options, error);
  if (status == PBW_OK) status = pbw_limits_resolve(chosen.limits, &limits, error);
  if (status != PBW_OK) {
    if (chosen.release) chosen.release(chosen.context);
    return status;
  }
  size_t name_size = chosen.name ? strlen(chosen.name) + 1 : 0;
  size_t copy_size = chosen.release ? 0 : size;
  pbw_backing backing = {
      .origin = {.type = type, .bytes = {size ? data : "", size}},
      .release = chosen.release,
      .context = chosen.context,
  };
  pbw_document* document;
  PBW_TRY(pbw_document_new(&backing, &limits, name_size + copy_size, &document, error));
  pbw_origin* origin = &document->backing.origin;
  if (name_size) origin->name = memcpy(document->storage, chosen.name, name_size);
  if (copy_size) origin->bytes.data = memcpy(document->storage + name_size, data, size);
  document->root.view.data = origin->bytes.data;
  document->reader.error = error;
  status = read_as_asked(document, &chosen);
  if (status == PBW_OK) {
    *message = &document->root;
  } else {
    pbw_message_release(&document->root);
  }
  return status;
}

pbw_status pbw_message_clone(const pbw_message* message, pbw_message** clone, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  PBW_TRY(pbw_message_from_view(message, reader, &view, clone));
  (*clone)->use_hints = message->use_hints;
  return PBW_OK;
}

pbw_status pbw_message_equals(const pbw_message* a, const pbw_message* b, bool* equal,
                              pbw_error** error) {
  pbw_view a_view;
  pbw_view b_view;
  pbw_reader* a_reader;
  pbw_reader* b_reader;
  PBW_TRY(pbw_message_enter(a, &a_view, &a_reader, error));
  PBW_TRY(pbw_message_enter(b, &b_view, &b_reader, error));
  return pbw_views_equal(a_reader, &a_view, b_reader, &b_view, equal);
}

pbw_status pbw_message_hash(const pbw_message* message, uint64_t* hash, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  return pbw_view_hash(reader, &view, hash);
}

pbw_status pbw_message_is_initialized(const pbw_message* message, const pbw_sink* missing,
                                      bool* is_initialized, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  pbw_out paths;
  if (missing) {
    pbw_out_init_sink(&paths, missing);
  } else {
    pbw_out_init_memory(&paths, NULL);
  }
  uint64_t count;
  pbw_status status =
      pbw_find_missing(reader, &view, &paths, "\n", missing ? UINT64_MAX : 0, &count);
  *is_initialized = status == PBW_OK && count == 0;
  return pbw_out_close(&paths, status, error);
}

pbw_status pbw_check_is_any(const pbw_type* type, pbw_error** error) {
  if (type->well_known == kUpb_WellKnown_Any) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_TYPE, "\"%s\" is not \"google.protobuf.Any\"",
                  pbw_type_full_name(type));
}

static pbw_status find_packed_type(const pbw_type* any, pbw_bytes url, const pbw_type** type,
                                   pbw_error** error) {
  pbw_bytes name = pbw_any_type_name(url);
  if (!name.data) {
    return pbw_fail(error, PBW_ERROR_DATA, "the type URL \"%.*s\" of an Any names no type",
                    PBW_QUOTE(url));
  }
  if (*type) {
    if (pbw_bytes_equal(name, (*type)->full_name)) return PBW_OK;
    return pbw_fail(error, PBW_ERROR_TYPE, "the Any holds \"%.*s\", not \"%s\"", PBW_QUOTE(name),
                    pbw_type_full_name(*type));
  }
  PBW_TRY(pbw_any_find_type(any, url, type, error));
  if (*type) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "the Any holds \"%.*s\", which the schema lacks",
                  PBW_QUOTE(name));
}

pbw_status pbw_message_unpack(const pbw_message* any, const pbw_type* type, pbw_message** content,
                              pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  *content = NULL;
  PBW_TRY(pbw_message_enter(any, &view, &reader, error));
  PBW_TRY(pbw_check_is_any(view.type, error));
  pbw_bytes parts[2] = {{"", 0}, {"", 0}};  // The URL and the value.
  for (size_t i = 0; i < PBW_COUNT(parts); i++) {
    pbw_view part;
    PBW_TRY(pbw_view_get(reader, &view, &view.type->fields[i], &part));
    if (part.kind != PBW_KIND_NULL) parts[i] = pbw_view_bytes(&part);
  }
  PBW_TRY(find_packed_type(view.type, parts[0], &type, error));
  pbw_view packed = pbw_view_of_wire(type, parts[1]);
  PBW_TRY(pbw_check_wire(reader, &packed, true));
  return pbw_message_from_view(any, reader, &packed, content);
}
