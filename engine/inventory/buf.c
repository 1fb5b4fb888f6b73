#include "engine/inventory/buf.h"

#include "engine/base/utf8.h"
#include "yaml.h"

// The deepest key that matters is at 4.
enum { kMostDepth = 32, kLongestRoute = 64 };

typedef struct reader {
  const pbw_text* text;
  size_t start;
  yaml_parser_t parser;
  yaml_event_t event;
  pbw_arena* arena;
  pbw_buf_config* config;
  pbw_paths excludes;  // Before v2, those of every root.
  pbw_error** error;
} reader;

// libyaml counts characters.
static pbw_status fail(const reader* self, yaml_mark_t mark, const char* words) {
  const pbw_text* text = self->text;
  size_t at = self->start;
  for (size_t line = 0; line < mark.line && at < text->size;) line += text->data[at++] == '\n';
  for (size_t column = 0; column < mark.column && at < text->size; column++) {
    for (at++; at < text->size && (text->data[at] & 0xC0) == 0x80;) at++;
  }
  return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, text, at, "%s", words);
}

static pbw_status next(reader* self) {
  yaml_event_delete(&self->event);
  if (yaml_parser_parse(&self->parser, &self->event)) return PBW_OK;
  if (self->parser.error == YAML_MEMORY_ERROR || !self->parser.problem)
    return pbw_fail_memory(self->error);
  return fail(self, self->parser.problem_mark, self->parser.problem);
}

static const char* scalar_of(const reader* self) {
  return self->event.type == YAML_SCALAR_EVENT ? (const char*)self->event.data.scalar.value : NULL;
}

static pbw_status read_path(reader* self, const char** path) {
  const char* given = scalar_of(self);
  if (!given) return fail(self, self->event.start_mark, "expected the path of a folder");
  if (!(*path = pbw_clean_path(self->arena, given)))
    return pbw_fail_budget(self->error, self->arena->budget);
  if (**path != '/' && !pbw_path_below(*path, "..") && !strstr(*path, "/../")) return PBW_OK;
  return fail(self, self->event.start_mark, "the path must stay within this file's folder");
}

static pbw_status add_path(reader* self, pbw_paths* paths) {
  const char** slot = PBW_PUSH(self->arena, paths);
  return slot ? read_path(self, slot) : pbw_fail_budget(self->error, self->arena->budget);
}

static pbw_status add_module(reader* self) {
  pbw_buf_module* module = PBW_PUSH(self->arena, &self->config->modules);
  if (module) *module = (pbw_buf_module){.root = ""};
  return module ? PBW_OK : pbw_fail_budget(self->error, self->arena->budget);
}

static pbw_buf_module* last_module(const reader* self) {
  return &self->config->modules.items[self->config->modules.count - 1];
}

// `route` leads to the value that starts at the current event: keys, and "-" for a list's item.
static pbw_status take(reader* self, const char* route) {
  static const char* const kLists[] = {"/directories",        "/build/roots",
                                       "/build/excludes",     "/modules",
                                       "/modules/-/excludes", "/modules/-/includes"};
  const char* scalar = scalar_of(self);
  for (size_t i = 0; i < PBW_COUNT(kLists); i++) {
    if (strcmp(route, kLists[i]) == 0 && self->event.type != YAML_SEQUENCE_START_EVENT &&
        !(scalar && (!*scalar || strcmp(scalar, "null") == 0))) {
      return fail(self, self->event.start_mark, "expected a list");
    }
  }
  if (strcmp(route, "/version") == 0 &&
      !(scalar && (!strcmp(scalar, "v1") || !strcmp(scalar, "v2") || !strcmp(scalar, "v1beta1")))) {
    return fail(self, self->event.start_mark, "unknown version; there are v1beta1, v1 and v2");
  }
  if (strcmp(route, "/directories/-") == 0 || strcmp(route, "/build/roots/-") == 0) {
    PBW_TRY(add_module(self));
    return read_path(self, &last_module(self)->root);
  }
  if (strcmp(route, "/build/excludes/-") == 0) return add_path(self, &self->excludes);
  if (strcmp(route, "/modules/-") == 0) {
    if (self->event.type == YAML_MAPPING_START_EVENT) return add_module(self);
    return fail(self, self->event.start_mark, "expected a module, such as \"path: proto\"");
  }
  if (strcmp(route, "/modules/-/path") == 0) return read_path(self, &last_module(self)->root);
  if (strcmp(route, "/modules/-/excludes/-") == 0)
    return add_path(self, &last_module(self)->excludes);
  if (strcmp(route, "/modules/-/includes/-") == 0)
    return add_path(self, &last_module(self)->includes);
  return PBW_OK;
}

