// pbwalk convert: between binary, JSON, YAML and text, and between framings.
#include "tools/cli/cli.h"

static cli_exit run(cli* self) {
  pbw_json_write_options json = {.struct_size = sizeof json,
                                 .schema_names = cli_flag(self, "schema-names"),
                                 .defaults = cli_flag(self, "defaults"),
                                 .enums_as_numbers = cli_flag(self, "enums-as-numbers")};
  pbw_convert_job convert = {.struct_size = sizeof convert,
                             .json = &json,
                             .has_indent = cli_flag(self, "indent"),
                             .omit_unknown = cli_flag(self, "omit-unknown"),
                             .readable = cli_flag(self, "readable"),
                             .partial = cli_flag(self, "partial"),
                             .envelope = cli_value(self, "to-envelope"),
                             .external_data = cli_value(self, "external-data"),
                             .inline_data = cli_flag(self, "inline-data"),
                             .columns = cli_value(self, "columns"),
                             .raw_cells = cli_flag(self, "raw-cells")};
  cli_job job;
  if (!cli_output_format(self, (cli_format[]){CLI_TABLE_FORMATS, {0}}, &convert.format) ||
      !cli_named(self, "to-framing", pbw_framing_name, &convert.framing) ||
      !cli_named(self, "compression", pbw_compression_name, &convert.compression) ||
      !cli_indent(self, &json.indent) || !cli_job_begin(self, 0, &job)) {
    return CLI_FAILURE;
  }
  pbw_run_convert(&job.options, &convert, &job.report, &job.error);
  return cli_job_end(self, &job);
}

static const cli_option kOptions[] = {
    {"to", 0, "FORMAT", "{}; a table as csv or tsv; default: by the name after -o"},
    {"to-framing", 0, "FRAMING", "{}"},
    {"to-envelope", 0, "KIND", "Around each message: confluent:ID or k8s:API_VERSION"},
    {"compression", 0, "METHOD",
     "{}; default: by the name after -o, as in .gz, .zlib, .zz or .zst"},
    CLI_TABLE_OPTIONS,
    CLI_SPLIT_OPTION,
    {"indent", 0, "N",
     "JSON, YAML: spaces a level, up to 16; 0 writes JSON on one line. The default is 2 for YAML "
     "and for one message on a terminal, else 0"},
    {"schema-names", 0, NULL, "JSON, YAML: op_type instead of opType; reading accepts both"},
    {"defaults", 0, NULL, "JSON, YAML: also write unset fields without presence"},
    {"enums-as-numbers", 0, NULL, "JSON, YAML: write enums as numbers"},
    {"omit-unknown", 0, NULL, "text: leave out the fields that the schema lacks"},
    {"readable", 0, NULL,
     "text: write UTF-8 as it is, and expand each Any whose type and fields are known"},
    {"partial", 0, NULL,
     "Let required fields be missing. Without it that is an error, or from binary to JSON or text "
     "a warning"},
    {"external-data", 0, "FILE", "Move large tensors to this file in the output's folder"},
    {"inline-data", 0, NULL, "Move external tensors into the model"},
    {0},
};

const cli_command cli_command_convert = {
    .name = "convert",
    .operands = "[FILE...]",
    .summary = "Convert between binary, JSON, YAML and text",
    .description =
        "Examples:\n"
        "  pbwalk convert model.onnx --to json --indent 2\n"
        "  pbwalk convert -s protos/ -t Order order.yaml -o order.binpb\n"
        "  pbwalk convert model.onnx --external-data weights.bin -o light.onnx\n"
        "  pbwalk convert train.tfrecord -o train.jsonl.gz\n"
        "\n"
        "JSON is canonical ProtoJSON, text is what `protoc --decode` prints, and binary\n"
        "has its fields by number and its maps by key. A stream keeps its framing in\n"
        "binary, and becomes one line a record in JSON. Hints serve only to detect the\n"
        "type, to find external data and to write bytes as hex.\n",
    .shared_options = CLI_SCHEMA_OPTIONS | CLI_INPUT_OPTIONS | CLI_HINT_OPTIONS |
                      CLI_OUTPUT_OPTION | CLI_JOBS_OPTION,
    .options = kOptions,
    .run = run,
};
