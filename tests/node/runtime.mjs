// Worker threads and the collector.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { All } from "./support.mjs";

function start(body) {
  const code = `
    const { parentPort } = require("node:worker_threads");
    const { PassThrough } = require("node:stream");
    const pbwalk = require("pbwalk");
    const { All, DELIMITED, ENDLESS } = require("./support.mjs");
    (async () => { ${body} })();`;
  return new Worker(code, { eval: true });
}

// The most that is resident while `make` is called for 1.6 GB, in one turn of the event loop.
function peakMegabytes(make) {
  const data = new Uint8Array(4 << 20).fill(1);
  const before = process.memoryUsage.rss();
  let peak = 0;
  for (let i = 0; i < 400; i++) {
    make(data);
    peak = Math.max(peak, process.memoryUsage.rss() - before);
  }
  return peak >> 20;
}

test("the collector frees large messages in time", () => {
  const bytes = All.new({ data: new Uint8Array(4 << 20) }).serialize();
  const kept = All.new();
  for (const make of [
    () => All.parse(bytes),
    (data) => (All.new().child.data = data),
    (data) => (kept.data = data),
  ]) {
    const peak = peakMegabytes(make);
    assert.ok(peak < 500, `${peak} MB for ${make}`);
  }
});

test("a child outlives its parent and its schema", async () => {
  const body = `
    require("node:v8").setFlagsFromString("--expose-gc");
    const collect = require("node:vm").runInNewContext("gc");
    const make = () => pbwalk.Schema.load("all.proto").message("All").new({ items: [{ sku: "s" }] });
    const items = make().items;
    for (let i = 0; i < 3; i++) { await new Promise(setImmediate); collect(); make(); }
    parentPort.postMessage(items[0].toJson());`;
  assert.deepEqual(await once(start(body), "message"), ['{"sku":"s"}']);
});

test("workers run at once", async () => {
  const body = `
    const results = await pbwalk.records("trees.tfrecord.gz").query("1").toArray();
    parentPort.postMessage(All.new({ i32: results.length }).serialize());`;
  const answers = await Promise.all([1, 2, 3].map(() => once(start(body), "message")));
  assert.deepEqual(
    answers.map(([bytes]) => All.parse(bytes).i32),
    [20, 20, 20],
  );
});

test("a worker can be ended in the middle of its work", async () => {
  const body = `
    const reading = pbwalk.records("trees.tfrecord", { jobs: 2 })[Symbol.asyncIterator]();
    await reading.next();
    All.new().query(ENDLESS).toArray();
    pbwalk.records(new PassThrough(), DELIMITED).toArray();
    pbwalk.records((async function* () {
      for (;;) { yield new Uint8Array(64); await new Promise(setImmediate); }
    })(), DELIMITED).query("empty").toArray();
    setTimeout(() => parentPort.postMessage("busy"), 20);`;
  for (let i = 0; i < 3; i++) {
    const worker = start(body);
    await once(worker, "message");
    assert.equal(await worker.terminate(), 1);
  }
});
