// Declarations, with their comments.
#include "engine/source/describe.h"

#include "engine/compiler/buffer.h"
#include "engine/compiler/scalars.h"
#include "engine/lex/chars.h"

static void write_symbol(pbw_out* out, const pbw_symbol* symbol, size_t depth);

static void indent(pbw_out* out, size_t depth) { pbw_out_fill(out, ' ', 2 * depth); }

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// The first line goes where the output stands.
static void write_comment(pbw_out* out, pbw_bytes text, size_t depth) {
  while (text.size && is_blank(text.data[text.size - 1])) text.size--;
  const char* end = text.data + text.size;
  for (const char* line = text.data;; indent(out, depth)) {
    const char* newline = memchr(line, '\n', (size_t)(end - line));
    const char* stop = newline ? newline : end;
    while (stop > line && is_blank(stop[-1])) stop--;
    pbw_out_string(out, "//");
    for (const char* tab; (tab = memchr(line, '\t', (size_t)(stop - line))) != NULL;
         line = tab + 1) {
      pbw_out_printable(out, line, (size_t)(tab - line));
      pbw_out_char(out, '\t');
    }
    pbw_out_printable(out, line, (size_t)(stop - line));
    pbw_out_char(out, '\n');
    if (!newline) return;
    line = newline + 1;
  }
}

// Writes the comments above a declaration, and indents it.
static void begin(pbw_out* out, const pbw_symbol* symbol, size_t depth) {
  for (size_t i = 0; i < symbol->detached_comment_count; i++) {
    indent(out, depth);
    write_comment(out, symbol->detached_comments[i], depth);
    pbw_out_char(out, '\n');
  }
  indent(out, depth);
  if (!symbol->leading_comment.size) return;
  write_comment(out, symbol->leading_comment, depth);
  indent(out, depth);
}

static void end_line(pbw_out* out, const pbw_symbol* symbol, const char* text, size_t depth) {
  pbw_bytes comment = symbol->trailing_comment;
  pbw_out_string(out, text);
  if (!comment.size) {
    pbw_out_char(out, '\n');
  } else if (!memchr(comment.data, '\n', comment.size - 1)) {
    pbw_out_string(out, "  ");
    write_comment(out, comment, depth);
  } else {
    pbw_out_char(out, '\n');
    indent(out, depth);
    write_comment(out, comment, depth);
    pbw_out_char(out, '\n');
  }
}

static void write_option_statements(pbw_out* out, const pbw_symbol* symbol, size_t depth) {
  for (pbw_option_cursor cursor = pbw_describe_options(symbol);
       pbw_describe_next_option(&cursor);) {
    indent(out, depth);
    pbw_out_string(out, "option ");
    pbw_describe_option(out, &cursor);
    pbw_out_string(out, ";\n");
  }
}

static void separate(pbw_out* out, bool* is_open) {
  pbw_out_string(out, *is_open ? ", " : " [");
  *is_open = true;
}

static void write_option_list(pbw_out* out, const pbw_symbol* symbol, bool is_open) {
  for (pbw_option_cursor cursor = pbw_describe_options(symbol);
       pbw_describe_next_option(&cursor);) {
    separate(out, &is_open);
    pbw_describe_option(out, &cursor);
  }
  if (is_open) pbw_out_char(out, ']');
}

static const pbw_symbol* symbol_named(const pbw_symbol* beside, pbw_bytes full_name) {
  return pbw_table_find(&pbw_outline_of(beside)->by_name, full_name);
}

static bool is_edition(const pbw_symbol* symbol) { return symbol->file->syntax[0] != 'p'; }

// ---- Fields ----

static bool is_group(const pbw_symbol* symbol) {
  return symbol->field && symbol->field->type == PBW_TYPE_GROUP && !is_edition(symbol);
}

