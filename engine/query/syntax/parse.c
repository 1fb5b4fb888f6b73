// Recursive descent over jq's grammar. No function returns NULL: after a failure the lexer gives
// only END, and the tree that results is thrown away.
#include "engine/query/syntax/lexer.h"
#include "engine/query/syntax/syntax.h"
#include "engine/value/number.h"

typedef struct parser {
  pbw_query_lexer lexer;
  uint64_t max_depth;
  pbw_arena* literals;
  pbw_arena* arena;
  uint64_t depth;
  bool is_prelude;
  const char* counted;  // How far `line_breaks` go.
  int64_t line_breaks;
  bool has_inferred_type;
  bool has_plain_inputs;
  pbw_node spare;  // Stands in for any node once memory has run out.
} parser;

static pbw_node* parse_query(parser* self);
static pbw_node* parse_expression(parser* self, int lowest);
static pbw_node* parse_term(parser* self);

// ---- Tokens and nodes ----

static bool sees(const parser* self, const char* spelling) {
  return pbw_query_lexer_sees(&self->lexer, spelling);
}
static bool takes(parser* self, const char* spelling) {
  return pbw_query_lexer_takes(&self->lexer, spelling);
}
static void expect(parser* self, const char* spelling) {
  pbw_query_lexer_expect(&self->lexer, spelling);
}

static uint32_t here(const parser* self) {
  if (self->is_prelude) return PBW_NO_OFFSET;
  return (uint32_t)(self->lexer.spelling.data - self->lexer.text->data);
}

// Passes a token of that kind, and gives its name without any "." or "$".
static pbw_bytes take_name(parser* self, pbw_query_token token, const char* what) {
  pbw_bytes name = self->lexer.spelling;
  if (self->lexer.token != token) {
    pbw_query_lexer_fail_expected(&self->lexer, what);
    return pbw_bytes_of("");
  }
  pbw_query_lexer_advance(&self->lexer);
  bool has_sign = token == PBW_QUERY_FIELD || token == PBW_QUERY_VARIABLE;
  return (pbw_bytes){name.data + has_sign, name.size - has_sign};
}

// Pair it with self->depth--.
static void nest(parser* self) {
  uint64_t max_depth = self->max_depth;
  if (++self->depth > max_depth && !self->is_prelude && self->lexer.status == PBW_OK) {
    pbw_query_lexer_stop(&self->lexer, pbw_fail_depth(self->lexer.error, self->lexer.text,
                                                      here(self), "the expression is", max_depth));
  }
}

static pbw_node* node_of(parser* self, pbw_node_kind kind, uint32_t offset, pbw_node* a,
                         pbw_node* b) {
  pbw_node* node = self->lexer.status == PBW_OK ? PBW_NEW(self->arena, pbw_node, 1) : NULL;
  if (!node && self->lexer.status == PBW_OK) {
    pbw_query_lexer_stop(&self->lexer, pbw_fail_budget(self->lexer.error, self->arena->budget));
  }
  if (!node) return &self->spare;
  node->kind = kind;
  node->offset = offset;
  node->a = a;
  node->b = b;
  return node;
}

static pbw_node* named(parser* self, pbw_node_kind kind, uint32_t offset, pbw_bytes name) {
  pbw_node* node = node_of(self, kind, offset, NULL, NULL);
  node->name = name;
  return node;
}

static pbw_node* identity(parser* self) {
  return node_of(self, PBW_NODE_IDENTITY, here(self), NULL, NULL);
}

static pbw_node* literal(parser* self, uint32_t offset, const pbw_item value) {
  pbw_node* node = node_of(self, PBW_NODE_LITERAL, offset, NULL, NULL);
  node->literal = value;
  return node;
}

static PBW_NOINLINE pbw_node* text_literal(parser* self, uint32_t offset, pbw_bytes text) {
  return literal(self, offset, pbw_item_text(text));
}

static PBW_NOINLINE pbw_node* plain_literal(parser* self, pbw_kind kind, int64_t integer) {
  return literal(self, here(self), (pbw_item){.view = {.kind = kind, .integer = integer}});
}

