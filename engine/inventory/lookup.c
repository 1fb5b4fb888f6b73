// Finds the file of an inventory that defines a name, extends a message or serves an import.
#include "engine/inventory/inventory.h"

pbw_bytes pbw_last_part(pbw_bytes name) {
  const char* dot = name.size ? memrchr(name.data, '.', name.size) : NULL;
  return dot ? (pbw_bytes){dot + 1, (size_t)(name.data + name.size - dot - 1)} : name;
}

// Whether it is `ending`, or ends in the separator and that.
static bool ends_in(pbw_bytes whole, char separator, pbw_bytes ending) {
  if (whole.size < ending.size || !ending.size) return false;
  const char* start = whole.data + whole.size - ending.size;
  return memcmp(start, ending.data, ending.size) == 0 &&
         (start == whole.data || start[-1] == separator);
}

const pbw_mention* pbw_inventory_next_definition(const pbw_inventory* self, pbw_bytes name,
                                                 bool may_be_ending, const pbw_mention* previous) {
  const pbw_mention* each =
      previous ? previous->next : pbw_table_find(&self->definitions, pbw_last_part(name));
  while (each &&
         !(may_be_ending ? ends_in(each->name, '.', name) : pbw_bytes_equal(each->name, name)))
    each = each->next;
  return each;
}

static size_t common_size(pbw_bytes a, pbw_bytes b) {
  size_t size = 0;
  while (size < a.size && size < b.size && a.data[size] == b.data[size]) size++;
  return size;
}

// What is written is resolved from a scope around the extension, so the rest of the message's name
// is such a scope.
static bool may_mean(const pbw_mention* written, pbw_bytes message) {
  pbw_bytes name = written->name;
  if (*name.data == '.') return pbw_bytes_equal((pbw_bytes){name.data + 1, name.size - 1}, message);
  if (!ends_in(message, '.', name)) return false;
  pbw_bytes scope = {message.data, message.size - name.size - (message.size > name.size)};
  pbw_bytes package = written->file->package;
  if (scope.size <= package.size) return common_size(scope, package) == scope.size;
  return common_size(scope, package) == package.size;
}

const pbw_found_file* pbw_inventory_next_extender(const pbw_inventory* self, pbw_bytes message,
                                                  const void** cursor) {
  const pbw_mention* each = *cursor ? ((const pbw_mention*)*cursor)->next
                                    : pbw_table_find(&self->extensions, pbw_last_part(message));
  while (each && !may_mean(each, message)) each = each->next;
  *cursor = each;
  return each ? &each->file->found : NULL;
}

// ---- Imports ----

// How much of the importer's place is its root, with the slash; or 0 if nothing tells.
static size_t root_size_of(const pbw_import_search* search, pbw_bytes place) {
  if (ends_in(place, '/', search->importer_name)) return place.size - search->importer_name.size;
  pbw_bytes package = search->importer_package;
  size_t folder_size = (size_t)(pbw_base_name(place.data) - place.data);
  if (!package.size || folder_size < package.size + 2) return 0;
  size_t size = folder_size - package.size - 1;
  for (size_t i = 0; i < package.size; i++) {
    if (place.data[size + i] != (package.data[i] == '.' ? '/' : package.data[i])) return 0;
  }
  return size;
}

// The marks of a candidate, the weightiest first. Below them counts how near it is to the importer.
enum {
  kHasTheName = 1 << 30,  // By buf's roots, or as a descriptor.
  kSharesTheRoot = 1 << 29,
  kRootIsAbove = 1 << 28,
  kIsLocated = 1 << 27,
  kIsChosen = 1 << 26,
  kIsOriginal = 1 << 25,
  kIsCandidate = 1 << 24,
};

// 0 if the import cannot mean it.
static uint32_t score(const pbw_inventory_file* file, const pbw_import_search* search,
                      pbw_bytes importer, size_t importer_root, pbw_bytes located) {
  if (&file->found == search->importer || !ends_in(file->place, '/', search->name)) return 0;
  bool has_the_name =
      !file->found.is_name_guessed && pbw_bytes_equal(pbw_bytes_of(file->found.name), search->name);
  if (file->found.is_descriptor && !has_the_name) return 0;
  size_t root = file->place.size - search->name.size;
  size_t common = common_size(file->place, importer);
  while (common && importer.data[common - 1] != '/') common--;
  bool is_above = common >= root;
  bool is_located = ends_in(located, '/', (pbw_bytes){file->place.data + 1, file->place.size - 1});
  if (file->role == PBW_ROLE_OUTSIDE && !is_above && !is_located) return 0;
  return kIsCandidate | (has_the_name && !file->is_duplicate ? kHasTheName : 0) |
         (is_above && root == importer_root ? kSharesTheRoot : 0) | (is_above ? kRootIsAbove : 0) |
         (is_located ? kIsLocated : 0) | (file->role == PBW_ROLE_CHOSEN ? kIsChosen : 0) |
         (file->is_duplicate ? 0 : kIsOriginal) | (uint32_t)PBW_MIN(common, root);
}

void pbw_inventory_find_import(const pbw_inventory* self, pbw_import_search* search) {
  const char* slash = memrchr(search->name.data, '/', search->name.size);
  const char* base = slash ? slash + 1 : search->name.data;
  pbw_bytes importer =
      search->importer ? ((const pbw_inventory_file*)search->importer)->place : (pbw_bytes){"", 0};
  size_t importer_root = root_size_of(search, importer);
  char real[PBW_MAX_PATH];
  bool is_located = search->located && !pbw_real_path(search->located, real);
  pbw_bytes located = pbw_bytes_of(is_located ? real : "");
  uint32_t best = 0;
  pbw_bytes base_name = {base, (size_t)(search->name.data + search->name.size - base)};
  const pbw_namesake* each = pbw_table_find(&self->namesakes, search->name);
  // The list runs backwards, and of equals the first is taken.
  for (each = each ? each : pbw_table_find(&self->namesakes, base_name); each; each = each->next) {
    uint32_t own = score(each->file, search, importer, importer_root, located);
    if (!own || own < best) continue;
    search->rival = own == best ? search->file : NULL;
    search->file = &each->file->found;
    best = own;
  }
  search->is_importers_own = best & kRootIsAbove;
}