static void write_type(pbw_out* out, const pbw_symbol* user, const pbw_field* field) {
  if (field->message || field->enumeration) {
    pbw_describe_reference(
        out, user, field->message ? field->message->full_name : field->enumeration->full_name);
  } else {
    bool is_unstable = strcmp(user->file->syntax, "UNSTABLE") == 0;
    const char* other = is_unstable ? pbw_ir_unstable_type_names[field->type] : NULL;
    pbw_out_string(out, other ? other : pbw_field_type_name(field->type));
  }
}

static const char* label_of(const pbw_symbol* symbol) {
  const pbw_field* field = symbol->field;
  if (field->kind == PBW_KIND_LIST) return "repeated ";
  if (field->kind == PBW_KIND_MAP || field->oneof || is_edition(symbol)) return "";
  if (field->is_required) return "required ";
  return strcmp(symbol->file->syntax, "proto2") == 0 ||
                 pbw_number_in(symbol->descriptor, PBW_D_FIELD_PROTO3_OPTIONAL, false)
             ? "optional "
             : "";
}

static bool has_usual_json_name(const char* name, pbw_bytes json_name) {
  size_t at = 0;
  for (const char* each = name; *each; each++) {
    if (*each == '_') continue;
    char wanted = each > name && each[-1] == '_' ? pbw_to_upper(*each) : *each;
    if (at == json_name.size || json_name.data[at] != wanted) return false;
    at++;
  }
  return at == json_name.size;
}

static void write_field_options(pbw_out* out, const pbw_symbol* symbol) {
  bool is_open = false;
  pbw_bytes value = pbw_string_in(symbol->descriptor, PBW_D_FIELD_DEFAULT);
  if (value.data) {
    separate(out, &is_open);
    pbw_out_string(out, "default = ");
    if (symbol->field->type == PBW_TYPE_STRING) {
      pbw_describe_string(out, value);
    } else {
      // A descriptor has bytes escaped already.
      const char* quote = symbol->field->type == PBW_TYPE_BYTES ? "\"" : "";
      pbw_out_format(out, "%s%.*s%s", quote, (int)value.size, value.data, quote);
    }
  }
  pbw_bytes json_name = pbw_string_in(symbol->descriptor, PBW_D_FIELD_JSON_NAME);
  if (!has_usual_json_name(symbol->name, json_name)) {
    separate(out, &is_open);
    pbw_out_string(out, "json_name = ");
    pbw_describe_string(out, json_name);
  }
  write_option_list(out, symbol, is_open);
}

static void write_body(pbw_out* out, const pbw_symbol* symbol, size_t depth);

// A descriptor set can make any message the type of a group, even one around it.
static const pbw_symbol* group_of(const pbw_symbol* symbol) {
  if (!is_group(symbol)) return NULL;
  const pbw_symbol* group = symbol_named(symbol, symbol->field->message->full_name);
  bool is_its_own = group->parent == symbol->parent && pbw_is_upper(group->name[0]) &&
                    pbw_equals_folded(pbw_bytes_of(group->name), symbol->name);
  return is_its_own ? group : NULL;
}

static void write_field(pbw_out* out, const pbw_symbol* symbol, size_t depth) {
  const pbw_field* field = symbol->field;
  const pbw_symbol* group = group_of(symbol);
  begin(out, group ? group : symbol, depth);
  pbw_out_string(out, label_of(symbol));
  if (group) {
    pbw_out_string(out, "group");
  } else if (field->kind == PBW_KIND_MAP) {
    pbw_out_string(out, "map<");
    write_type(out, symbol, pbw_map_key(field));
    pbw_out_string(out, ", ");
    write_type(out, symbol, pbw_map_value(field));
    pbw_out_char(out, '>');
  } else {
    write_type(out, symbol, field);
  }
  pbw_out_format(out, " %s = %d", group ? group->name : symbol->name, symbol->number);
  write_field_options(out, symbol);
  if (group) {
    write_body(out, group, depth);
  } else {
    end_line(out, symbol, ";", depth);
  }
}

