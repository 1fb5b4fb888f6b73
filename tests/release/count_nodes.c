// A user's program: prints a model's type and the number of nodes in its graph.
#include <pbwalk.h>
#include <stdio.h>

int main(int argc, char** argv) {
  pbw_error* error = NULL;
  pbw_message* model = NULL;
  pbw_value graph = {0};
  size_t count = 0;
  if (argc != 2) return 2;
  if (pbw_message_open(argv[1], NULL, &model, &error) == PBW_OK &&
      pbw_message_get(model, "graph", &graph, &error) == PBW_OK &&
      pbw_message_count(graph.message, "node", &count, &error) == PBW_OK) {
    printf("%s %zu\n", pbw_type_full_name(pbw_message_type(model)), count);
  } else {
    fprintf(stderr, "%s\n", pbw_error_text(error));
  }
  int status = error != NULL;
  pbw_error_free(error);
  pbw_message_release(graph.message);
  pbw_message_release(model);
  return status;
}
