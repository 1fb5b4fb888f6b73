// Reads every byte of a message, also those that a later record replaces.
#ifndef ENGINE_VIEW_VALIDATE_H
#define ENGINE_VIEW_VALIDATE_H

#include "engine/view/view.h"

// What a valid message turned out to hold.
typedef struct pbw_findings {
  uint64_t known_count;  // Records, at every depth.
  uint64_t unknown_count;
  uint64_t unknown_bytes;
  uint64_t mistyped_count;    // Unknown fields whose number is declared, with another wire type.
  const char* first_unknown;  // Its address, for pbw_reader_fail or pbw_path_to_address.
  uint64_t unchecked_text_count;  // Strings that the schema lets hold invalid UTF-8, and that do.
  const char* first_unchecked_text;
  // Some record of a message lacks a required field. Merging may still supply it.
  bool may_lack_required;
  // upb_Decode would read the bytes otherwise than C++ and the wire backend do. It takes a map
  // entry with a third field for an unknown field, lets a MessageSet item replace an earlier one
  // instead of merging, cuts an undeclared number in a packed enum to 32 bits, and takes bytes
  // under the number of a repeated group for a group.
  bool has_upb_quirk;
} pbw_findings;

// Checks the wire format, UTF-8 and depth. On failure `findings` covers what came before the fault.
PBW_MUST_USE pbw_status pbw_validate(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                                     pbw_findings* findings);

// Told of each valid record of a tensor. Other records of the same message may add to it.
typedef struct pbw_tensor_visitor {
  pbw_status (*visit)(void* context, const pbw_view* tensor);
  void* context;
} pbw_tensor_visitor;

PBW_MUST_USE pbw_status pbw_validate_visiting(pbw_reader* reader, const pbw_type* type,
                                              pbw_bytes bytes, const pbw_tensor_visitor* visitor,
                                              pbw_findings* findings);

#endif
