// The SHA-1 of a file of external data.
#ifndef ENGINE_TENSOR_CHECKSUM_H
#define ENGINE_TENSOR_CHECKSUM_H

#include <sha1.h>

#include "engine/tensor/external.h"

enum { PBW_CHECKSUM_DIGITS = 2 * SHA1_DIGEST_LENGTH };

// Ends the hash, and spells it in lower-case hex.
void pbw_checksum_finish(SHA1_CTX* hash, char digits[PBW_CHECKSUM_DIGITS]);

// Fails unless the open file has the checksum that `external` states, if it states one. A reader
// reads each file once, however many tensors are in it.
PBW_MUST_USE pbw_status pbw_checksum_verify(pbw_reader* reader, const pbw_view* tensor,
                                            const pbw_external* external, int fd);

#endif
