// pbwalk describe: a symbol as .proto text, or a list of symbols.
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tools/cli/cli.h"

static bool mentions(pbw_bytes comment, const char* word) {
  size_t size = strlen(word);
  for (size_t at = 0; at + size <= comment.size; at++) {
    if (strncasecmp(comment.data + at, word, size) == 0) return true;
  }
  return false;
}

static bool is_in_map_entry(const pbw_symbol* symbol) {
  const pbw_type* type = symbol->kind == PBW_SYMBOL_FIELD ? symbol->parent->type : symbol->type;
  return type && pbw_type_is_map_entry(type);
}

// With no word to search for, only what can be declared at the top of a file.
static bool is_listed(const pbw_symbol* symbol, const char* word, bool in_comments) {
  if (!*symbol->full_name || symbol->kind == PBW_SYMBOL_FILE || is_in_map_entry(symbol))
    return false;
  if (!word) {
    return symbol->kind == PBW_SYMBOL_MESSAGE || symbol->kind == PBW_SYMBOL_ENUM ||
           symbol->kind == PBW_SYMBOL_SERVICE || symbol->kind == PBW_SYMBOL_EXTENSION;
  }
  // A match in the name of its parent alone would list every member.
  return strcasestr(strchr(word, '.') ? symbol->full_name : symbol->name, word) ||
         (in_comments &&
          (mentions(symbol->leading_comment, word) || mentions(symbol->trailing_comment, word)));
}

static cli_exit list(const cli* self, const pbw_outline* outline, const pbw_sink* sink) {
  const char* word = cli_value(self, "search");
  bool in_comments = cli_flag(self, "comments");
  bool found = false;
  for (const pbw_symbol* each = pbw_outline_first_file(outline); each;
       each = pbw_symbol_walk(each)) {
    if (!is_listed(each, word, in_comments)) continue;
    cli_print(sink, "%s\t%s\n", each->full_name, pbw_symbol_kind_name(each->kind));
    found = true;
  }
  return found || !word ? CLI_SUCCESS : CLI_NEGATIVE;
}

// With no operand, every file.
static cli_exit describe(const cli* self, const pbw_outline* outline, bool as_json,
                         const pbw_sink* sink) {
  pbw_error* error = NULL;
  pbw_status status = PBW_OK;
  const pbw_symbol* file = self->operands.count ? NULL : pbw_outline_first_file(outline);
  for (; status == PBW_OK && file; file = file->next)
    status = pbw_symbol_write_json(file, sink, &error);
  for (size_t i = 0; status == PBW_OK && i < self->operands.count; i++) {
    const char* name = self->operands.items[i];
    const pbw_symbol* symbol;
    pbw_outline* holder;
    status = pbw_outline_reach(outline, name, strlen(name), &holder, &symbol, &error);
    if (status == PBW_OK && i && !as_json) cli_print(sink, "\n");
    if (status == PBW_OK)
      status = (as_json ? pbw_symbol_write_json : pbw_symbol_write)(symbol, sink, &error);
    pbw_outline_release(holder);
  }
  return status == PBW_OK ? CLI_SUCCESS : cli_report(error);
}

static cli_exit run(cli* self) {
  if (self->operands.count && cli_flag(self, "search")) {
    return cli_misuse(self, "give symbols or --search, but not both");
  }
  if (cli_flag(self, "comments") && !cli_flag(self, "search")) {
    return cli_misuse(self, "--comments goes with --search");
  }
  int as_json = 0;
  if (!cli_choice(self, "to", (const char*[]){"text", "json", NULL}, &as_json)) return CLI_FAILURE;
  if (as_json && cli_flag(self, "search")) return cli_misuse(self, "--search lists only as text");
  const pbw_schema* schema = cli_schema_for(self, self->operands.count);
  if (!schema) return CLI_FAILURE;
  pbw_outline* outline;
  pbw_error* error = NULL;
  if (pbw_outline_new(schema, &outline, &error) != PBW_OK) return cli_report(error);
  cli_exit status = self->operands.count || as_json
                        ? describe(self, outline, as_json, cli_output(self))
                        : list(self, outline, cli_output(self));
  pbw_outline_release(outline);
  const char* path = self->operands.count == 1 ? self->operands.items[0] : "";
  if (status == CLI_FAILURE && !self->schema_paths.count && access(path, F_OK) == 0)
    return cli_misuse(self, "to describe the schema in \"%s\", give it with -s", path);
  return status;
}

const cli_command cli_command_describe = {
    .name = "describe",
    .operands = "[SYMBOL...]",
    .summary = "Show a message, field, enum or service with its comments",
    .description =
        "Examples:\n"
        "  pbwalk describe onnx.TensorProto.DataType\n"
        "  pbwalk describe -s shop.proto --search price\n"
        "\n"
        "Prints each symbol as .proto text. A symbol is a full name, an ending that only\n"
        "one has, Service/Method, or a file of the schema. With none, lists\n"
        "NAME<TAB>KIND for every message, enum, service and extension. The exit status is\n"
        "1 if --search finds nothing.\n",
    .json_keys =
        "  Each symbol has kind, full_name, options, comments, file, line, the facts of\n"
        "  its kind, and lists such as fields, values and methods. The key of a custom\n"
        "  option is \"[full.name]\".\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"search", 0, "TEXT", "List the symbols whose name has this, in any case"},
            {"comments", 0, NULL, "Search their comments too"},
            {"to", 0, "FORMAT",
             "text, or json: a line for each symbol, or with none for each file"},
            {0},
        },
    .run = run,
};
