/* Builds a message of a built-in type by field name, and writes its bytes to standard output. */
#include <pbwalk.h>
#include <stdio.h>

int main(void) {
  const char name[] = "onnx.TensorProto";
  const float values[] = {0.5F, 1, 2};
  pbw_error* error = NULL;
  pbw_schema* schema = NULL;
  const pbw_type* type = NULL;
  pbw_message* tensor = NULL;

  /* PBW_OK is 0, so the first failure ends the chain. */
  bool failed = pbw_schema_builtin("onnx", &schema, &error) ||
                pbw_schema_find_type(schema, name, sizeof name - 1, &type, &error) ||
                pbw_message_new(type, NULL, &tensor, &error) ||
                pbw_message_set(tensor, "name", PBW_STRING("bias"), &error) ||
                pbw_message_set(tensor, "data_type", PBW_STRING("FLOAT"), &error) ||
                pbw_message_add(tensor, "dims", PBW_INT(3), &error) ||
                pbw_message_add_numbers(tensor, "float_data", values, PBW_TYPE_FLOAT, 3, &error) ||
                pbw_message_serialize(tensor, NULL, &(pbw_sink){pbw_stdio_write, stdout}, &error);

  if (failed) fprintf(stderr, "%s\n", pbw_error_text(error));
  pbw_error_free(error);
  pbw_message_release(tensor);
  pbw_schema_release(schema);
  return failed ? 2 : 0;
}
