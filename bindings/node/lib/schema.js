// Schemas, message types and enums.
import { core, HANDLE, INSPECT } from "./core.js";
import { fail } from "./errors.js";
import { toJsonText } from "./json.js";
import { classFor, Message } from "./message.js";
import * as is from "./options.js";
import { build } from "./values.js";

const loading = () => ({
  include: is.paths,
  hints: is.paths,
  limits: is.limits,
  allowMissingImports: is.flag,
});

class Part {
  get [HANDLE]() {
    return fail("type", "not a part of a schema");
  }

  constructor(handle) {
    if (!core.isHandle(handle)) fail("type", "load a Schema, and get its types and enums from it");
    Object.defineProperty(this, HANDLE, { value: handle });
  }
}

let builtin;

export class Schema extends Part {
  static load(paths, options) {
    const checks = { ...loading(), needed: is.names };
    return core.loadSchema(is.paths(paths, "a path"), is.checked(options, checks));
  }

  static fromSource(texts, options) {
    const sources = Object.entries(is.plain(texts, "the sources")).map(([name, text]) => [
      is.name(name, "a name"),
      is.content(text, name),
    ]);
    return core.loadSchema(Object.keys(texts), { ...is.checked(options, loading()), sources });
  }

  static fromDescriptorSet(data, options) {
    return core.loadSet(is.bytes(data, "the set"), is.checked(options, loading()));
  }

  static builtin(bundle, options) {
    if (bundle === undefined && options === undefined) return (builtin ??= core.loadBuiltin());
    const name = bundle === undefined ? null : is.name(bundle, "the bundle");
    return core.loadBuiltin(name, is.checked(options, { hints: is.paths }));
  }

  message(name) {
    return core.findType(this[HANDLE], is.text(name, "a name"));
  }

  enum(name) {
    return core.findEnum(this[HANDLE], is.text(name, "a name"));
  }

  get messages() {
    return core.listTypes(this[HANDLE]);
  }

  get enums() {
    return core.listEnums(this[HANDLE]);
  }

  get descriptorSet() {
    return core.descriptorSet(this[HANDLE]);
  }
}

class Named extends Part {
  get name() {
    return this.fullName.slice(this.fullName.lastIndexOf(".") + 1);
  }

  [INSPECT]() {
    return `[${this.constructor.name} ${this.fullName}]`;
  }
}

// In the order of put_field in core/schema.c.
const FIELD_MEMBERS = `name fullName jsonName number type isList isMap hasPresence isRequired
  isExtension oneof messageType enum`.split(/\s+/);

function makeField(facts) {
  return Object.freeze(Object.fromEntries(FIELD_MEMBERS.map((key, i) => [key, facts[i]])));
}

/** The message of a handle. */
export let wrap;

export class MessageType extends Named {
  // Made when they are first needed, since the fields lead to every other type.
  #fields;
  #class;

