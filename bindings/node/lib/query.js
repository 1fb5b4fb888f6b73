// Compiled queries.
import { core, HANDLE, INSPECT } from "./core.js";
import { expect, fail } from "./errors.js";
import { Records } from "./files.js";
import { collect, Job, valuesOf } from "./job.js";
import { toJsonText } from "./json.js";
import { Message } from "./message.js";
import * as is from "./options.js";
import { MessageType } from "./schema.js";

function variablesOf(variables, noHints) {
  const writeMessage = (message) => {
    const known = message.copy();
    known.discardUnknownFields();
    if (!known.equals(message))
      fail("type", "a variable cannot hold a message with unknown fields");
    return [...message.query("tojson", undefined, { noHints })][0];
  };
  return Object.entries(variables).flatMap(([name, value]) => [
    is.name(name, "a variable's name"),
    toJsonText(value, writeMessage),
  ]);
}

const environmentOf = (value, what) =>
  Object.entries(
    is.that((given) => given && typeof given === "object", "an object")(value, what),
  ).map(([name, text]) => is.name(`${name}=${text}`, what));

/** The results of a query on a message. A `for await` loop has another thread do the work. */
class Results {
  #job;
  #query;
  #message;
  #signal;

  constructor(query, message, signal) {
    this.#query = query;
    this.#message = message;
    this.#signal = signal;
  }

  #start(message) {
    if (this.#job) fail("argument", "these results were read already; run the query again");
    const job = (this.#job = new Job());
    job.watch(this.#signal);
    core.setQuery(job.handle, this.#query, message);
    return job;
  }

  *[Symbol.iterator]() {
    const job = this.#start(this.#message);
    try {
      for (let isEnd, values, error; !isEnd; ) {
        ({ isEnd, values, error } = job.stepHere("next"));
        yield* values;
        if (error) throw error;
      }
    } finally {
      job.close();
    }
  }

  [Symbol.asyncIterator]() {
    // The thread gets a copy, so that the message stays free to use.
    const copy = core.copy(this.#message);
    return valuesOf((hold) => hold(this.#start(copy)));
  }

  toArray() {
    return collect(this);
  }
}

export class Query {
  #expression;
  #type;
  #options;
  #forEditing;

  constructor(expression, type, options) {
    const { variables = {}, ...rest } =
      is.checked(options, {
        variables: is.plain,
        noHints: is.flag,
        limits: is.limits,
        unsetAsDefault: is.flag,
        unwrap: is.flag,
        nullInput: is.flag,
        environment: environmentOf,
        log: is.flag,
      }) ?? {};
    this.#expression = is.text(expression, "the expression");
    this.#type = type === undefined || type === null ? null : expect(MessageType, type);
    this.#options = { ...rest, variables: variablesOf(variables, rest.noHints) };
    Object.defineProperty(this, HANDLE, { value: this.#compile(false) });
  }

  get expression() {
    return this.#expression;
  }

  get type() {
    return this.#type;
  }

  #compile(isEdit) {
    return core.compile(this.#type?.[HANDLE], this.#expression, this.#options, isEdit);
  }

  #handleOf(message) {
    if (this.#options.nullInput) fail("argument", "nullInput is for records, not for a message");
    return expect(Message, message)[HANDLE];
  }

  run(source, options) {
    if (source instanceof Records) return source.query(this, undefined, options);
    const { signal } = is.checked(options, { signal: is.signal }) ?? {};
    return new Results(this[HANDLE], this.#handleOf(source), signal);
  }

  edit(message) {
    const handle = this.#handleOf(message);
    return core.edit((this.#forEditing ??= this.#compile(true)), handle);
  }

  [INSPECT]() {
    return `[Query ${this.#expression}]`;
  }
}

// For each type, its latest queries that have no variables or options.
const recent = new WeakMap();
const MOST_RECENT = 64;

export function queryFor(expression, type, variables, options) {
  const own = is.plain(options ?? {}, "the options");
  const isBare = Object.keys(variables ?? {}).length + Object.keys(own).length === 0;
  if (expression instanceof Query) {
    return isBare ? expression : fail("argument", "a Query has its variables and options already");
  }
  if (variables !== undefined) is.plain(variables, "the variables");
  if (own.variables) fail("argument", "the variables come before the options");
  if (!isBare || !type) return new Query(expression, type, { ...own, variables });
  const known = recent.get(type) ?? recent.set(type, new Map()).get(type);
  if (known.has(expression)) return known.get(expression);
  if (known.size === MOST_RECENT) known.delete(known.keys().next().value);
  return known.set(expression, new Query(expression, type)).get(expression);
}
