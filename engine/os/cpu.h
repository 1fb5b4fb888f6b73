// What the processor offers. Code under PBW_X86_64 or PBW_AARCH64 always has a portable twin that
// gives the same results, and a build with PBW_PORTABLE runs only those.
#ifndef ENGINE_OS_CPU_H
#define ENGINE_OS_CPU_H

#if defined(__x86_64__) && !defined(PBW_PORTABLE)
#define PBW_X86_64 1

// A function with one of these attributes may be called only if the matching test is true.
#define PBW_WITH_AVX2 __attribute__((target("avx2")))
#define PBW_CPU_HAS_AVX2 __builtin_cpu_supports("avx2")
#define PBW_WITH_AVX512 __attribute__((target("avx512f")))
#define PBW_CPU_HAS_AVX512 __builtin_cpu_supports("avx512f")
#define PBW_WITH_CRC __attribute__((target("sse4.2,pclmul")))
#define PBW_CPU_HAS_CRC (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul"))
#define PBW_CPU_HAS_CARRYLESS_MULTIPLY 1  // Wherever PBW_CPU_HAS_CRC.

#elif defined(__aarch64__) && !defined(PBW_PORTABLE)
#define PBW_AARCH64 1

// NEON is always there. These tests need intrinsics.h.
#define PBW_WITH_CRC __attribute__((target("+crc+crypto")))
#define PBW_CPU_HAS_CRC (getauxval(AT_HWCAP) & HWCAP_CRC32)
#define PBW_CPU_HAS_CARRYLESS_MULTIPLY (getauxval(AT_HWCAP) & HWCAP_PMULL)
#endif

#endif
