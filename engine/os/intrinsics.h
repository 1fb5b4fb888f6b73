// The processor's own instructions. Apart from cpu.h, because they are slow to compile.
#ifndef ENGINE_OS_INTRINSICS_H
#define ENGINE_OS_INTRINSICS_H

#include "engine/os/cpu.h"

#ifdef PBW_X86_64
#include <immintrin.h>
#elif defined(PBW_AARCH64)
#include <arm_acle.h>
#include <arm_neon.h>
#include <sys/auxv.h>
#endif

#endif
