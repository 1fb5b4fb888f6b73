#include "engine/query/builtins/prelude.h"

// Each is expanded where it is called. So none may call itself, and each names a parameter once,
// or nested calls would double the code: an inner `def` serves for both. Names that start with an
// underscore are hidden from users.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long definitions span lines.
static const char* const kPrelude[] = {
    // Selecting
    "select(f): if f then . else empty end;",
    "values: select(. != null);",
    "nulls: select(. == null);",
    "booleans: select(type == \"boolean\");",
    "numbers: select(type == \"number\");",
    "strings: select(type == \"string\");",
    "arrays: select(type == \"array\");",
    "objects: select(type == \"object\");",
    "iterables: select(type | . == \"array\" or . == \"object\");",
    "scalars: select(type | . != \"array\" and . != \"object\");",
    "isfinite: _operand | type == \"number\" and (isinfinite | not);",
    "finites: select(isfinite and (isnan | not));",
    "normals: select(isnormal);",
    "error(message): message | error;",

    // ".name[]" and ".name[i]" under an inferred schema. Their arguments hold no calls.
    "_occurrences(field; name): if _is_lone(name) then field | values else field[] end;",
    "_occurrence(field; name; i): if _is_lone(name) | not then field[i]"
    " elif i == 0 or i == -1 then field else null end;",

    // Generating
    "recurse: ..;",
    "recurse(f): def again: ., (f | again); again;",
    "recurse(f; test): recurse(f | select(test));",
    "range(upto): range(0; upto; 1);",
    "range(from; upto): range(from; upto; 1);",
    "repeat(f): def again: f, again; again;",
    "while(test; f): def again: select(test) | ., (f | again); again;",
    "until(test; f): def again: if test then . else f | again end; again;",
    "input: first(inputs, error(\"no more inputs\"));",
    "combinations: def from($i): if $i == length then [] else .[$i][] as $head "
    "| [$head] + from($i + 1) end; from(0);",
    "combinations($n): . as $set | [range($n) | $set] | combinations;",

    // Consuming
    "first: .[0];",
    "last: .[-1];",
    "nth($n): .[$n];",
    "last(f): reduce f as $item ([]; [$item]) | .[];",
    "_count($n): if $n < 0 then error(\"the count must not be negative\") else . end;",
    "limit($n; f): _count($n) | select($n > 0) | label $done "
    "| foreach f as $item ($n; . - 1; $item, (select(. <= 0) | break $done));",
    "skip($n; f): _count($n) | foreach f as $item ($n; . - 1; select(. < 0) | $item);",
    "nth($n; f): first(skip($n; f));",
    "isempty(f): first((f | false), true);",
    "any(source; test): isempty(source | select(test)) | not;",
    "all(source; test): isempty(source | select(test | not));",
    "any(test): any(.[]; test);",
    "all(test): all(.[]; test);",
    "any: any(.[]; .);",
    "all: all(.[]; .);",
    "add(f): reduce f as $item (null; . + $item);",
    "add: add(.[]);",
    "IN(set): . as $value | any(set; . == $value);",
    "IN(source; set): any(source == set; .);",
    "INDEX(source; key): reduce source as $row ({}; .[$row | key | tostring] = $row);",
    "INDEX(key): INDEX(.[]; key);",

    "JOIN($index; key): map([., $index[key]]);",
    "JOIN($index; source; key): source | [., $index[key]];",
    "JOIN($index; source; key; join): JOIN($index; source; key) | join;",
    // Arrays and objects
    "map(f): [.[] | f];",
    "map_values(f): _loosen | .[] |= f;",
    "with_entries(f): to_entries | map(f) | from_entries;",
    "walk(f): def again: if type == \"object\" then map_values(again) "
    "elif type == \"array\" then map(again) else . end | f; again;",
    "reverse: if type != \"array\" and length == 0 then [] else _reverse end;",
    "sort_by(f): _sort_by(map([f]));",
    "group_by(f): _group_by(map([f]));",
    "unique_by(f): _unique_by(map([f]));",
    "min_by(f): _min_by(map([f]));",
    "max_by(f): _max_by(map([f]));",
    "in(container): . as $key | container | has($key);",
    "inside(whole): . as $part | whole | contains($part);",
    "index($part): indices($part) | .[0];",
    "rindex($part): indices($part) | .[-1];",
    "transpose: . as $rows | [range(map(length) | max // 0) as $i | [$rows[][$i]]];",

    // For the groups of a digest: see engine/query/compile/digest.h.
    "_enclose_each: map([.]);",
    "_group_by_first(f): group_by(.[0] | f);",
    "_group_values(at; f): .[] | if length > 1 then select(.[at]) | .[at + 1] else .[0] | f end;",
    "_group_count(at; f): add(0, (.[] | if length > 1 then .[at + 1] else .[0] | f | 1 end));",
    "_whole_rest: range(1; length) as $i | .[$i];",
    "_whole_values(at; f): (.[0] | select(.[at]) | .[at + 1]), (_whole_rest | f);",
    "_whole_count(at; f): add(0, .[0][at + 1], (_whole_rest | f | 1));",

    // For engine/query/compile/compile_streamed.c.
    "_length_of(f): reduce f as $item (0; . + 1);",
    "_min_of(f): reduce f as $item ([]; . + [$item] | if length > 255 then [min] end) | min;",
    "_max_of(f): reduce f as $item ([]; . + [$item] | if length > 255 then [max] end) | max;",
    "_any_of(f): reduce f as $item (false; . or $item);",
    "_all_of(f): reduce f as $item (true; . and $item);",

    // Paths
    "paths: path(..) | select(length > 0);",
    "paths(test): path(.[]? | .. | select(test));",
    "leaf_paths: paths(scalars);",
    "getpath($path): reduce ($path | _path | .[]) as $key (.; .[$key]);",
    "del(f): delpaths([_present_path(f)]);",
    "pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | "
    "getpath($path)));",

    // Streams: a leaf is [path, value], and the [path] of a container's last part closes it.
    "tostream: def below($path): if (type == \"object\" or type == \"array\") and length > 0 "
    "then to_entries | (.[] | .key as $key | .value | below($path + [$key])), [$path + "
    "[.[-1].key]] "
    "else [$path, .] end; below([]);",
    "fromstream(events): foreach events as $event (null; if .[1] then null end "
    "| if ($event | length) == 2 then setpath([0] + $event[0]; $event[1]) end "
    "| .[1] = (($event[0] | length) == 2 - ($event | length)); select(.[1]) | .[0]);",
    "truncate_stream(events): . as $depth | null | events | select((.[0] | length) > $depth) "
    "| .[0] |= .[$depth:];",
    // Dates
    "todate: todateiso8601;",
    "todateiso8601: strftime(\"%Y-%m-%dT%H:%M:%SZ\");",
    "fromdate: fromdateiso8601;",
    "fromdateiso8601: strptime(\"%Y-%m-%dT%H:%M:%SZ\") | mktime;",
    // The program around the query
    "env: $ENV;",
    "debug(messages): (messages | debug | empty), .;",
    "halt_error: halt_error(5);",
    "have_literal_numbers: false;",
    "have_decnum: false;",
    // Strings
    "trimstr($end): ltrimstr($end) | rtrimstr($end);",
    "_pair(pattern): pattern | if type == \"array\" then . else [.] end;",
    "test(pattern): _pair(pattern) as [$re, $flags] | test($re; $flags);",
    "match(pattern): _pair(pattern) as [$re, $flags] | match($re; $flags);",
    "match(re; flags): _match(re; flags) | .[];",
    "_named: reduce (.captures[] | select(.name)) as $group ({}; .[$group.name] = $group.string);",
    "capture(pattern): match(pattern) | _named;",
    "capture(re; flags): match(re; flags) | _named;",
    "scan($re; $flags): match($re; \"g\" + $flags) "
    "| if .captures == [] then .string else [.captures[].string] end;",
    "scan($re): scan($re; null);",
    "split($re; $flags): _between(_match($re; \"g\" + $flags));",
    "splits($re; $flags): split($re; $flags) | .[];",
    "splits($re): splits($re; null);",
    // The Nth result takes the Nth replacement at each match.
    "sub($re; replacement; $flags): _match($re; $flags) as $matches "
    "| _between($matches) as $gaps "
    "| (reduce range($matches | length) as $i ([]; [$matches[$i] | _named | replacement] as $new "
    "| reduce range($new | length) as $n (.; .[$n] += $gaps[$i] + $new[$n])) "
    "| .[] + $gaps[-1]) // .;",
    "sub(re; replacement): sub(re; replacement; \"\");",
    "gsub(re; replacement; flags): sub(re; replacement; flags + \"g\");",
    "gsub(re; replacement): sub(re; replacement; \"g\");",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static pbw_bytes name_of(const char* source) { return (pbw_bytes){source, strcspn(source, "(:")}; }

static uint32_t arity_of(const char* source) {
  uint32_t arity = 0;
  for (; *source != ':'; source++) arity += *source == '(' || *source == ';';
  return arity;
}

const char* pbw_prelude_find(pbw_bytes name, uint32_t arity) {
  for (size_t i = 0; i < PBW_COUNT(kPrelude); i++) {
    const char* source = kPrelude[i];
    if (*source == *name.data && pbw_bytes_equal(name_of(source), name) &&
        arity_of(source) == arity) {
      return source;
    }
  }
  return NULL;
}

bool pbw_prelude_at(size_t index, pbw_bytes* name, uint32_t* arity) {
  if (index >= PBW_COUNT(kPrelude)) return false;
  *name = name_of(kPrelude[index]);
  *arity = arity_of(kPrelude[index]);
  return true;
}