static void close_brace(pbw_out* out, size_t depth) {
  indent(out, depth);
  pbw_out_string(out, "}\n");
}

static void open_extend(pbw_out* out, const pbw_symbol* extension, size_t depth) {
  indent(out, depth);
  pbw_out_string(out, "extend ");
  pbw_describe_reference(out, extension, extension->field->parent->full_name);
  pbw_out_string(out, " {\n");
}

// ---- Blocks ----

// Whether another declaration implies it, or holds it.
static bool is_implied(const pbw_symbol* symbol) {
  if (symbol->kind == PBW_SYMBOL_FIELD) return symbol->field->oneof != NULL;
  if (symbol->kind != PBW_SYMBOL_MESSAGE) return symbol->kind == PBW_SYMBOL_IMPORT;
  if (symbol->type->is_map_entry) return true;
  if (is_edition(symbol)) return false;
  pbw_out name;
  pbw_out_init_memory(&name, NULL);
  pbw_out_write(&name, symbol->full_name, strlen(symbol->full_name) - strlen(symbol->name));
  for (const char* at = symbol->name; *at; at++) pbw_out_char(&name, pbw_to_lower(*at));
  const pbw_symbol* field = symbol_named(symbol, pbw_out_bytes(&name));
  pbw_out_free(&name);
  return field && group_of(field) == symbol;
}

static bool wants_space(const pbw_symbol* symbol) {
  return symbol->first_child || symbol->kind == PBW_SYMBOL_MESSAGE ||
         symbol->kind == PBW_SYMBOL_ONEOF || symbol->leading_comment.size ||
         symbol->detached_comment_count;
}

static void write_children(pbw_out* out, const pbw_symbol* parent, size_t depth) {
  const pbw_symbol* previous = NULL;
  const pbw_type* extended = NULL;
  for (const pbw_symbol* child = parent->first_child; child; child = child->next) {
    if (is_implied(child)) continue;
    const pbw_type* extends = child->kind == PBW_SYMBOL_EXTENSION ? child->field->parent : NULL;
    if (extended && extends != extended) close_brace(out, depth);
    bool follows_block = previous && (previous->first_child || previous->oneof || previous->type);
    if (previous ? wants_space(child) || follows_block || extends != extended : !parent->parent) {
      pbw_out_char(out, '\n');
    }
    if (extends && extends != extended) open_extend(out, child, depth);
    if ((extended = extends) != NULL) {
      write_field(out, child, depth + 1);
    } else {
      write_symbol(out, child, depth);
    }
    previous = child;
  }
  if (extended) close_brace(out, depth);
}

static void write_body(pbw_out* out, const pbw_symbol* symbol, size_t depth) {
  end_line(out, symbol, " {", depth + 1);
  write_option_statements(out, symbol, depth + 1);
  write_children(out, symbol, depth + 1);
  for (size_t i = 0; symbol->oneof && i < pbw_oneof_field_count(symbol->oneof); i++) {
    const char* name = pbw_field_full_name(pbw_oneof_field(symbol->oneof, i));
    const pbw_symbol* member = symbol_named(symbol, pbw_bytes_of(name));
    if (i && wants_space(member)) pbw_out_char(out, '\n');
    write_field(out, member, depth + 1);
  }
  close_brace(out, depth);
}

static void write_block(pbw_out* out, const pbw_symbol* symbol, size_t depth) {
  int64_t visibility = symbol->type ? pbw_number_in(symbol->descriptor, PBW_D_MESSAGE_VISIBILITY, 0)
                       : symbol->enumeration
                           ? pbw_number_in(symbol->descriptor, PBW_D_ENUM_VISIBILITY, 0)
                           : 0;
  if (visibility) pbw_out_string(out, visibility == PBW_VISIBILITY_LOCAL ? "local " : "export ");
  pbw_out_format(out, "%s %s", pbw_symbol_kind_name(symbol->kind), symbol->name);
  write_body(out, symbol, depth);
}

