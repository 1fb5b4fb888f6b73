// What the command reports, as lists and dicts.
#include "bindings/python/core/core.h"

// ---- Results ----

static const pbw_value* read_data(void* data) { return pbw_data_read(data); }

// Frees the data, which is NULL after an error.
static PyObject* take_data(pbw_data* data, pbw_error* error) {
  PyObject* result = error || PyErr_Occurred() ? core_raise(error) : core_build(read_data, data);
  pbw_data_free(data);
  return result;
}

// ---- Jobs ----

// Start from a zeroed one, and call `finish` even if it did not begin.
typedef struct job {
  core_inputs inputs;
  core_section section;
  pbw_data* data;
  pbw_error* error;
} job;

static int as_flag(PyObject* object, void* flag) {
  int truth = PyObject_IsTrue(object);
  *(bool*)flag = truth > 0;
  return truth >= 0;
}

// Of the tuple _Job.
static int as_job(PyObject* object, void* converted) {
  core_inputs* inputs = &((job*)converted)->inputs;
  PyObject* description;
  bool no_hints;
  unsigned long long limit;
  if (!PyArg_Parse(object, "(OO&K)", &description, as_flag, &no_hints, &limit) ||
      !core_inputs_init(inputs, description)) {
    return false;
  }
  inputs->reading.no_hints = no_hints;
  inputs->options.has_limit = limit != 0;
  inputs->options.limit = limit;
  return true;
}

// Takes the messages among the inputs, and releases the GIL.
static bool begin(job* self) {
  self->section = (core_section){.operands = self->inputs.contents};
  if (!core_begin(&self->section, kLongInput)) return false;
  core_watch_signals(&self->inputs.signals, self->section.thread);
  return true;
}

static PyObject* finish(job* self) {
  core_leave(&self->section);
  PyObject* result =
      self->error ? core_inputs_raise(&self->inputs, self->error) : take_data(self->data, NULL);
  if (result && !core_issue_warnings(&self->inputs.warnings)) Py_CLEAR(result);
  core_inputs_clear(&self->inputs);
  return result;
}

CORE_FUNCTION(summary) {
  job self = {0};
  pbw_summary_job summary = {sizeof summary, .speller = core_speller};
  if (PyArg_ParseTuple(args, "O&O&O&O&", as_job, &self, as_flag, &summary.names_files, as_flag,
                       &summary.total, as_flag, &summary.stats) &&
      begin(&self)) {
    pbw_data_summary(&self.inputs.options, &summary, &self.data, &self.error);
  }
  return finish(&self);
}

CORE_FUNCTION(check) {
  job self = {0};
  pbw_check_job check = {sizeof check, .speller = core_speller};
  if (PyArg_ParseTuple(args, "O&O&O&O&O&", as_job, &self, as_flag, &check.strict, as_flag,
                       &check.no_rules, as_flag, &check.full, as_flag, &check.finite) &&
      begin(&self))
    pbw_data_check(&self.inputs.options, &check, &self.data, &self.error);
  return finish(&self);
}

CORE_FUNCTION(diff) {
  job self = {0};
  pbw_diff_options diff = {sizeof diff, .limits = &self.inputs.limits, .speller = core_speller};
  core_strings keys = {0}, ignore = {0};
  if (PyArg_ParseTuple(args, "O&O&O&ddO&O&", as_job, &self, core_as_strings, &keys, core_as_strings,
                       &ignore, &diff.tolerance, &diff.relative_tolerance, as_flag, &diff.full,
                       as_flag, &diff.summary) &&
      begin(&self)) {
    diff.keys = keys.items;
    diff.key_count = keys.count;
    diff.ignore = ignore.items;
    diff.ignore_count = ignore.count;
    diff.no_hints = self.inputs.reading.no_hints;
    pbw_data_diff(&self.inputs.options, &diff, &self.data, &self.error);
  }
  PyObject* result = finish(&self);
  PyMem_Free((void*)keys.items);
  PyMem_Free((void*)ignore.items);
  return result;
}

CORE_FUNCTION(measure) {
  job self = {0};
  pbw_measure_options measure = {sizeof measure, .limits = &self.inputs.limits};
  unsigned depth;
  if (PyArg_ParseTuple(args, "O&II", as_job, &self, &depth, &measure.largest_count) &&
      begin(&self)) {
    measure.no_hints = self.inputs.reading.no_hints;
    pbw_data_size(&self.inputs.options, &measure, depth, &self.data, &self.error);
  }
  return finish(&self);
}

