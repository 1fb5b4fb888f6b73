// The jobs in Node.js: peer_node.mjs timed_JOB LIBRARY PEERS_FOLDER DESCRIPTOR_SET TYPE FILE
//
// Prints the answer, and on standard error the CPU time of all threads, from a loaded schema on.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const [job, libraryName, peers, setPath, typeName, path] = process.argv.slice(2);
const require = createRequire(`${peers}/`);
const set = readFileSync(setPath);

async function pbwalk() {
  const { load, records, Schema, writeRecords } = await import("../../bindings/node/lib/index.js");
  const type = Schema.fromDescriptorSet(set).message(typeName);
  const open = () => records(path, { type, framing: "delimited" });
  return {
    async grouped_sum() {
      const query = "reduce inputs as $r ({}; .[$r.service] += $r.request.bytes)";
      const [sums] = await open().query(query, {}, { nullInput: true }).toArray();
      return table(Object.entries(sums));
    },
    to_json: () => load(path, { type }).toJson(),
    to_json_lines: () => writeRecords("/dev/stdout", open(), { format: "json", framing: "lines" }),
    async to_objects() {
      let total = 0;
      for await (const message of open()) total += message.toDict().request.status;
      return `${total}\n`;
    },
  };
}

/** The same jobs for a library that has `decode`, `forEach` of the records, and `print`. */
function peer({ decode, forEach, print, toNumber }) {
  return {
    grouped_sum() {
      const sums = new Map();
      forEach(readFileSync(path), ({ service, request }) => {
        sums.set(service, (sums.get(service) ?? 0) + toNumber(request.bytes));
      });
      return table([...sums]);
    },
    to_json: () => print(decode(readFileSync(path))),
    to_json_lines() {
      let lines = "";
      forEach(readFileSync(path), (message) => {
        lines += `${print(message)}\n`;
        if (lines.length < 1 << 16) return;
        writeFileSync(1, lines);
        lines = "";
      });
      return lines;
    },
    to_objects() {
      let total = 0;
      forEach(readFileSync(path), (message) => (total += message.request.status));
      return `${total}\n`;
    },
  };
}

function protobufJs(isCanonical) {
  const { Reader, Root } = require("protobufjs");
  const protojson = require("protobufjs/ext/protojson.js");
  require("protobufjs/ext/descriptor.js");
  const type = Root.fromDescriptor(set).resolveAll().lookupType(typeName);
  return peer({
    decode: (bytes) => type.decode(bytes),
    forEach(bytes, visit) {
      for (const reader = Reader.create(bytes); reader.pos < reader.len; ) {
        visit(type.decodeDelimited(reader));
      }
    },
    print: isCanonical ? (message) => protojson.toJsonString(type, message) : JSON.stringify,
    toNumber: (value) => value.toNumber(),
  });
}

function protobufEs() {
  const { createFileRegistry, fromBinary, toJsonString } = require("@bufbuild/protobuf");
  const { BinaryReader } = require("@bufbuild/protobuf/wire");
  const { FileDescriptorSetSchema } = require("@bufbuild/protobuf/wkt");
  const type = createFileRegistry(fromBinary(FileDescriptorSetSchema, set)).getMessage(typeName);
  return peer({
    decode: (bytes) => fromBinary(type, bytes),
    forEach(bytes, visit) {
      for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
        visit(fromBinary(type, reader.bytes()));
      }
    },
    print: (message) => toJsonString(type, message),
    toNumber: Number,
  });
}

const table = (pairs) =>
  pairs
    .map(([key, sum]) => `${key}\t${sum}\n`)
    .sort()
    .join("");

const library = await {
  pbwalk,
  "protobuf.js": () => protobufJs(false),
  "protobuf.js ProtoJSON": () => protobufJs(true),
  "protobuf-es": protobufEs,
}[libraryName]();
const start = process.cpuUsage();
const answer = await library[job.replace("timed_", "")]();
const { user, system } = process.cpuUsage(start);
console.error((user + system) / 1e6);
writeFileSync(1, answer ?? "");
