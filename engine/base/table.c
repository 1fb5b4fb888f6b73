#include "engine/base/table.h"

#include "xxhash.h"

uint64_t pbw_hash(const void* data, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

// Seeded by an address that the loader randomises, so that input cannot aim at one bucket.
static uint32_t hash_key(pbw_bytes key) {
  return (uint32_t)pbw_hash(key.data, key.size, (uintptr_t)&pbw_hash);
}

static pbw_table_entry* probe(const pbw_table* table, pbw_bytes key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    pbw_table_entry* entry = &table->entries[i & (table->capacity - 1)];
    if (!entry->key) return entry;
    if (entry->hash == hash && pbw_bytes_equal((pbw_bytes){entry->key, entry->key_size}, key)) {
      return entry;
    }
  }
}

void* pbw_table_find(const pbw_table* table, pbw_bytes key) {
  return table->count ? probe(table, key, hash_key(key))->value : NULL;
}

bool pbw_table_reserve(pbw_table* table, pbw_arena* arena, size_t count) {
  if (count * 3 <= table->capacity * 2) return true;
  pbw_table grown = {.capacity = PBW_MAX(table->capacity, (size_t)4), .count = table->count};
  while (count * 3 > grown.capacity * 2) grown.capacity *= 2;
  if (!(grown.entries = PBW_NEW(arena, pbw_table_entry, grown.capacity))) return false;
  for (size_t i = 0; i < table->capacity; i++) {
    const pbw_table_entry* entry = &table->entries[i];
    if (entry->key) *probe(&grown, (pbw_bytes){entry->key, entry->key_size}, entry->hash) = *entry;
  }
  *table = grown;
  return true;
}

pbw_table_entry* pbw_table_insert(pbw_table* table, pbw_arena* arena, pbw_bytes key) {
  if (key.size > UINT32_MAX || !pbw_table_reserve(table, arena, table->count + 1)) return NULL;
  uint32_t hash = hash_key(key);
  pbw_table_entry* entry = probe(table, key, hash);
  if (!entry->key) {
    *entry = (pbw_table_entry){key.data ? key.data : "", (uint32_t)key.size, hash, NULL};
    table->count++;
  }
  return entry;
}
