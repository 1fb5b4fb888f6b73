// pbwalk compat: what changed between two revisions of a schema.
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "tools/cli/cli.h"

static bool append(cli_list* list, const char* text) {
  const char** items = realloc(list->items, (list->count + 1) * sizeof *items);
  if (!items) return false;
  list->items = items;
  if (!(items[list->count] = strdup(text))) return false;
  list->count++;
  return true;
}

static void free_list(cli_list* list) {
  for (size_t i = 0; i < list->count; i++) free((char*)list->items[i]);
  free(list->items);
}

static int compare_names(const FTSENT** a, const FTSENT** b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

// Every .proto file under the folder, but none in hidden folders. Returns an errno value.
static int list_protos(const char* folder, cli_list* paths) {
  FTS* walk = fts_open((char*[]){(char*)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                       compare_names);
  if (!walk) return errno;
  int failure = 0;
  for (FTSENT* entry; !failure && (entry = fts_read(walk)) != NULL;) {
    const char* dot = strrchr(entry->fts_name, '.');
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
      fts_set(walk, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
               entry->fts_info == FTS_NS) {
      failure = entry->fts_errno;
    } else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) && dot &&
               strcasecmp(dot, ".proto") == 0 && !append(paths, entry->fts_path)) {
      failure = ENOMEM;
    }
  }
  fts_close(walk);
  return failure;
}

// A revision's own folder is searched before those of -I, which both revisions share.
static int list_inputs(const cli* self, const char* path, cli_list* paths, cli_list* roots) {
  struct stat info;
  bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
  bool ok = is_folder || append(paths, path);
  if (is_folder || self->include.count) {
    ok = ok && append(roots, is_folder || strchr(path, '/') ? path : "./");
    if (ok && !is_folder) strrchr(roots->items[0], '/')[1] = '\0';
  }
  for (size_t i = 0; i < self->include.count; i++) ok = ok && append(roots, self->include.items[i]);
  return !ok ? ENOMEM : is_folder ? list_protos(path, paths) : 0;
}

static pbw_schema* load(const cli* self, const char* path) {
  cli_list paths = {0};
  cli_list roots = {0};
  pbw_schema* schema = NULL;
  int failure = list_inputs(self, path, &paths, &roots);
  pbw_load_options options = {.struct_size = sizeof options,
                              .include = roots.items,
                              .include_count = roots.count,
                              .limits = &self->limits};
  pbw_error* error = NULL;
  if (failure || !paths.count) {
    cli_fail("%s: %s", path, failure ? strerror(failure) : "the folder has no .proto files");
  } else if (pbw_schema_load(paths.items, paths.count, &options, &schema, &error) != PBW_OK) {
    cli_report(error);
  }
  free_list(&paths);
  free_list(&roots);
  return schema;
}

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
  pbw_schema* before = load(self, self->operands.items[0]);
  pbw_schema* after = before ? load(self, self->operands.items[1]) : NULL;
  const pbw_sink* sink = after ? cli_output(self) : NULL;
  pbw_schema_changes* changes = NULL;
  pbw_error* error = NULL;
  cli_exit status = CLI_FAILURE;
  if (sink && pbw_schema_compare(before, after, &self->limits, &changes, &error) == PBW_OK &&
      pbw_schema_changes_write(changes, as_json, sink, &error) == PBW_OK) {
    status = has_break(changes, format) ? CLI_NEGATIVE : CLI_SUCCESS;
  } else if (sink) {
    cli_report(error);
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
