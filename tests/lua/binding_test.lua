-- lua binding_test.lua CASE, in the folder of the samples.
local pbwalk = require "pbwalk"

local schema = pbwalk.Schema.from_source {
  ["colour.proto"] = [[syntax = "proto3"; enum Colour { RED = 0; GREEN = 1; }]],
  ["all.proto"] = [[
    syntax = "proto3";
    import "colour.proto";
    import "google/protobuf/any.proto";
    message All {
      int32 small = 1; uint64 large = 2; double real = 3; bool flag = 4;
      string text = 5; bytes data = 6; Colour colour = 7; All child = 8;
      repeated int32 numbers = 9; repeated All children = 10;
      map<string, All> named = 11; map<int32, string> numbered = 12;
      oneof choice { string left = 13; int32 right = 14; }
      string query = 15; google.protobuf.Any any = 16;
    }]],
}
local All = schema:message("All")

local function same(actual, expected)
  if actual ~= expected then error(("got %s, not %s"):format(actual, expected), 2) end
end

local function fails(words, action)
  local ok, failure = pcall(action)
  if ok or not tostring(failure):find(words, 1, true) then error("got " .. tostring(failure), 2) end
  return failure
end

local function collect(...)
  local all = {}
  for item in ... do all[#all + 1] = item end
  return all
end

local cases = {}

function cases.scalars()
  local m = All:new { small = 3.0, large = -1, real = 2, flag = true, text = "é", data = "\0\255" }
  same(m:serialize(), "\8\3\16" .. ("\255"):rep(9) .. "\1\25" .. string.pack("<d", 2) ..
    "\32\1\42\2é\50\2\0\255")
  same(math.type(m.small), "integer")
  same(m.large, -1)
  same(m.data, "\0\255")
  same(m.colour, "RED")
  m.colour = 7
  same(m.colour, 7)
  m.text = nil
  same(m:has("text"), false)
  m.query = "hidden"
  same(m:get("query"), "hidden")
end

function cases.bad_values_change_nothing()
  local m = All:new { numbers = { 1 } }
  same(fails("out of range", function() m.small = 1 << 31 end).status, "range")
  same(fails("takes int32, not a float", function() m.small = 1.5 end).status, "type")
  fails("takes int32, not a string", function() m.small = "1" end)
  fails("takes UTF-8", function() m.text = "\255" end)
  fails('did you mean "GREEN"', function() m.colour = "GREN" end)
  fails("takes int32", function() m.numbers = { 2, "x" } end)
  fails("not null", function() m.numbers = { a = 1 } end)
  fails("takes a table", function() m.numbers = 2 end)
  fails("cannot take a function", function() m.child = print end)
  fails("position 3 is out of range", function() m.numbers[3] = 1 end)
  fails("zero byte", function() return m["small\0x"] end)
  local loop = {}
  loop.child = loop
  fails("nested deeper than 256", function() m.child = loop end)
  same(m:serialize(), "\74\1\1")
end

function cases.lists()
  local m = All:new { numbers = { 3, 1 } }
  table.insert(m.numbers, 2)
  table.insert(m.numbers, 1, 9)
  table.sort(m.numbers)
  same(table.concat(m.numbers, " "), "1 2 3 9")
  same(table.remove(m.numbers, 2), 2)
  m.numbers:remove(1)
  same(table.concat(All:new { numbers = m.numbers }.numbers, " "), "3 9")
  same(m.numbers[0], nil)
  same(m.numbers[3], nil)
  m.children:add().text = "first"
  m.children:add { small = 2 }
  same(m.children[1].text .. #m.children, "first2")
end

function cases.maps_and_oneofs()
  local m = All:new { numbered = { [2] = "b", [-1] = "a" }, left = "l" }
  m.numbered[7] = "c"
  m.numbered[2] = nil
  m.named.key = { small = 1 }
  m.named.key.small = 5
  same(m.named.other, nil)
  m.right = 0
  same(m:which("choice"), "right")
  same(m:to_json(), '{"named":{"key":{"small":5}},"numbered":{"-1":"a","7":"c"},"right":0}')
  same(table.concat(collect(pairs(m.numbered)), " "), "-1 7")
  same(table.concat(collect(pairs(m)), " "), "named numbered right")
  m:clear("choice")
  same(m:which("choice"), nil)
end

function cases.whole_messages()
  local m = All:parse_text("small: 1 numbers: 1")
  local copy = m:copy()
  m:merge(All:parse_json('{"numbers": [2]}'))
  same(All:parse_yaml("text: no"):to_yaml(), 'text: "no"\n')
  same(All:parse_yaml("text: é"):to_text { readable = true }, 'text: "é"\n')
  m:merge("\8\2\152\6\1")
  m:merge { flag = true }
  same(tostring(m), "small: 2\nflag: true\nnumbers: 1\nnumbers: 2\n99: 1\n")
  same(m:unknown_fields(), "\152\6\1")
  same(copy, All:new { small = 1, numbers = { 1 } })
  m.any:pack(copy)
  same(m.any:unpack(), copy)
  same(m:descriptor(), All)
  same(m == schema, false)
end

function cases.descriptors_and_enums()
  local field = All.fields[7]
  same(field.name .. field.number .. field.type, "colour7enum")
  same(field.enum, schema:enum("Colour"))
  same(#field.enum.values, 2)
  same(field.enum:from_name("GREEN").index, 2)
  same(field.enum:from_name("green"), nil)
  same(field.enum:for_number(1 << 32), nil)
  same(field.enum:from_value(-5).number, -5)
end

function cases.queries()
  local m = All:new { numbers = { 1, 2, 3 }, children = { { text = "a" } } }
  local results = collect(m:query("{sum: (.numbers | add), list: [null, $x]}, .children[0], .child",
    { x = 0.1 + 0.2 }))
  same(results[1].sum, 6)
  same(results[1].list[1], pbwalk.null)
  same(results[1].list[2], 0.1 + 0.2)
  same(results[2].text, "a")
  same(results[3], pbwalk.null)
  same(m:edited(".text = $text", { text = "new" }).text, "new")
  same(m.text, "")
  same(fails('did you mean "small"', function() m:query(" .smal") end).line, 1)
end

function cases.files_and_hints()
  same(#collect(pbwalk.records("trees.tfrecord.gz", { type = "tensorflow.Example" })), 20)
  local graph = pbwalk.load("convnet.meta"):with_hints()
  local variables = graph.collection_def.trainable_variables.bytes_list.value
  same(variables[1].variable_name, "conv1/weights:0")
  same(fails("absent.onnx", function() pbwalk.load("absent.onnx") end).status, "io")
end

function cases.errors_have_positions()
  local failure = fails("field 1", function() All:parse("\82\0\82\1\15") end)
  same(failure.path .. failure.offset, ".children[1]4")
  failure = fails("x.proto:2:", function() pbwalk.Schema.from_source { ["x.proto"] = "\nmessage {" } end)
  same(failure.line, 2)
end

function cases.objects_go_in_any_order()
  local node = pbwalk.load("control_flow.onnx").graph.node[1]
  local inputs, op_type = node.input, node.op_type
  collectgarbage()
  same(node.op_type, op_type)
  do local closed <close> = node end
  fails("closed", function() return node.op_type end)
  collectgarbage()
  same(type(inputs[1]), "string")
end

local function scratch(name, content)
  local path = os.getenv("SCRATCH") .. "/" .. name
  if content then assert(io.open(path, "wb")):write(content):close() end
  return path
end

local function content_of(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function cases.options_are_checked()
  local function load(options) return function() pbwalk.load("control_flow.onnx", options) end end
  fails('no option "tpye"', load { tpye = "x" })
  fails('no option "depth"', load { limits = { depth = 1 } })
  fails('format must be one of auto, binary, json, text, hex, base64, yaml, not "xml"', load { format = "xml" })
  fails("must be a name or a type", load { type = 1 })
  fails("must be an integer from 0 up", load { limits = { max_depth = -1 } })
  fails("must be a table", load "json")
  fails("takes no more hints", load { schema = schema, hints = "x" })
  fails('no option "indnet"', function() All:new():to_json { indnet = 2 } end)
  fails('no option "lasy"', function() All:parse("", { lasy = true }) end)
  load { mmap = false, compression = "none" } ()
end

function cases.limits()
  local function status(action) return fails("", action).status end
  local shallow = { limits = { max_depth = 2 } }
  same(status(function() pbwalk.load("control_flow.onnx", shallow):to_text() end), "limit")
  same(status(function() All:parse_text("child { child { child {} } }", shallow) end), "limit")
  local m = All:new()
  same(status(function() m:query("[range(999)]", nil, { limits = { max_steps = 9 } })() end), "limit")
  same(status(m:query("reduce range(300000) as $i (0; [.])")), "limit")
end

function cases.a_schema_file_with_hints()
  local proto = scratch("t.proto", 'syntax = "proto3"; enum E { A = 0; B = 1; } message T { int32 e = 1; }')
  local hints = scratch("t.hints", 'format_version: 1 field { name: "T.e" enum: "E" }')
  same(pbwalk.loads("\8\1", { schema = proto, type = "T", hints = hints }):with_hints().e, "B")
  local T = pbwalk.Schema.load(proto, { hints = { hints } }):message("T")
  same(T:parse("\8\1"):with_hints().e, "B")
end

function cases.files_share_the_builtin_schemas()
  same(pbwalk.load("control_flow.onnx"):descriptor(), pbwalk.load("mlp_external.onnx"):descriptor())
end

function cases.writing_follows_the_name()
  local m = All:new { small = 1 }
  m:save(scratch("m"))
  same(content_of(scratch("m")), "\8\1")
  pbwalk.write_records(scratch("m.jsonl"), { m, m })
  same(content_of(scratch("m.jsonl")), '{"small":1}\n{"small":1}\n')
  pbwalk.write_records(scratch("trees"), pbwalk.records("trees.tfrecord.gz"))
  same(content_of(scratch("trees")), content_of("trees.tfrecord"))
  local other = pbwalk.load("control_flow.onnx")
  fails("record 2 is of type", function() pbwalk.write_records(scratch("m"), { m, other }) end)
  fails("not a message", function() pbwalk.write_records(scratch("m"), { 1 }) end)
  same(content_of(scratch("m")), "\8\1")
end

function cases.records_are_divided_and_sampled()
  local function count(path, options)
    local n = 0
    for _ in pbwalk.records(path, options) do n = n + 1 end
    return n
  end
  local trees = "trees.tfrecord"
  same(count(trees, { skip = 17 }), 3)
  same(count(trees, { byte_range = { 0, 1 } }), 1)
  same(count(trees, { byte_range = { 1, 1 << 40 } }), 19)
  local some = count(trees, { sample = 0.5, seed = 3 })
  same(some > 0 and some < 20, true)
  fails("above 0", function() count(trees, { sample = 0 }) end)
  fails("{start, end}", function() count(trees, { byte_range = 5 }) end)
  pbwalk.write_records(scratch("part-%d.tfrecord"), pbwalk.records(trees), { split = 15 })
  same(count(scratch("part-1.tfrecord")), 5)
end

function cases.wrappers_are_read_and_written()
  local m = All:new { small = 1 }
  pbwalk.write_records(scratch("topic"), { m, m }, { format = "hex", envelope = "confluent:7" })
  same(content_of(scratch("topic")), ("0000000007000801\n"):rep(2))
  local options = { schema = schema, format = "hex", framing = "lines", envelope = "confluent" }
  same(pbwalk.records(scratch("topic"), options)().small, 1)
  same(pbwalk.loads("ab\8\2", { type = All, envelope = 2 }).small, 2)
  fails('format = "hex"', function() pbwalk.loads("0801\n", { type = All }) end)
end

function cases.a_schema_is_inferred()
  local path = scratch("blob", "\8\5\18\5\n\3oak")
  same(pbwalk.load(path, { no_schema = true }).f2.f1, "oak")
  local Root = pbwalk.Schema.from_source { ["guess.proto"] = pbwalk.infer(path) }:message("Root")
  same(pbwalk.load(path, { type = Root }).f1, 5)
end

function cases.a_message_is_not_saved_over_its_schema()
  local path = scratch("own.proto", "message Own {}")
  local m = pbwalk.loads("", { schema = path, type = "Own" })
  fails("would destroy it", function() m:save(path) end)
  same(content_of(path), "message Own {}")
end

function cases.a_model_is_not_saved_over_its_own_weights()
  local weights = scratch("mlp_external.onnx.data", content_of("mlp_external.onnx.data"))
  local model = pbwalk.load(scratch("mlp_external.onnx", content_of("mlp_external.onnx")))
  same(fails("", function() model:save(weights) end).status, "argument")
  same(content_of(weights), content_of("mlp_external.onnx.data"))
end

function cases.values_that_the_module_gave_go_back_in()
  local m = All:new { small = 1, large = math.mininteger, numbered = { "a" } }
  m.colour = schema:enum("Colour"):from_name("GREEN")
  same(m.colour, "GREEN")
  local foreign = pbwalk.Schema.builtin("onnx"):enum("Version").values[2]
  fails("Version", function() m.colour = foreign end)
  m.small, m.numbered[1] = pbwalk.null, pbwalk.null
  same(m.small + #m.numbered, 0)
  same(table.remove(m.numbers), nil)
  same(m:query(".large == ($n | tonumber)", { n = ("%u"):format(m.large) })(), true)
end

function cases.messages_follow_the_table_library_as_tables_do()
  local function rearrange(m)
    local held = table.move(m.children, 1, #m.children, 1, {})
    m.children = m.children
    table.sort(m.children, function(a, b) return a.small * 7 % 20 < b.small * 7 % 20 end)
    table.insert(m.children, 2, { small = 50 })
    table.remove(m.children, 5)
    m.children[1], m.children[9] = m.children[9], m.children[1]
    local child = m.child
    m.child = m.child
    child.small = 99
    for _, each in ipairs(held) do each.small = each.small + 100 end
    local numbers = { m.child.small }
    for _, each in ipairs(m.children) do numbers[#numbers + 1] = each.small end
    return table.concat(numbers, " ")
  end
  local model = { child = {}, children = {} }
  for i = 1, 20 do model.children[i] = { small = i } end
  local ours = All:parse(All:new(model):serialize())
  same(rearrange(ours), rearrange(model))
end

function cases.records_are_read_on_threads_in_order()
  local Version = pbwalk.loads("{}", { type = "VersionDef" })
  local count = 0
  pbwalk.write_records(scratch("many.jsonl"), function()
    count = count + 1
    Version.producer = count
    return count <= 50000 and Version or nil
  end)
  count = 0
  for each in pbwalk.records(scratch("many.jsonl"), { type = "VersionDef", jobs = 3 }) do
    count = count + 1
    same(each.producer, count)
  end
  same(count, 50000)
end

function cases.a_query_takes_the_options_of_the_command()
  local m = All:new({})
  same(m:query(".small", nil, { unset_as_default = true })(), 0)
  same(m:query("$ENV.A", nil, { environment = { A = "b" } })(), "b")
  fails("environment", function() m:query("$ENV") end)
end

function cases.reports_are_tables()
  local shards = { "trees.tfrecord", "trees.tfrecord.gz" }
  same(pbwalk.summary("trees.tfrecord", { limit = 7 }).records, 7)
  same(pbwalk.summary(shards)[2].file, "trees.tfrecord.gz")
  same(pbwalk.summary(shards, { total = true }).records, 40)
  local verdict = pbwalk.check("trees.tfrecord")
  same(verdict.ok and #verdict.faults == 0 and verdict.unknown == nil and verdict.records, 20)
  local odd = All:parse("\xf8\x07\x01")
  same(pbwalk.check(odd).unknown.number, 127)
  same(pbwalk.check(odd, { strict = true }).ok, false)
  same(pbwalk.size(All:new { text = "abc" }, { depth = 1 }).tree.children[1].bytes, 5)
  fails("no option", function() pbwalk.size("trees.tfrecord", { strict = true }) end)
  fails("absent", function() pbwalk.check("absent") end)
end

function cases.messages_and_schemas_are_compared()
  local a, b = All:new { small = 1, real = 1 }, All:new { small = 2, real = 1.25 }
  local differences = pbwalk.diff(a, b, { tolerance = 0.5 })
  same(#differences == 1 and differences[1].path .. differences[1].new, ".small2")
  same(#pbwalk.diff(a, b, { ignore = { "small", "real" } }), 0)
  same(#pbwalk.diff("trees.tfrecord", "trees.tfrecord.gz"), 0)
  local models = { "control_flow.onnx", "low_precision.onnx" }
  assert(#pbwalk.diff(models[1], models[2], { summary = true }) > #pbwalk.diff(models[1], models[2]))
  local function revision(field)
    return pbwalk.Schema.from_source { ["a.proto"] = 'syntax = "proto3"; message A {' .. field .. "}" }
  end
  local old, new = revision("int32 x = 1;"), revision("int32 y = 1;")
  same(table.concat(pbwalk.compat(old, new)[1].breaks, " "), "json text")
  same(#pbwalk.compat(old, new, { fail_on = "wire", breaking_only = true }), 0)
  same(#pbwalk.compat("orders.proto", "orders.proto"), 0)
end

function cases.symbols_are_described()
  same(pbwalk.describe("All.left", { schema = schema }).oneof, "choice")
  same(pbwalk.describe(All).fields[2].type, "uint64")
  same(pbwalk.describe("onnx.TensorProto.float_data").options.packed, true)
  same(pbwalk.describe(nil, { schema = "orders.proto" })[1].kind, "file")
end

local function peak_megabytes()
  local status <close> = io.open("/proc/self/status")
  return status:read("a"):match("VmHWM:%s*(%d+)") / 1024
end

function cases.the_collector_hears_of_native_memory()
  local text = ("x"):rep(1 << 20)
  local wire = All:new { text = text }:serialize()
  local ballast = {} -- So that the boxes alone would never start a cycle.
  for i = 1, 20000 do ballast[i] = {} end
  local before = peak_megabytes()
  for _ = 1, 200 do All:parse(wire) end
  for _ = 1, 200 do All:new {}.text = text end
  assert(peak_megabytes() - before < 60)
end

function cases.a_loop_that_replaces_a_field_is_bounded()
  local message, text = All:new { child = {} }, ("x"):rep(100000)
  local child, before = message.child, peak_megabytes()
  for i = 1, 2000 do message.text, child.small = text, i end
  assert(peak_megabytes() - before < 20)
  same(message.child.small, 2000)
end

function cases.a_wrapper_takes_its_value()
  local source = [[syntax = "proto3"; import "google/protobuf/wrappers.proto";
    message W { google.protobuf.BytesValue data = 1; google.protobuf.UInt64Value large = 2; }]]
  local W = pbwalk.Schema.from_source { ["w.proto"] = source }:message("W")
  same(W:new { data = "\xff", large = -1 }:to_json(), '{"data":"/w==","large":"18446744073709551615"}')
end

local function scratch(name, content)
  local path = os.getenv("SCRATCH") .. "/" .. name
  if content then assert(io.open(path, "wb")):write(content):close() end
  return path
end

function cases.advice_names_options_that_work()
  os.execute("mkdir " .. scratch "app" .. " " .. scratch "lib")
  scratch("lib/kind.proto", "enum Kind { B = 2; }")
  local proto = scratch("app/a.proto", 'import "kind.proto"; message A { optional Kind kind = 1; }')
  local options = { schema = proto, type = "A" }
  fails("include = ", function() pbwalk.loads("\8\2", options) end)
  options.include = scratch "lib"
  same(pbwalk.loads("\8\2", options).kind, "B")
  options.schema = schema
  options.type = "All"
  fails("the option include has no effect", function() pbwalk.loads("\8\2", options) end)
  fails("limits.max_depth", function() All:parse("\66\4\66\2\66\0", { limits = { max_depth = 1 } }) end)
end

function cases.options_are_those_of_the_command()
  same(All:parse("\8\1\248\1\2"):to_text { omit_unknown = true }, "small: 1\n")
  for _, name in ipairs { "mlp_external.onnx", "mlp_external.onnx.data" } do
    scratch(name, io.open(name, "rb"):read "a")
  end
  local model, type = pbwalk.load(scratch "mlp_external.onnx"), ".graph.initializer[0].data_type"
  same(model:query(type, nil, { no_hints = true })(), 1)
  model:save(scratch "whole.onnx", { inline_data = true })
  local whole = pbwalk.load(scratch "whole.onnx")
  same(#whole.graph.initializer[1].external_data, 0)
  whole.graph.initializer:add { name = "w", data_type = 2, dims = { 2000 }, raw_data = ("x"):rep(2000) }
  whole:save(scratch "parts.onnx", { external_data = "parts.data" })
  assert(io.open(scratch "parts.data"):read "a":find(("x"):rep(2000)))
end

function cases.a_message_takes_no_options_of_files()
  fails("framing has no effect", function() pbwalk.check(All:new {}, { framing = "grpc" }) end)
end

function cases.infer_stops_at_its_limit()
  local path = scratch("two.bin", "\2\8\1\2\16\1")
  assert(pbwalk.infer(path, { framing = "delimited" }):find "f2")
  assert(not pbwalk.infer(path, { framing = "delimited", limit = 1 }):find "f2")
end

function cases.diff_reads_a_file_as_the_type_of_a_message()
  same(#pbwalk.diff(All:new { small = 1 }, scratch("one.bin", "\8\1")), 0)
end

cases[arg[1]]()
print("passed")
