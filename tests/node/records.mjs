import assert from "node:assert/strict";
import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { PassThrough, Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import * as pbwalk from "pbwalk";
import { All, DELIMITED, ENDLESS, failure, record, warningOf } from "./support.mjs";

const TREES = readFileSync("trees.tfrecord");
const numbers = async (records) => (await records.toArray()).map((message) => message.i32);

test("advice names options that work", () => {
  for (const name of ["roots", "roots/app", "roots/lib"]) mkdirSync(name);
  writeFileSync("roots/lib/kind.proto", "enum Kind { B = 2; }");
  writeFileSync("roots/app/a.proto", 'import "kind.proto"; message A { optional Kind kind = 1; }');
  const read = (more) =>
    pbwalk.loads(Uint8Array.of(8, 2), { schema: "roots/app/a.proto", type: "A", ...more });
  assert.throws(read, /include: "roots.lib".* allowMissingImports: true/);
  assert.equal(read({ include: "roots/lib" }).kind.name, "B");
  assert.throws(() => read({ schema: All.schema, type: All, include: "roots" }), /no effect/);
});

test("options are those of the command", async () => {
  const unknown = All.parse(Uint8Array.of(8, 1, 0xf8, 0x7f, 2));
  assert.equal(unknown.toText({ omitUnknown: true }), "i32: 1\n");
  const model = pbwalk.load("mlp_external.onnx");
  const type = ".graph.initializer[0].data_type";
  assert.deepEqual([...model.query(type, {}, { noHints: true })], [1n]);
  model.save("whole.onnx", { inlineData: true });
  const whole = pbwalk.load("whole.onnx");
  assert.equal(whole.graph.initializer[0].externalData.length, 0);
  const rawData = new Uint8Array(2000).fill(7);
  whole.graph.initializer.add({ name: "w", dataType: 2, dims: [2000], rawData });
  whole.save("parts.onnx", { externalData: "parts.data" });
  assert.ok(readFileSync("parts.data").includes(rawData));
});

test("a whole number beyond 2^53 keeps its digits on the way through JSON", () => {
  assert.equal(All.new().edited(".i64 = $n", { n: 2 ** 60 }).i64, 2n ** 60n);
  assert.equal(All.fromDict({ u64: 2 ** 63 }, { json: true }).u64, 2n ** 63n);
  assert.equal(All.fromDict({ d: 1e300 }, { json: true }).d, 1e300);
});

test("leaving an iterator ends its wait for a stream", async () => {
  for (const count of [0, 1]) {
    const stream = new PassThrough();
    const iterator = pbwalk.records(stream, DELIMITED)[Symbol.asyncIterator]();
    if (count) stream.write(record(1));
    if (count) await iterator.next();
    const waiting = iterator.next();
    await setImmediate();
    await iterator.return();
    assert.deepEqual([(await waiting).done, stream.destroyed], [true, true]);
  }
});

test("infer stops at its limit", async () => {
  const infer = (limit) =>
    pbwalk.infer(Uint8Array.of(2, 8, 1, 2, 16, 1), { framing: "delimited", limit });
  assert.match(await infer(), /f2/);
  assert.doesNotMatch(await infer(1), /f2/);
});

test("a file may be called -", async () => {
  writeFileSync("-", Uint8Array.of(8, 5));
  assert.equal(pbwalk.load("-", { type: All }).i32, 5);
  assert.deepEqual(await pbwalk.diff("-", All.new({ i32: 5 })), []);
});

test("a query gives the same on either thread", async () => {
  const message = All.new({ u64: 2n ** 64n - 1n, d: 0.5, data: Uint8Array.of(1), level: 2 });
  const expression = "{u64, d, data, level, list: [null, true, $x]}";
  const x = { big: 2n ** 63n - 1n, text: "é" };
  const expected = [
    { u64: 2n ** 64n - 1n, d: 0.5, data: Uint8Array.of(1), level: All.HIGH, list: [null, true, x] },
  ];
  assert.deepEqual([...message.query(expression, { x })], expected);
  assert.deepEqual(await message.query(expression, { x }).toArray(), expected);
  assert.equal((await message.query("range(100000)").toArray()).at(-1), 99999n);
});

test("queries compile once, edit, and take options", () => {
  const query = new pbwalk.Query(".i32 += $n", All, { variables: { n: 2 } });
  const message = All.new({ i32: 1 });
  assert.deepEqual([query.edit(message).i32, message.i32, message.edited("empty")], [3, 1, null]);
  assert.deepEqual([...message.query(".full_text", {}, { unsetAsDefault: true })], ["none"]);
  assert.deepEqual([...message.query("$ENV.A", {}, { environment: { A: "b" } })], ["b"]);
  assert.deepEqual([...message.query("$m.i32, $nan", { m: message, nan: NaN })], [1n, NaN]);
  assert.throws(() => new pbwalk.Query(".i33", All), { status: "not_found", line: 1 });
  assert.throws(() => message.query("$b", { b: new Uint8Array() }), failure("type", /base64/));
  assert.throws(() => message.query(query, { n: 1 }), failure("argument"));
  assert.throws(
    () => [...message.query(ENDLESS, {}, { limits: { maxSteps: 99 } })],
    /limits\.maxSteps/,
  );
});

test("results come before the error that follows them", async () => {
  const seen = [];
  await assert.rejects(
    async () => {
      for await (const value of All.new().query('1, error("no")')) seen.push(value);
    },
    failure("query", /no/),
  );
  assert.deepEqual(seen, [1n]);
});

test("a long query leaves the loop and the message free, and can be aborted", async () => {
  const message = All.new({ i32: 1 });
  const stopper = new AbortController();
  const endless = message.query(ENDLESS, {}, { signal: stopper.signal }).toArray();
  const short = message.query(".i32").toArray();
  message.i32 = 2;
  assert.deepEqual(await short, [1n]);
  await setImmediate();
  stopper.abort();
  await assert.rejects(endless, { name: "AbortError" });
  await assert.rejects(pbwalk.records("trees.tfrecord", { signal: stopper.signal }).toArray(), {
    name: "AbortError",
  });
});

test("every kind of source gives the same records", async () => {
  const expected = (await pbwalk.records("trees.tfrecord").toArray()).map(String);
  assert.equal(expected.length, 20);
  const pieces = Array.from({ length: TREES.length / 7 + 1 }, (_, i) =>
    TREES.subarray(7 * i, 7 * i + 7),
  );
  for (const jobs of [1, 3]) {
    for (const source of [
      new URL("trees.tfrecord.zlib", import.meta.url),
      TREES,
      createReadStream("trees.tfrecord.gz", { highWaterMark: 100 }),
      Readable.from(pieces),
      new Blob([TREES]).stream(),
    ]) {
      assert.deepEqual((await pbwalk.records(source, { jobs }).toArray()).map(String), expected);
    }
    const both = await pbwalk
      .records([createReadStream("trees.tfrecord"), "trees.tfrecord.gz"], { jobs })
      .open();
    assert.deepEqual([both.type.fullName, both.framing], ["tensorflow.Example", "tfrecord"]);
    assert.equal((await both.query("1").toArray()).length, 40);
  }
});

test("more streams than libuv has threads", async () => {
  const count = () =>
    pbwalk
      .records(createReadStream("trees.tfrecord"))
      .query("[inputs] | length", {}, { nullInput: true })
      .toArray();
  assert.deepEqual(await Promise.all(Array.from({ length: 12 }, count)), Array(12).fill([20n]));
});

test("a live stream's records and results come as they arrive", async () => {
  for (const [read, expected] of [
    [(records) => records, (message) => message.i32],
    [(records) => records.query(".i32"), Number],
  ]) {
    const stream = new PassThrough();
    const iterator = read(pbwalk.records(stream, DELIMITED))[Symbol.asyncIterator]();
    stream.write(record(1).subarray(0, 1));
    for (let i = 1; i < 5; i++) {
      // The rest of one record, and the start of the next.
      stream.write(Uint8Array.of(...record(i).subarray(1), 2));
      assert.equal(expected((await iterator.next()).value), i);
    }
    await iterator.return();
    assert.ok(stream.destroyed);
  }
});

test("closing ends a wait", async () => {
  const records = pbwalk.records(new PassThrough(), DELIMITED);
  const waiting = records.toArray();
  await setImmediate();
  records.close();
  await assert.rejects(waiting, failure("argument", /closed/));
});

test("a stream's own failure reaches the reader", async () => {
  await assert.rejects(pbwalk.records(["trees.tfrecord", createReadStream("absent")]).toArray(), {
    syscall: "open",
  });
  await assert.rejects(
    pbwalk.records(createReadStream("trees.tfrecord", "utf8")).toArray(),
    failure("type", /encoding/),
  );
});

test("damage is an error after the good records, or a warning", async () => {
  const cut = TREES.subarray(0, -1);
  let count = 0;
  await assert.rejects(
    async () => {
      for await (const _ of pbwalk.records(cut)) count++;
    },
    { status: "data", record: 20 },
  );
  assert.equal(count, 19);
  assert.match(
    await warningOf(() => pbwalk.records(cut, { skipCorrupt: true }).toArray()),
    /record 20/,
  );
});

test("records are read once", async () => {
  const records = pbwalk.records(Uint8Array.of(...record(1), ...record(2)), {
    ...DELIMITED,
    skip: 1,
  });
  assert.deepEqual(await numbers(records), [2]);
  await assert.rejects(records.query(".").toArray(), failure("argument", /once/));
  assert.deepEqual(await numbers(pbwalk.records(new Uint8Array(), DELIMITED)), []);
});

test("writing", async () => {
  await pbwalk.writeRecords("copy.tfrecord.gz", pbwalk.records("trees.tfrecord"));
  assert.deepEqual(gunzipSync(readFileSync("copy.tfrecord.gz")), TREES);
  const messages = Array.from({ length: 20000 }, (_, i) => All.new({ i32: i }));
  const lines = messages.map((_, i) => `{"i32":${i}}\n`).join("");
  const file = createWriteStream("many.jsonl");
  await pbwalk.writeRecords(file, messages);
  await pbwalk.writeRecords(file, pbwalk.records(Buffer.from(lines), { type: All }));
  await finished(file.end());
  assert.ok(readFileSync("many.jsonl", "utf8") === lines + lines);
  await pbwalk.writeRecords("part-%d.jsonl", messages.slice(0, 3), { split: 2 });
  assert.equal(readFileSync("part-1.jsonl", "utf8"), '{"i32":2}\n');
  messages[7].save("one.yaml");
  assert.equal(pbwalk.load("one.yaml", { schema: "all.proto", type: "All" }).i32, 7);
  assert.equal(pbwalk.loads("i32: 7", { type: All, format: "text" }).i32, 7);
});

test("a failed write leaves no file", async () => {
  await assert.rejects(pbwalk.writeRecords("bad.tfrecord", [All.new(), {}]), failure("type"));
  await assert.rejects(
    pbwalk.writeRecords("bad.tfrecord", pbwalk.records(TREES.subarray(0, -1))),
    failure("data"),
  );
  assert.ok(!existsSync("bad.tfrecord"));
  const full = new Writable({ write: (chunk, encoding, done) => done(new Error("full")) });
  await assert.rejects(pbwalk.writeRecords(full, [All.new()]), /full/);
});

test("reports take streams and messages", async () => {
  assert.equal(
    (await pbwalk.summary([createReadStream("trees.tfrecord"), TREES], { total: true })).records,
    40,
  );
  assert.deepEqual(
    (await pbwalk.check([TREES, TREES.subarray(0, -1)])).map((each) => each.ok),
    [true, false],
  );
  const differences = await pbwalk.diff(All.new({ i32: 1, d: 1 }), All.new({ i32: 2, d: 1.1 }), {
    tolerance: 0.2,
  });
  assert.deepEqual(
    differences.map((each) => each.path),
    [".i32"],
  );
  await assert.rejects(
    pbwalk.summary(All.new(), { framing: "grpc" }),
    failure("argument", /no effect/),
  );
});
