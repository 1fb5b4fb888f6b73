// peer_upb JOB DESCRIPTOR_SET TYPE FILE: plain upb by reflection, over a mapping, with aliased
// strings.
#include <string.h>

#include "google/protobuf/descriptor.upb.h"
#include "tools/bench/mapped.h"
#include "upb/json/decode.h"
#include "upb/json/encode.h"
#include "upb/reflection/def.h"
#include "upb/reflection/message.h"
#include "upb/text/encode.h"

static upb_DefPool* load_pool(const char* path, upb_Arena* arena) {
  size_t size;
  const char* data = map_file(path, &size);
  const google_protobuf_FileDescriptorSet* set =
      google_protobuf_FileDescriptorSet_parse(data, size, arena);
  const google_protobuf_FileDescriptorProto* const* files =
      google_protobuf_FileDescriptorSet_file(set, &size);
  upb_DefPool* pool = upb_DefPool_New();
  upb_Status status;
  upb_Status_Clear(&status);
  for (size_t i = 0; i < size; i++)
    require(upb_DefPool_AddFile(pool, files[i], &status) != NULL, path);
  return pool;
}

static upb_Message* decode(const char* data, size_t size, const upb_MessageDef* type,
                           upb_Arena* arena) {
  const upb_MiniTable* table = upb_MessageDef_MiniTable(type);
  upb_Message* message = upb_Message_New(table, arena);
  require(upb_Decode(data, size, message, table, NULL, kUpb_DecodeOption_AliasString, arena) ==
              kUpb_DecodeStatus_Ok,
          "decode");
  return message;
}

static void print_in_graph(const upb_Message* model, const upb_MessageDef* type,
                           const char* list_name, const char* field_name) {
  const upb_FieldDef* graph = upb_MessageDef_FindFieldByName(type, "graph");
  const upb_FieldDef* list =
      upb_MessageDef_FindFieldByName(upb_FieldDef_MessageSubDef(graph), list_name);
  const upb_FieldDef* field =
      upb_MessageDef_FindFieldByName(upb_FieldDef_MessageSubDef(list), field_name);
  const upb_Array* elements =
      upb_Message_GetFieldByDef(upb_Message_GetFieldByDef(model, graph).msg_val, list).array_val;
  for (size_t i = 0; i < upb_Array_Size(elements); i++) {
    upb_StringView text =
        upb_Message_GetFieldByDef(upb_Array_Get(elements, i).msg_val, field).str_val;
    print_line(text.data, text.size);
  }
}

// The buffer is large enough at once, which saves upb's sizing pass. Untouched pages cost nothing.
static void print(const upb_Message* message, const upb_MessageDef* type, const upb_DefPool* pool,
                  size_t wire_size, bool as_json) {
  size_t capacity = wire_size * 16;
  char* text = malloc(capacity);
  upb_Status status;
  upb_Status_Clear(&status);
  size_t size = as_json ? upb_JsonEncode(message, type, pool, 0, text, capacity, &status)
                        : upb_TextEncode(message, type, pool, 0, text, capacity);
  require(size < capacity, "print");
  fwrite(text, 1, size, stdout);
}

static void encode(const upb_Message* message, const upb_MessageDef* type, upb_Arena* arena) {
  char* bytes;
  size_t size;
  require(upb_Encode(message, upb_MessageDef_MiniTable(type), 0, arena, &bytes, &size) ==
              kUpb_EncodeStatus_Ok,
          "encode");
  fwrite(bytes, 1, size, stdout);
}

static void from_json(const char* data, size_t size, const upb_MessageDef* type,
                      const upb_DefPool* pool, upb_Arena* arena) {
  upb_Message* message = upb_Message_New(upb_MessageDef_MiniTable(type), arena);
  upb_Status status;
  upb_Status_Clear(&status);
  require(upb_JsonDecode(data, size, message, type, pool, 0, arena, &status), "read JSON");
  encode(message, type, arena);
}

static void parse_tiny(const upb_MessageDef* type) {
  size_t total = 0;
  for (int i = 0; i < kTinyRounds; i++) {
    upb_Arena* arena = upb_Arena_New();
    const upb_Message* message = decode(TINY_MESSAGE, sizeof TINY_MESSAGE - 1, type, arena);
    total += upb_Message_GetFieldByDef(message, upb_MessageDef_FindFieldByName(type, "name"))
                 .str_val.size;
    upb_Arena_Free(arena);
  }
  printf("%zu\n", total);
}

// Delimited records, each into an arena that starts on the stack and so rarely calls malloc.
static void decode_each(const char* at, const char* end, const upb_MessageDef* type) {
  while (at < end) {
    size_t size = 0;
    for (int shift = 0; size |= (size_t)(*at & 0x7F) << shift, *at++ & 0x80;) shift += 7;
    char block[8192];
    upb_Arena* arena = upb_Arena_Init(block, sizeof block, &upb_alloc_global);
    decode(at, size, type, arena);
    upb_Arena_Free(arena);
    at += size;
  }
}

int main(int argc, char** argv) {
  require(argc == 5, "usage: peer_upb JOB DESCRIPTOR_SET TYPE FILE");
  const char* job = argv[1];
  upb_Arena* arena = upb_Arena_New();
  const upb_DefPool* pool = load_pool(argv[2], arena);
  const upb_MessageDef* type = upb_DefPool_FindMessageByName(pool, argv[3]);
  size_t size;
  const char* data = map_file(argv[4], &size);
  if (strcmp(job, "tiny") == 0) {
    parse_tiny(type);
  } else if (strcmp(job, "each") == 0) {
    decode_each(data, data + size, type);
  } else if (strcmp(job, "from_json") == 0) {
    from_json(data, size, type, pool, arena);
  } else {
    const upb_Message* message = decode(data, size, type, arena);
    if (strcmp(job, "op_types") == 0) print_in_graph(message, type, "node", "op_type");
    if (strcmp(job, "input_names") == 0) print_in_graph(message, type, "input", "name");
    if (strcmp(job, "to_binary") == 0) encode(message, type, arena);
    if (strcmp(job, "to_json") == 0) print(message, type, pool, size, true);
    if (strcmp(job, "to_text") == 0) print(message, type, pool, size, false);
  }
  return 0;
}
