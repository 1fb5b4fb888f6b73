// The layers between a run's `out` and its file, which start anew for each file of a split output.
#include "engine/run/run.h"

pbw_status pbw_run_open_layers(pbw_run* run, const pbw_sink* file, pbw_sink* sink) {
  *sink = *file;
  if (run->compression <= PBW_COMPRESSION_NONE) return PBW_OK;
  pbw_writer_options writing = {.struct_size = sizeof writing, .compression = run->compression};
  PBW_TRY(pbw_writer_open(file, &writing, &run->compressor, run->error));
  pbw_writer_allow_threads(run->compressor, run->options.threads);
  *sink = *pbw_writer_sink(run->compressor);
  return PBW_OK;
}

pbw_status pbw_run_close_layers(pbw_run* run, pbw_status status) {
  if (status == PBW_OK)
    status = pbw_check_write(pbw_packer_flush(&run->packer, PBW_FLUSH_FINISH), run->error);
  pbw_packer_free(&run->packer);
  if (run->compressor && status == PBW_OK && !run->report.failure_count) {
    status = pbw_writer_finish(run->compressor, run->error);
  } else {
    pbw_writer_discard(run->compressor);
  }
  run->compressor = NULL;
  return status;
}

static int discard(void* context, const char* data, size_t size) {
  (void)context, (void)data, (void)size;
  return 0;
}

static pbw_status start_next_file(pbw_run* run) {
  pbw_output* output = run->options.output;
  PBW_TRY(pbw_out_finish(&run->out, run->error));
  PBW_TRY(pbw_run_close_layers(run, PBW_OK));
  PBW_TRY(pbw_output_start_next(output, run->error));
  PBW_TRY(pbw_run_open_layers(run, &output->sink, &run->out.sink));
  pbw_packer_start(&run->packer, &run->packing, &run->out.sink);
  pbw_out_write(&run->out, run->heading.data, run->heading.size);
  return PBW_OK;
}

pbw_status pbw_run_begin_result(pbw_run* run, pbw_error** error) {
  if (!pbw_run_split(run) || !pbw_output_count_result(run->options.output)) return PBW_OK;
  pbw_error** own = run->error;
  run->error = error;
  pbw_status status = start_next_file(run);
  run->error = own;
  // The layers may be gone, so nothing more must reach them.
  if (status != PBW_OK) run->out.sink = (pbw_sink){discard, NULL};
  return status;
}

pbw_status pbw_run_write_heading(pbw_run* run, pbw_bytes heading, pbw_error** error) {
  pbw_out_write(&run->out, heading.data, heading.size);
  run->heading.size = 0;
  return pbw_buffer_write(&run->heading, heading.data, heading.size) ? pbw_fail_memory(error)
                                                                     : PBW_OK;
}
