#include "engine/schema/pool.h"

#include "google/protobuf/descriptor.upb.h"

static pbw_status add_files(pbw_schema* schema, pbw_bytes descriptor_set, upb_Arena* arena,
                            pbw_error** error) {
  int options = (int)(kUpb_DecodeOption_AliasString | upb_DecodeOptions_MaxDepth(UINT16_MAX));
  const google_protobuf_FileDescriptorSet* set = google_protobuf_FileDescriptorSet_parse_ex(
      descriptor_set.data, descriptor_set.size, NULL, options, arena);
  if (!set) return pbw_fail_memory(error);
  size_t count;
  const google_protobuf_FileDescriptorProto* const* files =
      google_protobuf_FileDescriptorSet_file(set, &count);
  for (size_t i = 0; i < count; i++) {
    upb_Status status;
    upb_Status_Clear(&status);
    const upb_FileDef* file = upb_DefPool_AddFile(schema->pool, files[i], &status);
    if (!file) {
      upb_StringView name = google_protobuf_FileDescriptorProto_name(files[i]);
      return pbw_fail(error, PBW_ERROR_SCHEMA, "upb cannot load \"%.*s\": %s", PBW_QUOTE(name),
                      upb_Status_ErrorMessage(&status));
    }
    const upb_FileDef** slot = PBW_PUSH(&schema->arena, &schema->files);
    if (!slot) return pbw_fail_memory(error);
    *slot = file;
  }
  return PBW_OK;
}

pbw_status pbw_schema_load_pool(pbw_schema* schema, pbw_bytes descriptor_set, pbw_error** error) {
  if (!(schema->pool = upb_DefPool_New())) return pbw_fail_memory(error);
  upb_Arena* arena = upb_Arena_New();
  if (!arena) return pbw_fail_memory(error);
  pbw_status status = add_files(schema, descriptor_set, arena, error);
  upb_Arena_Free(arena);
  return status;
}
