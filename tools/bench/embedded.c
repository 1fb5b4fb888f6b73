// embedded JOB FILE: the jobs that use pbwalk's C API instead of its command.
#include <errno.h>
#include <pbwalk.h>
#include <string.h>

#include "tools/bench/mapped.h"

static void keep_bytes(void* context) { (void)context; }

static const pbw_type* find(const pbw_schema* schema, const char* name) {
  const pbw_type* type;
  require(pbw_schema_find_type(schema, name, strlen(name), &type, NULL) == PBW_OK, name);
  return type;
}

static int print(void* context, const char* data, size_t size) {
  (void)context;
  return fwrite(data, 1, size, stdout) == size ? 0 : EIO;
}

int main(int argc, char** argv) {
  require(argc == 3, "usage: embedded JOB FILE");
  pbw_schema* schema;
  require(pbw_schema_builtin("onnx", &schema, NULL) == PBW_OK, "schema");
  pbw_parse_options options = {.struct_size = sizeof options, .release = keep_bytes};
  pbw_message* message;
  if (strcmp(argv[1], "tiny") != 0) {
    size_t size;
    const char* data = map_file(argv[2], &size);
    options.mode = PBW_PARSE_TREE;
    const pbw_type* type = find(schema, "onnx.ModelProto");
    require(pbw_message_parse(type, data, size, &options, &message, NULL) == PBW_OK, "parse");
    if (strcmp(argv[1], "decode") == 0) return 0;
    require(pbw_message_serialize(message, NULL, &(pbw_sink){print, NULL}, NULL) == PBW_OK,
            "write");
    return 0;
  }
  const pbw_type* type = find(schema, "onnx.ValueInfoProto");
  size_t total = 0;
  for (int i = 0; i < kTinyRounds; i++) {
    pbw_value name;
    require(pbw_message_parse(type, TINY_MESSAGE, sizeof TINY_MESSAGE - 1, &options, &message,
                              NULL) == PBW_OK,
            "parse");
    require(pbw_message_get(message, "name", &name, NULL) == PBW_OK, "get");
    total += name.size;
    pbw_message_release(message);
  }
  printf("%zu\n", total);
  return 0;
}
