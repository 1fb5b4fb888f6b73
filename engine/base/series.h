// The names of numbered files, from a pattern such as "part-%05d.csv".
#ifndef ENGINE_BASE_SERIES_H
#define ENGINE_BASE_SERIES_H

#include "engine/base/error.h"
#include "engine/os/files.h"

// A pattern has one "%d", perhaps with a width that zeros fill. "%%" stands for "%".
PBW_MUST_USE pbw_status pbw_series_check(const char* pattern, pbw_error** error);

// False if the name is too long.
bool pbw_series_name(const char* pattern, uint64_t number, char name[PBW_MAX_PATH]);

// Whether the file at `path` is one that the pattern names.
bool pbw_series_has(const char* pattern, const char* path);

#endif
