// pbwalk raw: wire bytes without a schema.
#include <inttypes.h>

#include "tools/cli/inputs.h"

static cli_exit print_records(cli* self, pbw_stream* stream, const pbw_sink* sink) {
  bool is_single = pbw_stream_framing(stream) == PBW_FRAMING_SINGLE;
  pbw_raw_options options = {
      .struct_size = sizeof options, .limits = &self->limits, .name = pbw_stream_name(stream)};
  pbw_error* error = NULL;
  pbw_status status = PBW_OK;
  for (uint64_t count = 0; status == PBW_OK && count < self->limit; count++) {
    pbw_bytes bytes;
    status = pbw_stream_next_bytes(stream, &bytes, &options.offset, &error);
    if (status != PBW_OK) break;
    options.record = is_single ? 0 : pbw_stream_record(stream);
    if (options.record) cli_print(sink, "# record %" PRIu64 "\n", options.record);
    status = pbw_bytes_write_raw(bytes.data, bytes.size, &options, sink, &error);
  }
  cli_flush(self);
  return status == PBW_OK || status == PBW_END ? CLI_SUCCESS : cli_report(error);
}

static cli_exit run(cli* self) {
  if (self->operands.count > 1) return cli_misuse(self, "raw takes one file");
  if (self->type_name || self->from > PBW_FORMAT_BINARY) {
    return cli_misuse(self, "raw reads binary with no type; for one, use \"convert --to text\"");
  }
  pbw_stream* stream = cli_open_raw(self, self->operands.count ? self->operands.items[0] : "-");
  if (!stream) return CLI_FAILURE;
  const pbw_sink* sink = cli_output(self);
  cli_exit status = sink ? print_records(self, stream, sink) : CLI_FAILURE;
  pbw_stream_close(stream);
  return status;
}

const cli_command cli_command_raw = {
    .name = "raw",
    .operands = "[FILE]",
    .summary = "Print binary data by field number, with no schema",
    .description =
        "Prints what `protoc --decode_raw` prints. Bytes that happen to parse as a message\n"
        "are shown as one. Each record of a stream follows a line with its number.\n"
        "\n"
        "  pbwalk raw unknown.bin\n"
        "  pbwalk raw --limit 1 train.tfrecord\n",
    .shared_options = CLI_INPUT_OPTIONS | CLI_OUTPUT_OPTION,
    .run = run,
};
