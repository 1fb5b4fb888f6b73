// The call that upb 6.33.5 lacks.
#include "upb/reflection/def_pool.h"

#include "upb/reflection/def_type.h"
#include "upb/reflection/internal/def_pool.h"

const upb_EnumDef* upb_DefPool_FindEnumByNameWithSize(const upb_DefPool* pool, const char* name,
                                                      size_t size) {
  upb_value symbol;
  if (!_upb_DefPool_LookupSym(pool, name, size, &symbol)) return NULL;
  return _upb_DefType_Unpack(symbol, UPB_DEFTYPE_ENUM);
}
