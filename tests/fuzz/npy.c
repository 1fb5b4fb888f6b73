// A NumPy .npy file, as a query's argument.
// Checks: what is written reads back the same, also through a tensor.
#include <string.h>

#include "tests/fuzz/harness.h"

static outcome run(pbw_bytes file, const char* text, pbw_format format) {
  pbw_argument array = {"a", file.data, file.size, false};
  pbw_query_options options = {sizeof options, .limits = &kLimits, .arrays = &array,
                               .array_count = 1};
  pbw_print_options printing = {sizeof printing, .format = format};
  outcome out = {0};
  pbw_query* query = NULL;
  pbw_results* results = NULL;
  const pbw_type* type = NULL;
  const char name[] = "onnx.TensorProto";
  pbw_schema_find_type(builtin_schema(), name, sizeof name - 1, &type, NULL);
  if (succeeded(&out, pbw_query_compile(type, text, strlen(text), &options, &query, &out.error)) &&
      succeeded(&out, pbw_results_new(query, &results, &out.error)) &&
      succeeded(&out, pbw_results_start(results, NULL, &out.error))) {
    succeeded(&out, pbw_results_print_all(results, &printing, SINK(out), &out.error));
  }
  pbw_results_free(results);
  pbw_query_release(query);
  return out;
}

void fuzz(pbw_bytes input) {
  static const char kThroughTensor[] = "\"\" | decode(\"onnx.TensorProto\") | elements = $a";
  outcome written = run(input, "$a", PBW_FORMAT_NPY);
  if (written.status == PBW_OK) {
    outcome others[] = {run(text_of(&written), "$a", PBW_FORMAT_NPY),
                        run(input, kThroughTensor, PBW_FORMAT_NPY)};
    expect_same(&written, &others[0], "what is written reads back the same");
    expect_same(&written, &others[1], "a tensor gives back the array that it was given");
    outcome figures = run(input, "$a | try stats", PBW_FORMAT_JSON);
    expect(figures.status == PBW_OK || gave_up(&figures), "an array has its statistics");
    discard(&figures);
    for (size_t i = 0; i < COUNT(others); i++) discard(&others[i]);
  }
  discard(&written);
}
