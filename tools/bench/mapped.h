// Input and failure for the benchmark's small programs, in C and C++.
#ifndef TOOLS_BENCH_MAPPED_H
#define TOOLS_BENCH_MAPPED_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static inline const char* map_file(const char* path, size_t* size) {
  int fd = open(path, O_RDONLY);
  require(fd >= 0, path);
  *size = (size_t)lseek(fd, 0, SEEK_END);
  void* data = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
  require(data != MAP_FAILED, path);
  close(fd);
  return (const char*)data;
}

static inline void print_line(const char* data, size_t size) {
  fwrite_unlocked(data, 1, size, stdout);
  putchar_unlocked('\n');
}

// How often the "tiny" job parses its message.
enum { kTinyRounds = 2000000 };

// An onnx.ValueInfoProto: name "pixel_values", a FLOAT tensor of shape [N, 3].
#define TINY_MESSAGE "\n\014pixel_values\022\017\n\r\010\001\022\t\n\003\022\001N\n\002\010\003"

#endif
