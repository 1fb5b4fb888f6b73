// Stands in for libFuzzer: runs a target once on each file that is named, or in a named folder.
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/harness.h"

static void replay(const char* path) {
  fprintf(stderr, "%s\n", path);
  pbw_buffer content = read_file(path);
  // With nothing after it, so that ASan sees a read past the end.
  char* exact = malloc(content.size ? content.size : 1);
  if (!exact) abort();
  if (content.size) memcpy(exact, content.data, content.size);
  fuzz((pbw_bytes){exact, content.size});
  free(exact);
  pbw_buffer_free(&content);
}

int main(int count, char** arguments) {
  for (int i = 1; i < count; i++) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*", arguments[i]);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
      replay(arguments[i]);
      continue;
    }
    for (size_t j = 0; j < found.gl_pathc; j++) replay(found.gl_pathv[j]);
    globfree(&found);
  }
  return count > 1 ? 0 : 2;
}
