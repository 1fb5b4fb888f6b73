// Counting and finding the characters of a string. In UTF-8 both take a scan, so the latest scans
// of long strings are remembered, and a loop over the slices of one is not quadratic.
#ifndef ENGINE_VALUE_CHARACTERS_H
#define ENGINE_VALUE_CHARACTERS_H

#include "engine/value/runtime.h"

// In code points.
size_t pbw_string_length(pbw_runtime* runtime, const pbw_item* string);
// The code points from `from` up to `to`, which is at most the length.
pbw_item pbw_string_slice(pbw_runtime* runtime, const pbw_item* string, size_t from, size_t to);
// Before the bytes after the string's end are written over.
void pbw_string_forget_beyond(pbw_runtime* runtime, const pbw_item* string);

#endif
