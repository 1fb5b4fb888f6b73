// Whether a message's external data would survive saving it.
#include "engine/message/document.h"
#include "engine/tensor/external.h"
#include "pbwalk/tensor.h"

pbw_status pbw_message_check_external_data(const pbw_message* message, const char* path,
                                           const pbw_warnings* warnings, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  return pbw_tensor_check_external(reader, &view, pbw_message_backing(message)->path, path,
                                   warnings);
}