// The input, piped through a builtin that no definition can hide.
static pbw_node* operator_of(parser* self, uint32_t offset, pbw_bytes name, pbw_node* input,
                             pbw_node* argument) {
  pbw_node* node = node_of(self, PBW_NODE_OPERATOR, offset, input, argument);
  node->name = name;
  return node;
}

static pbw_node* condition_of(parser* self, pbw_node* test, pbw_node* then, pbw_node* otherwise) {
  pbw_node* node = node_of(self, PBW_NODE_IF, test->offset, test, then);
  node->c = otherwise;
  return node;
}

static pbw_node** append(pbw_node** tail, pbw_node* node) {
  *tail = node;
  return &node->next;
}

// ---- Strings, objects and patterns ----

// string: [FORMAT] '"' (text | "\(" query ")")* '"'
static pbw_node* parse_string(parser* self, pbw_bytes format) {
  pbw_query_lexer* lexer = &self->lexer;
  if (lexer->token != PBW_QUERY_QUOTE) {
    pbw_query_lexer_fail_expected(lexer, "a string");
    return identity(self);
  }
  const char* opening = lexer->spelling.data;
  uint32_t offset = here(self);
  pbw_bytes plus = pbw_bytes_of("+"), text;
  bool goes_on = pbw_query_lexer_read_text(lexer, self->literals, opening, &text);
  pbw_node* string = text_literal(self, offset, text);
  while (goes_on) {
    uint32_t inner = here(self);
    pbw_node* part = operator_of(self, inner, format, parse_query(self), NULL);
    string = operator_of(self, inner, plus, string, part);
    if (!sees(self, ")")) expect(self, ")");
    goes_on = pbw_query_lexer_read_text(lexer, self->literals, opening, &text);
    if (text.size) string = operator_of(self, inner, plus, string, text_literal(self, inner, text));
  }
  return string;
}

static pbw_node* parse_plain_string(parser* self) {
  return parse_string(self, pbw_bytes_of("@text"));
}

static pbw_node* index_of(parser* self, uint32_t offset, pbw_node* container, pbw_node* key) {
  return node_of(self, PBW_NODE_INDEX, offset, container, key);
}

// key: WORD | string | "(" query ")"
static pbw_node* parse_key(parser* self) {
  uint32_t offset = here(self);
  if (self->lexer.token == PBW_QUERY_QUOTE) return parse_plain_string(self);
  if (self->lexer.token == PBW_QUERY_FORMAT) {
    return parse_string(self, take_name(self, PBW_QUERY_FORMAT, "a format"));
  }
  if (!takes(self, "(")) {
    return text_literal(self, offset,
                        take_name(self, PBW_QUERY_WORD, "a key, or an expression in parentheses"));
  }
  pbw_node* key = parse_query(self);
  expect(self, ")");
  if (!sees(self, ":")) expect(self, ":");
  return key;
}

static pbw_node* parse_variable(parser* self) {
  uint32_t offset = here(self);
  return named(self, PBW_NODE_VARIABLE, offset,
               take_name(self, PBW_QUERY_VARIABLE, "a variable, such as $name"));
}

// A variable that is read. $__loc__ is where it stands.
static PBW_NOINLINE pbw_node* parse_variable_use(parser* self) {
  const char* at = self->lexer.spelling.data;
  pbw_node* node = parse_variable(self);
  if (!pbw_bytes_equal(node->name, pbw_bytes_of("__loc__"))) return node;
  for (; (self->counted = memchr(self->counted, '\n', (size_t)(at - self->counted))) != NULL;
       self->counted++) {
    self->line_breaks++;
  }
  self->counted = at;
  node->kind = PBW_NODE_OBJECT;
  pbw_node** tail = append(&node->a, text_literal(self, node->offset, pbw_bytes_of("file")));
  tail = append(tail, text_literal(self, node->offset, pbw_bytes_of("<top-level>")));
  tail = append(tail, text_literal(self, node->offset, pbw_bytes_of("line")));
  append(tail, plain_literal(self, PBW_KIND_INT, self->line_breaks + 1));
  return node;
}

// member value: expression ("|" expression)*
static pbw_node* parse_member_value(parser* self) {
  pbw_node* value = parse_expression(self, 0);
  for (pbw_node** last = &value; takes(self, "|"); last = &(*last)->b) {
    *last = node_of(self, PBW_NODE_PIPE, here(self), *last, parse_expression(self, 0));
  }
  return value;
}

