// .proto source. After a form feed may follow "other.proto", and after a second one a message.
// Checks: what loads can be stored, used, and described as source that compiles.
#include "tests/fuzz/laws.h"

static outcome compile(const pbw_memory_file files[2], bool with_source_info) {
  pbw_load_options load = load_options(files, 2);
  pbw_compile_options options = {.struct_size = sizeof options,
                                 .load = &load,
                                 .include_source_info = with_source_info,
                                 .retain_options = !with_source_info};
  outcome set = {0};
  succeeded(&set, pbw_compile(&files[0].name, 1, &options, SINK(set), &set.error));
  return set;
}

// The text that describes the main file compiles.
static void check_description(const pbw_schema* schema, const pbw_memory_file files[2]) {
  pbw_outline* outline;
  if (pbw_outline_new(schema, &outline, NULL) != PBW_OK) return;
  const pbw_symbol* file = pbw_outline_first_file(outline);
  while (file->next) file = file->next;
  outcome text = {0};
  if (succeeded(&text, pbw_symbol_write(file, SINK(text), &text.error))) {
    pbw_memory_file described[] = {{files[0].name, text_of(&text)}, files[1]};
    outcome set = compile(described, false);
    if (set.error && !gave_up(&set)) broken("a description compiles", &text, &set);
    discard(&set);
  }
  discard(&text);
  pbw_outline_release(outline);
}

void fuzz(pbw_bytes input) {
  pbw_memory_file files[] = {{.name = "main.proto"}, {.name = "other.proto"}};
  for (size_t i = 0; i < COUNT(files); i++) {
    files[i].content = take_part(&input, (pbw_bytes){"\f", 1});
  }
  outcome set = compile(files, true);
  if (!set.error) {
    pbw_load_options options = load_options(files, COUNT(files));
    outcome load = {0};
    pbw_schema* schema;
    // A few schemas that compile are beyond upb.
    if (succeeded(&load, pbw_schema_load(&files[0].name, 1, &options, &schema, &load.error))) {
      check_schema(schema, input);
      check_description(schema, files);
      pbw_schema_release(schema);
    }
    discard(&load);
  }
  discard(&set);
}
