#include "engine/run/csv.h"

#include "engine/records/sniff.h"
#include "engine/run/layout.h"
#include "engine/run/table.h"
#include "engine/table/csv.h"

pbw_format pbw_table_format(const pbw_run_options* options, pbw_format format) {
  if (format)
    return format == PBW_FORMAT_CSV || format == PBW_FORMAT_TSV ? format : PBW_FORMAT_AUTO;
  pbw_run_options own;
  bool has_output = PBW_COPY_OPTIONS(&own, options, NULL) == PBW_OK && own.output;
  return pbw_table_format_of_name(has_output ? own.output->name : NULL);
}

pbw_status pbw_refuse_table_options(const char* columns, bool raw_cells, pbw_error** error) {
  if (!columns && !raw_cells) return PBW_OK;
  pbw_status status = pbw_fail(error, PBW_ERROR_ARGUMENT, "the output has another format");
  status = pbw_advise(error, status, ", and {}", columns ? "columns" : "raw_cells", NULL);
  return pbw_advise(error, status, " needs {}", "to", "csv");
}

static pbw_status write_heading(pbw_run* run, pbw_csv* csv, const pbw_column* root) {
  if (!root->children.count) return PBW_OK;
  pbw_out heading;
  pbw_out_init_memory(&heading, NULL);
  pbw_csv_write_heading(csv, &heading, root);
  pbw_status status =
      heading.failure ? PBW_OK : pbw_run_write_heading(run, pbw_out_bytes(&heading), run->error);
  return pbw_out_close(&heading, status, run->error);
}

static pbw_status write_rows(pbw_run* run, pbw_csv* csv, pbw_table_reader* reader) {
  const pbw_column* root = &reader->table->columns.root;
  struct ArrowArray batch;
  pbw_status status = write_heading(run, csv, root);
  while (status == PBW_OK &&
         (status = pbw_table_reader_next(reader, &batch, run->error)) == PBW_OK) {
    for (int64_t row = 0; status == PBW_OK && row < batch.length; row++) {
      if (pbw_run_split(run)) status = pbw_run_begin_result(run, run->error);
      if (status == PBW_OK) pbw_csv_write_row(csv, &run->out, root, &batch, row);
    }
    batch.release(&batch);
    if (status == PBW_OK) status = pbw_out_finish(&run->out, run->error);
  }
  if (status != PBW_END) return status;
  if (reader->rows.results) pbw_results_has_halted(reader->rows.results, &run->report.halt_status);
  run->report.is_last_true = reader->is_last_true;
  if (!csv->guarded_count) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA,
           "%" PRIu64 " cell%s that a spreadsheet would run as a formula got a ' in front",
           csv->guarded_count, pbw_plural(csv->guarded_count));
  pbw_advise(&warning, PBW_ERROR_DATA, "; {} leaves that out", "raw_cells", "true");
  return pbw_warn(&run->warnings, warning, run->error);
}

static pbw_status write_table(pbw_run* run, pbw_run_options* inputs, const pbw_csv_job* job) {
  if (job->other_option) {
    pbw_status status = pbw_fail(run->error, PBW_ERROR_ARGUMENT, "the output is a table");
    return pbw_advise(run->error, status, ", and {} is for another format", job->other_option,
                      NULL);
  }
  pbw_layout named =
      pbw_layout_for(pbw_run_output_name(run), (pbw_layout){.compression = job->compression});
  PBW_TRY(pbw_check_layout(PBW_FORMAT_AUTO, PBW_FRAMING_AUTO, named.compression, run->error));
  run->writes_results = true;
  PBW_TRY(pbw_run_start_output(run, named.compression, false));
  pbw_query_options compiling;
  PBW_TRY(PBW_COPY_OPTIONS(&compiling, job->query_options, run->error));
  compiling.struct_size = sizeof compiling;
  pbw_run_order_log(run, &compiling.log);
  inputs->warnings = run->warnings;
  pbw_arrow_options options = {sizeof options, job->query, &compiling, .columns = job->columns};
  pbw_csv csv = {.separator = job->format == PBW_FORMAT_TSV ? '\t' : ',',
                 .raw_cells = job->raw_cells};
  pbw_arrow* table;
  pbw_table_reader* reader = NULL;
  pbw_status status = pbw_table_open(inputs, &options, true, &table, run->error);
  if (status == PBW_OK) status = pbw_table_read(table, &reader, run->error);
  if (status == PBW_OK) status = write_rows(run, &csv, reader);
  pbw_table_reader_free(reader);
  pbw_arrow_release(table);
  return status;
}

// The table has runs of its own for reading, so this one only writes.
pbw_status pbw_run_csv(const pbw_run_options* options, const pbw_csv_job* job,
                       pbw_run_report* report, pbw_error** error) {
  pbw_run_options inputs;
  PBW_TRY(PBW_COPY_OPTIONS(&inputs, options, error));
  inputs.struct_size = sizeof inputs;
  pbw_run_options writing = inputs;
  writing.reading = NULL;
  pbw_run run;
  pbw_status status = pbw_run_begin(&run, &writing, error);
  return pbw_run_end(&run, status == PBW_OK ? write_table(&run, &inputs, job) : status, report);
}