// object: "{" ((key | VARIABLE) [":" member value] ",")* "}"
static pbw_node* parse_object(parser* self, uint32_t offset) {
  pbw_node* object = node_of(self, PBW_NODE_OBJECT, offset, NULL, NULL);
  pbw_node** tail = &object->a;
  while (!sees(self, "}")) {
    bool is_variable = self->lexer.token == PBW_QUERY_VARIABLE;
    pbw_node* key = is_variable ? parse_variable_use(self) : parse_key(self);
    pbw_node* value = key;
    if (takes(self, ":")) {
      value = parse_member_value(self);
    } else if (is_variable) {
      key = text_literal(self, key->offset, key->name);
    } else {
      pbw_node* same_key = identity(self);
      *same_key = *key;
      value = index_of(self, key->offset, identity(self), same_key);
    }
    tail = append(append(tail, key), value);
    if (!takes(self, ",")) break;
  }
  if (!takes(self, "}")) pbw_query_lexer_fail_expected(&self->lexer, "\",\" or \"}\"");
  return object;
}

static pbw_node* part_of(parser* self, pbw_node* key, pbw_node* pattern) {
  pbw_node* part = index_of(self, key->offset, identity(self), key);
  part->pattern = pattern;
  return part;
}

// pattern: VARIABLE | "[" pattern,* "]" | "{" (VARIABLE [":" pattern] | key ":" pattern),* "}"
static pbw_node* parse_pattern(parser* self) {
  bool is_array = sees(self, "[");
  if (!is_array && !sees(self, "{")) return parse_variable(self);
  pbw_node* pattern = node_of(self, PBW_NODE_UNPACK, here(self), NULL, NULL);
  pbw_node** tail = &pattern->a;
  int64_t index = 0;
  nest(self);
  pbw_query_lexer_advance(&self->lexer);
  do {
    pbw_node* key;
    if (is_array) {
      key = plain_literal(self, PBW_KIND_INT, index++);
    } else if (self->lexer.token == PBW_QUERY_VARIABLE) {
      pbw_node* variable = parse_variable(self);
      key = text_literal(self, variable->offset, variable->name);
      tail = append(tail, part_of(self, key, variable));
      if (!takes(self, ":")) continue;
    } else {
      key = parse_key(self);
      expect(self, ":");
    }
    tail = append(tail, part_of(self, key, parse_pattern(self)));
  } while (takes(self, ","));
  expect(self, is_array ? "]" : "}");
  self->depth--;
  return pattern;
}

// patterns: pattern ("?//" pattern)*
static pbw_node* parse_whole_pattern(parser* self) {
  pbw_node* pattern = parse_pattern(self);
  if (!sees(self, "?")) return pattern;
  pbw_node* either = node_of(self, PBW_NODE_EITHER, here(self), pattern, NULL);
  for (pbw_node** tail = &pattern->next; takes(self, "?");) {
    expect(self, "//");
    tail = append(tail, parse_pattern(self));
  }
  return either;
}

// ---- Terms ----

// if: "if" query "then" query ("elif" query "then" query)* ["else" query] "end"
static pbw_node* parse_if(parser* self) {
  pbw_node* whole = NULL;
  pbw_node** last = &whole;
  do {
    pbw_node* test = parse_query(self);
    expect(self, "then");
    *last = condition_of(self, test, parse_query(self), NULL);
    last = &(*last)->c;
  } while (takes(self, "elif"));
  *last = takes(self, "else") ? parse_query(self) : identity(self);
  expect(self, "end");
  return whole;
}

// loop: ("reduce" | "foreach") expression "as" pattern "(" query ";" query [";" query] ")"
static pbw_node* parse_loop(parser* self, pbw_node_kind kind, uint32_t offset) {
  pbw_node* loop = node_of(self, kind, offset, parse_expression(self, 0), NULL);
  expect(self, "as");
  loop->pattern = parse_whole_pattern(self);
  expect(self, "(");
  loop->b = parse_query(self);
  expect(self, ";");
  loop->c = parse_query(self);
  if (kind == PBW_NODE_FOREACH && takes(self, ";")) loop->d = parse_query(self);
  expect(self, ")");
  return loop;
}

