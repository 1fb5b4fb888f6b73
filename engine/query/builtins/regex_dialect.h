// jq's regular expressions are Oniguruma's. This respells for PCRE2 those that it would refuse and
// that can mean the same there.
#ifndef ENGINE_QUERY_BUILTINS_REGEX_DIALECT_H
#define ENGINE_QUERY_BUILTINS_REGEX_DIALECT_H

#include "engine/base/out.h"

void pbw_respell_regex(pbw_out* out, pbw_bytes pattern);

#endif
