// A sorted table, or else the content of the data block of one, which is then given its checksums.
// Checks: whole against piecemeal reading.
#include <string.h>

#include "tests/fuzz/laws.h"

enum { kMostRecords = 64, kFooterSize = 48 };
static const char kMark[] = "\x57\xFB\x80\x8B\x24\x75\x47\xDB";

static void append(pbw_buffer* to, const void* data, size_t size) {
  expect(pbw_buffer_write(to, data, size) == 0, "there is memory");
}

// Four bytes each, so that sizes are known beforehand.
static void append_varint(pbw_buffer* to, size_t number) {
  for (int i = 0; i < 4; i++) append(to, &(uint8_t){(number >> 7 * i & 127) | (i < 3) << 7}, 1);
}

// A TFRecord ends in the same checksum as a block.
static void append_block(pbw_buffer* table, pbw_bytes content) {
  size_t start = table->size;
  if (content.size) append(table, content.data, content.size);
  append(table, "", 1);
  pbw_buffer record = {0};
  expect(pbw_write_record(PBW_FRAMING_TFRECORD, table->data + start, content.size + 1,
                          &(pbw_sink){pbw_buffer_write, &record}, NULL) == PBW_OK,
         "any bytes are a record");
  append(table, record.data + record.size - 4, 4);
  pbw_buffer_free(&record);
}

static pbw_buffer table_around(pbw_bytes block) {
  pbw_buffer table = {0}, index = {0};
  append_block(&table, block);
  append(&index, "\0\0\10", 3);
  append_varint(&index, 0);
  append_varint(&index, block.size);
  append(&index, "\0\0\0\0", 4);
  size_t start = table.size;
  append_block(&table, (pbw_bytes){index.data, index.size});
  append(&table, "\0\0", 2);
  append_varint(&table, start);
  append_varint(&table, index.size);
  append(&table, (char[kFooterSize]){0}, kFooterSize - 18);
  append(&table, kMark, 8);
  pbw_buffer_free(&index);
  return table;
}

static int read_piecemeal(void* context, char* data, size_t capacity, size_t* size) {
  pbw_bytes* rest = context;
  *size = rest->size < capacity ? rest->size : capacity;
  if (*size > 7) *size = 7;
  if (*size) memcpy(data, rest->data, *size);
  *rest = (pbw_bytes){rest->data + *size, rest->size - *size};
  return 0;
}

static void read_all(pbw_bytes table, bool is_whole, outcome* call) {
  pbw_stream_options options = {.struct_size = sizeof options,
                                .type_name = "pbwalk.CheckpointTensor",
                                .schema = builtin_schema(),
                                .limits = &kLimits,
                                .warnings = kWarnings,
                                .framing = PBW_FRAMING_SSTABLE,
                                .compression = PBW_COMPRESSION_NONE};
  pbw_stream* stream = NULL;
  succeeded(call, is_whole ? pbw_stream_open_memory(table.data, table.size, NULL, NULL, &options,
                                                    &stream, &call->error)
                           : pbw_stream_open_source(&(pbw_source){read_piecemeal, &table}, &options,
                                                    &stream, &call->error));
  for (int i = 0; i < kMostRecords && call->status == PBW_OK; i++) {
    pbw_bytes record;
    pbw_status status = pbw_stream_next_bytes(stream, &record, NULL, &call->error);
    if (status == PBW_END || !succeeded(call, status)) break;
    expect(record.size, "a record has at least its key");
    append(&call->text, record.data, record.size);
  }
  outcome checked = {0};
  if (stream) {
    succeeded(&checked, pbw_stream_check(stream, kMostRecords, &kWarnings, &(pbw_check_report){0},
                                         &checked.error));
  }
  discard(&checked);
  pbw_stream_close(stream);
}

void fuzz(pbw_bytes input) {
  bool is_table = input.size >= 8 && memcmp(input.data + input.size - 8, kMark, 8) == 0;
  pbw_buffer made = is_table ? (pbw_buffer){0} : table_around(input);
  if (!is_table) input = (pbw_bytes){made.data, made.size};
  outcome whole = {0}, piecemeal = {0};
  read_all(input, true, &whole);
  read_all(input, false, &piecemeal);
  expect_same(&whole, &piecemeal, "a table reads the same from a source");
  discard(&whole);
  discard(&piecemeal);
  pbw_buffer_free(&made);
}
