// What an output's name promises, and the framing that messages get where nothing names one.
#ifndef ENGINE_RUN_LAYOUT_H
#define ENGINE_RUN_LAYOUT_H

#include "pbwalk/stream.h"

typedef struct pbw_layout {
  pbw_format format;
  pbw_framing framing;
  pbw_compression compression;
} pbw_layout;

// Fills in what is AUTO, as far as the name, which may be NULL, and the framing say.
pbw_layout pbw_layout_for(const char* name, pbw_layout given);

// The same for results, which may be anything, so that an ending such as ".txt" promises nothing.
pbw_layout pbw_layout_for_results(const char* name, pbw_layout given);

// The layout's own framing, or else the nearest to `usual` that its format has.
pbw_framing pbw_layout_framing(const pbw_layout* layout, pbw_framing usual);

// Whether it is unfit for a terminal.
bool pbw_layout_is_binary(const pbw_layout* layout);

// CSV or TSV if the name, which may be NULL, ends so. Else AUTO.
pbw_format pbw_table_format_of_name(const char* name);

// "format", "framing" or "compression" if the name promises another than `actual`, and that of
// `former`, which may be NULL, did not promise the same. Else NULL.
const char* pbw_layout_broken_promise(const char* name, const char* former, pbw_layout actual);

// Whether the name, which may be NULL, promises NumPy's format.
bool pbw_names_npy(const char* name);

#endif