// ---- Schemas ----

// Gives the two schemas.
CORE_FUNCTION(load_revisions) {
  const char* paths[2];
  core_strings include = {0}, exclude = {0};
  pbw_limits limits;
  pbw_buffer warnings = {0};
  core_signals signals;
  pbw_load_options options = {sizeof options, .limits = &limits,
                              .warnings = core_collect_warnings(&warnings),
                              .poll = {core_should_stop, &signals}};
  pbw_schema* schemas[2] = {0};
  pbw_error* error = NULL;
  if (PyArg_ParseTuple(args, "yyO&O&O&O&", &paths[0], &paths[1], core_as_strings, &include,
                       core_as_strings, &exclude, as_flag, &options.allow_missing_imports,
                       core_as_limits, &limits)) {
    options.include = include.items;
    options.include_count = include.count;
    options.exclude = exclude.items;
    options.exclude_count = exclude.count;
    core_watch_signals(&signals, PyEval_SaveThread());
    pbw_schema_load_revisions(paths[0], paths[1], &options, &schemas[0], &schemas[1], &error);
    PyEval_RestoreThread(signals.thread);
  }
  PyObject* result = error || PyErr_Occurred() || !core_issue_warnings(&warnings)
                         ? core_raise(error)
                         : Py_BuildValue("NN", core_handle_new(CORE_SCHEMA, schemas[0]),
                                         core_handle_new(CORE_SCHEMA, schemas[1]));
  pbw_schema_release(schemas[0]);
  pbw_schema_release(schemas[1]);
  pbw_buffer_free(&warnings);
  PyMem_Free((void*)include.items);
  PyMem_Free((void*)exclude.items);
  return result;
}

CORE_FUNCTION(compat) {
  const pbw_schema *before, *after;
  const char* fail_on;
  core_strings allow = {0};
  pbw_limits limits;
  pbw_buffer warnings = {0};
  pbw_compare_options options = {sizeof options, &limits,
                                 .warnings = core_collect_warnings(&warnings)};
  pbw_data* data = NULL;
  pbw_error* error = NULL;
  if (PyArg_ParseTuple(args, "O&O&sO&O&O&", core_as_schema, &before, core_as_schema, &after,
                       &fail_on, core_as_strings, &allow, as_flag, &options.breaking_only,
                       core_as_limits, &limits)) {
    options.allow = allow.items;
    options.allow_count = allow.count;
    pbw_schema_changes* changes = NULL;
    PyThreadState* thread = PyEval_SaveThread();
    if (pbw_breaks_parse(fail_on, &options.fail_on, &error) == PBW_OK &&
        pbw_schema_compare_with(before, after, &options, &changes, &error) == PBW_OK) {
      pbw_data_changes(changes, &data, &error);
    }
    pbw_schema_changes_free(changes);
    PyEval_RestoreThread(thread);
  }
  PyObject* result = take_data(data, error);
  if (result && !core_issue_warnings(&warnings)) Py_CLEAR(result);
  pbw_buffer_free(&warnings);
  PyMem_Free((void*)allow.items);
  return result;
}

static void release_outline(void* outline) { pbw_outline_release(outline); }

CORE_FUNCTION(outline) {
  const pbw_schema* schema;
  if (!PyArg_ParseTuple(args, "O&", core_as_schema, &schema)) return NULL;
  pbw_outline* outline;
  pbw_error* error = NULL;
  PyThreadState* thread = PyEval_SaveThread();
  pbw_outline_new(schema, &outline, &error);
  PyEval_RestoreThread(thread);
  return error ? core_raise(error) : core_guarded_new(outline, release_outline);
}

CORE_FUNCTION(describe) {
  PyObject* object;
  const char* name;
  if (!PyArg_ParseTuple(args, "Oz", &object, &name)) return NULL;
  const core_guarded* outline = core_guarded_of(object, release_outline);
  if (!outline) return NULL;
  pbw_data* data;
  pbw_error* error = NULL;
  PyThreadState* thread = PyEval_SaveThread();
  pbw_data_describe(outline->pointer, name, &data, &error);
  PyEval_RestoreThread(thread);
  return take_data(data, error);
}

PyMethodDef core_report_functions[] = {
    CORE_ENTRY(summary), CORE_ENTRY(check),          CORE_ENTRY(diff),
    CORE_ENTRY(measure), CORE_ENTRY(load_revisions), CORE_ENTRY(compat),
    CORE_ENTRY(outline), CORE_ENTRY(describe),       {0},
};
