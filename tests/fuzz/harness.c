#include "tests/fuzz/harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const pbw_limits kLimits = {
    .struct_size = sizeof kLimits,
    .max_depth = 40,
    .max_memory = 8 << 20,
    .max_record_size = 1 << 17,
    .max_expansion = 1,
    .max_elements = 1 << 10,
    .max_steps = 20000,
};

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz((pbw_bytes){(const char*)data, size});
  return 0;
}

// ---- Calls ----

int collect(void* buffer, const char* data, size_t size) {
  if (((pbw_buffer*)buffer)->size + size > 1 << 20) return ENOSPC;
  return pbw_buffer_write(buffer, data, size);
}

static bool is_printable(pbw_bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    if ((byte < ' ' && byte != '\n') || byte == 0x7F) return false;
  }
  return true;
}

static void check_error(void* context, const pbw_error* error) {
  (void)context;
  const char* text = pbw_error_text(error);
  if (*pbw_error_message(error) && is_printable((pbw_bytes){text, strlen(text)})) return;
  fprintf(stderr, "%s\n", text);
  broken("an error has a message that is safe to print", NULL, NULL);
}

const pbw_warnings kWarnings = {check_error, NULL};

bool succeeded(outcome* result, pbw_status status) {
  result->status = status;
  if (status == PBW_OK || status == PBW_END) {
    if (result->error) broken("only a failure gives an error", result, NULL);
    return status == PBW_OK;
  }
  if (!result->error || pbw_error_status(result->error) != status) {
    broken("a failure gives an error of its status", result, NULL);
  }
  check_error(NULL, result->error);
  return false;
}

bool gave_up(const outcome* result) {
  return result->status == PBW_ERROR_LIMIT || result->status == PBW_ERROR_IO;
}

pbw_bytes text_of(const outcome* result) {
  return (pbw_bytes){result->text.size ? result->text.data : "", result->text.size};
}

void discard(outcome* result) {
  pbw_error_free(result->error);
  pbw_buffer_free(&result->text);
  *result = (outcome){0};
}

// ---- Promises ----

static void show(const outcome* result) {
  if (!result) return;
  fprintf(stderr, "---- %s: %s\n", pbw_status_name(result->status),
          result->error ? pbw_error_text(result->error) : "");
  for (size_t i = 0; i < result->text.size; i++) {
    unsigned char byte = (unsigned char)result->text.data[i];
    fprintf(stderr, byte == '\n' || (byte >= ' ' && byte < 0x7F) ? "%c" : "\\x%02x", byte);
  }
  fputc('\n', stderr);
}

void broken(const char* promise, const outcome* a, const outcome* b) {
  fprintf(stderr, "broken promise: %s\n", promise);
  show(a);
  show(b);
  abort();
}

void expect(bool holds, const char* promise) {
  if (!holds) broken(promise, NULL, NULL);
}

bool expect_success(outcome* result, pbw_status status, const char* promise) {
  if (!succeeded(result, status) && !gave_up(result)) broken(promise, result, NULL);
  return status == PBW_OK;
}

void expect_same(const outcome* a, const outcome* b, const char* promise) {
  if (gave_up(a) || gave_up(b) || (a->error && b->error)) return;
  if (a->error || b->error || a->text.size != b->text.size ||
      memcmp(text_of(a).data, text_of(b).data, a->text.size) != 0) {
    broken(promise, a, b);
  }
}

void expect_printable(const outcome* result, const char* promise) {
  if (!is_printable(text_of(result))) broken(promise, result, NULL);
}

// ---- Inputs ----

pbw_bytes take_part(pbw_bytes* rest, pbw_bytes separator) {
  const char* found = memmem(rest->data, rest->size, separator.data, separator.size);
  pbw_bytes part = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
  size_t taken = part.size + (found ? separator.size : 0);
  *rest = (pbw_bytes){rest->data + taken, rest->size - taken};
  return part;
}

// From the size alone, so that most mutations keep the choices.
uint32_t choices_of(pbw_bytes input) { return (uint32_t)(input.size * 0x9E3779B97F4A7C15U >> 40); }

pbw_buffer read_file(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) {
    perror(path);
    abort();
  }
  pbw_buffer content = {0};
  char piece[4096];
  size_t size;
  do {
    size = fread(piece, 1, sizeof piece, file);
    expect(!ferror(file) && pbw_buffer_write(&content, piece, size) == 0, "a file can be read");
  } while (size == sizeof piece);
  fclose(file);
  return content;
}

pbw_load_options load_options(const pbw_memory_file* sources, size_t count) {
  static const char* const kEmptyRoot = "/dev/null";
  return (pbw_load_options){
      .struct_size = sizeof(pbw_load_options),
      .include = &kEmptyRoot,
      .include_count = 1,
      .sources = sources,
      .source_count = count,
      .limits = &kLimits,
      .no_hints = true,
      .warnings = kWarnings,
  };
}

static void require(outcome* result, pbw_status status) {
  if (!succeeded(result, status)) broken("the files in tests/fuzz/schema are valid", result, NULL);
}

pbw_schema* load_kinds(pbw_bytes hints) {
  static outcome set;
  if (!set.text.size) {
    const char* path = "tests/fuzz/schema/kinds.proto";
    pbw_compile_options options = {.struct_size = sizeof options, .include_imports = true};
    require(&set, pbw_compile(&path, 1, &options, SINK(set), &set.error));
  }
  pbw_memory_file file = {"hints.txtpb", hints};
  pbw_load_options options = load_options(&file, 1);
  options.hints = &file.name;
  options.hint_count = 1;
  outcome load = {0};
  pbw_schema* schema = NULL;
  succeeded(&load,
            pbw_schema_load_set(set.text.data, set.text.size, &options, &schema, &load.error));
  discard(&load);
  return schema;
}

const pbw_type* kinds_type(void) {
  static pbw_schema* schema;
  static const pbw_type* type;
  if (!schema) {
    pbw_buffer hints = read_file("tests/fuzz/schema/hints.txtpb");
    schema = load_kinds((pbw_bytes){hints.data, hints.size});
    pbw_buffer_free(&hints);
    expect(schema, "tests/fuzz/schema/hints.txtpb is valid");
    outcome find = {0};
    require(&find, pbw_schema_find_type(schema, "Kinds", 5, &type, &find.error));
  }
  return type;
}

pbw_bytes kinds_sample(void) {
  static outcome sample;
  if (!sample.text.size) {
    pbw_buffer text = read_file("tests/fuzz/schema/sample.txtpb");
    pbw_message* message;
    require(&sample, pbw_message_parse_text(kinds_type(), text.data, text.size, NULL, &message,
                                            &sample.error));
    require(&sample, pbw_message_serialize(message, NULL, SINK(sample), &sample.error));
    pbw_message_release(message);
    pbw_buffer_free(&text);
  }
  return text_of(&sample);
}

const pbw_schema* builtin_schema(void) {
  static pbw_schema* schema;
  expect(schema || pbw_schema_builtin(NULL, &schema, NULL) == PBW_OK, "the built-in schemas load");
  return schema;
}
