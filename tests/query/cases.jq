# One expression a line, which must give what jq gives. The input is null, and $doc is a JSON value.
.
1, "a", null, true, false, [], {}, 1.5, -2, 1e3, .5
"a\tb\n\"\\\/\u00e9\ud83d\ude00", "é😀"
$doc.name, $doc."name", $doc["name"], $doc.["name"], $doc.missing.deeper
$doc.items[0], $doc.items[-1], $doc.items[9], $doc.items[-9], $doc.items[1.7]
$doc.numbers | .[1:3], .[:2], .[-2:], .[3:1], .[1.2:3.5], .[null:2], .[-99:99]
"aé😀bc" | .[1:3], .[-2:], .[:0], length, utf8bytelength
null | .[0], .a, .[1:2]
$doc.items[].tags[]
$doc.nested | .[], keys, keys_unsorted, length
$doc | [..] | length
$doc | [.. | numbers]
$doc | [.[] | .[0]?]
$doc | [.[] | .a?]
$doc.name | .a
$doc.name | .[]
$doc.name | .[]?, .a?, (.a.b)?
$doc.name | .a.b?
$doc.numbers | .["a"]
$doc.nested | .[0]
[1,2] | .[null]
[[1,2],[3,4]] | [.[0,1][0,1]]
[1,2,1,2] | .[[1,2]]
1, 2 | . + 1, . * 10
[(1,2) + (10,20)], [(1,2) < (2,1)], [(true,false) and (true,false)], [(true,false) or (true,false)]
1 + 2 * 3 - 4 / 2, (1 + 2) * 3, 10 - 2 - 3, 2 * 3 % 4, -1 + 2, -(1 + 2), 1 - -1
7 / 2, 6 / 2, 5 % -2, -5 % 2, 5.9 % 2.1, 0.1 + 0.2
1 / 0
1 % 0
null + 1, 1 + null, null + null, "a" + "b", [1] + [2], {a:1} + {b:2, a:3}
1 + "a"
{} - 1
[1,"a",2,"b",[3],null,"a"] - ["a",2,[3]]
"ab" * 0, "ab" * 0.5, "ab" * 2.5, "ab" * -1, 2 * "ab", "" * 3
{a:{b:1,c:2},d:1} * {a:{b:{e:1}},d:{f:1}}
"a,b,,c," / ",", "" / ",", "abc" / ""
-"a"
[null,false,true,0,-1,1.5,"","a","B",[],[0],{},{a:1},{a:0,b:0},{b:0}] | sort, (reverse | sort), min, max
1 == 1.0, "1" == 1, [1,{a:2}] == [1,{a:2}], {a:1,b:2} == {b:2,a:1}, {a:1} != {a:2}, {a:null} == {b:null}
[nan < nan, nan > nan, nan == nan, nan < 1, 1 < nan, (nan | isnan), (infinite | isinfinite)]
(null, false, 0, "") | not
(null, false) // 1, ((1, null, 2) // 3), (empty // 4), (null // false // 5)
error("x") // 1
[(1, error("x"), 2)?]
if 1 then 2 else 3 end, if null then 2 end, if false then 1 elif null then 2 elif 0 then 3 else 4 end
[if (true, false) then (1, 2) else 3 end]
try error("x") catch ., try error({a:1}) catch .a, try error(null) catch ., (try error catch .)
[try (1, error("x"), 2) catch "caught"]
try ((try (1, 2) catch "inner") | error("late")) catch .
try (try error("a") catch error(. + "b")) catch .
[.[]?, (1, 2 | try (if . == 1 then error("x") else . end))]
1 as $x | 2 as $y | [$x, $y, (3 as $x | $x), $x]
[(1, 2) as $x | (3, 4) as $y | $x * $y]
1, 2 as $x | $x + 10
1 + 2 as $x | -$x
[1,[2,3]] as [$a, [$b, $c], $d] | [$a, $b, $c, $d]
{a:1,b:{c:[2]}} as {$a, b: {"c": [$d]}, ("a"): $e, $b: {$c}} | [$a, $b, $c, $d, $e]
1 as [$a] | $a
reduce range(5) as $i (0; . + $i), reduce empty as $i (1; 2), reduce 1 as $i (0; empty)
reduce ([1,2],[3,4]) as [$a, $b] (0; . + $a * $b), [reduce (1,2) as $i (0, 10; . + $i)]
reduce (1,2) as $i (0; . + $i, 100)
[foreach (1,2,3) as $i (0; . + $i)], [foreach (1,2) as $i (0; . + $i; [$i, .], "x")]
[foreach (1,2) as $i ([]; . + [$i], . + [0])]
[label $out | 1, 2, break $out, 3], [label $a | (label $b | 1, break $b, 2), 3, break $a, 4]
def f: . + 1; def g: f | f; 1 | g
def f(a; b): [a, b]; f(1, 2; 3)
def f($a; $b): [$a, $b, a]; f(1, 2; 3, 4)
def f: 1; def g: f; def f: 2; def f(x): 3; [f, g, f(0)]
def fac: if . <= 1 then 1 else . * (. - 1 | fac) end; 15 | fac
def twice(f): f | f; 1 as $x | 2 | twice(twice(. + $x))
def outer(f): def inner(g): [f, g]; 5 | inner(f + 1); 1 | outer(. * 2)
def count(f): if . < 500 then f | count(f) else . end; 0 | count(. + 1)
def map(f): "mine"; def length: 7; [1] | map(.), length, with_entries(.key |= tostring)
def gen: 1, 2; [gen as $a | gen as $b | [$a, $b]]
{a: (1,2), b: (3,4)}, {("a","b"): (1,2)}
$doc | {name, "numbers", n: .name | length, "x\(1)": 2, if: 1, @base64 "a\(1)": 3}
"k" as $v | {$v, $v: 1}, {a: 1, a: 2,}
{(1, "a"): 2}
"a\(1 + 2)b\("c\("d")")\([1,"x"])\(null)", ["\(1,2) \(3,4)"]
@json "x\(1, "a")", @csv "row \([1,"a"])", @uri "?q=\("a b/é")"
[1,"a\"b,c",null,true,1.5] | @csv, @tsv, @sh, @html, @uri, @text, @json, @base64
["a\tb\nc\\d\re", "it's"] | @tsv, @sh
[[1]] | @csv
"a" | @csv
"é<&>'" | @html, @sh, @base64, (@base64 | @base64d)
"YQ" | @base64d
[1,[2],{a:"b"},"s",null,1.5,pow(10;100)] | tojson, (.[] | tostring), (tojson | fromjson)
"[1," | fromjson
("1", "-1.5", "1e2", 3) | tonumber
"1x" | tonumber
null | tonumber
("true", "false", true) | toboolean
(null, true, 1, "a", [], {}) | type
[null, -3, 1.5, "é", [1], {a:1}] | map(length)
true | length
$doc.items | map(.id), map(select(.id > 1) | .kind), map_values(.id), map_values(empty)
$doc.nested | map(type), map_values(type), map_values(empty), to_entries, with_entries(.key += "x")
[{Key:"a",Value:1},{name:"b"},{Name:"c",value:false}] | from_entries
[{key:1}] | from_entries
[5,6] | keys, to_entries, has(0), has(2), has(-1)
$doc | has("name"), has("nope"), ("name" | in($doc)), (null | has("a"))
{} | has(0)
1 | keys
$doc.numbers | first, last, nth(2), add, any, all, min, max, unique, sort, reverse
[] | first, last, add, any, all, min, max, unique, flatten, join(","), transpose, min_by(.)
first(range(9)), last(range(9)), nth(3; range(9)), [first(empty)], [last(empty)], [nth(5; 1, 2)]
[limit(2; 1, 2, error("x"))], [limit(0; 1)], [skip(1; 1, 2, 3)], [limit(1, 2; 7, 8, 9)]
limit(-1; 1)
[range(3)], [range(1; 4)], [range(0; 10; 3)], [range(5; 0; -2)], [range(0; 1; 0.25)], [range(0,1; 2,3)]
range("a")
[1 | while(. < 20; . * 2)], (1 | until(. > 20; . * 2)), [limit(3; 1 | repeat(. + 1))]
[2 | recurse(. * .; . < 100)], [[[1]] | recurse], [{a:{a:null}} | recurse(.a | values)]
isempty(empty), isempty(1, error("x")), any(1, error("x"); . == 1), all(empty; false), add(1, 2)
$doc.items | any(.id == 2), all(.id > 1), INDEX(.id), (2 | IN(1, 2)), IN(.[].id; 7, 3)
$doc.items | sort_by(.kind), sort_by(.kind, -.id), group_by(.kind), unique_by(.kind), sort_by(.tags[])
$doc.items | min_by(.kind), max_by(.kind), min_by(1), max_by(1)
{a:1} | sort
[1,[2,[3,[4]]]] | flatten, flatten(0), flatten(1), ({a:[1]} | flatten)
[1] | flatten(-1)
[[1,2],[3]] | transpose, [combinations], [[0,1] | combinations(2)]
[null,1,"a",true] | join("-"), join(""), ({a:"x",b:"y"} | join("+"))
[[1]] | join("-")
"a, b, c" | split(", "), indices(", "), index("b"), rindex(","), index("z"), ("éaaa" | indices("aa"))
[0,1,2,1] | indices(1), index(1), rindex(1), indices([1,2]), (null | indices(1))
"foobar" | startswith("foo"), endswith("bar"), ltrimstr("foo"), rtrimstr("bar"), ltrimstr("x"), trimstr("r")
1 | ltrimstr("a")
"a" | startswith(1)
" \t a b\u00a0\n" | trim, ltrim, rtrim, ("  " | trim, ltrim, rtrim)
"aBcÉ" | ascii_downcase, ascii_upcase, explode, (explode | implode)
"foobar" | contains("oba"), contains(""), contains("x"), inside("a foobar")
$doc | contains({items: [{tags: ["x"]}]}), contains({name: "z"}), contains({nope: null})
"a" | contains(1)
"Test 123 tést" | test("t\\d"), test("TEST"; "i"), test(["T E", "xi"]), [match("t.st"; "gi").offset]
"é1 b22" | match("(?<letter>\\w)(\\d+)(x)?"; "g"), capture("(?<n>\\d+)(?<none>z)?")
"a1b22" | [scan("\\d+")], [scan("([a-z])(\\d)")], [splits("\\d+")], split("B"; "i")
"abcabc" | sub("b"; "X"), gsub("b"; "X"), gsub("(?<l>[ac])"; .l + .l), gsub("z"; "X"), sub("B"; "X"; "i")
"abc" | gsub(""; "-"), gsub("^"; ">"), gsub("$"; "<"), gsub("b*"; "X"), [gsub("[ab]"; "1", "2")]
"a\nb" | test("a.b"), test("a.b"; "p"), [match("b*"; "gn").string]
"a" | test("(")
"a" | test("a"; "q")
1 | test("a")
(3.7, -3.5, 2) | floor, ceil, round, trunc, fabs, abs
(4 | sqrt, log2, exp2), pow(2; 10), [pow(1,2; 3,4)], (100 | log10), ("a" | abs)
"a" | floor
[null, true, 1, "a", [], {}] | map(values), map(nulls), map(booleans), map(numbers), map(strings)
[null, true, 1, "a", [], {}] | map(arrays), map(objects), map(iterables), map(scalars)
$doc | [paths], [paths(type == "number")], [path(..)]
$doc | path(.items[0].tags[1:]), [path(.items[] | select(.id > 1) | .kind)], path(.no.such[2])
$doc | [path(first(.numbers[]), last(.a), limit(2; .items[]), (.no // .name), getpath(["a", 0]))]?
$doc | [path(if .name then .numbers else .items end, (.name | .a)?, recurse(.nested | values))]
path(1)
{a:1} | path(.a + 1)
$doc | getpath(["items", 0, "id"]), getpath(["x", "y"]), getpath([])
$doc | getpath(["name", "x"])
null | setpath(["a", 2, "b"]; 1), setpath([]; 2), ([1] | setpath([-1]; 3))
$doc | delpaths([["numbers", 0], ["numbers", 2], ["nested"], ["nested", "b"], ["no", "such"]])
$doc | pick(.name, .items[1].id)
$doc | walk(if type == "number" then . + 1 elif type == "array" then reverse else . end)
{a:1} | .a = 2, .b.c = 3, .a = (1, 2), (.a, .b) = .a + 1, .a = null, .b = null
[1] | .[3] = 1, .[-1] = 2, .[1:] = [7, 8], .[:0] = [0]
[1] | .[-3] = 1
[1] | .[:1] = 1
1 | .a = 1
{a:1,b:[1,2]} | .a |= . + 1, .b[] |= . * 2, .c |= 5, .a |= (7, 8), .a |= empty, .b[1:] |= map(-.)
[1,2,3,4,5] | (.[] | select(. % 2 == 0)) |= empty, .[] |= empty, (.[1], .[1]) |= . + 1
{a:6,b:2} | .a += .b, .a -= 1, .a *= 2, .a /= 4, .a %= 4, .c //= 1, .a //= 1, .[] += (1, 2)
$doc | (.. | numbers) |= . + 1
$doc | del(.numbers[0, 2], .items[].tags, .no.such), del(.numbers[1:3], .numbers[-1]), del(.), del(empty)
$doc | del(.. | .kind?), del(.items[] | select(.id != 2)), del(.numbers[1:][0])
1 | del(.a)
{a:[1]} as $x | ($x | .a += [2]), ($x | .a[0] = 9), $x
{a:[1]} | [., (.a += [2], .a += [3]), .]
"ab" + "c" as $s | [$s + "d", $s + "e", $s]
[range(3)] | [(. + [7], . + [8]) | .[0] = 9], .
reduce range(100) as $i ({}; .["k\($i % 37)"] += [$i]) | del(.k3, .k20) | .k36, .k3, length, keys_unsorted
1 # A comment.
"YQ=", "YQ===", "YQ", "=" | @base64d
"nan", "NaN", "-nan", "Infinity", "-inf", "nanx", "infinit" | try (tonumber | [isnan, isinfinite, . < 0]) catch "failed"
"[nan, -Infinity, null, -1, Infinity]" | fromjson | map(numbers |= [isnan, isinfinite, . < 0])
{a: {b: 1}} | ((.a, .a.b) = {}), ((.a.b, .a) = {})
1425599621.5, -3.5, 0, 86399 | gmtime, (gmtime | mktime), todate, todateiso8601, localtime, strflocaltime("%F %T")
1425599621 | strftime("%A, %B %d %Y %j %Z %z %s %c|%x|%X|%e %U %-d %%s", "", "%80Y")
"2015-03-05T23:51:47Z" | fromdate, fromdateiso8601, strptime("%Y-%m-%dT%H:%M:%SZ")
"2015-03-05T23:51:47.5Z" | fromdate
"10:20 " | strptime("%H:%M")
"2015-03-05 10 +0200" | strptime("%F %H %z") | ., mktime
[2024, 1], [2024, 14, 35, 1, 2, 3.9, 0, 0] | mktime, todate
"a" | mktime
["a", 1, 1] | mktime
1e18 | gmtime
"a" | todate
now | . > 1.7e9 and . < 1e10
$__loc__, {$__loc__}, ($ARGS | .positional, (.named | keys)), input_line_number
$ENV.PATH == env.PATH, ($ENV | type), $ENV.PATH, $ENV["no such name"]
"%E4%BD%A0+a%20", "" | @urid
"%zz" | @urid
"%ff" | @urid
"%4" | @urid
[1, "a,b"] | format("csv", "json", "text", "sh", "base64", "uri", "html")
"a" | format("nothing")
[1, 3, 5] | bsearch(3, 4, 0, 9, 1, 5), ([] | bsearch(1))
8, 0.3 | frexp, modf, significand, lgamma_r, gamma, lgamma, tgamma, logb, exp10, expm1, log1p
0.3 | sinh, cosh, tanh, asinh, atanh, (. + 1 | acosh), erf, erfc, j0, j1, y0, y1
2.5, -3.5, 7 | rint, nearbyint, isfinite
infinite, "a", null | isfinite
ldexp(2; 3), scalb(2; 3), scalbln(2; 3), jn(2; 3), (yn(2; 3) * 1e14 | round), drem(5; 3), remainder(7; 2), fma(2; 3; 4)
nexttoward(1; 2), nextafter(1; 0), copysign(2; -1), fdim(5; 3), fmax(1; 2), fmin(1; 2), fmod(7; 4), hypot(3; 4)
{"a": "x", "b": [1, null, infinite]} | [.. | finites], [.. | normals]
[nan] | implode
[[1, 2], {"a": 3}] | .[] as [$a, $b] ?// {$a} | [$a, $b]
[[3]] | .[] as [$a] ?// [$b] | if $a != null then error("x") else [$a, $b] end
[[1, 2], {"a": [3]}, 4] | .[] as [$a, $b] ?// {a: [$c]} ?// $d | [$a, $b, $c, $d]
1 as [$a] ?// {$a} | $a
reduce ([1], {"a": 2}) as [$a] ?// {$a} (0; . + $a), [foreach ([1], {"a": 2}) as [$a] ?// {$a} (0; . + $a)]
([1] as [$a] ?// $a | $a) | if type == "number" then error else . end
$doc, 1, [], [1, [2, []], {}] | [tostream], fromstream(tostream)
[1 | truncate_stream([[0], 1], [[1, 0], 2], [[1, 0]], [[1]])], fromstream(1 | truncate_stream($doc | tostream))
$doc.items | INDEX(.id) as $by | [3, 1, 9] | JOIN($by; tostring), JOIN($by; .[]; tostring), JOIN($by; .[]; tostring; .[1].kind)
"x" | debug, stderr, debug("a", 1)
1, halt, 2
1, ("a" | halt_error), 2
try halt catch 1
["gmtime/0", "range/3", "JOIN/4", "select/1"] - builtins
"a-b.c d" | [match("[\\w-.]+", "[\\d-x]", "[[:alpha:]-.]+", "[^\\s-b]+"; "g").string]
"a1 é." | [match("\\p{Alnum}+", "\\p{Digit}", "[\\p{Punct}a]", "\\p{^Letter}", "\\P{Word}", "\\O\\O"; "g").string]
"bi" | test("(?<n>a)|(?<n>b)"), test("\\i")
"ab" * 500 | [match("(a)b"; "g")] | length, .[-1]
