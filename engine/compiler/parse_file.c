// The top level of a .proto file, and services.
#include "engine/base/nearest.h"
#include "engine/base/utf8.h"
#include "engine/compiler/parser.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/stages.h"

// (syntax | edition) = "name" ;
static bool parse_syntax(pbw_parser* p, const pbw_ir_location* root) {
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_ir_file* file = p->file;
  bool is_edition = pbw_lex_at_word(lexer, "edition");
  pbw_ir_location* location = pbw_parse_begin(p, root, PBW_D_FILE_SYNTAX, PBW_NO_INDEX);
  pbw_lex_next(lexer);
  PBW_STEP(pbw_lex_expect(lexer, '='));
  file->node.at = pbw_lex_offset(lexer);
  pbw_bytes name;
  PBW_STEP(
      pbw_lex_string(lexer, &name, is_edition ? "an edition in quotes" : "a syntax in quotes"));
  if (is_edition && pbw_ir_is(name, "UNSTABLE")) {
    file->edition = PBW_EDITION_UNSTABLE;
    return pbw_parse_finish(p, location);
  }
  const char* older = is_edition ? "2023" : "proto2";
  const char* newer = is_edition ? "2024" : "proto3";
  if (!pbw_ir_is(name, older) && !pbw_ir_is(name, newer)) {
    return pbw_ir_fail(p->compiler, &file->node, "unknown %s \"%.*s\"; there are \"%s\" and \"%s\"",
                       is_edition ? "edition" : "syntax", PBW_QUOTE(name), older, newer);
  }
  file->edition = (is_edition ? PBW_EDITION_2023 : PBW_EDITION_PROTO2) + pbw_ir_is(name, newer);
  return pbw_parse_finish(p, location);
}

typedef struct top_level {
  pbw_parse_parent holder;
  // Each kind of import has its own list in the descriptor.
  uint32_t plain_count;
  uint32_t public_count;
  uint32_t weak_count;
  uint32_t option_count;
} top_level;

// import [public | weak | option] "name" ;
static bool parse_import(pbw_parser* p, top_level* top) {
  pbw_proto_lexer* lexer = &p->lexer;
  const pbw_ir_location* root = top->holder.location;
  pbw_ir_import* import =
      PBW_IR_ADD(p->compiler, PBW_IR_IMPORT, pbw_ir_import, &p->file->node, &p->file->imports);
  import->node.at = pbw_lex_offset(lexer);
  pbw_lex_next(lexer);
  import->is_option = pbw_lex_at_word(lexer, "option");
  import->is_public = pbw_lex_at_word(lexer, "public");
  import->is_weak = pbw_lex_at_word(lexer, "weak");
  if (import->is_option && p->file->edition < PBW_EDITION_2024) {
    return pbw_lex_fail(lexer, "\"import option\" needs edition 2024");
  }
  if (import->is_weak && p->file->edition >= PBW_EDITION_2024) {
    return pbw_lex_fail(lexer, "edition 2024 has no weak imports; \"import option\" may serve");
  }
  if (!import->is_option && top->option_count) {
    return pbw_lex_fail(lexer, "other imports must come before \"import option\"");
  }
  pbw_ir_location* location = pbw_parse_span(
      p, root, import->is_option ? PBW_D_FILE_OPTION_DEPENDENCY : PBW_D_FILE_DEPENDENCY,
      import->is_option ? top->option_count++ : top->plain_count++, &lexer->previous,
      &lexer->previous);
  if (import->is_public)
    pbw_parse_begin(p, root, PBW_D_FILE_PUBLIC_DEPENDENCY, top->public_count++);
  if (import->is_weak) pbw_parse_begin(p, root, PBW_D_FILE_WEAK_DEPENDENCY, top->weak_count++);
  if (import->is_option || import->is_public || import->is_weak) pbw_lex_next(lexer);
  return pbw_lex_string(lexer, &import->node.name, "the name of a file in quotes") &&
         pbw_parse_finish(p, location);
}

