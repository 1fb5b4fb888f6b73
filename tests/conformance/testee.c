// Answers Google's conformance runner, through the public API alone. Requests come on standard
// input and responses go to standard output, each after its length in four bytes.
#include <pbwalk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/conformance/schemas.h"

// For faults of the testee or the runner. Those of a test case go into its response.
#define MUST(function, ...)                                                  \
  do {                                                                       \
    pbw_error* fault = NULL;                                                 \
    if (function(__VA_ARGS__, &fault) != PBW_OK) die(pbw_error_text(fault)); \
  } while (0)

static _Noreturn void die(const char* reason) {
  fprintf(stderr, "testee: %s\n", reason);
  exit(EXIT_FAILURE);
}

static const pbw_type* type_named(const pbw_schema* schema, const char* name, size_t size) {
  const pbw_type* type;
  MUST(pbw_schema_find_type, schema, name, size, &type);
  return type;
}

static pbw_value get(const pbw_message* message, const char* name) {
  pbw_value value;
  MUST(pbw_message_get, message, name, &value);
  return value;
}

static bool is_named(const pbw_message* request, const char* field, const char* name) {
  pbw_value value = get(request, field);
  return value.size == strlen(name) && memcmp(value.data, name, value.size) == 0;
}

static pbw_status parse_payload(const pbw_schema* schema, const pbw_message* request,
                                pbw_message** message, pbw_error** error) {
  pbw_value name = get(request, "message_type");
  const pbw_type* type = type_named(schema, name.data, name.size);
  const pbw_field* field;
  MUST(pbw_message_which, request, "payload", &field);
  if (!field) return pbw_message_new(type, NULL, message, error);
  const char* format = pbw_field_name(field);
  pbw_value payload = get(request, format);
  pbw_text_parse_options options = {
      .struct_size = sizeof options,
      .ignore_unknown = is_named(request, "test_category", "JSON_IGNORE_UNKNOWN_PARSING_TEST")};
  if (strcmp(format, "json_payload") == 0) {
    return pbw_message_parse_json(type, payload.data, payload.size, &options, message, error);
  }
  if (strcmp(format, "text_payload") == 0) {
    return pbw_message_parse_text(type, payload.data, payload.size, &options, message, error);
  }
  return pbw_message_parse(type, payload.data, payload.size, NULL, message, error);
}

// `*field` becomes the response's field for the output.
static pbw_status write_payload(const pbw_message* request, const pbw_message* message,
                                const pbw_sink* sink, const char** field, pbw_error** error) {
  if (is_named(request, "requested_output_format", "JSON")) {
    *field = "json_payload";
    return pbw_message_write_json(message, NULL, sink, error);
  }
  if (is_named(request, "requested_output_format", "TEXT_FORMAT")) {
    *field = "text_payload";
    pbw_text_write_options options = {
        .struct_size = sizeof options,
        .omit_unknown = !get(request, "print_unknown_fields").integer};
    return pbw_message_write_text(message, &options, sink, error);
  }
  *field = "protobuf_payload";
  pbw_serialize_options options = {.struct_size = sizeof options, .deterministic = true};
  return pbw_message_serialize(message, &options, sink, error);
}

static void respond(const pbw_schema* schema, const pbw_message* request, pbw_message* response) {
  pbw_message* message = NULL;
  pbw_error* error = NULL;
  pbw_buffer output = {0};
  const char* field = "parse_error";
  if (parse_payload(schema, request, &message, &error) == PBW_OK &&
      write_payload(request, message, &(pbw_sink){pbw_buffer_write, &output}, &field, &error) !=
          PBW_OK) {
    field = "serialize_error";
  }
  bool is_binary = strcmp(field, "protobuf_payload") == 0;
  pbw_value value = {.kind = is_binary ? PBW_KIND_BYTES : PBW_KIND_STRING,
                     .data = error ? pbw_error_text(error) : output.data,
                     .size = error ? strlen(pbw_error_text(error)) : output.size};
  MUST(pbw_message_set, response, field, &value);
  pbw_buffer_free(&output);
  pbw_error_free(error);
  pbw_message_release(message);
}

// NULL at the end of the input.
static pbw_message* receive(const pbw_type* type) {
  uint32_t size;
  if (fread(&size, sizeof size, 1, stdin) != 1) return NULL;
  char* bytes = malloc((size_t)size + 1);
  if (!bytes || fread(bytes, 1, size, stdin) != size) die("cannot read a request");
  pbw_message* request;
  MUST(pbw_message_parse, type, bytes, size, NULL, &request);
  free(bytes);
  return request;
}

static void send(const pbw_message* response) {
  pbw_buffer bytes = {0};
  MUST(pbw_message_serialize, response, NULL, &(pbw_sink){pbw_buffer_write, &bytes});
  uint32_t size = (uint32_t)bytes.size;
  if (fwrite(&size, sizeof size, 1, stdout) != 1 || fwrite(bytes.data, size, 1, stdout) != 1 ||
      fflush(stdout) != 0) {
    die("cannot write a response");
  }
  pbw_buffer_free(&bytes);
}

int main(void) {
  static const char kRequest[] = "conformance.ConformanceRequest";
  static const char kResponse[] = "conformance.ConformanceResponse";
  pbw_load_options options = {
      .struct_size = sizeof options, .sources = suite_schemas, .source_count = suite_schema_count};
  pbw_schema* schema;
  MUST(pbw_schema_load, suite_schema_names, suite_schema_count, &options, &schema);
  const pbw_type* request_type = type_named(schema, kRequest, strlen(kRequest));
  const pbw_type* response_type = type_named(schema, kResponse, strlen(kResponse));

  for (pbw_message* request; (request = receive(request_type)) != NULL;) {
    pbw_message* response;
    MUST(pbw_message_new, response_type, NULL, &response);
    respond(schema, request, response);
    send(response);
    pbw_message_release(response);
    pbw_message_release(request);
  }
  pbw_schema_release(schema);
  return EXIT_SUCCESS;
}
