// A program of release 1.0 that passes every struct of that release which a caller owns. Each ends
// where readable memory ends, and its padding is dirty. With an argument, `struct_size` is left 0.
#include <pbwalk.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool leaves_size_zero;
static pbw_error* error;

// `members` has ones where the struct has members, and zeros in its padding.
static void* place(const void* members, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
  char* start = pages + page - size;
  for (size_t i = 0; i < size; i++) start[i] = (char)~((const char*)members)[i];
  return start;
}

#ifdef __clang__  // It only lints this file, and lacks gcc's builtin.
#define CLEAR_PADDING(object) (void)(object)
#else
#define CLEAR_PADDING(object) __builtin_clear_padding(object)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name.
#define ZEROED(type, name)                              \
  type name##_members;                                  \
  memset(&name##_members, 0xFF, sizeof name##_members); \
  CLEAR_PADDING(&name##_members);                       \
  type* name = place(&name##_members, sizeof name##_members)

#define OPTIONS(type, name) \
  ZEROED(type, name);       \
  name->struct_size = leaves_size_zero ? 0 : sizeof *name
// NOLINTEND(bugprone-macro-parentheses)

static void must(pbw_status status) {
  if (status == PBW_OK) return;
  fprintf(stderr, "%s\n", error ? pbw_error_text(error) : pbw_status_name(status));
  exit(1);
}

static int print(void* unused, const char* data, size_t size) {
  (void)unused;
  return fwrite(data, 1, size, stdout) != size;
}

static const pbw_sink kOut = {print, NULL};
static const char* const kPath = "pet.proto";
static const char kProto[] =
    "syntax = 'proto3'; message Pet { string pet_name = 1; int32 legs = 2; }";
static const char kWire[] = "\n\3Rex\20\4\30\1";  // With an unknown field.

static const pbw_type* load(const pbw_limits* limits) {
  OPTIONS(pbw_load_options, options);
  options->sources = &(pbw_memory_file){kPath, {kProto, sizeof kProto - 1}};
  options->source_count = 1;
  options->limits = limits;
  pbw_schema* schema;
  must(pbw_schema_load(&kPath, 1, options, &schema, &error));

  OPTIONS(pbw_compile_options, compile);
  compile->load = options;
  ZEROED(pbw_buffer, set);
  must(pbw_compile(&kPath, 1, compile, &(pbw_sink){pbw_buffer_write, set}, &error));
  must(pbw_schema_load_set(set->data, set->size, options, &schema, &error));
  return pbw_schema_type(schema, 0);
}

static void convert(const pbw_message* pet) {
  ZEROED(pbw_losses, losses);
  OPTIONS(pbw_json_write_options, json);
  json->schema_names = true;
  json->losses = losses;
  must(pbw_message_write_json(pet, json, &kOut, &error));
  OPTIONS(pbw_text_write_options, text);
  text->omit_unknown = true;
  text->losses = losses;
  must(pbw_message_write_text(pet, text, &kOut, &error));
  OPTIONS(pbw_raw_options, raw);
  must(pbw_bytes_write_raw(kWire, sizeof kWire - 1, raw, &kOut, &error));
  ZEROED(pbw_value, legs);
  must(pbw_message_get(pet, "legs", legs, &error));
  ZEROED(pbw_check_report, report);
  must(pbw_message_check(pet, report, &error));
  printf("%d lost, %d unknown, %d legs\n", (int)losses->count, (int)report->unknown.count,
         (int)legs->integer);
}

static void inspect(const pbw_message* pet) {
  OPTIONS(pbw_text_parse_options, parse);
  parse->ignore_unknown = true;
  pbw_message* other;
  must(pbw_message_parse_text(pbw_message_type(pet), "legs: 4 tail: 1", 15, parse, &other, &error));
  OPTIONS(pbw_show_options, show);
  must(pbw_message_show(other, show, &kOut, NULL, &error));
  OPTIONS(pbw_diff_options, diff);
  ZEROED(pbw_buffer, ignored);
  const pbw_sink aside = {pbw_buffer_write, ignored};
  uint64_t count;
  must(pbw_message_diff(pet, other, diff, &aside, &count, &error));
  printf("%d differences\n", (int)count);
  OPTIONS(pbw_measure_options, measure);
  pbw_sizes* sizes;
  must(pbw_message_measure(pet, measure, &sizes, &error));
  OPTIONS(pbw_sizes_write_options, drawing);
  drawing->form = PBW_SIZES_SVG;
  ignored->size = 0;
  must(pbw_sizes_write(sizes, drawing, &aside, &error));
  puts(strstr(ignored->data, "</svg>") ? "a drawing" : "no drawing");
}

static void edit_and_query(const pbw_message* pet) {
  OPTIONS(pbw_serialize_options, binary);
  binary->deterministic = true;
  OPTIONS(pbw_writer_options, writing);
  writing->framing = PBW_FRAMING_DELIMITED;
  writing->binary = binary;
  ZEROED(pbw_buffer, records);
  pbw_writer* writer;
  must(pbw_writer_open(&(pbw_sink){pbw_buffer_write, records}, writing, &writer, &error));
  for (int i = 0; i < 3; i++) must(pbw_writer_write(writer, pet, &error));
  must(pbw_writer_finish(writer, &error));

  OPTIONS(pbw_stream_options, opening);
  opening->type = pbw_message_type(pet);
  opening->framing = PBW_FRAMING_DELIMITED;
  pbw_stream* stream;
  must(pbw_stream_open_memory(records->data, records->size, NULL, NULL, opening, &stream, &error));
  OPTIONS(pbw_query_options, compiling);
  ZEROED(pbw_argument, more);
  *more = (pbw_argument){"more", "2", 1, true};
  compiling->arguments = more;
  compiling->argument_count = 1;
  pbw_query* query;
  must(pbw_query_compile(opening->type, ".legs += $more", 14, compiling, &query, &error));
  OPTIONS(pbw_edit_options, editing);
  editing->has_max_records = true;
  editing->max_records = 2;
  ZEROED(pbw_edit_report, report);
  records->size = 0;
  must(pbw_stream_edit(stream, query, editing, &(pbw_sink){pbw_buffer_write, records}, report,
                       &error));
  printf("%d changed\n", (int)report->changed);

  pbw_results* results;
  must(pbw_results_new(query, &results, &error));
  must(pbw_results_start(results, pet, &error));
  OPTIONS(pbw_print_options, printing);
  printing->no_newline = true;
  must(pbw_results_print_all(results, printing, &kOut, &error));
}

int main(int count, char** arguments) {
  (void)arguments;
  leaves_size_zero = count > 1;
  OPTIONS(pbw_limits, limits);
  limits->max_depth = 32;
  OPTIONS(pbw_parse_options, parse);
  parse->limits = limits;
  pbw_message* pet;
  must(pbw_message_parse(load(limits), kWire, sizeof kWire - 1, parse, &pet, &error));
  convert(pet);
  inspect(pet);
  edit_and_query(pet);
  return 0;
}
