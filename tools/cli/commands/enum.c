// pbwalk enum: names and numbers of an enum's values.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"

static cli_exit print_name(const pbw_enum* enumeration, const char* text, const pbw_sink* sink) {
  char* end;
  errno = 0;
  long long number = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
  if (*end) return cli_fail("\"%s\" is neither a name nor a whole number", text);
  const pbw_enum_value* value = !errno && number == (int32_t)number
                                    ? pbw_enum_for_number(enumeration, (int32_t)number)
                                    : NULL;
  if (!value) {
    cli_fail("%s has no value numbered %s", pbw_enum_full_name(enumeration), text);
    return CLI_NEGATIVE;
  }
  cli_print(sink, "%s\n", value->name);
  return CLI_SUCCESS;
}

static cli_exit print_number(const pbw_enum* enumeration, const char* name, const pbw_sink* sink) {
  const pbw_enum_value* value;
  pbw_error* error = NULL;
  if (pbw_enum_find_value(enumeration, name, strlen(name), &value, &error) != PBW_OK) {
    cli_report(error);
    return CLI_NEGATIVE;
  }
  cli_print(sink, "%" PRId32 "\n", value->number);
  return CLI_SUCCESS;
}

static cli_exit run(cli* self) {
  if (self->operands.count < 1 || self->operands.count > 2) {
    return cli_misuse(self, "enum takes an enum, and at most one name or number");
  }
  const pbw_schema* schema = cli_schema_for(self, 1);
  if (!schema) return CLI_FAILURE;
  const char* name = self->operands.items[0];
  const pbw_enum* enumeration;
  pbw_error* error = NULL;
  if (pbw_schema_find_enum(schema, name, strlen(name), &enumeration, &error) != PBW_OK) {
    return cli_report(error);
  }
  const pbw_sink* sink = cli_output(self);

  if (self->operands.count == 2) {
    const char* wanted = self->operands.items[1];
    bool is_number = *wanted && strchr("+-0123456789", *wanted);
    return is_number ? print_name(enumeration, wanted, sink)
                     : print_number(enumeration, wanted, sink);
  }
  const pbw_enum_value* value;
  for (size_t i = 0; (value = pbw_enum_value_at(enumeration, i)) != NULL; i++) {
    cli_print(sink, "%s\t%" PRId32 "\n", value->name, value->number);
  }
  return CLI_SUCCESS;
}

const cli_command cli_command_enum = {
    .name = "enum",
    .operands = "ENUM [NAME|NUMBER]",
    .summary = "Give an enum value's number or name, or list them all",
    .description =
        "Examples:\n"
        "  pbwalk enum onnx.TensorProto.DataType BFLOAT16\n"
        "  pbwalk enum -s shop.proto Order.Status 2\n"
        "\n"
        "Prints a name's number or a number's name; of aliases, the first declared. With\n"
        "neither, prints every NAME<TAB>NUMBER in declared order. The exit status is 1 if\n"
        "the enum has no such value.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_OUTPUT_OPTION,
    .run = run,
};
