// Reads the tapes that core/tape.c writes.
import { isUtf8 } from "node:buffer";
import { core } from "./core.js";
import { makeError, warn } from "./errors.js";
import { Enum, MessageType, Schema, wrap } from "./schema.js";

// As in core/core.h.
const NULL = 0;
const BOOL = 1;
const NUMBER = 2;
const INT = 3;
const UINT = 4;
const STRING = 5;
const BYTES = 6;
const LIST = 7;
const OBJECT = 8;
const FIELDS = 9;
const MESSAGE = 10;
const VALUE = 11;
const SCHEMA = 12;
const TYPE = 13;
const ENUM = 14;
const WARNING = 15;
const ERROR = 16;
const END = 17;
const OUTPUT = 18;

// One object for each schema, type and enum, by its address. While it lives, that is not reused.
const parts = new Map();
const forgetter = new FinalizationRegistry((address) => {
  if (!parts.get(address)?.deref()) parts.delete(address);
});

function partAt(tag, address) {
  let part = parts.get(address)?.deref();
  if (part) return part;
  part = new (tag === SCHEMA ? Schema : tag === TYPE ? MessageType : Enum)(core.hold(tag, address));
  parts.set(address, new WeakRef(part));
  forgetter.register(part, address);
  return part;
}

function store(object, key, value) {
  if (key === "__proto__") {
    Object.defineProperty(object, key, {
      value,
      writable: true,
      enumerable: true,
      configurable: true,
    });
  } else {
    object[key] = value;
  }
}

class Reader {
  at = 0;
  error = undefined;
  isEnd = false;

  constructor(bytes, messages) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.messages = messages;
  }

  /** The next value, or undefined for an entry that is none. */
  read() {
    const tag = this.bytes[this.at];
    const start = this.at + 1;
    const number = this.view.getFloat64(start, true);
    this.at += 9;
    switch (tag) {
      case NULL:
        return null;
      case BOOL:
        return number !== 0;
      case NUMBER:
        return number;
      case INT:
        return this.view.getBigInt64(start, true);
      case UINT:
        return this.view.getBigUint64(start, true);
      case STRING:
        return this.text(this.at, (this.at += number));
      case BYTES:
        return new Uint8Array(this.bytes.subarray(this.at, (this.at += number)));
      case OUTPUT:
        return this.bytes.subarray(this.at, (this.at += number));
      case LIST:
        return this.list(number);
      case OBJECT: {
        const object = {};
        for (let i = 0; i < number; i++) store(object, this.key(), this.read());
        return object;
      }
      case FIELDS: {
        const type = this.read();
        const object = {};
        for (let i = 0; i < number; i++) store(object, type.field(this.read()).name, this.read());
        return object;
      }
      case MESSAGE:
        return wrap(this.read(), this.messages[number]);
      case VALUE:
        return this.read().fromValue(number);
      case SCHEMA:
      case TYPE:
      case ENUM:
        return partAt(tag, number);
      case WARNING:
        return warn(this.read());
      case ERROR: {
        const members = this.list(number);
        this.error ??= makeError(...members);
        return undefined;
      }
      case END:
        this.isEnd = true;
    }
  }

  list(count) {
    const list = [];
    for (let i = 0; i < count; i++) list.push(this.read());
    return list;
  }

  key() {
    const key = this.read();
    if (!(key instanceof Uint8Array)) return key;
    this.error ??= makeError("data", "a key that is not UTF-8 cannot be that of an object");
    return "";
  }

  /** A proto2 string that is not UTF-8 stays bytes. */
  text(start, end) {
    const text = this.bytes.toString(undefined, start, end);
    if (!text.includes("\ufffd")) return text;
    const bytes = this.bytes.subarray(start, end);
    return isUtf8(bytes) ? text : new Uint8Array(bytes);
  }
}

core.connect((bytes, messages, isBatch) => {
  const reader = new Reader(bytes, messages);
  const values = [];
  while (reader.at < bytes.length) {
    const value = reader.read();
    if (value !== undefined && !reader.error) values.push(value);
  }
  if (isBatch) return { values, error: reader.error, isEnd: reader.isEnd };
  if (reader.error) throw reader.error;
  return values[0];
});

let known;

/** The version, and the names of the formats, the framings and the compressions. */
export function constants() {
  return (known ??= core.constants());
}
