import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import * as pbwalk from "pbwalk";
import { All, failure, schema, warningOf } from "./support.mjs";

test("schemas load from paths, texts and sets", () => {
  const again = pbwalk.Schema.fromDescriptorSet(schema.descriptorSet);
  assert.ok(again.message("All").new() instanceof All);
  assert.ok(!(All.Item.new() instanceof All));
  const own = pbwalk.Schema.fromSource({ "a.proto": '\ufeffsyntax = "proto3";\r\nmessage A {}' });
  assert.deepEqual(
    own.messages.map((type) => type.fullName),
    ["A"],
  );
  assert.equal(
    pbwalk.Schema.load(new URL("all.proto", import.meta.url)).enum("Level").isClosed,
    true,
  );
  assert.throws(() => pbwalk.Schema.fromSource({ "a.proto": "\nmessage {" }), {
    status: "syntax",
    file: "a.proto",
    line: 2,
    column: 9,
  });
  assert.throws(() => schema.message("Al"), failure("not_found", /did you mean/));
});

test("a type tells of its fields, and is one object", () => {
  assert.equal(All.field("child").messageType, All);
  assert.equal(All.schema, schema);
  assert.equal(All.field("fullText"), All.field(8));
  assert.equal(All.fields.length, 22);
  assert.deepEqual(
    All.extensions.map((field) => field.name),
    ["[t.extra]"],
  );
  assert.deepEqual(
    All.oneofs.choice.map((field) => field.name),
    ["left", "right"],
  );
  assert.deepEqual([All.field("by_id").isMap, All.field("numbers").type], [true, "sint64"]);
  assert.equal(All.Item, schema.message("t.All.Item"));
  assert.throws(() => All.field(99), failure("not_found"));
});

test("enums", () => {
  const { Level } = All;
  assert.deepEqual([...Level].map(String), ["LOW", "HIGH", "TOP", "name"]);
  assert.deepEqual(
    [Level.name, Level.fromName("name").number, Level.fromName("TOP").index],
    ["Level", 3, 2],
  );
  assert.deepEqual(
    [Level.forNumber(9), Level.fromValue(9).name, +Level.fromValue(9)],
    [undefined, null, 9],
  );
  for (const level of ["TOP", 2, All.HIGH]) assert.equal(All.new({ level }).level, Level.TOP);
  const foreign = pbwalk.Schema.builtin().enum("onnx.TensorProto.DataType").UINT8;
  assert.throws(() => All.new({ level: foreign }), failure("type"));
  assert.throws(() => All.new({ level: "HIHG" }), failure("not_found", /HIGH/));
});

test("fields have both spellings, and a method hides one", () => {
  const message = All.new({ query: "q", "[t.extra]": 1 });
  assert.deepEqual([message.fullText, message.has("full_text"), message.i64], ["none", false, 0n]);
  message.fullText = "x";
  assert.deepEqual(
    [message.full_text, message.get("query"), message.get("[t.extra]")],
    ["x", "q", 1],
  );
  assert.deepEqual([...message], ["full_text", "query", "[t.extra]"]);
  message.query = "r";
  assert.deepEqual([message.get("query"), typeof message.query], ["r", "function"]);
  assert.throws(() => (message.ful_text = "y"), failure("not_found", /full_text/));
});

test("a value that does not suit changes nothing", () => {
  const message = All.new({ i32: 1, numbers: [1] });
  const circle = {};
  circle.child = circle;
  for (const [name, value, status] of [
    ["i32", 2 ** 31, "range"],
    ["i32", 1.5, "type"],
    ["i32", "1", "type"],
    ["i64", 2 ** 53, "range"],
    ["boxed", 2 ** 53, "range"],
    ["i64", 2n ** 63n, "range"],
    ["u64", 2n ** 64n, "range"],
    ["u64", -1n, "range"],
    ["data", "text", "type"],
    ["data", new Float32Array(1), "type"],
    ["full_text", "\ud800", "data"],
    ["numbers", [2, "3"], "type"],
    ["numbers", [2, undefined], "type"],
    ["numbers", "12", "type"],
    ["counts", [], "type"],
    ["child", All.Item.new(), "type"],
    ["child", circle, "limit"],
    ["at", new Date(NaN), "range"],
  ]) {
    assert.throws(() => message.set(name, value), failure(status), name);
  }
  assert.deepEqual(message.toDict(), { i32: 1, numbers: [1n] });
});

test("zeros keep their sign only where there is one", () => {
  assert.deepEqual(All.new({ i32: -0, d: -0, f: 2 ** 60 }).toDict(), { i32: 0, d: -0, f: 2 ** 60 });
});

