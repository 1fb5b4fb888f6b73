// A FileDescriptorSet. After "DATA" may follow a message.
// Checks: what loads can be stored, used and described.
#include "tests/fuzz/laws.h"

void fuzz(pbw_bytes input) {
  pbw_bytes set = take_part(&input, (pbw_bytes){"DATA", 4});
  pbw_load_options options = load_options(NULL, 0);
  outcome load = {0};
  pbw_schema* schema;
  if (succeeded(&load, pbw_schema_load_set(set.data, set.size, &options, &schema, &load.error))) {
    check_schema(schema, input);
    pbw_schema_release(schema);
  }
  discard(&load);
}
