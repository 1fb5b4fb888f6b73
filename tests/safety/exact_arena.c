// Linked in place of the library's arena. Each allocation is a block of its own, so each can fail.
#define PBW_ARENA_BLOCK_SIZE 1
#include "engine/base/arena.c"  // NOLINT(bugprone-suspicious-include)
