// floor JOB [FILE]: what the machine needs for the least that a job must do.
//   empty   nothing
//   scan    step over the records of an ONNX model, its graph and its nodes, with no checks
//   memcpy  copy FILE through a small buffer
#include <stdint.h>
#include <string.h>

#include "tools/bench/mapped.h"

static const uint8_t* read_varint(const uint8_t* at, uint64_t* value) {
  *value = *at & 0x7F;
  for (unsigned shift = 7; *at++ & 0x80; shift += 7) *value |= (uint64_t)(*at & 0x7F) << shift;
  return at;
}

// `path` holds the numbers of the fields to enter, and ends in 0.
static uint64_t scan(const uint8_t* at, const uint8_t* end, const uint64_t* path) {
  uint64_t count = 0;
  for (uint64_t tag, value; at < end; count++) {
    at = read_varint(at, &tag);
    if (tag & 1) {
      at += tag & 4 ? 4 : 8;
      continue;
    }
    at = read_varint(at, &value);
    if (!(tag & 2)) continue;
    if (tag >> 3 == *path) count += scan(at, at + value, path + 1);
    at += value;
  }
  return count;
}

int main(int argc, char** argv) {
  if (argc < 3) return 0;
  size_t size;
  const uint8_t* data = (const uint8_t*)map_file(argv[2], &size);
  uint64_t result = 0;
  if (strcmp(argv[1], "scan") == 0) {
    static const uint64_t kGraphNodes[] = {7, 1, 0};
    result = scan(data, data + size, kGraphNodes);
  } else {
    static uint8_t buffer[64 << 10];
    for (size_t at = 0; at < size; at += sizeof buffer) {
      memcpy(buffer, data + at, size - at < sizeof buffer ? size - at : sizeof buffer);
      __asm__ volatile("" : : "r"(buffer) : "memory");
      result += buffer[0];
    }
  }
  printf("%lu\n", result);
  return 0;
}
