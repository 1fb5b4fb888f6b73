#include "engine/compiler/symbols.h"

#include <stdlib.h>

#include "engine/base/nearest.h"
#include "engine/compiler/names.h"

pbw_ir_scope* pbw_scope_around(const pbw_ir_node* node) {
  if (node->kind == PBW_IR_ENUM_VALUE || node->kind == PBW_IR_EXTENSION_RANGE) node = node->parent;
  bool is_top_level = !node->parent || node->parent->kind == PBW_IR_FILE;
  return is_top_level ? node->file->package : (pbw_ir_scope*)node->parent;
}

static bool is_type(const pbw_ir_node* node) {
  return node->kind == PBW_IR_MESSAGE || node->kind == PBW_IR_ENUM;
}

static bool is_scope(const pbw_ir_node* node) {
  return is_type(node) || node->kind == PBW_IR_PACKAGE || node->kind == PBW_IR_SERVICE;
}

pbw_ir_node* pbw_find_symbol(const pbw_ir_scope* scope, pbw_bytes name) {
  while (scope->node.kind != PBW_IR_ENUM) {
    pbw_ir_node* node = pbw_table_find(&scope->symbols, pbw_take_name_part(&name));
    if (!node || !name.data) return node;
    if (!is_scope(node)) break;
    scope = (pbw_ir_scope*)node;
  }
  return NULL;
}

typedef struct search {
  pbw_compiler* compiler;
  pbw_lookup_kind wanted;
  const pbw_ir_node* not_imported;  // It would have matched.
  const pbw_ir_node* dead_end;      // It matched the first part of the name, but lacks the rest.
} search;

static bool is_visible(const search* s, const pbw_ir_node* node) {
  uint32_t serial = s->compiler->serial;
  if (node->kind == PBW_IR_PACKAGE) {
    const pbw_ir_scope* package = (const pbw_ir_scope*)node;
    return package->visible_in == serial ||
           (s->wanted == PBW_WANT_OPTION && package->options_visible_in == serial);
  }
  return node->file->visible_in == serial ||
         (s->wanted == PBW_WANT_OPTION && node->kind == PBW_IR_FIELD &&
          node->file->options_visible_in == serial);
}

static pbw_ir_node* find_visible(search* s, const pbw_ir_scope* scope, pbw_bytes name) {
  pbw_ir_node* node = pbw_find_symbol(scope, name);
  if (node && node->kind != PBW_IR_PACKAGE) node->file->used_in = s->compiler->serial;
  if (!node || is_visible(s, node)) return node;
  if (node->kind != PBW_IR_PACKAGE) s->not_imported = node;
  return NULL;
}

// The innermost scope that has the first part of the name must have all of it.
static pbw_ir_node* look_outwards(search* s, const pbw_ir_scope* scope, pbw_bytes name) {
  if (name.size && name.data[0] == '.') {
    return find_visible(s, &s->compiler->pool->root, (pbw_bytes){name.data + 1, name.size - 1});
  }
  pbw_bytes rest = name;
  pbw_bytes first = pbw_take_name_part(&rest);
  for (; scope->outer; scope = scope->outer) {
    pbw_ir_node* node = find_visible(s, scope, first);
    if (node && !rest.data && (s->wanted != PBW_WANT_TYPE || is_type(node))) return node;
    if (node && rest.data && is_scope(node)) {
      s->dead_end = node;
      return find_visible(s, (pbw_ir_scope*)node, rest);
    }
  }
  return find_visible(s, scope, name);
}

static void offer(pbw_nearest* nearest, const pbw_ir_node* node, pbw_bytes name) {
  // A table's order differs between runs, so break ties by the name.
  pbw_nearest one;
  pbw_nearest_init(&one, nearest->word);
  pbw_nearest_offer_as(&one, node->name, name);
  if (one.best.data &&
      (!nearest->best.data || one.distance < nearest->distance ||
       (one.distance == nearest->distance && pbw_bytes_compare(name, nearest->best) < 0))) {
    *nearest = one;
  }
}

