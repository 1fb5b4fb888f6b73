#include "engine/schema/any.h"

pbw_bytes pbw_any_type_name(pbw_bytes url) {
  const char* slash = url.size ? memrchr(url.data, '/', url.size) : NULL;
  if (!slash) return (pbw_bytes){0};
  return (pbw_bytes){slash + 1, (size_t)(url.data + url.size - slash - 1)};
}

static const pbw_schema* find_from(const pbw_schema* first, pbw_bytes key) {
  while (first && !pbw_bytes_equal(first->supplement_key, key)) first = first->next_supplement;
  return first;
}

const pbw_schema* pbw_supplement_find(const pbw_schema* owner, pbw_bytes key) {
  return find_from(__atomic_load_n(&owner->supplements, __ATOMIC_ACQUIRE), key);
}

const pbw_schema* pbw_supplement_add(pbw_schema* owner, pbw_schema* made) {
  made->owner = owner;
  made->next_supplement = __atomic_load_n(&owner->supplements, __ATOMIC_ACQUIRE);
  const pbw_schema* earlier;
  while (!(earlier = find_from(made->next_supplement, made->supplement_key))) {
    if (__atomic_compare_exchange_n(&owner->supplements, &made->next_supplement, made, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
      return made;
    }
  }
  made->owner = made;
  pbw_schema_release(made);
  return earlier;
}

pbw_status pbw_any_find_type(const pbw_type* any, pbw_bytes url, const pbw_type** type,
                             pbw_error** error) {
  pbw_schema* owner = any->schema->owner;
  pbw_bytes type_name = pbw_any_type_name(url);
  *type = pbw_schema_type_named(owner, type_name);
  if (*type || !type_name.size || !owner->supplier) return PBW_OK;
  const pbw_schema* supplement;
  PBW_TRY(owner->supplier->supply(owner->supplier, &type_name, true, &supplement, error));
  if (supplement) *type = pbw_schema_type_named(supplement, type_name);
  return PBW_OK;
}
