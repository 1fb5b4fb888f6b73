// A Kinds message in JSON.
#include "tests/fuzz/laws.h"

void fuzz(pbw_bytes input) { check_reader(PBW_FORMAT_JSON, input); }
