// Showing a caller's message.
#include "engine/report/show/show.h"

#include "engine/message/document.h"

pbw_status pbw_message_show(const pbw_message* message, const pbw_show_options* options,
                            const pbw_sink* sink, uint64_t* damage_count, pbw_error** error) {
  pbw_show_options own;
  PBW_TRY(PBW_COPY_OPTIONS(&own, options, error));
  uint64_t unwanted;
  if (!damage_count) damage_count = &unwanted;
  *damage_count = 0;
  pbw_subject subject = {.path = pbw_message_backing(message)->path};
  PBW_TRY(pbw_message_enter(message, &subject.view, &subject.reader, error));
  pbw_out out;
  pbw_display_filter filter;
  pbw_out_init_display(&out, &filter, sink);
  pbw_status status = pbw_show(&subject, &own, &out, damage_count);
  if (status == PBW_ERROR_DATA && !own.salvage) {
    status = pbw_advise(error, status, "; {} shows what can be read", "salvage", "true");
  }
  return pbw_out_close(&out, status, error);
}