static bool sees_keyword(const parser* self) {
  static const char* const kKeywords[] = {"and",  "as",  "catch", "def",   "elif",
                                          "else", "end", "or",    "label", "then"};
  for (size_t i = 0; i < PBW_COUNT(kKeywords); i++) {
    if (sees(self, kKeywords[i])) return true;
  }
  return false;
}

// call: WORD ["(" query (";" query)* ")"]
static pbw_node* parse_call(parser* self, uint32_t offset) {
  if (sees(self, "import") || sees(self, "include") || sees(self, "module")) {
    pbw_query_lexer_fail(&self->lexer, self->lexer.spelling.data,
                         "jq's \"%.*s\" is not supported: there are no modules",
                         PBW_QUOTE(self->lexer.spelling));
  }
  if (sees_keyword(self)) pbw_query_lexer_fail_expected(&self->lexer, "an expression");
  pbw_node* call =
      named(self, PBW_NODE_CALL, offset, take_name(self, PBW_QUERY_WORD, "an expression"));
  if (self->has_plain_inputs && !sees(self, "(") &&
      (pbw_bytes_equal(call->name, pbw_bytes_of("input")) ||
       pbw_bytes_equal(call->name, pbw_bytes_of("inputs")))) {
    return node_of(self, PBW_NODE_PIPE, offset, call,
                   named(self, PBW_NODE_CALL, PBW_NO_OFFSET, pbw_bytes_of("unwrap")));
  }
  if (!takes(self, "(")) return call;
  pbw_node** tail = &call->a;
  do tail = append(tail, parse_query(self));
  while (takes(self, ";"));
  expect(self, ")");
  return call;
}

static pbw_node* parse_word(parser* self, uint32_t offset) {
  if (takes(self, "null")) return plain_literal(self, PBW_KIND_NULL, 0);
  if (takes(self, "true")) return plain_literal(self, PBW_KIND_BOOL, 1);
  if (takes(self, "false")) return plain_literal(self, PBW_KIND_BOOL, 0);
  if (takes(self, "if")) return parse_if(self);
  if (takes(self, "reduce")) return parse_loop(self, PBW_NODE_REDUCE, offset);
  if (takes(self, "foreach")) return parse_loop(self, PBW_NODE_FOREACH, offset);
  if (takes(self, "break")) return named(self, PBW_NODE_BREAK, offset, parse_variable(self)->name);
  if (!takes(self, "try")) return parse_call(self, offset);
  pbw_node* attempt = node_of(self, PBW_NODE_TRY, offset, parse_term(self), NULL);
  if (takes(self, "catch")) attempt->b = parse_term(self);
  return attempt;
}

static pbw_node* parse_primary(parser* self) {
  uint32_t offset = here(self);
  switch (self->lexer.token) {
    case PBW_QUERY_FIELD:
      return identity(self);
    case PBW_QUERY_VARIABLE:
      return parse_variable_use(self);
    case PBW_QUERY_QUOTE:
      return parse_plain_string(self);
    case PBW_QUERY_WORD:
      return parse_word(self, offset);
    case PBW_QUERY_NUMBER: {
      pbw_node* number = plain_literal(self, PBW_KIND_INT, 0);
      pbw_number_parse(take_name(self, PBW_QUERY_NUMBER, "a number"), &number->literal);
      return number;
    }
    case PBW_QUERY_FORMAT: {
      pbw_bytes format = take_name(self, PBW_QUERY_FORMAT, "a format");
      if (self->lexer.token == PBW_QUERY_QUOTE) return parse_string(self, format);
      return named(self, PBW_NODE_CALL, offset, format);
    }
    default:
      break;
  }
  if (takes(self, ".")) {
    if (self->lexer.token != PBW_QUERY_QUOTE) return identity(self);
    return index_of(self, offset, identity(self), parse_plain_string(self));
  }
  if (takes(self, "..")) return named(self, PBW_NODE_CALL, offset, pbw_bytes_of(".."));
  if (takes(self, "-")) return operator_of(self, offset, pbw_bytes_of("-"), parse_term(self), NULL);
  if (takes(self, "{")) return parse_object(self, offset);
  if (takes(self, "[")) {
    pbw_node* content = sees(self, "]") ? NULL : parse_query(self);
    expect(self, "]");
    return node_of(self, PBW_NODE_ARRAY, offset, content, NULL);
  }
  if (!takes(self, "(")) {
    pbw_query_lexer_fail_expected(&self->lexer, "an expression");
    return identity(self);
  }
  // Kept apart from what follows, so that a "?" applies to all of it.
  pbw_node* group = parse_query(self);
  expect(self, ")");
  if (!sees(self, "?")) return group;
  return node_of(self, PBW_NODE_PIPE, offset, group, identity(self));
}

