// Passing over valid JSON or text format without reading it, which is most of what an edit does.
#ifndef ENGINE_REVISE_BRACKETS_H
#define ENGINE_REVISE_BRACKETS_H

// Each is given the opening quote or bracket, and returns the end of the closing one.
const char* pbw_quoted_end(const char* at, const char* end);
const char* pbw_bracketed_end(const char* at, const char* end);

#endif
