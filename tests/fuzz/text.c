// A Kinds message in the text format.
#include "tests/fuzz/laws.h"

void fuzz(pbw_bytes input) { check_reader(PBW_FORMAT_TEXT, input); }