// Whether the index has the same value for any input.
static bool is_fixed_index(const pbw_node* key) {
  if (key->kind == PBW_NODE_OPERATOR && !key->b) key = key->a;
  return key->kind == PBW_NODE_VARIABLE ||
         (key->kind == PBW_NODE_LITERAL && key->literal.view.kind != PBW_KIND_STRING);
}

// Under an inferred schema, ".name[]" and ".name[key]" take a field that was never seen twice as a
// list of one. NULL for any other step.
static pbw_node* occurrences_of(parser* self, pbw_node* term, pbw_node* key) {
  if (!self->has_inferred_type || self->lexer.status != PBW_OK || term->kind != PBW_NODE_INDEX ||
      term->b->kind != PBW_NODE_LITERAL || term->b->literal.view.kind != PBW_KIND_STRING ||
      (key && !is_fixed_index(key)))
    return NULL;
  pbw_node* parent = term->a;
  pbw_node* call =
      named(self, PBW_NODE_CALL, PBW_NO_OFFSET, pbw_bytes_of(key ? "_occurrence" : "_occurrences"));
  term->a = node_of(self, PBW_NODE_IDENTITY, PBW_NO_OFFSET, NULL, NULL);
  *append(append(&call->a, term),
          text_literal(self, PBW_NO_OFFSET, pbw_item_bytes(&term->b->literal))) = key;
  return node_of(self, PBW_NODE_PIPE, term->offset, parent, call);
}

// brackets: "[" "]" | "[" query "]" | "[" [query] ":" [query] "]"
static pbw_node* parse_brackets(parser* self, uint32_t offset, pbw_node* term) {
  if (takes(self, "]")) {
    pbw_node* each = occurrences_of(self, term, NULL);
    return each ? each : node_of(self, PBW_NODE_ITERATE, offset, term, NULL);
  }
  bool has_start = !sees(self, ":");
  pbw_node* key = has_start ? parse_query(self) : plain_literal(self, PBW_KIND_NULL, 0);
  if (takes(self, ":")) {
    pbw_node* slice = node_of(self, PBW_NODE_OBJECT, offset, NULL, NULL);
    pbw_node** tail = append(&slice->a, text_literal(self, offset, pbw_bytes_of("start")));
    tail = append(append(tail, key), text_literal(self, offset, pbw_bytes_of("end")));
    bool is_open = has_start && sees(self, "]");
    append(tail, is_open ? plain_literal(self, PBW_KIND_NULL, 0) : parse_query(self));
    slice->is_slice = true;
    key = slice;
  }
  expect(self, "]");
  pbw_node* one = occurrences_of(self, term, key);
  return one ? one : index_of(self, offset, term, key);
}

// term: primary (FIELD | "." string | ["."] brackets | "?")*
static pbw_node* parse_term(parser* self) {
  nest(self);
  pbw_node* term = parse_primary(self);
  for (;;) {
    uint32_t offset = here(self);
    if (self->lexer.token == PBW_QUERY_FIELD) {
      pbw_bytes name = take_name(self, PBW_QUERY_FIELD, "a field");
      term = index_of(self, offset, term, text_literal(self, offset, name));
    } else if (takes(self, "[")) {
      term = parse_brackets(self, offset, term);
    } else if (takes(self, ".")) {
      term = takes(self, "[") ? parse_brackets(self, offset, term)
                              : index_of(self, offset, term, parse_plain_string(self));
    } else if (!takes(self, "?")) {
      self->depth--;
      return term;
    } else if ((term->kind == PBW_NODE_INDEX || term->kind == PBW_NODE_ITERATE) &&
               !term->is_optional) {
      term->is_optional = true;
    } else {
      term = node_of(self, PBW_NODE_TRY, offset, term, NULL);
    }
  }
}

