// The entries of a sorted table, as LevelDB writes one.
//
// A footer leads to an index block, whose values lead to the data blocks. A block is a run of
// entries, each of which shares the start of its key with the one before; then offsets for a
// search, which a scan has no use for; and then a byte for its compression, and a checksum.
#ifndef ENGINE_ENVELOPE_SORTED_TABLE_H
#define ENGINE_ENVELOPE_SORTED_TABLE_H

#include "engine/base/out.h"

// A position in a table, whose bytes it borrows. It must not be moved.
typedef struct pbw_sorted_table {
  pbw_bytes file;
  pbw_bytes index;  // The entries that are left of the index, and of the current data block.
  pbw_bytes block;
  uint64_t position;  // The end of that block.
  pbw_out key;
} pbw_sorted_table;

// Whether the bytes end as a table does.
bool pbw_is_sorted_table(pbw_bytes file);

void pbw_sorted_table_init(pbw_sorted_table* table, pbw_bytes file);
static inline void pbw_sorted_table_free(pbw_sorted_table* table) { pbw_out_free(&table->key); }

// The next entry, from a block whose checksum was verified, or PBW_END. The key is valid until the
// next call. A failure has an offset, and there is no way on after it.
PBW_MUST_USE pbw_status pbw_sorted_table_next(pbw_sorted_table* table, pbw_bytes* key,
                                              pbw_bytes* value, pbw_error** error);

#endif
