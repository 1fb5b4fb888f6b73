// The values of fields, both ways. The library checks their types and ranges.
import { isUtf8 } from "node:buffer";
import { isDate, isUint8Array } from "node:util/types";
import { MapField } from "./containers.js";
import { core, HANDLE } from "./core.js";
import { fail, kindOf } from "./errors.js";
import { Message } from "./message.js";
import { DEEPEST, isPlain, text } from "./options.js";
import { EnumValue, wrap } from "./schema.js";

/** One value of a field; `key` is the index or the key, if it is repeated. */
export function read(handle, field, key) {
  const value = core.get(handle, field.number, key);
  const own = field.isMap ? field.messageType.field(2) : field;
  if (value === undefined) return value;
  if (own.enum) return own.enum.fromValue(value);
  if (own.messageType) return wrap(own.messageType, value);
  if (typeof value !== "string" || !value.includes("\ufffd")) return value;
  const bytes = core.get(handle, field.number, key, true);
  return isUtf8(bytes) ? value : bytes;
}

const isInteger = (field) => /int|fixed/.test(field.type);
const isWrapper = (type) => /^google\.protobuf\.\w+Value$/.test(type?.fullName);

function fromNumber(field, value) {
  if (!isInteger(isWrapper(field.messageType) ? field.messageType.field(1) : field)) return value;
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    fail("range", `field "${field.fullName}" takes ${value} only as a bigint: it may be rounded`);
  }
  return value + 0; // Without the sign of a zero.
}

/** What the addon takes for one value of the field. */
export function convert(field, value, depth = 0) {
  const type = field.messageType;
  if (typeof value === "string") return value.isWellFormed() ? value : text(value, field.fullName);
  if (typeof value === "number") {
    return Number.isSafeInteger(value) && value !== 0 ? value : fromNumber(field, value);
  }
  if (typeof value === "bigint" && (value < -(2n ** 63n) || value >= 2n ** 64n)) {
    fail("range", `field "${field.fullName}" cannot take ${value}, which has more than 64 bits`);
  }
  if (value === null || typeof value === "boolean" || typeof value === "bigint") return value;
  if (isUint8Array(value)) return value;
  if (value instanceof Message) return value[HANDLE];
  if (type && isPlain(value)) return build(type, value, depth + 1);
  if (isDate(value) && type?.fullName === "google.protobuf.Timestamp") {
    if (Number.isNaN(value.getTime())) fail("range", `field "${field.fullName}": invalid Date`);
    return type.parseJson(JSON.stringify(value))[HANDLE];
  }
  if (value instanceof EnumValue && !type) {
    if (!field.enum || field.enum.fullName === value.enum.fullName) return value.number;
    fail("type", `field "${field.fullName}" cannot take a value of ${value.enum.fullName}`);
  }
  fail("type", `field "${field.fullName}" cannot take ${kindOf(value)}`);
}

/** Likewise for a map's key, which an object can only have as a string. */
export function convertKey(map, key) {
  const field = map.messageType.field(1);
  if (typeof key === "string" && field.type !== "string") {
    if (/^-?\d+$/.test(key)) return convert(field, BigInt(key));
    if (key === "true" || key === "false") return key === "true";
  }
  return convert(field, key);
}

export function assign(handle, field, value, depth = 0) {
  if (value === null || value === undefined) return core.clearField(handle, field.number);
  if (field.isList) {
    if (typeof value !== "object" || !value[Symbol.iterator] || value instanceof Message) {
      fail("type", `field "${field.fullName}" takes an array, not ${kindOf(value)}`);
    }
    const values = Array.from(value, (each) => convert(field, each, depth));
    return core.splice(handle, field.number, 0, Number.MAX_SAFE_INTEGER, values);
  }
  if (!field.isMap) return core.set(handle, field.number, convert(field, value, depth));
  if (!isPlain(value) && !(value instanceof Map) && !(value instanceof MapField)) {
    fail("type", `field "${field.fullName}" takes an object or a Map, not ${kindOf(value)}`);
  }
  const entries = isPlain(value) ? Object.entries(value) : [...value];
  const keys = entries.map(([key]) => convertKey(field, key));
  const values = entries.map(([, each]) => convert(field.messageType.field(2), each, depth));
  return core.putAll(handle, field.number, keys, values, true);
}

/** The handle of a new message with these fields. */
export function build(type, fields, depth = 0) {
  if (depth > DEEPEST) fail("limit", `objects nest deeper than ${DEEPEST} levels, or in a circle`);
  const handle = core.newMessage(type[HANDLE]);
  for (const [name, value] of Object.entries(fields)) {
    const field = type.field(name);
    if (value !== undefined && value !== null) assign(handle, field, value, depth);
  }
  return handle;
}
