/* pbwalk: read, query, convert and edit any protobuf message by field name.
 *
 * Errors. A call that can fail returns a pbw_status and takes `pbw_error** error` last. Pass NULL,
 * or the address of a NULL pointer; on failure it receives an error that you free. Out-pointers to
 * handles are set to NULL on failure.
 *
 * Ownership. A handle received through an out-pointer is yours to release. A returned pointer is
 * borrowed from the argument. Reference counts are atomic and a child keeps its parent alive, so
 * handles may be released in any order, on any thread. Releasing NULL is fine.
 *
 * Options. An option struct starts with `struct_size`: zero the struct, and set that to its sizeof.
 * Left 0, it covers the members of release 1.0. Any other zero member, or NULL for the whole
 * struct, means the default. A library that is older than your header refuses a member that it does
 * not know with PBW_ERROR_ARGUMENT, unless that is zero. A struct of yours that has no
 * `struct_size` will never change.
 *
 * Threads. Schemas and compiled queries are immutable and may be shared. A message, with all that
 * was read from it, belongs to one thread at a time. There is no global state, and nothing depends
 * on the locale. */
#ifndef PBWALK_H
#define PBWALK_H

#include "pbwalk/base.h"
#include "pbwalk/binding.h"
#include "pbwalk/build.h"
#include "pbwalk/check.h"
#include "pbwalk/compat.h"
#include "pbwalk/data.h"
#include "pbwalk/format.h"
#include "pbwalk/inspect.h"
#include "pbwalk/load.h"
#include "pbwalk/message.h"
#include "pbwalk/query.h"
#include "pbwalk/reflect.h"
#include "pbwalk/run.h"
#include "pbwalk/schema.h"
#include "pbwalk/stream.h"
#include "pbwalk/table.h"
#include "pbwalk/tensor.h"

#endif