  static {
    wrap = (type, handle) => new (type.#class ??= classFor(type))(handle);

    // What the class lacks may be declared in the type.
    const nested = new Proxy(Named.prototype, {
      get: (target, key, type) =>
        key in target || typeof key !== "string" || !(#fields in type)
          ? Reflect.get(target, key, type)
          : type.#nested().get(key),
    });
    Object.setPrototypeOf(this.prototype, Object.create(nested));
  }

  constructor(handle) {
    super(handle);
    [this.schema, this.fullName] = core.describeType(handle);
  }

  #declared;

  #nested() {
    if (this.#declared) return this.#declared;
    const isOwn = (part) => part.fullName === `${this.fullName}.${part.name}`;
    const enums = this.schema.enums.filter(isOwn);
    const parts = [...this.schema.messages.filter(isOwn), ...enums];
    parts.push(...enums.flatMap((each) => each.values));
    return (this.#declared = new Map(parts.map((part) => [part.name, part])));
  }

  /** Each field under its number and its name. */
  #index() {
    if (this.#fields) return this.#fields;
    const fields = new Map();
    for (const field of core.listFields(this[HANDLE]).map(makeField)) {
      fields.set(field.number, field).set(field.name, field);
    }
    return (this.#fields = fields);
  }

  field(key) {
    const fields = this.#index();
    const known = fields.get(key);
    if (known) return known;
    if (typeof key === "number") fail("not_found", `${this.fullName} has no field number ${key}`);
    // The library knows the other spellings, and the nearest name.
    const field = fields.get(core.findField(this[HANDLE], is.text(key, "a field's name")));
    fields.set(key, field);
    return field;
  }

  get fields() {
    return [...new Set(this.#index().values())].filter((field) => !field.isExtension);
  }

  get extensions() {
    return [...new Set(this.#index().values())].filter((field) => field.isExtension);
  }

  get oneofs() {
    const oneofs = Object.create(null);
    for (const field of this.fields) if (field.oneof) (oneofs[field.oneof] ??= []).push(field);
    return oneofs;
  }

  new(fields = {}) {
    return wrap(this, build(this, is.plain(fields, "the fields")));
  }

  fromDict(content, options) {
    const { json, ...rest } = is.checked(options, { json: is.flag, ignoreUnknown: is.flag }) ?? {};
    if (json) return this.parseJson(toJsonText(content), rest);
    if (rest.ignoreUnknown) fail("argument", "ignoreUnknown has no effect without json: true");
    return this.new(content);
  }

  parse(data, options) {
    const own =
      options && is.checked(options, { lazy: is.flag, partial: is.flag, limits: is.limits });
    return wrap(this, core.parse(this[HANDLE], is.bytes(data, "the data"), own));
  }

  #parseText(text, options, format) {
    const own = is.checked(options, {
      ignoreUnknown: is.flag,
      partial: is.flag,
      limits: is.limits,
    });
    return wrap(this, core.parseText(this[HANDLE], is.content(text, "the text"), own, format));
  }

  parseJson(text, options) {
    return this.#parseText(text, options, "json");
  }

  parseYaml(text, options) {
    return this.#parseText(text, options, "yaml");
  }

  parseText(text, options) {
    return this.#parseText(text, options, "text");
  }

  /** By full name, as in an assignment, so also for another schema's message. */
  [Symbol.hasInstance](value) {
    return value instanceof Message && value.descriptor.fullName === this.fullName;
  }
}

export class EnumValue {
  constructor(enumeration, number, name, index) {
    Object.freeze(Object.assign(this, { enum: enumeration, number, name, index }));
  }

  valueOf() {
    return this.number;
  }

  toString() {
    return String(this.toJSON());
  }

  toJSON() {
    return this.name ?? this.number;
  }

  [INSPECT]() {
    return `[${this.enum.name}.${this.name ?? "?"}: ${this.number}]`;
  }
}

export class Enum extends Named {
  #byName = new Map();
  #byNumber = new Map();

  constructor(handle) {
    super(handle);
    let values;
    [this.schema, this.fullName, this.isClosed, ...values] = core.describeEnum(handle);
    this.values = Object.freeze(values.map((facts, i) => new EnumValue(this, ...facts, i)));
    for (const value of this.values) {
      this.#byName.set(value.name, value);
      if (!this.#byNumber.has(value.number)) this.#byNumber.set(value.number, value);
      // A field reads as the first of its aliases, which `===` must find under any of their names.
      if (!(value.name in this)) this[value.name] = this.#byNumber.get(value.number);
    }
  }

  fromName(name) {
    return this.#byName.get(name);
  }

  forNumber(number) {
    return this.#byNumber.get(number);
  }

  fromValue(number) {
    return this.#byNumber.get(number) ?? new EnumValue(this, number, null, null);
  }

  [Symbol.iterator]() {
    return this.values[Symbol.iterator]();
  }
}
