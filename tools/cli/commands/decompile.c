// pbwalk decompile: descriptors back to .proto files.
#include <string.h>

#include "tools/cli/cli.h"

static cli_exit run(cli* self) {
  const char* folder = cli_value(self, "output");
  if (!self->operands.count) return cli_misuse(self, "name what holds the descriptors");
  if (!folder || strcmp(folder, "-") == 0)
    return cli_misuse(self, "name a folder to write to with -o");
  pbw_load_options options = cli_load_options(self);
  pbw_error* error = NULL;
  pbw_status status = pbw_decompile(self->operands.items, self->operands.count, &options, folder,
                                    cli_output(self), &error);
  return status == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

const cli_command cli_command_decompile = {
    .name = "decompile",
    .operands = "SOURCE... -o DIR",
    .summary = "Write the .proto files that a program or a descriptor set holds",
    .description =
        "Examples:\n"
        "  pbwalk decompile /usr/local/bin/server -o protos\n"
        "\n"
        "A source is a descriptor set, an image of buf's, a C++ or Go program or library,\n"
        "a _pb2.py or .pb.go file, a folder of those, or \"-\". Nothing in it is run. The\n"
        "files compile to the same descriptors, and their names are printed.\n",
    .options =
        (const cli_option[]){
            {"output", 'o', "DIR", "Write below this folder, and nowhere else"},
            {"proto_path", 'I', "DIR", "A root for the imports that it lacks; repeatable"},
            CLI_MISSING_IMPORTS_OPTION,
            {"max-expansion", 0, "N", "Inflated bytes for each compressed byte (512)"},
            {0},
        },
    .writes_folder = true,
    .run = run,
};