// package name ;
static bool parse_package(pbw_parser* p, const pbw_ir_location* root) {
  pbw_ir_reference* name = &p->file->package_name;
  if (name->name.data) {
    pbw_lex_fail(&p->lexer, "a file can have only one package");
    pbw_note(p->compiler->error, &p->file->text, name->at, "the first one is here");
    return false;
  }
  pbw_ir_location* location = pbw_parse_begin(p, root, PBW_D_FILE_PACKAGE, PBW_NO_INDEX);
  pbw_lex_next(&p->lexer);
  return pbw_lex_dotted(&p->lexer, false, name, "the name of the package") &&
         pbw_parse_finish(p, location);
}

// ( [stream] Type )
static bool parse_method_type(pbw_parser* p, pbw_ir_method* method, int side,
                              const pbw_ir_location* location) {
  pbw_proto_lexer* lexer = &p->lexer;
  PBW_STEP(pbw_lex_expect(lexer, '('));
  if ((method->streams[side] = pbw_lex_at_word(lexer, "stream"))) {
    pbw_parse_mark(p, location, PBW_D_METHOD_STREAMS + side);
    pbw_lex_next(lexer);
  }
  pbw_ir_location* type = pbw_parse_begin(p, location, PBW_D_METHOD_TYPES + side, PBW_NO_INDEX);
  if (pbw_ir_type_named(lexer->token.text)) return pbw_lex_expected(lexer, "a message type");
  PBW_STEP(pbw_lex_dotted(lexer, true, &method->type_names[side], "a message type"));
  pbw_parse_end(p, type);
  return pbw_lex_expect(lexer, ')');
}

static bool parse_method_statement(pbw_parser* p, void* method, pbw_ir_location* location) {
  if (pbw_parse_take_end(p, ';', NULL)) return true;
  if (!pbw_lex_at_word(&p->lexer, "option")) return pbw_lex_expected(&p->lexer, "an option");
  return pbw_parse_option_statement(p, method, location, PBW_D_METHOD_OPTIONS);
}

// rpc name (request) returns (response) ( ";" | { option... } )
static bool parse_method(pbw_parser* p, pbw_ir_service* service, const pbw_ir_location* parent) {
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_ir_location* location =
      pbw_parse_begin(p, parent, PBW_D_SERVICE_METHOD, service->methods.count);
  pbw_ir_method* method = PBW_IR_ADD(p->compiler, PBW_IR_METHOD, pbw_ir_method,
                                     &service->scope.node, &service->methods);
  if (!pbw_lex_take_word(lexer, "rpc")) return pbw_lex_expected(lexer, "\"rpc\" or \"option\"");
  PBW_STEP(pbw_parse_name(p, &method->node, location, "the name of the method"));
  PBW_STEP(parse_method_type(p, method, 0, location));
  if (!pbw_lex_take_word(lexer, "returns")) return pbw_lex_expected(lexer, "\"returns\"");
  PBW_STEP(parse_method_type(p, method, 1, location));
  if (lexer->token.symbol != '{') return pbw_parse_finish(p, location);
  pbw_ir_options_of(p->compiler, &method->node);
  return pbw_parse_block(p, parse_method_statement, method, location);
}

static bool parse_service_statement(pbw_parser* p, void* service, pbw_ir_location* location) {
  if (pbw_parse_take_end(p, ';', NULL)) return true;
  return pbw_lex_at_word(&p->lexer, "option")
             ? pbw_parse_option_statement(p, service, location, PBW_D_SERVICE_OPTIONS)
             : parse_method(p, service, location);
}

// service name { (option | rpc)... }
static bool parse_service(pbw_parser* p, const pbw_ir_location* root) {
  pbw_ir_list* services = &p->file->services;
  pbw_ir_location* location = pbw_parse_begin(p, root, PBW_D_FILE_SERVICE, services->count);
  pbw_ir_service* service =
      PBW_IR_ADD(p->compiler, PBW_IR_SERVICE, pbw_ir_service, &p->file->node, services);
  pbw_lex_next(&p->lexer);
  return pbw_parse_name(p, &service->scope.node, location, "the name of the service") &&
         pbw_parse_block(p, parse_service_statement, service, location);
}