// Respells the last part of the name, or the only one.
static const char* suggest(search* s, const pbw_ir_scope* scope, pbw_bytes name) {
  pbw_compiler* c = s->compiler;
  const char* dot = memrchr(name.data, '.', name.size);
  pbw_bytes prefix = {name.data, dot ? (size_t)(dot + 1 - name.data) : 0};
  if (dot) {
    search outer = {c, s->wanted == PBW_WANT_OPTION ? s->wanted : PBW_WANT_ANYTHING, NULL, NULL};
    const pbw_ir_node* node =
        prefix.size == 1 ? &c->pool->root.node
                         : look_outwards(&outer, scope, (pbw_bytes){name.data, prefix.size - 1});
    if (!node || !is_scope(node)) return "";
    scope = (const pbw_ir_scope*)node;
  }
  pbw_nearest* nearest = PBW_IR_NEW(c, pbw_nearest);
  pbw_nearest_init(nearest, (pbw_bytes){name.data + prefix.size, name.size - prefix.size});
  for (; scope; scope = dot ? NULL : scope->outer) {
    for (size_t i = 0; i < scope->symbols.capacity; i++) {
      const pbw_ir_node* node = scope->symbols.entries[i].value;
      if (!node || !is_visible(s, node)) continue;
      bool suits = s->wanted == PBW_WANT_OPTION
                       ? node->kind == PBW_IR_FIELD && ((const pbw_ir_field*)node)->is_extension
                       : is_type(node);
      if (suits) offer(nearest, node, node->name);
    }
  }
  if (nearest->best.data) nearest->best = pbw_ir_join(c, prefix, "", nearest->best);
  return pbw_nearest_suggestion(nearest);
}

// A built-in file that would define the name if it were imported.
static const char* builtin_defining(pbw_compiler* c, pbw_bytes name) {
  const char* dot = memrchr(name.data, '.', name.size);
  if (!dot || dot == name.data) return NULL;
  pbw_bytes package = {name.data, (size_t)(dot - name.data)};
  pbw_bytes type = {dot + 1, name.size - package.size - 1};
  if (name.data[0] == '.') package = (pbw_bytes){package.data + 1, package.size - 1};
  pbw_bytes package_line = pbw_ir_join(c, pbw_bytes_of("\npackage"), " ", package);
  package_line = pbw_ir_join(c, package_line, ";", (pbw_bytes){0});
  pbw_bytes type_line = pbw_ir_join(c, pbw_bytes_of("\nmessage"), " ", type);
  type_line = pbw_ir_join(c, type_line, " {", (pbw_bytes){0});
  for (size_t i = 0; i < c->job->builtin_count; i++) {
    pbw_bytes text = c->job->builtin[i].content;
    if (memmem(text.data, text.size, package_line.data, package_line.size) &&
        memmem(text.data, text.size, type_line.data, type_line.size)) {
      return c->job->builtin[i].name;
    }
  }
  return NULL;
}

static PBW_COLD void fail_search(search* s, const pbw_ir_node* user, const pbw_ir_scope* scope,
                                 pbw_ir_reference reference) {
  pbw_compiler* c = s->compiler;
  pbw_bytes name = reference.name;
  const char* defining_file = s->not_imported ? s->not_imported->file->node.name.data
                              : s->dead_end   ? NULL
                                              : builtin_defining(c, name);
  if (defining_file) {
    pbw_ir_fail_at(c, user, reference.at, "\"%.*s\" is not imported; add: import \"%s\";",
                   PBW_QUOTE(name), defining_file);
    if (s->not_imported) pbw_ir_note(c, s->not_imported, "it is defined here");
  } else if (s->dead_end && pbw_find_symbol(&c->pool->root, name)) {
    pbw_ir_fail_at(c, user, reference.at,
                   "\"%.*s\" is looked for in the nearer \"%s\", which lacks it; did you mean "
                   "\".%.*s\"?",
                   PBW_QUOTE(name), pbw_ir_full_name(c, s->dead_end), PBW_QUOTE(name));
    pbw_ir_note(c, s->dead_end, "the nearer one is defined here");
  } else {
    pbw_ir_fail_at(c, user, reference.at, "%s \"%.*s\" is not defined%s",
                   s->wanted == PBW_WANT_OPTION ? "the extension" : "the type", PBW_QUOTE(name),
                   suggest(s, scope, name));
  }
}