test("a string that is not UTF-8 stays bytes", () => {
  const message = All.parse(Uint8Array.of(0x42, 1, 0xff));
  assert.deepEqual(message.fullText, Uint8Array.of(0xff));
  assert.deepEqual(message.toDict(), { full_text: Uint8Array.of(0xff) });
  assert.equal(All.new({ fullText: "\ufffd\0" }).fullText, "\ufffd\0");
});

test("submessages are live, and what is assigned is copied", () => {
  const message = All.new();
  message.child.child.i32 = 1;
  const other = All.new({ child: message.child });
  message.child.child.i32 = 2;
  assert.deepEqual([other.child.child.i32, message.child.child.i32], [1, 2]);
  message.child = null;
  assert.equal(message.byteSize(), 0);
  const bytes = Uint8Array.of(8, 1);
  const parsed = All.parse(bytes, { lazy: true });
  bytes[1] = 2;
  assert.equal(parsed.i32, 1);
});

test("a list does what an array does", () => {
  const [list, array] = [All.new({ numbers: [3, 1, 2] }).numbers, [3n, 1n, 2n]];
  const plain = (value) => (value instanceof pbwalk.Repeated ? [...value] : value);
  for (const action of [
    (a) => a.push(9n, 8n),
    (a) => a.unshift(7n),
    (a) => [a[0], a[99], a.at(-1), a.at(-99), 1 in a, 99 in a, a.length],
    (a) => a.sort((x, y) => Number(x - y)),
    (a) => a.reverse(),
    (a) => a.splice(-3, 1, 4n, 5n),
    (a) => a.map((x) => x * 2n).filter((x) => x > 4n),
    (a) => [a.includes(4n), a.indexOf(5n), a.join(), [0].concat(a), a.slice(1, 3)],
    (a) => [(a[1] = 6n), (a[a.length] = 0n)],
    (a) => [a.pop(), a.shift(), a.splice(), a.splice(4)],
    (a) => a.fill(1n, 2),
    (a) => (a.length = 0),
    (a) => [a.pop(), a.shift()],
  ]) {
    assert.deepEqual(plain(action(list)), action(array), String(action));
    assert.deepEqual([...list], array, String(action));
  }
  assert.throws(() => (list[1] = 1), failure("range"));
});

test("messages that move in a list stay part of it", () => {
  const message = All.new({ items: [{ count: 2 }, { count: 1 }] });
  const first = message.items[0];
  message.items.sort((a, b) => a.count - b.count);
  first.sku = "moved";
  message.items.add().count = 3;
  assert.deepEqual(message.toDict().items, [
    { count: 1 },
    { sku: "moved", count: 2 },
    { count: 3 },
  ]);
});

test("maps", () => {
  const message = All.new({
    counts: new Map([
      ["b", 2],
      ["__proto__", 1],
    ]),
  });
  assert.deepEqual(
    [...message.counts],
    [
      ["__proto__", 1],
      ["b", 2],
    ],
  );
  assert.deepEqual(Object.keys(message.toDict().counts), ["__proto__", "b"]);
  message.byId.set(-5, { sku: "x" }).get(-5n).count = 1;
  assert.deepEqual([...message.byId.keys()], [-5n]);
  assert.deepEqual(
    [message.byId.get(-5).count, message.byId.get(1), message.byId.size],
    [1, undefined, 1],
  );
  assert.deepEqual([message.counts.delete("b"), message.counts.delete("b")], [true, false]);
  assert.throws(() => (message.counts.c = 1), TypeError);
});

test("oneofs, merging, Any and required fields", () => {
  const message = All.new({ left: "l" });
  message.merge({ right: 1 });
  message.merge(Uint8Array.of(8, 5));
  assert.deepEqual([message.which("choice"), message.i32], ["right", 5]);
  message.clear("choice");
  assert.equal(message.which("choice"), undefined);
  message.any.pack(All.Item.new({ sku: "s" }));
  assert.equal(message.any.unpack().sku, "s");
  assert.throws(() => message.any.unpack(All), failure("type"));
  assert.equal(message.copy().contentHash(), message.contentHash());
  message.clear();
  assert.ok(message.equals(All.new()));
  const strict = schema.message("Strict").new();
  assert.deepEqual(
    [strict.missingFields(), strict.serialize({ partial: true })],
    [[".id"], new Uint8Array()],
  );
  assert.throws(() => strict.serialize(), failure("incomplete"));
});

test("losses are told", async () => {
  const message = All.parse(Uint8Array.of(0xf8, 0x01, 1));
  assert.deepEqual(message.unknownFields(), Uint8Array.of(0xf8, 0x01, 1));
  assert.match(await warningOf(() => message.toJson()), /unknown field/);
  assert.match(await warningOf(() => message.toDict()), /unknown field/);
  assert.match(await warningOf(() => message.save("lossy.json")), /unknown field/);
});

