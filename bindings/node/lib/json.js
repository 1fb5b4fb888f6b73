// JavaScript's values as JSON text. JSON.stringify refuses bigints, and turns NaN and maps into null
// and {}.
import { isUint8Array } from "node:util/types";
import { MapField } from "./containers.js";
import { fail, kindOf } from "./errors.js";
import { Message } from "./message.js";
import { DEEPEST, isPlain } from "./options.js";

export function toJsonText(whole, writeMessage = (message) => message.toJson()) {
  function write(value, depth) {
    if (depth > DEEPEST)
      fail("limit", `objects nest deeper than ${DEEPEST} levels, or in a circle`);
    if (typeof value === "string") return JSON.stringify(value);
    if (Object.is(value, -0)) return "-0.0";
    // Its shortest digits would read as another integer.
    if (Number.isInteger(value) && Math.abs(value) < 2 ** 64) return `${BigInt(value)}`;
    if (value === null || ["boolean", "number", "bigint"].includes(typeof value)) return `${value}`;
    if (value instanceof Message) return writeMessage(value);
    if (isUint8Array(value)) {
      // Either guess would make some comparisons silently false.
      fail("type", "JSON cannot hold bytes; give their base64, or the text where hints show text");
    }
    if (isPlain(value) || value instanceof Map || value instanceof MapField) {
      const members = [...(isPlain(value) ? Object.entries(value) : value)]
        .filter(([, each]) => each !== undefined)
        .map(([key, each]) => `${JSON.stringify(String(key))}:${write(each, depth + 1)}`);
      return `{${members}}`;
    }
    if (value?.[Symbol.iterator]) return `[${Array.from(value, (each) => write(each, depth + 1))}]`;
    if (value?.toJSON) return write(value.toJSON(), depth + 1);
    fail("type", `JSON cannot hold ${kindOf(value)}`);
  }
  return write(whole, 0);
}