static bool at_syntax(const pbw_proto_lexer* lexer) {
  return pbw_lex_at_word(lexer, "syntax") || pbw_lex_at_word(lexer, "edition");
}

static PBW_COLD bool fail_statement(pbw_proto_lexer* lexer) {
  static const char* const kKeywords[] = {"message", "enum",   "service", "extend", "import",
                                          "package", "option", "syntax",  "edition"};
  pbw_bytes text = lexer->token.text;
  if (at_syntax(lexer)) {
    return pbw_lex_fail(lexer, "\"%.*s\" must be the first statement", PBW_QUOTE(text));
  }
  if (lexer->token.kind != PBW_LEXEME_WORD) return pbw_lex_expected(lexer, "a definition");
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, text);
  for (size_t i = 0; i < PBW_COUNT(kKeywords); i++) {
    pbw_nearest_offer(&nearest, pbw_bytes_of(kKeywords[i]));
  }
  return pbw_lex_fail(lexer, "expected a definition, found \"%.*s\"%s", PBW_QUOTE(text),
                      pbw_nearest_suggestion(&nearest));
}

static bool parse_statement(pbw_parser* p, top_level* top) {
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_ir_file* file = p->file;
  const pbw_ir_location* root = top->holder.location;
  if (pbw_parse_take_end(p, ';', NULL)) return true;
  if (pbw_parse_at_type(p)) return pbw_parse_type(p, &top->holder, &file->enums, PBW_D_FILE_ENUM);
  if (pbw_lex_at_word(lexer, "import")) return parse_import(p, top);
  if (pbw_lex_at_word(lexer, "package")) return parse_package(p, root);
  if (pbw_lex_at_word(lexer, "service")) return parse_service(p, root);
  if (pbw_lex_at_word(lexer, "option")) {
    return pbw_parse_option_statement(p, &file->node, root, PBW_D_FILE_OPTIONS);
  }
  if (pbw_lex_at_word(lexer, "extend")) {
    return pbw_parse_extend(p, &top->holder, &file->extensions, PBW_D_FILE_EXTENSION);
  }
  return fail_statement(lexer);
}

static bool find_start(pbw_compiler* c, const pbw_ir_file* file, size_t* start) {
  const pbw_text* text = &file->text;
  if (text->size > INT32_MAX) return pbw_ir_fail(c, &file->node, "the file is larger than 2 GiB");
  pbw_status status = pbw_text_start(text, start, c->error);
  if (status == PBW_OK) status = pbw_check_line_ends(text, "//", c->error);
  if (status != PBW_OK) return pbw_ir_failed(c, status);
  const char* nul = memchr(text->data, '\0', text->size);
  return !nul || pbw_ir_fail_at(c, &file->node, (size_t)(nul - text->data),
                                "a .proto file cannot hold a NUL byte");
}

void pbw_parse_file(pbw_compiler* c, pbw_ir_file* file, bool with_locations) {
  pbw_parser p = {.compiler = c, .file = file, .last_location = &file->locations};
  top_level top = {.holder = {&file->node, NULL, &file->messages, PBW_D_FILE_MESSAGE}};
  size_t start = 0;
  if (!find_start(c, file, &start)) return;
  pbw_lex_start(&p.lexer, c, file, start, file->text.size);
  if ((p.lexer.tracks_lines = with_locations)) {
    pbw_lex_next_with_comments(&p.lexer, &p.upcoming);
    top.holder.location = pbw_parse_begin(&p, &(pbw_ir_location){0}, PBW_NO_INDEX, PBW_NO_INDEX);
  } else {
    pbw_lex_next(&p.lexer);
  }
  file->edition = PBW_EDITION_PROTO2;
  // Under the wrong rules, the rest would only give misleading errors.
  if (at_syntax(&p.lexer) && !parse_syntax(&p, top.holder.location)) return;
  while (p.lexer.token.kind != PBW_LEXEME_END) {
    if (parse_statement(&p, &top)) continue;
    pbw_parse_skip_statement(&p);
    pbw_lex_take(&p.lexer, '}');
  }
  pbw_parse_end(&p, top.holder.location);
}
