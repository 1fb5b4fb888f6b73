// Writing a file that takes another's place at once. A function that returns an int gives 0 or an
// errno value.
//
// The file is written without a name, so that even a killed process leaves nothing behind. It gets
// a temporary name only for the rename, or from the start on a file system without O_TMPFILE.
#ifndef ENGINE_OS_REPLACE_H
#define ENGINE_OS_REPLACE_H

#include "engine/os/files.h"

typedef struct pbw_replacement {
  int fd;
  bool is_descriptor;
  bool is_direct;     // That, a device or a pipe, which is written as it is.
  pbw_file_info old;  // What was there. Zeroed if nothing was.
  bool lost_owner;    // The old file's, which only a privileged process may give to the new one.
  bool lost_attributes;
  char path[PBW_MAX_PATH];  // With links followed.
  char folder[PBW_MAX_PATH];
  char temporary[PBW_MAX_PATH + 64];  // Empty while the file has no name.
} pbw_replacement;

// The new file has the owner, permissions, ACL and extended attributes of the old one. A name such
// as /dev/stdout or /dev/fd/3 means that descriptor, at its position. Waiting for the reader of a
// named pipe may give EINTR. Close it after a failure too.
int pbw_replacement_open(pbw_replacement* self, const char* path);
// Denies a file that is new to those whom `permissions` deny.
int pbw_replacement_restrict(const pbw_replacement* self, uint32_t permissions);
// Makes it a copy of a file, whatever was written before.
int pbw_replacement_copy(pbw_replacement* self, const char* path);
// Puts it in place. With a `version`, which is atomic, gives ESTALE instead if the file there has
// another, and else updates it. No other commit can come between the test and the rename.
int pbw_replacement_commit(pbw_replacement* self, uint64_t* version);
// For a commit that may have to be undone. Before it: keeps the old file, if there is one, under a
// second name, which is else left empty.
int pbw_replacement_set_aside(const pbw_replacement* self, char aside[PBW_MAX_PATH + 64]);
// After it, or after its failure: removes that name, and with `undo` gives the path what it had.
void pbw_replacement_settle(const pbw_replacement* self, const char* aside, bool undo);
void pbw_replacement_close(pbw_replacement* self);

#endif
