// A hash table from byte strings to pointers, in an arena. A zeroed one is empty.
#ifndef ENGINE_BASE_TABLE_H
#define ENGINE_BASE_TABLE_H

#include "engine/base/arena.h"

typedef struct pbw_table_entry {
  const char* key;  // Borrowed. NULL in a free slot.
  uint32_t key_size;
  uint32_t hash;
  void* value;
} pbw_table_entry;

typedef struct pbw_table {
  pbw_table_entry* entries;  // Their order differs between runs: never let it reach output.
  size_t capacity;
  size_t count;
} pbw_table;

// The value, or NULL.
void* pbw_table_find(const pbw_table* table, pbw_bytes key);

// The key's entry, added with a NULL value if it is new. NULL if memory ran out. The key's bytes
// must outlive the table, and the entry is valid until the next insertion.
pbw_table_entry* pbw_table_insert(pbw_table* table, pbw_arena* arena, pbw_bytes key);

// Makes room for `count` entries at once.
PBW_MUST_USE bool pbw_table_reserve(pbw_table* table, pbw_arena* arena, size_t count);

// The same in every process.
uint64_t pbw_hash(const void* data, size_t size, uint64_t seed);

#endif