static pbw_status read_value(reader* self, const char* route, unsigned depth) {
  PBW_TRY(take(self, route));
  bool is_mapping = self->event.type == YAML_MAPPING_START_EVENT;
  if (!is_mapping && self->event.type != YAML_SEQUENCE_START_EVENT) return PBW_OK;
  if (depth == kMostDepth) return fail(self, self->event.start_mark, "this is nested too deeply");
  for (;;) {
    PBW_TRY(next(self));
    if (self->event.type == (is_mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
      return PBW_OK;
    const char* key = is_mapping ? scalar_of(self) : "-";
    if (!key || (is_mapping && strpbrk(key, "-/"))) key = "?";
    char inner[kLongestRoute];
    if (snprintf(inner, sizeof inner, "%s/%s", route, key) >= kLongestRoute) strcpy(inner, "?");
    if (is_mapping) {
      PBW_TRY(read_value(self, "?", depth + 1));
      PBW_TRY(next(self));
    }
    PBW_TRY(read_value(self, inner, depth + 1));
  }
}

static pbw_status read_document(reader* self) {
  do {
    PBW_TRY(next(self));
  } while (self->event.type == YAML_STREAM_START_EVENT ||
           self->event.type == YAML_DOCUMENT_START_EVENT);
  PBW_TRY(read_value(self, "", 0));
  PBW_TRY(next(self));
  if (!self->config->modules.count) PBW_TRY(add_module(self));
  for (size_t i = 0; self->excludes.count && i < self->config->modules.count; i++)
    self->config->modules.items[i].excludes = self->excludes;
  return PBW_OK;
}

pbw_status pbw_buf_read(const pbw_text* text, bool is_workspace, pbw_arena* arena,
                        pbw_buf_config* config, pbw_error** error) {
  *config = (pbw_buf_config){.is_workspace = is_workspace};
  reader self = {.text = text, .arena = arena, .config = config, .error = error};
  PBW_TRY(pbw_text_start(text, &self.start, error));
  if (!yaml_parser_initialize(&self.parser)) return pbw_fail_memory(error);
  yaml_parser_set_input_string(&self.parser, (const unsigned char*)text->data + self.start,
                               text->size - self.start);
  pbw_status status = read_document(&self);
  yaml_event_delete(&self.event);
  yaml_parser_delete(&self.parser);
  return status;
}

static bool is_below_any(const char* path, const pbw_paths* folders) {
  for (size_t i = 0; i < folders->count; i++) {
    if (pbw_path_below(path, folders->items[i])) return true;
  }
  return false;
}

const pbw_buf_module* pbw_buf_module_of(const pbw_buf_config* config, const char* path) {
  const pbw_buf_module* found = NULL;
  for (size_t i = 0; i < config->modules.count; i++) {
    const pbw_buf_module* module = &config->modules.items[i];
    if (pbw_path_below(path, module->root) && !is_below_any(path, &module->excludes) &&
        (!module->includes.count || is_below_any(path, &module->includes)) &&
        (!found || strlen(module->root) > strlen(found->root))) {
      found = module;
    }
  }
  return found;
}
