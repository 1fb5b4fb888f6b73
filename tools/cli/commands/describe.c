// pbwalk describe: a symbol as .proto text, or a list of symbols.
#include <string.h>
#include <strings.h>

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

// The schema of the type or enum that has the name or holds it, which may be loaded only now.
static const pbw_schema* schema_holding(const pbw_schema* schema, const char* name) {
  for (const char* end = name + strlen(name); end; end = memrchr(name, '.', (size_t)(end - name))) {
    const pbw_type* type;
    const pbw_enum* enumeration;
    size_t size = (size_t)(end - name);
    if (pbw_schema_find_type(schema, name, size, &type, NULL) == PBW_OK)
      return pbw_type_schema(type);
    if (pbw_schema_find_enum(schema, name, size, &enumeration, NULL) == PBW_OK)
      return pbw_enum_schema(enumeration);
  }
  return schema;
}

static cli_exit describe(const cli* self, const pbw_outline* outline, const pbw_sink* sink) {
  pbw_error* error = NULL;
  pbw_status status = PBW_OK;
  for (size_t i = 0; status == PBW_OK && i < self->operands.count; i++) {
    const char* name = self->operands.items[i];
    const pbw_symbol* symbol;
    pbw_outline* other = NULL;
    if (pbw_outline_find(outline, name, strlen(name), &symbol, NULL) != PBW_OK) {
      status = pbw_outline_new(schema_holding(self->schema, name), &other, &error);
      if (status == PBW_OK) status = pbw_outline_find(other, name, strlen(name), &symbol, &error);
    }
    if (status == PBW_OK && i) cli_print(sink, "\n");
    if (status == PBW_OK) status = pbw_symbol_write(symbol, sink, &error);
    if (other) pbw_outline_release(other);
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
  const pbw_schema* schema = cli_schema_for(self, self->operands.count);
  if (!schema) return CLI_FAILURE;
  pbw_outline* outline;
  pbw_error* error = NULL;
  if (pbw_outline_new(schema, &outline, &error) != PBW_OK) return cli_report(error);
  cli_exit status = (self->operands.count ? describe : list)(self, outline, cli_output(self));
  pbw_outline_release(outline);
  return status;
}

const cli_command cli_command_describe = {
    .name = "describe",
    .operands = "[SYMBOL...]",
    .summary = "Show a message, field, enum or service with its comments",
    .description =
        "Prints each symbol as .proto text. A symbol is a full name, an ending that only\n"
        "one has, Service/Method, or a file of the schema. With none, lists\n"
        "NAME<TAB>KIND for every message, enum, service and extension. The exit status is\n"
        "1 if --search finds nothing.\n"
        "\n"
        "  pbwalk describe onnx.TensorProto.DataType\n"
        "  pbwalk describe -s shop.proto --search price",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_OUTPUT_OPTION,
    .options =
        (const cli_option[]){
            {"search", 0, "TEXT", "List the symbols whose name has this, in any case"},
            {"comments", 0, NULL, "Search their comments too"},
            {0},
        },
    .run = run,
};
