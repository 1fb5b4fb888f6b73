/* Prints a query's results for each record of some files, using every core.
 *
 *   run_query EXPR FILE... */
#include <pbwalk.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  pbw_error* error = NULL;
  pbw_run_options options = {.struct_size = sizeof options,
                             .paths = (const char* const*)argv + 2,
                             .path_count = (size_t)argc - 2,
                             .threads = PBW_ALL_CORES};
  pbw_query_job job = {.struct_size = sizeof job, .text = {argv[1], strlen(argv[1])}};
  if (pbw_output_open("/dev/stdout", &options.output, &error) == PBW_OK &&
      pbw_run_query(&options, &job, NULL, &error) == PBW_OK) {
    pbw_output_commit(options.output, &error);
  } else {
    pbw_output_discard(options.output);
  }
  if (!error) return 0;
  fprintf(stderr, "%s\n", pbw_error_text(error));
  pbw_error_free(error);
  return 1;
}
