// Live views of a message's lists and maps.
import { core, INSPECT, nextSerial, SERIAL } from "./core.js";
import { fail } from "./errors.js";
import { convert, convertKey, read } from "./values.js";

// Private members cannot be reached through a proxy.
const OWNER = Symbol("owner");
const FIELD = Symbol("field");

function checkOwner(owner) {
  return core.isHandle(owner) ? owner : fail("type", "lists and maps come from a message");
}

const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d{0,14})$/.test(key);

const INDEXING = {
  get: (list, key, proxy) => (isIndex(key) ? list.at(Number(key)) : Reflect.get(list, key, proxy)),
  has: (list, key) => (isIndex(key) ? Number(key) < list.length : key in list),
  set(list, key, value, proxy) {
    if (key === "length") return Reflect.set(list, key, value, proxy);
    if (!isIndex(key)) fail("type", `a list has no place ${String(key)}`);
    const field = list[FIELD];
    if (Number(key) === list.length) list.push(value);
    else core.setAt(list[OWNER], field.number, Number(key), convert(field, value));
    return true;
  },
  deleteProperty: () => fail("type", "a list has no holes; use splice"),
};

/** It inherits the methods of an array, and has its own for those that move elements. */
export class Repeated {
  [SERIAL] = nextSerial();

  static {
    Object.setPrototypeOf(this.prototype, Array.prototype);
    this.prototype[Symbol.isConcatSpreadable] = true;
  }

  constructor(owner, field) {
    this[OWNER] = checkOwner(owner);
    this[FIELD] = field;
    return new Proxy(this, INDEXING);
  }

  get length() {
    return core.count(this[OWNER], this[FIELD].number);
  }

  set length(length) {
    if (!(Number.isInteger(length) && length >= 0 && length <= this.length)) {
      fail("range", `a list of ${this.length} elements cannot be cut to ${length}`);
    }
    replace(this, length, Number.MAX_SAFE_INTEGER, []);
  }

  at(index) {
    return read(this[OWNER], this[FIELD], clamp(index));
  }

  *[Symbol.iterator]() {
    const [owner, field] = [this[OWNER], this[FIELD]];
    for (let i = 0, value; (value = read(owner, field, i)) !== undefined; i++) yield value;
  }

  splice(start, count, ...values) {
    const length = this.length;
    const first =
      clamp(start) < 0 ? Math.max(length + clamp(start), 0) : Math.min(clamp(start), length);
    const wanted = arguments.length === 1 ? length : Math.max(clamp(count), 0);
    const removed = this.slice(first, first + wanted);
    replace(this, first, removed.length, values);
    return removed;
  }

  push(...values) {
    replace(this, this.length, 0, values);
    return this.length;
  }

  unshift(...values) {
    replace(this, 0, 0, values);
    return this.length;
  }

  pop() {
    return this.splice(-1, 1)[0];
  }

  shift() {
    return this.splice(0, 1)[0];
  }

  sort(compare) {
    replace(this, 0, this.length, [...this].sort(compare));
    return this;
  }

  reverse() {
    replace(this, 0, this.length, [...this].reverse());
    return this;
  }

  add(value = {}) {
    this.push(value);
    return this.at(-1);
  }

  toJSON() {
    return [...this];
  }

  [INSPECT]() {
    return [...this];
  }
}

/** An index as an array takes it. */
function clamp(index) {
  return Math.min(
    Math.max(Math.trunc(index) || 0, -Number.MAX_SAFE_INTEGER),
    Number.MAX_SAFE_INTEGER,
  );
}

function replace(list, start, count, values) {
  const field = list[FIELD];
  const converted = values.map((each) => convert(field, each));
  core.splice(list[OWNER], field.number, start, count, converted);
}

/** It has the methods of a Map, and is in the order of its keys. */
export class MapField {
  [SERIAL] = nextSerial();
  #owner;
  #field;

  constructor(owner, field) {
    this.#owner = checkOwner(owner);
    this.#field = field;
    Object.freeze(this); // So that `map.key = value` fails, where it would be lost.
  }

  get size() {
    return core.count(this.#owner, this.#field.number);
  }

  get(key) {
    return read(this.#owner, this.#field, convertKey(this.#field, key));
  }

  has(key) {
    return this.get(key) !== undefined;
  }

  set(key, value) {
    const field = this.#field;
    const values = [convert(field.messageType.field(2), value)];
    core.putAll(this.#owner, field.number, [convertKey(field, key)], values, false);
    return this;
  }

  delete(key) {
    return core.deleteKey(this.#owner, this.#field.number, convertKey(this.#field, key));
  }

  clear() {
    core.clearField(this.#owner, this.#field.number);
  }

  keys() {
    return core.keys(this.#owner, this.#field.number).values();
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  *entries() {
    for (const key of this.keys()) {
      const value = this.get(key);
      if (value !== undefined) yield [key, value];
    }
  }

  forEach(visit, self) {
    for (const [key, value] of this) visit.call(self, value, key, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toJSON() {
    return Object.fromEntries(this);
  }

  [INSPECT]() {
    return new Map(this);
  }
}
