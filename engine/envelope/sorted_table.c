#include "engine/envelope/sorted_table.h"

#include "engine/base/crc32c.h"
#include "engine/base/error.h"
#include "engine/wire/wire.h"

enum { kFooterSize = 48, kMarkSize = 8, kTrailerSize = 5, kSnappy = 1 };
static const uint64_t kMark = 0xDB4775248B80FB57;

bool pbw_is_sorted_table(pbw_bytes file) {
  return file.size >= kFooterSize && pbw_load64(file.data + file.size - kMarkSize) == kMark;
}

void pbw_sorted_table_init(pbw_sorted_table* table, pbw_bytes file) {
  table->file = file;
  table->index = table->block = (pbw_bytes){0};
  table->position = 0;
  pbw_out_init_memory(&table->key, NULL);
}

static pbw_status fail_at(const pbw_sorted_table* self, const char* at, const char* message,
                          pbw_error** error) {
  pbw_status status = pbw_fail(error, PBW_ERROR_DATA, "%s", message);
  pbw_error_set_offset(error, (uint64_t)(at - self->file.data));
  return status;
}

// Takes varints off the front of `rest`.
static bool take_numbers(pbw_bytes* rest, uint64_t* numbers, size_t count) {
  const char *at = rest->data, *end = at + rest->size;
  for (size_t i = 0; at && i < count; i++) at = pbw_read_varint(at, end, &numbers[i]);
  if (at) *rest = (pbw_bytes){at, (size_t)(end - at)};
  return at != NULL;
}

// `handle` starts with the block's offset and size. The block must not start before `*position`,
// which is moved to its end, so that no byte is read twice.
static pbw_status read_block(const pbw_sorted_table* self, pbw_bytes handle, uint64_t* position,
                             pbw_bytes* entries, pbw_error** error) {
  const char* place = handle.data;
  uint64_t range[2], limit = self->file.size - kFooterSize;
  if (!take_numbers(&handle, range, 2) || range[0] < *position || range[0] > limit ||
      range[1] > limit - range[0] || limit - range[0] - range[1] < kTrailerSize) {
    return fail_at(self, place, "the table names a block where none can be", error);
  }
  const char* block = self->file.data + range[0];
  size_t size = range[1];
  if (pbw_masked_crc32c(block, size + 1) != pbw_load32(block + size + 1))
    return fail_at(self, block, "a block of the table does not match its checksum", error);
  if (block[size]) {
    return fail_at(self, block,
                   block[size] == kSnappy
                       ? "a block of the table is compressed with snappy, which cannot be read"
                       : "a block of the table has a compression that cannot be read",
                   error);
  }
  uint64_t offsets_size = size < 4 ? 4 : 4 * ((uint64_t)pbw_load32(block + size - 4) + 1);
  if (offsets_size > size)
    return fail_at(self, block, "a block of the table is too short for its offsets", error);
  *entries = (pbw_bytes){block, size - offsets_size};
  *position = range[0] + size + kTrailerSize;
  return PBW_OK;
}

// Takes an entry off the front of a block's. Its key is `*shared` bytes of the last, and `own`.
static pbw_status take_entry(const pbw_sorted_table* self, pbw_bytes* entries, uint64_t* shared,
                             pbw_bytes* own, pbw_bytes* value, pbw_error** error) {
  const char* start = entries->data;
  uint64_t sizes[3];
  if (!take_numbers(entries, sizes, 3) || sizes[1] > entries->size ||
      sizes[2] > entries->size - sizes[1]) {
    return fail_at(self, start, "an entry of the table runs past the end of its block", error);
  }
  *shared = sizes[0];
  *own = (pbw_bytes){entries->data, sizes[1]};
  *value = (pbw_bytes){own->data + own->size, sizes[2]};
  *entries = (pbw_bytes){value->data + value->size, entries->size - sizes[1] - sizes[2]};
  return PBW_OK;
}

static pbw_status read_index(pbw_sorted_table* self, pbw_error** error) {
  const char* end = self->file.data + self->file.size;
  if (!pbw_is_sorted_table(self->file))
    return fail_at(self, end, "the file does not end as a table does; it may be cut short", error);
  // The first handle is that of metadata, such as filters.
  pbw_bytes footer = {end - kFooterSize, kFooterSize - kMarkSize};
  if (!take_numbers(&footer, (uint64_t[2]){0}, 2))
    return fail_at(self, footer.data, "the table's footer is damaged", error);
  return read_block(self, footer, &(uint64_t){0}, &self->index, error);
}

pbw_status pbw_sorted_table_next(pbw_sorted_table* table, pbw_bytes* key, pbw_bytes* value,
                                 pbw_error** error) {
  if (!table->index.data) PBW_TRY(read_index(table, error));
  uint64_t shared = 0;
  pbw_bytes own = {0};
  while (!table->block.size) {
    if (!table->index.size) return PBW_END;
    PBW_TRY(take_entry(table, &table->index, &shared, &own, value, error));
    PBW_TRY(read_block(table, *value, &table->position, &table->block, error));
    table->key.at = table->key.begin;
  }
  const char* start = table->block.data;
  PBW_TRY(take_entry(table, &table->block, &shared, &own, value, error));
  if (shared > pbw_out_bytes(&table->key).size)
    return fail_at(table, start, "a key of the table shares more than the one before has", error);
  table->key.at = table->key.begin + shared;
  pbw_out_write(&table->key, own.data, own.size);
  *key = pbw_out_bytes(&table->key);
  return pbw_out_finish(&table->key, error);
}
