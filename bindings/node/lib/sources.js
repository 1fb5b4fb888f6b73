// What to read, and how, as a job takes them.
import { isUint8Array } from "node:util/types";
import { HANDLE } from "./core.js";
import { fail, kindOf } from "./errors.js";
import { Message } from "./message.js";
import * as is from "./options.js";
import { MessageType, Schema } from "./schema.js";

export function inputOf(source, takesMessage) {
  // The library would read standard input for "-".
  if (is.isPath(source)) return { name: source === "-" ? "./-" : is.path(source, "a path") };
  if (takesMessage && source instanceof Message) return { name: "", message: source[HANDLE] };
  if (!isUint8Array(source) && !source?.[Symbol.asyncIterator]) {
    fail("type", `expected a path, bytes or a stream, not ${kindOf(source)}`);
  }
  // The name of a file's stream helps detection.
  return { name: typeof source.path === "string" ? source.path : "", stream: source };
}

export function inputsOf(sources, takesMessages) {
  const all = Array.isArray(sources) ? sources : [sources];
  if (!all.length) fail("argument", "no files were given");
  return Array.from(all, (source) => inputOf(source, takesMessages));
}

const isRange = (value) => Array.isArray(value) && value.length === 2;

export const layoutChecks = () => ({
  ...is.LAYOUT,
  limits: is.limits,
  mmap: is.flag,
  noChecksums: is.flag,
  skipCorrupt: is.flag,
  skip: is.count,
  seed: is.count,
  sample: is.that(
    (value) => typeof value === "number" && value > 0 && value <= 1,
    "above 0, and at most 1",
  ),
  byteRange: (value, what) =>
    Array.from(is.that(isRange, "[start, end]")(value, what), (offset) => is.count(offset, what)),
});

export const openChecks = () => ({
  ...layoutChecks(),
  type: (value, what) => (value instanceof MessageType ? value : is.name(value, what)),
  schema: (value, what) => (value instanceof Schema ? value : is.paths(value, what)),
  include: is.paths,
  hints: is.paths,
  noSchema: is.flag,
  dataRoot: is.path,
  allowMissingImports: is.flag,
  ignoreUnknown: is.flag,
});

/** Checked options for a job. A schema that is given as paths is loaded. */
export function readingOf({ type, schema, mmap, ...rest } = {}) {
  const typeName = typeof type === "string" ? type : undefined;
  if (Array.isArray(schema)) {
    const { include, hints, limits, allowMissingImports } = rest;
    schema = Schema.load(schema, { include, hints, limits, allowMissingImports, needed: typeName });
    // A type that is loaded already refuses hints.
    if (!(type instanceof MessageType)) rest.hints = undefined;
    rest.include = undefined;
  }
  return {
    ...rest,
    typeName,
    type: type?.[HANDLE],
    schema: schema?.[HANDLE],
    noMapping: mmap === false,
  };
}
