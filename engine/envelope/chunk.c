#include "engine/envelope/chunk.h"

pbw_chunk* pbw_chunk_new(pbw_chunk* parent, size_t capacity) {
  pbw_chunk* chunk = pbw_budget_resize(NULL, NULL, 0, sizeof *chunk);
  if (!chunk) return NULL;
  *chunk = (pbw_chunk){.references = 1, .parent = pbw_chunk_retain(parent)};
  if (capacity == 0 || pbw_chunk_resize(chunk, capacity)) return chunk;
  pbw_chunk_release(chunk);
  return NULL;
}

bool pbw_chunk_resize(pbw_chunk* chunk, size_t capacity) {
  char* data =
      pbw_budget_resize(NULL, pbw_chunk_data(chunk), chunk->content.heap_capacity, capacity);
  if (data) chunk->content = (pbw_content){{data, capacity}, capacity, NULL};
  return data != NULL;
}

void pbw_chunk_release(void* chunk) {
  pbw_chunk* next = chunk;
  while (next && __atomic_sub_fetch(&next->references, 1, __ATOMIC_ACQ_REL) == 0) {
    pbw_chunk* dead = next;
    next = dead->parent;
    if (dead->release) dead->release(dead->context);
    pbw_content_free(&dead->content);
    pbw_budget_free(NULL, dead, sizeof *dead);
  }
}
