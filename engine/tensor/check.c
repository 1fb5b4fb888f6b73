// What `check` asks of a tensor, beyond that its values can be read.
#include <inttypes.h>

#include "engine/tensor/checksum.h"
#include "engine/tensor/store.h"

static pbw_status check_type(pbw_reader* reader, const pbw_view* tensor,
                             const pbw_tensor_layout* layout) {
  if (!layout->needs_type || !layout->type_field) return PBW_OK;
  pbw_view type;
  PBW_TRY(pbw_layout_get(reader, tensor, layout->type_field, &type));
  if (!type.kind) pbw_view_default(reader, layout->type_field, &type);
  if (type.integer != 0) return PBW_OK;
  for (size_t i = 0; i < layout->elements.count; i++) {
    if (layout->elements.items[i].number == 0) return PBW_OK;
  }
  return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                            "the tensor has no type: \"%s\" is 0 or not set",
                            layout->type_field->name.data);
}

static pbw_status check_storage(pbw_reader* reader, pbw_arena* arena, const pbw_view* tensor,
                                const pbw_tensor_head* head) {
  if (!head->layout->has_one_storage) return PBW_OK;
  pbw_members members;
  PBW_TRY(pbw_view_members(reader, arena, tensor, &members));
  for (const pbw_member* member = members.items; members.count--; member++) {
    const pbw_field* field = member->field;
    bool is_empty = field->kind == PBW_KIND_BYTES && !member->value.size;
    if (is_empty || pbw_tensor_role_of(head, field) != PBW_TENSOR_OTHER ||
        !pbw_layout_stores_in(head->layout, field)) {
      continue;
    }
    pbw_bytes place = head->storage ? head->storage->name : head->location;
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                              "the tensor is stored in \"%.*s\", but has values in \"%s\" too",
                              PBW_QUOTE(place.data ? place : pbw_bytes_of("no field")),
                              field->name.data);
  }
  return PBW_OK;
}

// A reader takes a length of 0 for none, and opens no file for a tensor without elements.
static pbw_status check_external(pbw_reader* reader, const pbw_view* tensor, const char* model_path,
                                 const pbw_tensor_head* head) {
  pbw_external external;
  PBW_TRY(pbw_external_describe(reader, tensor, &external));
  if (!external.location.data) return PBW_OK;
  if (external.has_length && !external.length != !head->count && head->kind != PBW_KIND_BYTES) {
    return pbw_reader_fail_in(reader, PBW_ERROR_DATA, tensor,
                              "the tensor has %" PRIu64
                              " element%s, but its external data has a length of %" PRIu64,
                              head->count, head->count == 1 ? "" : "s", external.length);
  }
  if (head->count && !external.checksum.size) return PBW_OK;
  int fd;
  PBW_TRY(pbw_external_open(reader, tensor, model_path, &external, &fd));
  pbw_status status = pbw_checksum_verify(reader, tensor, &external, fd);
  pbw_fd_close(fd);
  return status;
}

pbw_status pbw_tensor_check(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                            const char* model_path) {
  PBW_TRY(check_type(reader, message, pbw_tensor_layout_of(message->type)));
  pbw_tensor_head head;
  PBW_TRY(pbw_tensor_describe(reader, arena, message, &head));
  PBW_TRY(check_storage(reader, arena, message, &head));
  PBW_TRY(check_external(reader, message, model_path, &head));
  pbw_elements elements;
  PBW_TRY(pbw_elements_open(reader, arena, message, model_path, &elements));
  pbw_elements_close(&elements);
  return PBW_OK;
}
