// Tensor values that are kept in another file.
#ifndef ENGINE_TENSOR_EXTERNAL_H
#define ENGINE_TENSOR_EXTERNAL_H

#include "engine/os/files.h"
#include "engine/tensor/layout.h"

typedef struct pbw_external {
  pbw_bytes location;  // No data if the values are not external.
  uint64_t offset;
  uint64_t length;     // 0 for the rest of the file.
  bool has_length;     // The tensor states it, be it 0.
  pbw_bytes checksum;  // No data if it has none.
} pbw_external;

// What the tensor says of its file.
PBW_MUST_USE pbw_status pbw_external_describe(pbw_reader* reader, const pbw_view* tensor,
                                              pbw_external* external);

// Decided from the spelling alone, so that the answer tells nothing of what is outside.
bool pbw_location_climbs_out(pbw_bytes location);

// Opens a regular file inside the folder of `model_path`, or one in `data_root` that a link there
// leads to. `data_root` may be NULL. Returns 0 if it did.
int pbw_open_beside(const char* model_path, const char* data_root, pbw_bytes location, int* fd,
                    pbw_file_info* info);

// Whether that refuses the location only for a link that no `data_root` allows.
bool pbw_link_leads_out(const char* model_path, const char* data_root, pbw_bytes location);

// Opens the file inside the folder of `model_path`, checks that the range is in it, and makes the
// length explicit. The caller closes `fd`.
PBW_MUST_USE pbw_status pbw_external_open(pbw_reader* reader, const pbw_view* tensor,
                                          const char* model_path, pbw_external* external, int* fd);

// Reads exactly `size` bytes.
PBW_MUST_USE pbw_status pbw_external_read(pbw_reader* reader, const pbw_view* tensor,
                                          pbw_bytes location, int fd, uint64_t offset, char* data,
                                          size_t size);

// Whether it is a tensor that may keep its data outside.
bool pbw_type_has_external_data(const pbw_type* type);
// Whether any of its types may keep data outside.
bool pbw_schema_has_external_data(const pbw_schema* schema);

#endif
