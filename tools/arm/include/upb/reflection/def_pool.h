// upb 6.33.5's header, and the one call of 7.35.1 that the engine misses in it.
#ifndef TOOLS_ARM_DEF_POOL_H
#define TOOLS_ARM_DEF_POOL_H

#include_next "upb/reflection/def_pool.h"

const upb_EnumDef* upb_DefPool_FindEnumByNameWithSize(const upb_DefPool* pool, const char* name,
                                                      size_t size);

#endif
