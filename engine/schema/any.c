#include "engine/schema/any.h"

pbw_bytes pbw_any_type_name(pbw_bytes url) {
  const char* slash = url.size ? memrchr(url.data, '/', url.size) : NULL;
  if (!slash) return (pbw_bytes){0};
  return (pbw_bytes){slash + 1, (size_t)(url.data + url.size - slash - 1)};
}

static const pbw_schema* find_supplement(const pbw_schema* first, const char* name) {
  while (first && strcmp(first->supplement_name, name) != 0) first = first->next_supplement;
  return first;
}

// Threads may load the same one at once. The first to add it wins, so a name has one type.
static PBW_COLD pbw_status add_supplement(pbw_schema* owner, const char* name,
                                          const pbw_schema** supplement, pbw_error** error) {
  pbw_schema* made;
  PBW_TRY(owner->supplier->load(owner->supplier, name, &made, error));
  made->owner = owner;
  made->supplement_name = name;
  made->next_supplement = __atomic_load_n(&owner->supplements, __ATOMIC_ACQUIRE);
  while (!(*supplement = find_supplement(made->next_supplement, name))) {
    if (__atomic_compare_exchange_n(&owner->supplements, &made->next_supplement, made, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      *supplement = made;
      return PBW_OK;
    }
  }
  made->owner = made;
  pbw_schema_release(made);
  return PBW_OK;
}

pbw_status pbw_any_find_type(const pbw_type* any, pbw_bytes url, const pbw_type** type,
                             pbw_error** error) {
  pbw_schema* owner = any->schema->owner;
  pbw_bytes type_name = pbw_any_type_name(url);
  *type = pbw_schema_type_named(owner, type_name);
  if (*type || !type_name.size || !owner->supplier) return PBW_OK;
  const char* name = owner->supplier->locate(owner->supplier, type_name);
  if (!name) return PBW_OK;
  const pbw_schema* supplement =
      find_supplement(__atomic_load_n(&owner->supplements, __ATOMIC_ACQUIRE), name);
  if (!supplement) PBW_TRY(add_supplement(owner, name, &supplement, error));
  *type = pbw_schema_type_named(supplement, type_name);
  return PBW_OK;
}
