// A file that may hold descriptors: a program, generated code, an image. It is also read as the
// .proto file and the buf.yaml of a folder.
// Checks: what loads can be stored, used and described.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/fuzz/laws.h"

static void save(const char* path, pbw_bytes content) {
  FILE* file = fopen(path, "wb");
  expect(file && fwrite(content.data, 1, content.size, file) == content.size && fclose(file) == 0,
         "the input can be saved");
}

static void load(const char* path) {
  const char* needed = "Wanted";
  pbw_load_options options = load_options(NULL, 0);
  options.needed = &needed;
  options.needed_count = 1;
  options.allow_missing_imports = true;
  outcome call = {0};
  pbw_schema* schema;
  if (succeeded(&call, pbw_schema_load(&path, 1, &options, &schema, &call.error))) {
    // A folder gives nothing where nothing has the name.
    if (pbw_schema_type_count(schema)) check_schema(schema, (pbw_bytes){"", 0});
    pbw_schema_release(schema);
  }
  discard(&call);
}

void fuzz(pbw_bytes input) {
  static const char* const kNames[] = {"held", "a.proto", "buf.yaml"};
  const char* temporary = getenv("TEST_TMPDIR");
  char folder[4096], path[4200];
  snprintf(folder, sizeof folder, "%s/pbwalk-XXXXXX", temporary ? temporary : "/tmp");
  expect(mkdtemp(folder), "there is a folder to work in");
  for (size_t i = 0; i < COUNT(kNames); i++) {
    snprintf(path, sizeof path, "%s/%s", folder, kNames[i]);
    save(path, input);
    load(i ? folder : path);
    unlink(path);
  }
  rmdir(folder);
}
