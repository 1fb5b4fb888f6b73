// What the fuzz targets share. A target stops the process when the library breaks a promise.
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include <pbwalk.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// The entry point, as libFuzzer names it.
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

// Each target defines this.
void fuzz(pbw_bytes input);

// Small, so that no input takes long.
extern const pbw_limits kLimits;

// ---- Calls ----

// How a call ended, and what it wrote.
typedef struct outcome {
  pbw_status status;
  pbw_error* error;
  pbw_buffer text;
} outcome;

// Collects into `result`, and fails like a full disk past a megabyte.
#define SINK(result) (&(pbw_sink){collect, &(result).text})
int collect(void* buffer, const char* data, size_t size);

// Records the status of a call that was given `&result->error`, and checks that error.
bool succeeded(outcome* result, pbw_status status);
// Whether a limit or the sink ended the call, which then says nothing about the input.
bool gave_up(const outcome* result);
pbw_bytes text_of(const outcome* result);
void discard(outcome* result);

// Checks each warning as it would an error.
extern const pbw_warnings kWarnings;

// ---- Promises ----

_Noreturn void broken(const char* promise, const outcome* a, const outcome* b);
void expect(bool holds, const char* promise);
// The call succeeded or gave up. Returns whether it succeeded.
bool expect_success(outcome* result, pbw_status status, const char* promise);
// Both failed, or both wrote the same, or one gave up.
void expect_same(const outcome* a, const outcome* b, const char* promise);
// It wrote no control character but newlines.
void expect_printable(const outcome* result, const char* promise);

// ---- Inputs ----

// Takes what stands before the first `separator` off `rest`; all of it if there is none.
pbw_bytes take_part(pbw_bytes* rest, pbw_bytes separator);
// Bits to choose options by, so that inputs stay plain files of their format.
uint32_t choices_of(pbw_bytes input);
pbw_buffer read_file(const char* path);

// Options under which no import is found on disk.
pbw_load_options load_options(const pbw_memory_file* sources, size_t count);
// schema/kinds.proto, with these hints. NULL if they are refused.
pbw_schema* load_kinds(pbw_bytes hints);
// The message "Kinds" of that file, with schema/hints.txtpb.
const pbw_type* kinds_type(void);
// schema/sample.txtpb, in binary.
pbw_bytes kinds_sample(void);
const pbw_schema* builtin_schema(void);

#endif
