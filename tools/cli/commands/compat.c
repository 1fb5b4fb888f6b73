// pbwalk compat: what changed between two revisions of a schema.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/cli.h"

enum { kText, kJson, kGithub };

// A name without an ending that is no path was probably meant as a branch or a tag.
static bool check_operand(const cli* self, const char* operand) {
  if (strpbrk(operand, ".:") || strcmp(operand, "-") == 0 || access(operand, F_OK) == 0 ||
      errno != ENOENT) {
    return true;
  }
  return !cli_misuse(self, "%s: No such file or directory; for a revision in git, write git:%s",
                     operand, operand);
}

static cli_exit print(cli* self, const pbw_schema_changes* changes, int form) {
  pbw_error* error = NULL;
  pbw_status status =
      form == kGithub ? pbw_schema_changes_annotate(changes, cli_output(self), &error)
                      : pbw_schema_changes_write(changes, form == kJson, cli_output(self), &error);
  if (status != PBW_OK) return cli_report(error);
  const pbw_schema_change* change;
  for (size_t i = 0; (change = pbw_schema_changes_at(changes, i)) != NULL; i++) {
    if (change->fails) return CLI_NEGATIVE;
  }
  return CLI_SUCCESS;
}

static cli_exit compare(cli* self, const char** values) {
  int form = kText;
  if (!cli_choice(self, "to", (const char* const[]){"text", "json", "github", NULL}, &form))
    return CLI_FAILURE;
  pbw_compare_options comparing = {.struct_size = sizeof comparing,
                                   .limits = &self->limits,
                                   .breaking_only = cli_flag(self, "breaking-only"),
                                   .warnings = self->warnings,
                                   .output = self->output};
  size_t count = cli_values(self, "fail-on", values);
  if (count && pbw_breaks_parse(values[count - 1], &comparing.fail_on, NULL) != PBW_OK) {
    return cli_misuse(self, "--fail-on takes any, wire, json, text or type-names, not \"%s\"",
                      values[count - 1]);
  }
  if (count > 1)
    fputs("pbwalk: warning: only the last --fail-on counts; join them with commas\n", stderr);
  pbw_load_options loading = cli_load_options(self);
  loading.exclude = values;
  loading.exclude_count = cli_values(self, "exclude", values);
  comparing.allow = values + loading.exclude_count;
  comparing.allow_count = cli_values(self, "allow", values + loading.exclude_count);
  pbw_schema* before;
  pbw_schema* after;
  pbw_schema_changes* changes = NULL;
  pbw_error* error = NULL;
  bool is_compared = pbw_schema_load_revisions(self->operands.items[0], self->operands.items[1],
                                               &loading, &before, &after, &error) == PBW_OK &&
                     pbw_schema_compare_with(before, after, &comparing, &changes, &error) == PBW_OK;
  cli_exit status = is_compared ? print(self, changes, form) : cli_report(error);
  pbw_schema_changes_free(changes);
  pbw_schema_release(before);
  pbw_schema_release(after);
  return status;
}

static cli_exit run(cli* self) {
  if (self->operands.count != 2) return cli_misuse(self, "compat takes two revisions of a schema");
  if (!check_operand(self, self->operands.items[0]) ||
      !check_operand(self, self->operands.items[1])) {
    return CLI_FAILURE;
  }
  const char** values = calloc(self->setting_count + 1, sizeof *values);
  cli_exit status = values ? compare(self, values) : cli_fail("out of memory");
  free((void*)values);
  return status;
}

const cli_command cli_command_compat = {
    .name = "compat",
    .operands = "OLD NEW",
    .summary = "List what changed between two revisions of a schema, and what breaks",
    .description =
        "Examples:\n"
        "  pbwalk compat v1/shop.proto v2/shop.proto\n"
        "  pbwalk compat git:main . --breaking-only --allow accepted.txt --to github\n"
        "  pbwalk compat released.pb protos --fail-on wire,type-names --to json\n"
        "\n"
        "Each revision is a .proto file, a folder, a descriptor set, a program, or\n"
        "git:REF[:PATH]. Prints one line for each type, field, enum value and method that\n"
        "changed, with the formats that the change breaks. The exit status is 1 if there\n"
        "is a break. Each takes its imports from its own tree; name a shared library\n"
        "with -I.\n",
    .json_keys =
        "  Each change has change, kind, name, detail, breaks, file, line and column, and\n"
        "  allowed if it is. A removal has the position of its parent.\n",
    .shared_options = CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"proto_path", 'I', "DIR", "An import root that both revisions share; repeatable"},
            CLI_MISSING_IMPORTS_OPTION,
            {"exclude", 0, "PATH",
             "A file, folder or pattern that only serves imports; repeatable"},
            {"to", 0, "FORMAT", "text, json, or github: annotations for GitHub Actions"},
            {"fail-on", 0, "LIST",
             "Count only wire, json, text or type-names; default: any format"},
            {"allow", 0, "FILE", "Accept the breaks that it lists, as printed or by name"},
            {"breaking-only", 0, NULL, "List only the changes that count as breaks"},
            {0},
        },
    .run = run,
};
