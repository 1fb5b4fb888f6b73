// A Kinds message in YAML.
// Checks: a fault has a position; what is read prints, and reads back the same.
#include "tests/fuzz/laws.h"

void fuzz(pbw_bytes input) { check_reader(PBW_FORMAT_YAML, input); }
