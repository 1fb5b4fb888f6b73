// Regular expressions, by PCRE2. The prelude builds the rest on `_match` and `_between`.
#include "engine/base/utf8.h"
#include "engine/query/builtins/builtin.h"
#include "engine/query/builtins/regex_dialect.h"
#include "pcre2.h"

enum { kKeptPatterns = 16 };

typedef struct pattern {
  pbw_item source;
  uint32_t options;
  pcre2_code* code;
  pcre2_code* counted_code;  // Calls back at each item. Made when a search first needs it.
  pcre2_match_data* match;
} pattern;

// The latest few, so that a pattern in a loop is compiled once.
typedef struct pbw_patterns pbw_patterns;
struct pbw_patterns {
  pcre2_general_context* general;
  pcre2_compile_context* compiling;
  pcre2_match_context* brief;     // Gives up soon.
  pcre2_match_context* counting;  // Turns the work into steps.
  size_t position;                // At the latest callout.
  uint64_t work;                  // Not yet turned into steps.
  pbw_status stop_status;
  pattern kept[kKeptPatterns];
  size_t next;
};

// PCRE2 does not say how large a block is when it frees it, so the size goes in front.
enum { kSizePrefix = 16 };

static void* allocate(size_t size, void* budget) {
  size += kSizePrefix;
  char* block = pbw_budget_resize(budget, NULL, 0, size);
  if (!block) return NULL;
  memcpy(block, &size, sizeof size);
  return block + kSizePrefix;
}

static void deallocate(void* memory, void* budget) {
  if (!memory) return;
  char* block = (char*)memory - kSizePrefix;
  pbw_budget_free(budget, block, pbw_load64(block));
}

static void forget(pattern* kept) {
  pbw_item_release(&kept->source);
  pcre2_match_data_free(kept->match);
  pcre2_code_free(kept->code);
  pcre2_code_free(kept->counted_code);
  *kept = (pattern){0};
}

void pbw_patterns_free(pbw_runtime* runtime) {
  pbw_patterns* patterns = runtime->patterns;
  if (!patterns) return;
  for (size_t i = 0; i < kKeptPatterns; i++) forget(&patterns->kept[i]);
  pcre2_match_context_free(patterns->brief);
  pcre2_match_context_free(patterns->counting);
  pcre2_compile_context_free(patterns->compiling);
  pcre2_general_context_free(patterns->general);
}

// PCRE2's own limit counts backtracking from one starting point, and neither the starting points
// nor the text that a repeat runs over. So only a short search that backtracks little goes
// uncounted.
enum { kLongestUncounted = 256, kUncountedBacktracking = 200, kWorkInStep = 64, kWorkOfItem = 8 };

static int count_work(pcre2_callout_block* block, void* context) {
  pbw_runtime* runtime = context;
  pbw_patterns* patterns = runtime->patterns;
  size_t now = block->current_position, before = patterns->position;
  patterns->position = now;
  patterns->work += kWorkOfItem + (now > before ? now - before : before - now);
  if (patterns->work < kWorkInStep) return 0;
  pbw_runtime_charge(runtime, patterns->work / kWorkInStep - 1);
  patterns->work = 0;
  patterns->stop_status = pbw_runtime_step(runtime);
  return patterns->stop_status == PBW_OK ? 0 : PCRE2_ERROR_CALLOUT;
}

static bool start_patterns(pbw_runtime* runtime) {
  if (!runtime->patterns) runtime->patterns = PBW_NEW(&runtime->arena, pbw_patterns, 1);
  pbw_patterns* patterns = runtime->patterns;
  if (!patterns) return false;
  if (patterns->counting) return true;
  pcre2_general_context* general = patterns->general;
  if (!general) general = pcre2_general_context_create(allocate, deallocate, &runtime->budget);
  if (!(patterns->general = general)) return false;
  if (!patterns->compiling && !(patterns->compiling = pcre2_compile_context_create(general)))
    return false;
  if (!patterns->brief && !(patterns->brief = pcre2_match_context_create(general))) return false;
  if (!(patterns->counting = pcre2_match_context_create(general))) return false;
  pcre2_set_match_limit(patterns->brief, kUncountedBacktracking);
  pcre2_set_callout(patterns->counting, count_work, runtime);
  return true;
}

static PCRE2_SPTR units_of(pbw_bytes text) { return (PCRE2_SPTR)(text.size ? text.data : ""); }

static pbw_status fail_pcre(pbw_runtime* runtime, int code, pbw_bytes source) {
  if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED) {
    return pbw_runtime_fail_memory(runtime);
  }
  PCRE2_UCHAR reason[160];
  pcre2_get_error_message(code, reason, sizeof reason);
  if (code < 0) {
    return pbw_fail(runtime->error, PBW_ERROR_LIMIT, "the regular expression \"%.*s\" gave up: %s",
                    PBW_QUOTE(source), (const char*)reason);
  }
  return pbw_raise(runtime, PBW_ERROR_SYNTAX, "\"%.*s\" is not a valid regular expression: %s",
                   PBW_QUOTE(source), (const char*)reason);
}

