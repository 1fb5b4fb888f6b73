// Compiles the built-in schemas, and writes them as the C tables of builtin.h.
//
// Usage: embed OUT.c (BUNDLE IMPORT_NAME PATH)... --hints (BUNDLE PATH)...
// The files of a bundle stand together. Those of the library come last, with the bundle "-".
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/arena.h"
#include "engine/base/file.h"
#include "engine/compiler/compiler.h"
#include "engine/format/common/readers.h"

typedef struct inputs {
  size_t count;
  const char** bundles;
  const char** names;
  pbw_memory_file* files;
  pbw_content* contents;
  char** hints;  // Pairs of bundle and path, then NULL.
} inputs;

static void check(pbw_status status, pbw_error* const* error) {
  if (status == PBW_OK) return;
  fprintf(stderr, "%s\n", pbw_error_text(*error));
  exit(1);
}

static void write_bytes(FILE* out, pbw_bytes bytes) {
  fputs("{\"", out);
  for (size_t i = 0; i < bytes.size; i++) {
    uint8_t byte = (uint8_t)bytes.data[i];
    bool is_plain = byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte);
    fprintf(out, is_plain ? "%c" : "\\%03o", byte);
    if (i % 100 == 99) fputs("\"\n\"", out);
  }
  fprintf(out, "\", %zu}", bytes.size);
}

static pbw_buffer compile(const inputs* in, const char* const* names, size_t count,
                          bool is_commented) {
  pbw_compilation job = {
      .paths = names,
      .path_count = count,
      .flags = {.include_imports = true, .include_source_info = is_commented},
      .builtin = in->files,
      .builtin_count = in->count,
  };
  pbw_buffer set = {0};
  pbw_error* error = NULL;
  check(pbw_compilation_run(&job, &(pbw_sink){pbw_buffer_write, &set}, &error), &error);
  return set;
}

static void write_sets(FILE* out, const inputs* in, size_t first, size_t count) {
  for (int is_commented = 0; is_commented < 2; is_commented++) {
    pbw_buffer set = compile(in, in->names + first, count, is_commented);
    fputs(",\n", out);
    write_bytes(out, (pbw_bytes){set.data, set.size});
    pbw_buffer_free(&set);
  }
}

// The hints of one bundle, or of all if it is NULL, merged into one binary message.
static void write_hints(FILE* out, const inputs* in, const char* bundle) {
  pbw_error* error = NULL;
  pbw_buffer set = compile(in, (const char*[]){"pbwalk/hints.proto"}, 1, false);
  pbw_schema* schema;
  check(pbw_schema_build((pbw_bytes){set.data, set.size}, NULL, &schema, &error), &error);
  const pbw_type* type = pbw_schema_type_named(schema, pbw_bytes_of("pbwalk.Hints"));
  pbw_read_options options = {.max_depth = pbw_default_limits().max_depth};
  pbw_out wire;
  pbw_out_init_memory(&wire, NULL);
  for (char** pair = in->hints; *pair; pair += 2) {
    if (bundle && strcmp(pair[0], bundle) != 0) continue;
    pbw_content content;
    check(pbw_content_load(&content, pair[1], false, NULL, NULL, &error), &error);
    pbw_text text = {pair[1], content.bytes.data, content.bytes.size, 0};
    check(pbw_read_text(&text, type, &options, &wire, &error), &error);
    pbw_content_free(&content);
  }
  fputs(",\n", out);
  write_bytes(out, pbw_out_bytes(&wire));
  check(pbw_out_close(&wire, PBW_OK, &error), &error);
  pbw_schema_release(schema);
  pbw_buffer_free(&set);
}

static void write_sources(FILE* out, const char* kind, const pbw_memory_file* files, size_t count) {
  fprintf(out, "const pbw_memory_file pbw_%s_sources[] = {\n", kind);
  for (size_t i = 0; i < count; i++) {
    fprintf(out, "{\"%s\", ", files[i].name);
    write_bytes(out, files[i].content);
    fputs("},\n", out);
  }
  fprintf(out, "};\nconst size_t pbw_%s_source_count = %zu;\n", kind, count);
}

static void write_tables(FILE* out, const inputs* in, size_t library_count) {
  fputs("#include \"descriptors/builtin.h\"\nconst pbw_bundle pbw_bundles[] = {\n", out);
  size_t bundle_count = 0;
  for (size_t first = 0, end = 0; first < in->count; first = end, bundle_count++) {
    while (end < in->count && strcmp(in->bundles[end], in->bundles[first]) == 0) end++;
    fprintf(out, "{\"%s\"", in->bundles[first]);
    write_sets(out, in, first, end - first);
    write_hints(out, in, in->bundles[first]);
    fputs("},\n", out);
  }
  fprintf(out, "};\nconst size_t pbw_bundle_count = %zu;\n", bundle_count);
  fputs("const pbw_bundle pbw_all_bundles = {NULL", out);
  write_sets(out, in, 0, in->count);
  write_hints(out, in, NULL);
  fputs("};\n", out);
  write_sources(out, "builtin", in->files, in->count);
  write_sources(out, "library", in->files + in->count, library_count);
}

int main(int argc, char** argv) {
  int split = 2;
  while (split < argc && strcmp(argv[split], "--hints") != 0) split += 3;
  if (split >= argc || (argc - split) % 2 != 1) {
    fputs("usage: embed OUT.c (BUNDLE IMPORT_NAME PATH)... --hints (BUNDLE PATH)...\n", stderr);
    return 2;
  }
  pbw_error* error = NULL;
  pbw_arena arena = {0};
  size_t count = (size_t)split / 3;
  inputs in = {count,
               PBW_NEW(&arena, const char*, count),
               PBW_NEW(&arena, const char*, count),
               PBW_NEW(&arena, pbw_memory_file, count),
               PBW_NEW(&arena, pbw_content, count),
               argv + split + 1};
  if (!in.bundles || !in.names || !in.files || !in.contents) check(pbw_fail_memory(&error), &error);
  for (size_t i = 0; i < count; i++) {
    char** triple = argv + 2 + 3 * i;
    check(pbw_content_load(&in.contents[i], triple[2], false, NULL, NULL, &error), &error);
    in.bundles[i] = triple[0];
    in.names[i] = triple[1];
    in.files[i] = (pbw_memory_file){triple[1], in.contents[i].bytes};
  }
  FILE* out = fopen(argv[1], "w");
  while (in.count && strcmp(in.bundles[in.count - 1], "-") == 0) in.count--;
  if (out) write_tables(out, &in, count - in.count);
  for (size_t i = 0; i < count; i++) pbw_content_free(&in.contents[i]);
  pbw_arena_free(&arena);
  if (out && !ferror(out) && fclose(out) == 0) return 0;
  perror(argv[1]);
  return 1;
}