test("damage has a position, however it is met", () => {
  const bytes = Uint8Array.of(8, 1, 0x6a, 2, 0x0a, 5);
  assert.throws(() => All.parse(bytes), { status: "data", offset: 6 });
  const lazy = All.parse(bytes, { lazy: true });
  assert.throws(() => lazy.toDict(), { status: "data", offset: 6 });
  assert.throws(() => lazy.items[0].sku, { status: "data", offset: 6 });
  assert.match(inspect(lazy), /cannot be read/);
  assert.throws(() => pbwalk.load("absent.onnx"), { status: "io", code: "ENOENT" });
});

test("advice works when it is followed", () => {
  assert.throws(() => All.parseJson('{"x": 1}'), /ignoreUnknown: true/);
  assert.equal(All.parseJson('{"x": 1}', { ignoreUnknown: true }).byteSize(), 0);
  const deep = "child {".repeat(1000) + "}".repeat(1000);
  assert.throws(() => All.parseText(deep), /limits\.maxDepth/);
  const message = All.parseText(deep, { limits: { maxDepth: 1024 } });
  assert.equal(message.toJson(), JSON.stringify(message.toDict()));
  assert.ok(All.new(message.toDict()).equals(message));
});

test("wrong options and arguments are refused", () => {
  const message = All.new();
  assert.throws(() => message.toJson({ schema_names: true }), failure("argument", /schemaNames/));
  assert.throws(() => message.toDict({ defaults: true }), failure("argument", /no effect/));
  assert.throws(() => pbwalk.load("x", { framing: "tf" }), failure("argument", /tfrecord/));
  assert.throws(() => pbwalk.load("mlp_external.onnx\0"), failure("argument"));
  assert.throws(() => All.parse("text"), failure("argument"));
  assert.throws(() => new message.constructor({ i32: 1 }), failure("type"));
  assert.throws(() => Object.getPrototypeOf(message).toJson(), failure("type"));
  assert.throws(() => new pbwalk.Schema(), failure("type"));
});

test("a deep comparison never takes different content for equal", () => {
  const [a, b] = [1, 2].map((n) => All.new({ numbers: [n], counts: { n } }));
  assert.notDeepEqual(a, b);
  assert.notDeepEqual(a.numbers, b.numbers);
  assert.notDeepEqual(a.counts, b.counts);
});

test("hints", () => {
  const type = pbwalk.load("mlp_external.onnx").graph.input[0].type.tensorType;
  assert.deepEqual([type.elemType, type.withHints().elemType.name], [1, "FLOAT"]);
});

test("a message shows its fields", () => {
  const message = All.new({ i64: 1, level: 2, items: [{ sku: "s" }] });
  const shown = "t.All { i64: 1n, level: [Level.HIGH: 2], items: [ t.All.Item { sku: 's' } ] }";
  assert.equal(inspect(message, { breakLength: 99 }), shown);
  assert.equal(JSON.stringify([message]), '[{"i64":"1","level":"HIGH","items":[{"sku":"s"}]}]');
});

test("the declarations name what there is", () => {
  const text = readFileSync("node_modules/pbwalk/lib/index.d.ts", "utf8");
  const found = (pattern, where) =>
    [...new Set(Array.from(where.matchAll(pattern), (m) => m[1]))].sort();
  assert.deepEqual(found(/^export (?:class|function|const) (\w+)/gm, text), Object.keys(pbwalk));
  const message = All.new();
  const query = new pbwalk.Query(".");
  const samples = [
    schema,
    All,
    All.Level,
    All.LOW,
    message,
    message.items,
    message.counts,
    query,
    pbwalk.records("x"),
  ];
  for (const [, name, body] of text.matchAll(/^export class (?!PbwalkError)(\w+).*\n([^]*?)^}/gm)) {
    const sample = samples.find((each) => each instanceof pbwalk[name]);
    const declared = found(/^  (?:readonly )?(\w+)[(<:]/gm, body);
    assert.deepEqual(
      declared.filter((member) => !(member in sample)),
      [],
      name,
    );
    const own = Object.getOwnPropertyNames(pbwalk[name].prototype);
    const isKnown = (member) => declared.includes(member) || member in [];
    assert.deepEqual(
      own.filter((member) => !isKnown(member)),
      [],
      name,
    );
  }
  for (const option of ["Format", "Framing", "Compression"]) {
    const declared = found(/"(\w+)"/g, text.match(new RegExp(`type ${option} =[^;]*`))[0]);
    assert.throws(
      () => pbwalk.load("x", { [option.toLowerCase()]: "" }),
      (error) =>
        String(
          error.message
            .match(/one of (.*), not/)[1]
            .split(", ")
            .sort(),
        ) === String(declared),
    );
  }
});