// ---- Operators ----

enum { kNoOperator = -1, kAlternative, kAssignment, kOr, kAnd, kComparison, kSum, kProduct };

static int precedence_of(const parser* self) {
  static const struct {
    char spelling[4];
    int precedence;
  } kOperators[] = {
      {"//", kAlternative}, {"=", kAssignment},  {"|=", kAssignment}, {"+=", kAssignment},
      {"-=", kAssignment},  {"*=", kAssignment}, {"/=", kAssignment}, {"%=", kAssignment},
      {"//=", kAssignment}, {"or", kOr},         {"and", kAnd},       {"==", kComparison},
      {"!=", kComparison},  {"<", kComparison},  {"<=", kComparison}, {">", kComparison},
      {">=", kComparison},  {"+", kSum},         {"-", kSum},         {"*", kProduct},
      {"/", kProduct},      {"%", kProduct},
  };
  for (size_t i = 0; i < PBW_COUNT(kOperators); i++) {
    if (sees(self, kOperators[i].spelling)) return kOperators[i].precedence;
  }
  return kNoOperator;
}

// `a op= b` means `b as $x | a |= . op $x`, with a name that no one else can spell.
static pbw_node* assignment_of(parser* self, uint32_t offset, pbw_bytes symbol, pbw_node* a,
                               pbw_node* b) {
  if (symbol.size == 1) return node_of(self, PBW_NODE_ASSIGN, offset, a, b);
  if (*symbol.data == '|') return node_of(self, PBW_NODE_UPDATE, offset, a, b);
  pbw_node* variable = named(self, PBW_NODE_VARIABLE, offset, symbol);
  pbw_node* update =
      symbol.size == 3
          ? node_of(self, PBW_NODE_ALTERNATIVE, offset, identity(self), variable)
          : operator_of(self, offset, (pbw_bytes){symbol.data, 1}, identity(self), variable);
  pbw_node* bind =
      node_of(self, PBW_NODE_BIND, offset, b, node_of(self, PBW_NODE_UPDATE, offset, a, update));
  bind->pattern = variable;
  return bind;
}

static PBW_NOINLINE pbw_node* combine(parser* self, int precedence, uint32_t offset,
                                      pbw_bytes symbol, pbw_node* a, pbw_node* b) {
  if (precedence == kAlternative) return node_of(self, PBW_NODE_ALTERNATIVE, offset, a, b);
  if (precedence == kAssignment) return assignment_of(self, offset, symbol, a, b);
  if (precedence > kAnd) return operator_of(self, offset, symbol, a, b);
  pbw_node* yes = plain_literal(self, PBW_KIND_BOOL, 1);
  pbw_node* no = plain_literal(self, PBW_KIND_BOOL, 0);
  pbw_node* truth = condition_of(self, b, yes, no);
  return precedence == kAnd ? condition_of(self, a, truth, no) : condition_of(self, a, yes, truth);
}

// expression: term (OPERATOR term)*, by precedence
static pbw_node* parse_expression(parser* self, int lowest) {
  pbw_node* left = parse_term(self);
  for (int precedence; (precedence = precedence_of(self)) >= lowest;) {
    uint32_t offset = here(self);
    pbw_bytes symbol = self->lexer.spelling;
    pbw_query_lexer_advance(&self->lexer);
    nest(self);
    pbw_node* right = parse_expression(self, precedence + (precedence != kAlternative));
    self->depth--;
    left = combine(self, precedence, offset, symbol, left, right);
    if ((precedence == kAssignment || precedence == kComparison) &&
        precedence_of(self) == precedence) {
      pbw_query_lexer_fail(&self->lexer, self->lexer.spelling.data,
                           "\"%.*s\" cannot follow \"%.*s\" without parentheses",
                           PBW_QUOTE(self->lexer.spelling), PBW_QUOTE(symbol));
    }
  }
  return left;
}