static void write_method(pbw_out* out, const pbw_symbol* method, size_t depth) {
  pbw_out_format(out, "rpc %s(%s", method->name, method->request_streams ? "stream " : "");
  pbw_describe_reference(out, method, method->request->full_name);
  pbw_out_format(out, ") returns (%s", method->response_streams ? "stream " : "");
  pbw_describe_reference(out, method, method->response->full_name);
  pbw_out_char(out, ')');
  pbw_bytes options = pbw_describe_options(method).rest;
  if (options.size) {
    write_body(out, method, depth);
  } else {
    end_line(out, method, options.data ? " {}" : ";", depth);
  }
}

static void write_range(pbw_out* out, const pbw_symbol* range) {
  const pbw_type* type = range->parent->type;
  int32_t max = !type ? INT32_MAX : type->is_message_set ? INT32_MAX - 1 : PBW_MAX_FIELD_NUMBER;
  pbw_out_format(out, "%s %d",
                 range->kind == PBW_SYMBOL_EXTENSION_RANGE ? "extensions" : "reserved",
                 range->number);
  if (range->last_number == max) {
    pbw_out_string(out, " to max");
  } else if (range->last_number != range->number) {
    pbw_out_format(out, " to %d", range->last_number);
  }
}

static void write_file(pbw_out* out, const pbw_symbol* file) {
  pbw_out_format(out, "%s = \"%s\"", is_edition(file) ? "edition" : "syntax", file->syntax);
  end_line(out, file, ";", 0);
  if (*file->package) pbw_out_format(out, "\npackage %s;\n", file->package);
  bool has_import = false;
  for (const pbw_symbol* child = file->first_child; child; child = child->next) {
    if (child->kind != PBW_SYMBOL_IMPORT) continue;
    if (!has_import) pbw_out_char(out, '\n');
    has_import = true;
    write_symbol(out, child, 0);
  }
  if (pbw_describe_options(file).rest.size) pbw_out_char(out, '\n');
  write_option_statements(out, file, 0);
  write_children(out, file, 0);
}

// Messages nest at most 31 deep.
static void write_symbol(pbw_out* out, const pbw_symbol* symbol, size_t depth) {
  if (symbol->field) {
    bool is_extension = symbol->kind == PBW_SYMBOL_EXTENSION;
    if (is_extension) open_extend(out, symbol, depth);
    write_field(out, symbol, depth + is_extension);
    if (is_extension) close_brace(out, depth);
    return;
  }
  begin(out, symbol, depth);
  switch (symbol->kind) {
    case PBW_SYMBOL_FILE:
      write_file(out, symbol);
      return;
    case PBW_SYMBOL_METHOD:
      write_method(out, symbol, depth);
      return;
    case PBW_SYMBOL_ENUM_VALUE:
      pbw_out_format(out, "%s = %d", symbol->name, symbol->number);
      break;
    case PBW_SYMBOL_IMPORT:
      pbw_out_format(out, "import %s%s", symbol->import_kind, *symbol->import_kind ? " " : "");
      pbw_describe_string(out, pbw_bytes_of(symbol->name));
      break;
    case PBW_SYMBOL_RESERVED_NAME:
      pbw_out_string(out, "reserved ");
      if (is_edition(symbol)) {
        pbw_out_printable(out, symbol->name, strlen(symbol->name));
      } else {
        pbw_describe_string(out, pbw_bytes_of(symbol->name));
      }
      break;
    case PBW_SYMBOL_EXTENSION_RANGE:
    case PBW_SYMBOL_RESERVED_RANGE:
      write_range(out, symbol);
      break;
    default:
      write_block(out, symbol, depth);
      return;
  }
  write_option_list(out, symbol, false);
  end_line(out, symbol, ";", depth);
}

pbw_status pbw_symbol_write(const pbw_symbol* symbol, const pbw_sink* sink, pbw_error** error) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  write_symbol(&out, symbol, 0);
  return pbw_out_close(&out, PBW_OK, error);
}
