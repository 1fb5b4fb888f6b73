// pbwalk compile: .proto files to a descriptor set.
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"

// Splits each --descriptor_set_in at ":". One block holds the list and its strings.
static const char** split_sets(const cli* self, size_t* count) {
  size_t size = 1;
  for (size_t i = 0; i < self->setting_count; i++) {
    const char* value = self->settings[i].values[0];
    if (strcmp(self->settings[i].option->name, "descriptor_set_in") == 0) size += strlen(value) + 1;
  }
  const char** paths = malloc(size * (sizeof *paths + 1));
  if (!paths) return NULL;
  char* text = (char*)(paths + size);
  for (size_t i = 0; i < self->setting_count; i++) {
    if (strcmp(self->settings[i].option->name, "descriptor_set_in") != 0) continue;
    char* rest = text;
    text = stpcpy(text, self->settings[i].values[0]) + 1;
    for (char* path; (path = strsep(&rest, ":")) != NULL;) {
      if (*path) paths[(*count)++] = path;
    }
  }
  return paths;
}

static cli_exit run(cli* self) {
  if (!self->operands.count) return cli_misuse(self, "name the .proto files to compile");
  if (self->to_terminal)
    return cli_fail("binary is not written to a terminal; use -o FILE, or a pipe");
  pbw_load_options load = cli_load_options(self);
  pbw_compile_options options = {.struct_size = sizeof options,
                                 .load = &load,
                                 .include_imports = cli_flag(self, "include_imports"),
                                 .include_source_info = cli_flag(self, "include_source_info"),
                                 .retain_options = cli_flag(self, "retain_options"),
                                 .fatal_warnings = cli_flag(self, "fatal_warnings")};
  const char** sets = split_sets(self, &options.descriptor_set_in_count);
  if (!(options.descriptor_set_in = sets)) return cli_fail("out of memory");
  pbw_error* error = NULL;
  pbw_status status =
      pbw_compile(self->operands.items, self->operands.count, &options, cli_output(self), &error);
  free(sets);
  return status == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

const cli_command cli_command_compile = {
    .name = "compile",
    .operands = "PROTO... -o OUT",
    .summary = "Compile .proto files to a descriptor set, as protoc does",
    .description =
        "Examples:\n"
        "  pbwalk compile -I protos protos/shop/order.proto --include_imports -o shop.pb\n"
        "\n"
        "Writes the FileDescriptorSet that protoc would, byte for byte. An argument\n"
        "@FILE stands for the lines of that file.\n",
    .shared_options = CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"proto_path", 'I', "DIR",
             "An import root; repeatable. Default: the working folder, then the folder of each "
             "file"},
            {"include_imports", 0, NULL, "Also write every file that is imported"},
            {"include_source_info", 0, NULL, "Keep comments and positions"},
            {"retain_options", 0, NULL, "Keep options whose retention is RETENTION_SOURCE"},
            {"fatal_warnings", 0, NULL, "Fail, and write nothing, after one of protoc's warnings"},
            {"descriptor_set_in", 0, "FILES", "Take files from these sets first, joined by \":\""},
            {"descriptor_set_out", 0, "FILE", "The same as --output"},
            {0},
        },
    .expands_at_files = true,
    .run = run,
};
