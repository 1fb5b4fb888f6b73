// A Kinds message in YAML.
#include "tests/fuzz/laws.h"

void fuzz(pbw_bytes input) { check_reader(PBW_FORMAT_YAML, input); }
