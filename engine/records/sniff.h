// What a file's name and first bytes say of its compression, framing and format.
#ifndef ENGINE_RECORDS_SNIFF_H
#define ENGINE_RECORDS_SNIFF_H

#include "engine/envelope/input.h"
#include "pbwalk/stream.h"

typedef struct pbw_file_name {
  char base[256];           // In lower case, without folders or a compressor's ending.
  pbw_format format;        // AUTO unless the ending promises JSON or text.
  pbw_format usual_format;  // What to write under this name, or AUTO.
  pbw_framing framing;
  pbw_compression compression;
} pbw_file_name;

void pbw_read_file_name(const char* path, pbw_file_name* name);
// Fails unless each is a row of its table.
PBW_MUST_USE pbw_status pbw_check_layout(pbw_format format, pbw_framing framing,
                                         pbw_compression compression, pbw_error** error);

// Fails if the framing cannot hold the format. `verb` is "read" or "written".
PBW_MUST_USE pbw_status pbw_check_framing(pbw_format format, pbw_framing framing, const char* verb,
                                          pbw_error** error);

// Whether a pattern such as "*.pb" names only a format or a framing, and so tells no type.
bool pbw_is_generic_pattern(const char* pattern);

// Each widens the window only as far as it must, so as not to wait on a live pipe.
PBW_MUST_USE pbw_status pbw_sniff_compression(pbw_input* input, pbw_compression* compression,
                                              pbw_error** error);
// Settles whichever of the two is AUTO.
void pbw_sniff_layout(pbw_input* input, const pbw_file_name* name, pbw_format* format,
                      pbw_framing* framing);

// Whether the input starts with JSON objects, or lines of armor, that only carriage returns part.
bool pbw_sniff_cr_lines(pbw_input* input, bool has_armor);

bool pbw_is_white_space(pbw_bytes text);

// Whether any of its first bytes is one that no text has.
bool pbw_has_control_bytes(pbw_bytes bytes);

// The mark of a file that is not protobuf.
typedef struct pbw_signature {
  size_t offset;
  pbw_bytes mark;
  bool is_text;  // It may follow white space and comments, and its case does not matter.
  const char* description;
} pbw_signature;

// The description of the first signature that the input has, or NULL.
const char* pbw_sniff_foreign(const pbw_input* input, pbw_framing framing,
                              const pbw_signature* signatures, size_t count);

#endif
