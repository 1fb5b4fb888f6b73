// Stands for other libraries in the same program. They define names that libpbwalk also has inside,
// and must be neither called by it nor refused by the linker.
#include <charconv>
#include <cstdlib>

extern "C" {
void upb_DefPool_New() { std::abort(); }
void upb_Arena_Init() { std::abort(); }
void inflateInit2_() { std::abort(); }
void pbw_fail() { std::abort(); }

char* neighbour_format(char* at, double value) { return std::to_chars(at, at + 32, value).ptr; }
}
