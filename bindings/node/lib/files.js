// Files of one message, and streams of many.
import { core, HANDLE } from "./core.js";
import { expect, fail, kindOf } from "./errors.js";
import { collect, Job, valuesOf } from "./job.js";
import { Message } from "./message.js";
import * as is from "./options.js";
import { queryFor } from "./query.js";
import { inputOf, inputsOf, openChecks, readingOf } from "./sources.js";

function loadOne(name, data, options) {
  const job = new Job([{ name }], readingOf(is.checked(options, openChecks())));
  try {
    return core.load(job.handle, data);
  } finally {
    job.close();
  }
}

export function load(path, options) {
  return loadOne(inputOf(is.path(path, "the path")).name, undefined, options);
}

export function loads(data, options) {
  return loadOne("", is.content(data, "the data"), options);
}

/** The job of records, for their one reader. */
let claim;

export class Records {
  type = undefined;
  framing = undefined;
  #job;
  #opening;
  #isClaimed = false;

  static {
    claim = (records) => {
      if (records.#isClaimed) fail("argument", "records are read once, by one loop or one query");
      records.#isClaimed = true;
      return records.#job;
    };
  }

  constructor(sources, options) {
    const checks = { ...openChecks(), jobs: is.integer(1, 256), signal: is.signal };
    const { signal, ...rest } = is.checked(options, checks) ?? {};
    this.#job = new Job(inputsOf(sources), readingOf(rest));
    this.#job.watch(signal);
  }

  open() {
    return (this.#opening ??= this.#job.values("open").then(
      (found) => {
        [this.type, this.framing] = found;
        return this;
      },
      (error) => {
        this.close();
        throw error;
      },
    ));
  }

  [Symbol.asyncIterator]() {
    return valuesOf((hold) => {
      hold(claim(this));
      return this.open();
    });
  }

  toArray() {
    return collect(this);
  }

  query(expression, variables, options) {
    const { signal, ...rest } = is.plain(options ?? {}, "the options");
    if (signal !== undefined) is.signal(signal, "signal");
    const results = valuesOf(async (hold) => {
      const job = hold(claim(this));
      job.watch(signal);
      await this.open();
      const query = queryFor(expression, this.type, variables, rest);
      core.setQuery(job.handle, query[HANDLE]);
    });
    return Object.assign(results, { toArray: () => collect(results) });
  }

  close() {
    this.#job.close();
  }
}

export function records(sources, options) {
  return new Records(sources, options);
}

export function save(message, path, options) {
  const { format, compression, envelope } = is.LAYOUT;
  const checks = { format, compression, envelope, externalData: is.path, inlineData: is.flag };
  const own = { ...is.checked(options, checks), isOne: true };
  const job = new Job();
  try {
    core.openWriter(job.handle, is.path(path, "the path"), own);
    core.write(job.handle, message[HANDLE]);
    const { error } = job.stepHere("commit");
    if (error) throw error;
  } finally {
    job.close();
  }
}

function send(stream, chunk) {
  return new Promise((resolve, reject) => {
    // The failure comes as an event too, a little later, and unheard it would end the process.
    stream.once("error", reject);
    stream.write(chunk, (error) => {
      if (error) return reject(error);
      stream.off("error", reject);
      resolve();
    });
  });
}

export async function writeRecords(target, messages, options) {
  const isStream = !is.isPath(target);
  if (isStream && !(target?.write && target.once)) {
    fail("type", `expected a path or a writable stream, not ${kindOf(target)}`);
  }
  if (
    messages instanceof Message ||
    !(messages?.[Symbol.iterator] ?? messages?.[Symbol.asyncIterator])
  ) {
    fail("type", `expected an iterable of messages, not ${kindOf(messages)}`);
  }
  const name = isStream ? String(target.path ?? "") : is.path(target, "the path");
  const own = { ...is.checked(options, { ...is.LAYOUT, split: is.positive }), isStream };
  // Records go to the writer within their own job, and never become objects.
  const job = messages instanceof Records ? claim(messages) : new Job();
  try {
    if (messages instanceof Records) await messages.open();
    core.openWriter(job.handle, name, own);
    if (messages instanceof Records) {
      for await (const [chunk] of job.batches()) if (chunk) await send(target, chunk);
    } else {
      for await (const message of messages) {
        const chunk = core.write(job.handle, expect(Message, message)[HANDLE]);
        if (chunk) await send(target, chunk);
      }
    }
    const [rest] = await job.values("commit");
    if (rest) await send(target, rest);
  } finally {
    job.close();
  }
}
