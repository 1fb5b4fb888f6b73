// pbwalk compat: what changed between two revisions of a schema.

#include "tools/cli/cli.h"

static const char* const kFormats[] = {"any", "wire", "json", "text", NULL};

static bool has_break(const pbw_schema_changes* changes, int format) {
  const pbw_schema_change* change;
  for (size_t i = 0; (change = pbw_schema_changes_at(changes, i)) != NULL; i++) {
    const bool breaks[] = {change->breaks_wire || change->breaks_json || change->breaks_text,
                           change->breaks_wire, change->breaks_json, change->breaks_text};
    if (breaks[format]) return true;
  }
  return false;
}

static cli_exit run(cli* self) {
  if (self->operands.count != 2) return cli_misuse(self, "compat takes two revisions of a schema");
  int as_json = false;
  int format = 0;
  if (!cli_choice(self, "to", (const char* const[]){"text", "json", NULL}, &as_json) ||
      !cli_choice(self, "fail-on", kFormats, &format)) {
    return CLI_FAILURE;
  }
  pbw_load_options options = {.struct_size = sizeof options,
                              .include = self->include.items,
                              .include_count = self->include.count,
                              .limits = &self->limits,
                              .warnings = self->warnings,
                              .output = self->output};
  pbw_schema* before;
  pbw_schema* after;
  pbw_error* error = NULL;
  if (pbw_schema_load_revisions(self->operands.items[0], self->operands.items[1], &options, &before,
                                &after, &error) != PBW_OK) {
    return cli_report(error);
  }
  pbw_schema_changes* changes = NULL;
  cli_exit status;
  if (pbw_schema_compare(before, after, &self->limits, &changes, &error) == PBW_OK &&
      pbw_schema_changes_write(changes, as_json, cli_output(self), &error) == PBW_OK) {
    status = has_break(changes, format) ? CLI_NEGATIVE : CLI_SUCCESS;
  } else {
    status = cli_report(error);
  }
  pbw_schema_changes_free(changes);
  pbw_schema_release(before);
  pbw_schema_release(after);
  return status;
}

const cli_command cli_command_compat = {
    .name = "compat",
    .operands = "OLD NEW",
    .summary = "List what changed between two revisions of a schema, and what breaks",
    .description =
        "Each revision is a .proto file, a folder of them, or a descriptor set. Prints\n"
        "one line for each type, field, enum value and method that changed, with the\n"
        "formats that the change breaks. The exit status is 1 if there is a break.\n"
        "Each takes its imports from its own tree; name a shared library with -I.\n"
        "\n"
        "  pbwalk compat v1/shop.proto v2/shop.proto\n"
        "  pbwalk compat released.pb protos --fail-on wire --to json",
    .shared_options = CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"proto_path", 'I', "DIR", "An import root that both revisions share; repeatable"},
            {"to", 0, "FORMAT", "text or json"},
            {"fail-on", 0, "FORMAT", "Count only the breaks of wire, json or text; default: any"},
            {0},
        },
    .run = run,
};
