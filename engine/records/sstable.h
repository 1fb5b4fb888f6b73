// A sorted table as a stream. Its values, with the fields that a hint adds to them, are supplied to
// the framer each after its length.
#ifndef ENGINE_RECORDS_SSTABLE_H
#define ENGINE_RECORDS_SSTABLE_H

#include "engine/records/stream.h"

// Settles on the framing if the input is a table, although it was sniffed as something else.
void pbw_sniff_sstable(pbw_stream* stream, const pbw_file_name* name);

// Takes all of the input, and supplies the values for finding their type. Unless `has_header`, that
// includes the one under the empty key.
PBW_MUST_USE pbw_status pbw_sstable_begin(pbw_stream* stream, bool has_header, pbw_error** error);
// Starts again, with the records as the hints of the stream's type lay them out.
PBW_MUST_USE pbw_status pbw_sstable_restart(pbw_stream* stream, const pbw_stream_options* options,
                                            pbw_error** error);

// How many bytes of the file were consumed.
uint64_t pbw_sstable_position(const pbw_stream* stream);
// Fails if the output would destroy a file that the records name.
PBW_MUST_USE pbw_status pbw_sstable_protect(const pbw_stream* stream, const pbw_output* output,
                                            pbw_error** error);
// Takes NULL too.
void pbw_sstable_free(struct pbw_sstable_reader* table);

#endif