// definition: WORD ["(" (WORD | VARIABLE) (";" ...)* ")"] ":" query ";"
static pbw_node* parse_definition(parser* self) {
  uint32_t offset = here(self);
  if (sees_keyword(self)) pbw_query_lexer_fail_expected(&self->lexer, "a name");
  pbw_node* definition =
      named(self, PBW_NODE_DEFINE, offset, take_name(self, PBW_QUERY_WORD, "a name"));
  pbw_node** body = &definition->a;
  if (takes(self, "(")) {
    pbw_node** tail = &definition->c;
    do {
      offset = here(self);
      bool is_value = self->lexer.token == PBW_QUERY_VARIABLE;
      pbw_bytes name =
          take_name(self, is_value ? PBW_QUERY_VARIABLE : PBW_QUERY_WORD, "a parameter");
      pbw_node* parameter = named(self, PBW_NODE_CALL, offset, name);
      tail = append(tail, parameter);
      if (!is_value) continue;
      // `def f($a): b` means `def f(a): a as $a | b`.
      pbw_node* bind = *body = node_of(self, PBW_NODE_BIND, offset, parameter, NULL);
      bind->pattern = named(self, PBW_NODE_VARIABLE, offset, name);
      body = &bind->b;
    } while (takes(self, ";"));
    expect(self, ")");
  }
  expect(self, ":");
  nest(self);
  *body = parse_query(self);
  self->depth--;
  expect(self, ";");
  return definition;
}

// query: "def" definition query | "label" VARIABLE "|" query | expression "as" pattern "|" query
//      | query "|" query | query "," query | expression
// All of these lean right, so one loop builds them and a long pipe needs no deep recursion.
static pbw_node* parse_query(parser* self) {
  pbw_node* whole = NULL;
  pbw_node** stage = &whole;  // What a "|" would take as its left side.
  pbw_node** last = &whole;
  for (;;) {
    uint32_t offset = here(self);
    if (takes(self, "def")) {
      *last = parse_definition(self);
    } else if (takes(self, "label")) {
      *last = named(self, PBW_NODE_LABEL, offset, parse_variable(self)->name);
      expect(self, "|");
    } else {
      pbw_node* expression = *last = parse_expression(self, 0);
      if (takes(self, ",")) {
        *last = node_of(self, PBW_NODE_COMMA, offset, expression, NULL);
        last = &(*last)->b;
        continue;
      }
      if (takes(self, "as")) {
        pbw_node* bind = *last = node_of(self, PBW_NODE_BIND, offset, expression, NULL);
        bind->pattern = parse_whole_pattern(self);
        expect(self, "|");
      } else if (takes(self, "|")) {
        last = stage;
        *last = node_of(self, PBW_NODE_PIPE, offset, *stage, NULL);
      } else {
        return whole;
      }
    }
    stage = last = &(*last)->b;
  }
}

pbw_status pbw_parse_query(const pbw_query_settings* settings, pbw_arena* literals,
                           pbw_arena* arena, pbw_node** tree, pbw_error** error) {
  parser self = {.max_depth = settings->limits.max_depth,
                 .literals = literals,
                 .arena = arena,
                 .counted = settings->text.data,
                 .has_inferred_type = settings->type && pbw_is_inferred(settings->type),
                 .has_plain_inputs = pbw_is_plain_json(settings->type)};
  pbw_query_lexer_init(&self.lexer, &settings->text, error);
  *tree = self.lexer.token == PBW_QUERY_END ? identity(&self) : parse_query(&self);
  if (self.lexer.token != PBW_QUERY_END) {
    pbw_query_lexer_fail_expected(&self.lexer, "an operator or the end of the expression");
  }
  return self.lexer.status;
}

pbw_status pbw_parse_definition(const pbw_query_settings* settings, pbw_arena* literals,
                                pbw_arena* arena, const char* source, pbw_node** definition,
                                pbw_error** error) {
  pbw_text text = {.name = "<builtin>", .data = source, .size = strlen(source)};
  parser self = {.max_depth = settings->limits.max_depth,
                 .literals = literals,
                 .arena = arena,
                 .is_prelude = true};
  pbw_query_lexer_init(&self.lexer, &text, error);
  *definition = parse_definition(&self);
  return self.lexer.status;
}