static pbw_status make_code(pbw_runtime* runtime, pbw_bytes source, uint32_t options,
                            pcre2_code** code) {
  pbw_out respelt;
  pbw_out_init_memory(&respelt, &runtime->budget);
  pbw_respell_regex(&respelt, source);
  pbw_status status = pbw_out_finish(&respelt, runtime->error);
  int fault;
  PCRE2_SIZE offset;
  pbw_bytes text = pbw_out_bytes(&respelt);
  if (status == PBW_OK && !(*code = pcre2_compile(units_of(text), text.size, options, &fault,
                                                  &offset, runtime->patterns->compiling))) {
    status = fail_pcre(runtime, fault, source);
  }
  pbw_out_free(&respelt);
  return status;
}

static pbw_status compile(pbw_runtime* runtime, pbw_bytes source, uint32_t options,
                          pattern** compiled) {
  if (!start_patterns(runtime)) return pbw_runtime_fail_memory(runtime);
  pbw_patterns* patterns = runtime->patterns;
  for (pattern* kept = patterns->kept; kept < patterns->kept + kKeptPatterns; kept++) {
    *compiled = kept;
    if (kept->match && kept->options == options &&
        pbw_bytes_equal(pbw_item_bytes(&kept->source), source)) {
      return PBW_OK;
    }
  }
  pattern* kept = &patterns->kept[patterns->next++ % kKeptPatterns];
  *compiled = kept;
  forget(kept);
  kept->options = options;
  PBW_TRY(pbw_string_copy(runtime, source, &kept->source));
  PBW_TRY(make_code(runtime, source, options, &kept->code));
  kept->match = pcre2_match_data_create_from_pattern(kept->code, patterns->general);
  return kept->match ? PBW_OK : pbw_runtime_fail_memory(runtime);
}

typedef struct search {
  pattern* pattern;
  bool is_global;
  uint32_t options;
} search;

static pbw_status start_search(pbw_call* call, search* self) {
  *self = (search){0};
  uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C;
  pbw_item* flags = &call->arguments[1];
  if (flags->view.kind) PBW_TRY(pbw_call_prepare(call, 's', flags));
  for (size_t i = 0; flags->view.kind && i < flags->view.size; i++) {
    char flag = flags->view.data[i];
    if (!flag || !strchr("gixnps", flag)) {
      return pbw_call_refuse(call, "flags among \"gixnps\"", flags);
    }
    self->is_global |= flag == 'g';
    self->options |= flag == 'n' ? PCRE2_NOTEMPTY : 0;
    options |= flag == 'i' ? PCRE2_CASELESS : flag == 'x' ? PCRE2_EXTENDED : 0;
    options |= flag == 'p' ? PCRE2_DOTALL : 0;
  }
  // Checked once here: PCRE2 would check the whole text again for each match.
  if (pbw_utf8_is_valid(call->input->view.data, call->input->view.size)) {
    self->options |= PCRE2_NO_UTF_CHECK;
  } else {
    options |= PCRE2_MATCH_INVALID_UTF;
  }
  return compile(call->runtime, pbw_item_bytes(call->arguments), options, &self->pattern);
}

// PBW_END if there is no further match.
static pbw_status find_match(pbw_call* call, const search* self, size_t from) {
  pbw_runtime* runtime = call->runtime;
  PBW_TRY(pbw_runtime_step(runtime));
  pbw_bytes text = pbw_item_bytes(call->input);
  pattern* sought = self->pattern;
  int code = PCRE2_ERROR_MATCHLIMIT;
  if (text.size - from <= kLongestUncounted) {
    code = pcre2_match(sought->code, units_of(text), text.size, from, self->options, sought->match,
                       runtime->patterns->brief);
  }
  if (code == PCRE2_ERROR_MATCHLIMIT) {
    if (!sought->counted_code) {
      PBW_TRY(make_code(runtime, pbw_item_bytes(&sought->source),
                        sought->options | PCRE2_AUTO_CALLOUT, &sought->counted_code));
    }
    runtime->patterns->position = from;
    code = pcre2_match(sought->counted_code, units_of(text), text.size, from, self->options,
                       sought->match, runtime->patterns->counting);
  }
  if (code == PCRE2_ERROR_CALLOUT) return runtime->patterns->stop_status;
  if (code == PCRE2_ERROR_NOMATCH) return PBW_END;
  return code >= 0 ? PBW_OK : fail_pcre(call->runtime, code, pbw_item_bytes(call->arguments));
}

static pbw_status test(pbw_call* call) {
  search self;
  PBW_TRY(start_search(call, &self));
  pbw_status status = find_match(call, &self, 0);
  return status > PBW_END ? status : pbw_call_give(call, pbw_item_bool(status == PBW_OK));
}

