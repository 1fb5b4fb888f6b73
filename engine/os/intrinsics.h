// The processor's own instructions. Apart from cpu.h, because they are slow to compile.
#ifndef ENGINE_OS_INTRINSICS_H
#define ENGINE_OS_INTRINSICS_H

#include "engine/os/cpu.h"

#ifdef PBW_X86_64
#include <immintrin.h>
#endif

#endif
