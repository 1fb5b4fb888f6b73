// Editing the messages of a stream.
#ifndef ENGINE_EDIT_STREAM_H
#define ENGINE_EDIT_STREAM_H

#include "engine/rules/rules.h"
#include "pbwalk/query.h"

// As pbw_stream_edit, with a cursor and a list of the caller's, and without packing or compressing.
PBW_MUST_USE pbw_status pbw_edit_stream(pbw_results* results, pbw_stream* stream,
                                        const pbw_edit_options* options, const pbw_sink* sink,
                                        pbw_finding_list* findings, pbw_edit_report* report,
                                        pbw_error** error);

// The same, but the sink gets a unified diff, and `report` is required.
PBW_MUST_USE pbw_status pbw_edit_preview(pbw_results* results, pbw_stream* stream,
                                         const pbw_edit_options* options, const pbw_sink* sink,
                                         pbw_edit_report* report, pbw_error** error);

// Fails if both are set.
PBW_MUST_USE pbw_status pbw_check_edit_options(bool drop_comments, bool keep_unknown,
                                               pbw_error** error);

#endif
