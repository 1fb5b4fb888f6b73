// Tables with an entry for each byte, worked out by the compiler.
#ifndef ENGINE_FORMAT_COMMON_BYTE_TABLE_H
#define ENGINE_FORMAT_COMMON_BYTE_TABLE_H

#define PBW_FOR_4_BYTES(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define PBW_FOR_16_BYTES(f, c)                                                     \
  PBW_FOR_4_BYTES(f, c), PBW_FOR_4_BYTES(f, (c) + 4), PBW_FOR_4_BYTES(f, (c) + 8), \
      PBW_FOR_4_BYTES(f, (c) + 12)
#define PBW_FOR_64_BYTES(f, c)                                                          \
  PBW_FOR_16_BYTES(f, c), PBW_FOR_16_BYTES(f, (c) + 16), PBW_FOR_16_BYTES(f, (c) + 32), \
      PBW_FOR_16_BYTES(f, (c) + 48)

// f(0), f(1) and so on to f(255).
#define PBW_FOR_EACH_BYTE(f)                                                 \
  PBW_FOR_64_BYTES(f, 0), PBW_FOR_64_BYTES(f, 64), PBW_FOR_64_BYTES(f, 128), \
      PBW_FOR_64_BYTES(f, 192)

#endif