// A byte offset and how many code points precede it, so that each is counted once.
typedef struct text_position {
  size_t offset;
  size_t position;
} text_position;

static int64_t position_of(pbw_bytes text, text_position* known, size_t offset) {
  size_t from = PBW_MIN(known->offset, offset), to = PBW_MAX(known->offset, offset);
  size_t distance = from < to ? pbw_text_length((pbw_bytes){text.data + from, to - from}) : 0;
  known->position += offset > known->offset ? distance : 0 - distance;
  known->offset = offset;
  return (int64_t)known->position;
}

static pbw_status put(pbw_call* call, pbw_item* object, const char* key, pbw_item value) {
  return pbw_object_put(call->runtime, object, pbw_item_word(key), value);
}

static pbw_status describe_span(pbw_call* call, const PCRE2_SIZE* span, text_position* known,
                                pbw_item* object) {
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_OBJECT, 8, object));
  if (span[0] == PCRE2_UNSET) {
    PBW_TRY(put(call, object, "offset", pbw_item_int(-1)));
    PBW_TRY(put(call, object, "string", pbw_item_null()));
    return put(call, object, "length", pbw_item_int(0));
  }
  pbw_bytes text = pbw_item_bytes(call->input);
  int64_t start = position_of(text, known, span[0]);
  PBW_TRY(put(call, object, "offset", pbw_item_int(start)));
  PBW_TRY(put(call, object, "length", pbw_item_int(position_of(text, known, span[1]) - start)));
  return put(call, object, "string", pbw_item_part(call->input, span[0], span[1]));
}

static pbw_status group_name(pbw_runtime* runtime, const pcre2_code* code, uint32_t group,
                             pbw_item* name) {
  uint32_t count, entry_size;
  PCRE2_SPTR entry;
  pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
  pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
  pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void*)&entry);
  for (; count; count--, entry += entry_size) {
    if ((uint32_t)(entry[0] << 8 | entry[1]) != group) continue;
    return pbw_string_copy(runtime, pbw_bytes_of((const char*)entry + 2), name);
  }
  return PBW_OK;
}

static pbw_status add_match(pbw_call* call, const pattern* matched, text_position* known) {
  const PCRE2_SIZE* spans = pcre2_get_ovector_pointer(matched->match);
  PBW_HELD match = {0};
  PBW_HELD captures = {0};
  PBW_TRY(describe_span(call, spans, known, &match));
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 0, &captures));
  for (uint32_t group = 1; group < pcre2_get_ovector_count(matched->match); group++) {
    PBW_HELD capture = {0};
    PBW_HELD name = {0};
    PBW_TRY(describe_span(call, spans + 2 * (size_t)group, known, &capture));
    PBW_TRY(group_name(call->runtime, matched->code, group, &name));
    PBW_TRY(put(call, &capture, "name", pbw_item_take(&name)));
    PBW_TRY(pbw_container_push(call->runtime, &captures, pbw_item_take(&capture)));
  }
  PBW_TRY(put(call, &match, "captures", pbw_item_take(&captures)));
  return pbw_container_push(call->runtime, &call->result, pbw_item_take(&match));
}

static pbw_status matches(pbw_call* call) {
  search self;
  PBW_TRY(start_search(call, &self));
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, 1, &call->result));
  pbw_bytes text = pbw_item_bytes(call->input);
  text_position known = {0};
  for (size_t from = 0;;) {
    pbw_status status = find_match(call, &self, from);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    PBW_TRY(add_match(call, self.pattern, &known));
    const PCRE2_SIZE* span = pcre2_get_ovector_pointer(self.pattern->match);
    if (!self.is_global || span[0] == text.size) return PBW_OK;
    from = pbw_text_skip(text, span[1], span[0] == span[1]);
  }
}

// The text before, between and after the matches that `_match` gave.
static pbw_status between(pbw_call* call) {
  pbw_bytes text = pbw_item_bytes(call->input);
  const pbw_cell* found = call->arguments->cell;
  PBW_TRY(pbw_container_new(call->runtime, PBW_ITEM_ARRAY, found->count + 1, &call->result));
  text_position end = {0};
  for (const pbw_item* match = found->items; match < found->items + found->count; match++) {
    size_t position = (size_t)pbw_object_find(match, pbw_bytes_of("offset"))->view.integer;
    size_t length = (size_t)pbw_object_find(match, pbw_bytes_of("length"))->view.integer;
    size_t start = pbw_text_skip(text, end.offset, position - end.position);
    PBW_TRY(pbw_container_push(call->runtime, &call->result,
                               pbw_item_part(call->input, end.offset, start)));
    end = (text_position){pbw_text_skip(text, start, length), position + length};
  }
  return pbw_container_push(call->runtime, &call->result,
                            pbw_item_part(call->input, end.offset, text.size));
}

const pbw_builtin pbw_regex_builtins[] = {
    {"test", "ss.", .run = test},
    {"_match", "ss.", .run = matches},
    {"_between", "sa", .run = between},
    {0},
};