pbw_ir_node* pbw_resolve(pbw_compiler* c, const pbw_ir_node* user, const pbw_ir_scope* scope,
                         pbw_ir_reference reference, pbw_lookup_kind wanted) {
  search s = {.compiler = c, .wanted = wanted};
  pbw_ir_node* node = look_outwards(&s, scope, reference.name);
  if (!node && (c->is_muted || c->is_terse || (c->is_trying && c->fault))) {
    pbw_ir_fail_at(c, user, reference.at, "\"%.*s\" is not defined", PBW_QUOTE(reference.name));
  } else if (!node) {
    fail_search(&s, user, scope, reference);
  }
  return node;
}

const pbw_ir_field* pbw_find_field(const pbw_ir_message* message, pbw_bytes name) {
  const pbw_ir_field* field = pbw_table_find(&message->scope.symbols, name);
  return field && field->node.kind == PBW_IR_FIELD && !field->is_extension ? field : NULL;
}

const pbw_ir_field* pbw_find_field_number(const pbw_compiler* c, const pbw_ir_message* message,
                                          uint32_t number) {
  for (size_t low = 0, high = message->fields.count; low < high;) {
    size_t middle = (low + high) / 2;
    const pbw_ir_field* field = message->by_number[middle];
    if ((uint32_t)field->number == number) return field;
    if ((uint32_t)field->number < number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const pbw_ir_field* extension = pbw_ir_find_pair(&c->extensions, (uintptr_t)message, number);
  // One of a file that failed may have no type.
  return extension && extension->node.file->state != PBW_IR_FAILED ? extension : NULL;
}

const pbw_ir_enum_value* pbw_find_enum_number(const pbw_ir_enum* enumeration, int32_t number) {
  size_t low = 0;
  for (size_t high = enumeration->values.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (enumeration->by_number[middle]->number < number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  bool found = low < enumeration->values.count && enumeration->by_number[low]->number == number;
  return found ? enumeration->by_number[low] : NULL;
}

const pbw_ir_range* pbw_find_range(pbw_ir_ranges ranges, int64_t number) {
  size_t low = 0;
  for (size_t high = ranges.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (ranges.items[middle]->first <= number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low && ranges.items[low - 1]->last >= number ? ranges.items[low - 1] : NULL;
}

static int compare_ranges(const void* a, const void* b) {
  const pbw_ir_range* x = *(pbw_ir_range* const*)a;
  const pbw_ir_range* y = *(pbw_ir_range* const*)b;
  if (x->first != y->first) return x->first < y->first ? -1 : 1;
  return (x->node.at > y->node.at) - (x->node.at < y->node.at);
}

pbw_ir_ranges pbw_sort_ranges(pbw_compiler* c, pbw_arena* arena, pbw_ir_list list) {
  pbw_ir_ranges ranges = {0};
  if (!list.count) return ranges;
  ranges.items = PBW_IR_ARRAY(c, arena, pbw_ir_range*, list.count);
  PBW_IR_EACH(pbw_ir_range, range, list) ranges.items[ranges.count++] = range;
  qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_ranges);
  return ranges;
}

const char* pbw_suggest_among(pbw_compiler* c, pbw_ir_list list, pbw_bytes name) {
  pbw_nearest* nearest = PBW_IR_NEW(c, pbw_nearest);
  pbw_nearest_init(nearest, name);
  PBW_IR_EACH(pbw_ir_node, node, list) pbw_nearest_offer(nearest, node->name);
  return pbw_nearest_suggestion(nearest);
}
