// Messages of any type.
import { isUint8Array } from "node:util/types";
import { MapField, Repeated } from "./containers.js";
import { core, HANDLE, INSPECT, nextSerial, SERIAL } from "./core.js";
import { expect, fail, PbwalkError } from "./errors.js";
import { save } from "./files.js";
import * as is from "./options.js";
import { queryFor } from "./query.js";
import { MessageType, wrap } from "./schema.js";
import { assign, read } from "./values.js";

const jsonChecks = () => ({
  schemaNames: is.flag,
  defaults: is.flag,
  enumsAsNumbers: is.flag,
});

const printing = (options) =>
  options && is.checked(options, { indent: is.integer(0, 16), ...jsonChecks() });

function getField(handle, field) {
  if (field.isList) return new Repeated(handle, field);
  return field.isMap ? new MapField(handle, field) : read(handle, field);
}

export class Message {
  [HANDLE];
  [SERIAL] = nextSerial();

  static {
    // An assignment gets here if the name is no field's, and then fails with the nearest one.
    const set = (_, name, value, message) =>
      typeof name === "string" && Object.hasOwn(message, HANDLE)
        ? (message.set(name, value), true)
        : Reflect.set({}, name, value, message);
    Object.setPrototypeOf(this.prototype, new Proxy({}, { set }));
    Object.defineProperty(this.prototype, HANDLE, { get: () => fail("type", "not a message") });
  }

  constructor(handle) {
    if (!core.isHandle(handle)) fail("type", "a MessageType makes messages, by new or parse");
    this[HANDLE] = handle;
  }

  // ---- Fields

  get(name) {
    return getField(this[HANDLE], this.descriptor.field(name));
  }

  set(name, value) {
    assign(this[HANDLE], this.descriptor.field(name), value);
  }

  has(name) {
    return core.has(this[HANDLE], this.descriptor.field(name).number);
  }

  which(oneof) {
    return core.which(this[HANDLE], is.name(oneof, "a oneof's name"));
  }

  [Symbol.iterator]() {
    return core.fieldNames(this[HANDLE]).values();
  }

  withHints(useHints = true) {
    return wrap(this.descriptor, core.withHints(this[HANDLE], is.flag(useHints, "useHints")));
  }

  unknownFields() {
    return core.unknownFields(this[HANDLE]);
  }

  missingFields() {
    return core.missingFields(this[HANDLE]).split("\n").slice(0, -1);
  }

  // ---- Editing

  clear(name) {
    if (name === undefined) core.clear(this[HANDLE]);
    else if (name in this.descriptor.oneofs) core.clear(this[HANDLE], String(name));
    else this.set(name, null);
  }

  merge(other) {
    const given = is.isPlain(other) ? this.descriptor.new(other) : other;
    core.merge(this[HANDLE], isUint8Array(given) ? given : expect(Message, given)[HANDLE]);
  }

  setUnknownFields(data) {
    core.setUnknownFields(this[HANDLE], is.bytes(data, "the fields"));
  }

  discardUnknownFields() {
    core.discardUnknownFields(this[HANDLE]);
  }

  pack(content, urlPrefix) {
    const prefix = urlPrefix === undefined ? null : is.name(urlPrefix, "the prefix");
    core.pack(this[HANDLE], expect(Message, content)[HANDLE], prefix);
  }

  unpack(type) {
    return core.unpack(this[HANDLE], type === undefined ? null : expect(MessageType, type)[HANDLE]);
  }

  // ---- Queries

  query(expression, variables, options) {
    const { signal, ...rest } = is.plain(options ?? {}, "the options");
    return queryFor(expression, this.descriptor, variables, rest).run(this, { signal });
  }

  edited(expression, variables, options) {
    return queryFor(expression, this.descriptor, variables, options).edit(this);
  }

  // ---- Writing

  serialize(options) {
    const own = options && is.checked(options, { partial: is.flag, deterministic: is.flag });
    return core.serialize(this[HANDLE], own);
  }

  byteSize() {
    return core.byteSize(this[HANDLE]);
  }

  save(path, options) {
    save(this, path, options);
  }

  toJson(options) {
    return core.toJson(this[HANDLE], printing(options), false);
  }

  toYaml(options) {
    return core.toJson(this[HANDLE], printing(options), true);
  }

  toText(options) {
    return core.toText(
      this[HANDLE],
      is.checked(options, { omitUnknown: is.flag, readable: is.flag }),
    );
  }

  toDict(options) {
    if (options === undefined) return core.toDict(this[HANDLE]);
    const { json, ...rest } = is.checked(options, { json: is.flag, ...jsonChecks() });
    if (json) return JSON.parse(this.toJson(rest));
    const idle = Object.keys(rest).find((name) => rest[name]);
    return idle ? fail("argument", `${idle} has no effect without json: true`) : this.toDict();
  }

  // ---- As an object

  equals(other) {
    return other instanceof Message && core.equals(this[HANDLE], other[HANDLE]);
  }

  contentHash() {
    return core.contentHash(this[HANDLE]);
  }

  copy() {
    return wrap(this.descriptor, core.copy(this[HANDLE]));
  }

  toJSON() {
    return this.toDict({ json: true });
  }

  toString() {
    return this.toText();
  }

  [INSPECT](depth, options, inspect) {
    const name = this.descriptor.fullName;
    if (depth < 0) return `[${name}]`;
    try {
      const fields = Object.fromEntries(Array.from(this, (key) => [key, this.get(key)]));
      return `${name} ${inspect(fields, { ...options, depth })}`;
    } catch (error) {
      if (!(error instanceof PbwalkError)) throw error;
      return `[${name} that cannot be read: ${error.message}]`;
    }
  }
}

/** The class of a type's messages. A field has its name and its JSON name. */
export function classFor(type) {
  const Class = class extends Message {};
  const { prototype } = Object.defineProperty(Class, "name", { value: type.fullName });
  Object.defineProperty(prototype, "descriptor", { value: type, configurable: true });
  const fields = type.fields;
  const byName = new Map([
    ...fields.map((field) => [field.jsonName, field]),
    ...fields.map((field) => [field.name, field]),
  ]);
  for (const [name, field] of byName) {
    // A method hides the field only from reading.
    const member = prototype[name];
    Object.defineProperty(prototype, name, {
      get: member
        ? () => member
        : function () {
            return getField(handleOf(this, type), field);
          },
      set(value) {
        assign(handleOf(this, type), field, value);
      },
    });
  }
  return Class;
}

// An accessor can be called on anything, and its field's number means nothing to another type.
function handleOf(message, type) {
  return message.descriptor === type ? message[HANDLE] : fail("type", `not a ${type.fullName}`);
}
