#include "engine/view/memo.h"

typedef struct memo_key {
  const void* records;
  size_t size;
  const void* topic;
} memo_key;

const pbw_origin* pbw_reader_origin_of(const pbw_reader* reader, const char* at) {
  for (const pbw_origin* origin = reader->origin; origin && at; origin = origin->next) {
    if ((uintptr_t)at - (uintptr_t)origin->bytes.data <= origin->bytes.size) return origin;
  }
  return NULL;
}

void* pbw_memo_find(const pbw_reader* reader, const pbw_view* view, const void* topic) {
  memo_key key = {view->data, view->size, topic};
  return pbw_table_find(&reader->memo, (pbw_bytes){(const char*)&key, sizeof key});
}

void* pbw_memo_add(pbw_reader* reader, const pbw_view* view, const void* topic, size_t size) {
  const char* first =
      view->backend == PBW_BACKEND_SPANS && view->size ? view->spans->data : view->data;
  if (!pbw_reader_origin_of(reader, first)) return NULL;
  memo_key* key = pbw_arena_array(&reader->kept, 1, sizeof *key + size);
  if (!key) return NULL;
  *key = (memo_key){view->data, view->size, topic};
  pbw_table_entry* entry =
      pbw_table_insert(&reader->memo, &reader->kept, (pbw_bytes){(const char*)key, sizeof *key});
  return entry ? entry->value = key + 1 : NULL;
}

void* pbw_memo_of_reader(pbw_reader* reader, const char* topic, size_t size) {
  pbw_table_entry* entry = pbw_table_insert(&reader->memo, &reader->kept, pbw_bytes_of(topic));
  if (entry && !entry->value) entry->value = pbw_arena_array(&reader->kept, 1, size);
  return entry ? entry->value : NULL;
}
