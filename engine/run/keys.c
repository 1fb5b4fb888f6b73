// The warning for a constant map key that no record of a run had.
#include "engine/value/keys.h"

#include "engine/query/results/results.h"
#include "engine/run/run.h"

static pbw_status watch_keys(pbw_run* run, pbw_results* results, pbw_error** error) {
  pbw_runtime* runtime = &results->machine.runtime;
  if (!runtime->settings->keys.count || !run->options.warnings.report) return PBW_OK;
  pbw_key_watch* watch = __atomic_load_n(&run->key_watch, __ATOMIC_ACQUIRE);
  if (!watch) {
    pbw_key_watch* made = pbw_key_watch_new(&runtime->settings->text);
    if (!made) return pbw_fail_memory(error);
    if (__atomic_compare_exchange_n(&run->key_watch, &watch, made, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
      watch = made;
    } else {
      pbw_key_watch_free(made);
    }
  }
  return pbw_key_watch_add(watch, runtime) ? PBW_OK : pbw_fail_memory(error);
}

pbw_status pbw_run_new_results(pbw_run* run, const pbw_query* query, pbw_results** results,
                               pbw_error** error) {
  PBW_TRY(pbw_results_new(query, results, error));
  pbw_status status = watch_keys(run, *results, error);
  if (status == PBW_OK) return PBW_OK;
  pbw_results_free(*results);
  *results = NULL;
  return status;
}

pbw_status pbw_run_warn_of_keys(pbw_run* run, pbw_error** error) {
  if (!run->key_watch || run->report.failure_count) return PBW_OK;
  // To ask one message for a key that it lacks is nothing odd.
  bool is_one_message = run->input_count == 1 && !run->has_read_records;
  return pbw_key_watch_warn(run->key_watch, is_one_message, &run->warnings, error);
}
