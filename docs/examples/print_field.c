/* Loads a .proto file, opens a model with it, and prints the operator of each node.
 *
 *   print_field onnx.proto model.onnx
 */
#include <pbwalk.h>
#include <stdio.h>

static void print_operators(const pbw_message* model, pbw_error** error) {
  pbw_value graph;
  if (pbw_message_get(model, "graph", &graph, error) != PBW_OK) return;
  pbw_iterator* nodes;
  pbw_message_iterate(graph.message, "node", &nodes, error);
  pbw_value node;
  while (!*error && pbw_iterator_next(nodes, NULL, &node, error) == PBW_OK) {
    pbw_value op_type;
    if (pbw_message_get(node.message, "op_type", &op_type, error) == PBW_OK) {
      printf("%.*s\n", (int)op_type.size, op_type.data);
    }
    pbw_message_release(node.message);
  }
  pbw_iterator_free(nodes);
  pbw_message_release(graph.message);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: print_field SCHEMA.proto MODEL\n", stderr);
    return 2;
  }
  const char* proto = argv[1];
  pbw_error* error = NULL;
  pbw_schema* schema = NULL;
  pbw_message* model = NULL;
  if (pbw_schema_load(&proto, 1, NULL, &schema, &error) == PBW_OK) {
    pbw_stream_options options = {
        .struct_size = sizeof options, .schema = schema, .type_name = "ModelProto"};
    if (pbw_message_open(argv[2], &options, &model, &error) == PBW_OK) {
      print_operators(model, &error);
    }
  }
  pbw_message_release(model);
  pbw_schema_release(schema);
  if (!error) return 0;
  fprintf(stderr, "%s\n", pbw_error_text(error));
  pbw_error_free(error);
  return 2;
}
