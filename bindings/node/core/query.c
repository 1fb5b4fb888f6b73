// Compiling queries, and editing with them. A job runs them.
#include <stdio.h>

#include "bindings/node/core/core.h"

// About what a short one holds.
enum { kQuerySize = 16 << 10 };

static void release_query(void* query) { pbw_query_release(query); }

// Takes a type or null, the expression, options, and whether it is an edit.
static napi_value compile(call* c) {
  napi_value options = c->argv[2];
  size_t count, unused;
  const char** pairs = TEXTS("variables", &count);  // Each name, and then its JSON.
  pbw_argument* arguments = allocate(c, count / 2, sizeof *arguments);
  for (size_t i = 0; arguments && i < count; i += 2)
    arguments[i / 2] = (pbw_argument){pairs[i], pairs[i + 1], strlen(pairs[i + 1]), true};
  pbw_query_options own = {.struct_size = sizeof own,
                           .arguments = arguments,
                           .argument_count = count / 2,
                           .limits = LIMITS(),
                           .no_hints = FLAG("noHints"),
                           .null_input = FLAG("nullInput"),
                           .is_edit = as_flag(c, c->argv[3]),
                           .environment = TEXTS("environment", &unused),
                           .log = {FLAG("log") ? pbw_stdio_write : NULL, stderr},
                           .unset_as_default = FLAG("unsetAsDefault"),
                           .unwrap = FLAG("unwrap") && !as_flag(c, c->argv[3])};
  pbw_bytes text = as_bytes(c, c->argv[1]);
  const pbw_type* type = as_pointer(c, c->argv[0]);
  pbw_query* query;
  if (!OK(c, pbw_query_compile(type, text.data, text.size, &own, &query, &c->error))) return NULL;
  return make_handle(c->env, (handle){query, release_query, query, .size = kQuerySize});
}

// Takes a query and a message.
static napi_value edit(call* c) {
  pbw_results* results;
  if (!OK(c, pbw_results_new(as_pointer(c, c->argv[0]), &results, &c->error))) return NULL;
  pbw_warnings warnings = warnings_to(&c->out);
  pbw_results_set_warnings(results, &warnings);
  const pbw_message* message = as_pointer(c, c->argv[1]);
  pbw_message* edited;
  if (OK(c, pbw_results_edit_message(results, message, &edited, NULL, &c->error)))
    put_value(&c->out, &(pbw_value){edited ? PBW_KIND_MESSAGE : PBW_KIND_NULL, .message = edited});
  pbw_results_free(results);
  return NULL;
}

const function kQueryFunctions[] = {{"compile", compile}, {"edit", edit}, {0}};
