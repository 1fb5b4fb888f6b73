// Walking an outline, and finding a symbol in it.
#include <stdlib.h>

#include "engine/base/nearest.h"
#include "engine/base/out.h"
#include "engine/lex/chars.h"
#include "engine/source/outline.h"

const pbw_symbol* pbw_outline_first_file(const pbw_outline* outline) { return outline->first_file; }

const pbw_symbol* pbw_symbol_walk(const pbw_symbol* symbol) {
  if (symbol->first_child) return symbol->first_child;
  while (symbol && !symbol->next) symbol = symbol->parent;
  return symbol ? symbol->next : NULL;
}

// The last parts of `full`, as many as `name` has.
static pbw_bytes ending_of(pbw_bytes full, char separator, pbw_bytes name) {
  size_t separators = 0;
  for (size_t i = 0; i < name.size; i++) separators += name.data[i] == separator;
  size_t start = full.size;
  while (start && (full.data[start - 1] != separator || separators--)) start--;
  return (pbw_bytes){full.data + start, full.size - start};
}

static pbw_bytes ending_like(const pbw_symbol* symbol, pbw_bytes name) {
  return ending_of(pbw_bytes_of(symbol->full_name), symbol->kind == PBW_SYMBOL_FILE ? '/' : '.',
                   name);
}

// In the language, an enum's values are its siblings: "a.Kind.GIFT" is also "a.GIFT".
static bool is_named_without_enum(const pbw_symbol* symbol, pbw_bytes name) {
  if (symbol->kind != PBW_SYMBOL_ENUM_VALUE) return false;
  pbw_bytes own = pbw_bytes_of(symbol->name);
  if (name.size <= own.size || !pbw_bytes_equal(ending_of(name, '.', own), own)) return false;
  const pbw_symbol* holder = symbol->parent->parent;
  const char* scope = holder->kind == PBW_SYMBOL_FILE ? holder->package : holder->full_name;
  name.size -= own.size + 1;
  return name.size && pbw_bytes_equal(ending_of(pbw_bytes_of(scope), '.', name), name);
}

static pbw_status fail_missing(const pbw_outline* outline, pbw_bytes name, pbw_error** error) {
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (const pbw_symbol* each = outline->first_file; each; each = pbw_symbol_walk(each)) {
    if (!*each->full_name) continue;
    pbw_nearest_offer_as(&nearest, ending_like(each, name), pbw_bytes_of(each->full_name));
  }
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "the schema has no symbol \"%.*s\"%s",
                  PBW_QUOTE(name), pbw_nearest_suggestion(&nearest));
}

static pbw_status find(const pbw_outline* outline, pbw_bytes name, const pbw_symbol** symbol,
                       pbw_error** error) {
  enum { kMostListed = 8 };
  if ((*symbol = pbw_table_find(&outline->by_name, name)) != NULL) return PBW_OK;
  if ((*symbol = pbw_table_find(&outline->files, name)) != NULL) return PBW_OK;
  pbw_out candidates;
  pbw_out_init_memory(&candidates, NULL);
  size_t count = 0;
  size_t root_count = 0;
  const pbw_symbol* found = NULL;
  for (const pbw_symbol* each = outline->first_file; each; each = pbw_symbol_walk(each)) {
    bool is_ending = *each->full_name && pbw_bytes_equal(ending_like(each, name), name);
    if (!is_ending && !is_named_without_enum(each, name)) continue;
    if (count < kMostListed)
      pbw_out_format(&candidates, "%s%s", count ? ", " : "", each->full_name);
    bool is_root = each->type && pbw_type_is_root(each->type);
    if (is_root || !root_count) found = each;
    root_count += is_root;
    count++;
  }
  if (count > kMostListed) pbw_out_format(&candidates, " and %zu more", count - kMostListed);
  pbw_status status = PBW_OK;
  if (count == 1 || root_count == 1) {
    *symbol = found;
  } else if (count) {
    status = pbw_fail(error, PBW_ERROR_NOT_FOUND, "\"%.*s\" could be any of %.*s", PBW_QUOTE(name),
                      (int)pbw_out_bytes(&candidates).size, candidates.begin);
  } else {
    status = fail_missing(outline, name, error);
  }
  pbw_out_free(&candidates);
  return status;
}

// gRPC calls a method "Service/Method", or "/package.Service/Method".
pbw_status pbw_outline_find(const pbw_outline* outline, const char* text, size_t size,
                            const pbw_symbol** symbol, pbw_error** error) {
  size_t mark = size && (*text == '.' || *text == '/');
  pbw_bytes name = {size ? text + mark : "", size - mark};
  const char* slash = memchr(name.data, '/', name.size);
  const char* end = name.data + name.size;
  if (!slash || pbw_skip_word(slash + 1, end) != end || pbw_table_find(&outline->files, name))
    return find(outline, name, symbol, error);
  *symbol = NULL;
  char* dotted = malloc(name.size);
  if (!dotted) return pbw_fail_memory(error);
  memcpy(dotted, name.data, name.size);
  dotted[slash - name.data] = '.';
  pbw_status status = find(outline, (pbw_bytes){dotted, name.size}, symbol, error);
  free(dotted);
  return status;
}
