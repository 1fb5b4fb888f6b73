// The suite's .proto files, which embed.sh writes out as C so that the testee runs from any folder.
#ifndef TESTS_CONFORMANCE_SCHEMAS_H
#define TESTS_CONFORMANCE_SCHEMAS_H

#include <pbwalk.h>

extern const pbw_memory_file suite_schemas[];
extern const char* const suite_schema_names[];
extern const size_t suite_schema_count;

#endif
