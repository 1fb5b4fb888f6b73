// Work that the addon does in steps, and the streams that it reads.
import { isUint8Array } from "node:util/types";
import { core } from "./core.js";
import { fail, kindOf, PbwalkError } from "./errors.js";

// A larger chunk is handed over in pieces, since each is copied.
const LARGEST_PIECE = 1 << 20;

async function* piecesOf(source) {
  for await (const chunk of isUint8Array(source) ? [source] : source) {
    if (!isUint8Array(chunk)) {
      fail("type", `a stream must give bytes, not ${kindOf(chunk)}; leave its encoding unset`);
    }
    for (let at = 0; at < chunk.length; at += LARGEST_PIECE) {
      yield chunk.subarray(at, at + LARGEST_PIECE);
    }
  }
}

export class Job {
  #handle;
  #streams;
  #pieces = [];
  #signals = [];
  #ending; // Once it is closed, holds the `reason` that any further step throws.

  /** Each input has a `name`, and a `stream` or a `message` unless that is a path. */
  constructor(inputs, options) {
    const contents = inputs?.map(({ stream, message }) => message ?? stream !== undefined);
    const names = inputs?.map(({ name }) => name);
    this.#handle = core.newJob(names, contents, options);
    this.#streams = inputs?.map(({ stream }) => stream) ?? [];
    // One that fails before its turn would end the process. Reading it throws the same error.
    for (const stream of this.#streams) stream?.on?.("error", () => {});
  }

  /** For a call of the addon between steps. */
  get handle() {
    if (this.#ending) throw this.#ending.reason;
    return this.#handle;
  }

  watch(signal) {
    if (signal?.aborted) this.close(signal.reason);
    if (!signal || this.#ending) return;
    const stop = () => this.close(signal.reason);
    signal.addEventListener("abort", stop);
    this.#signals.push([signal, stop]);
  }

  #feed = async (index) => {
    try {
      const { value } = await (this.#pieces[index] ??= piecesOf(this.#streams[index])).next();
      core.feed(this.#handle, index, value);
    } catch (error) {
      this.close(error);
    }
  };

  /** Each of these two gives `values`, and then perhaps an `error` or `isEnd`. */
  stepHere(name) {
    return core.stepHere(this.handle, name);
  }

  async step(name) {
    const batch = await core.stepAside(this.handle, name, this.#feed);
    return this.#ending ? { values: batch.values, error: this.#ending.reason } : batch;
  }

  /** The values of a step that is made once. */
  async values(name) {
    const { values, error } = await this.step(name);
    if (error !== undefined) throw error;
    return values;
  }

  /** The values of each step to the end, as arrays. */
  async *batches() {
    for (let isEnd, values, error; !isEnd; ) {
      ({ isEnd, values, error } = await this.step("next"));
      yield values;
      if (error !== undefined) throw error;
    }
  }

  close(reason) {
    if (this.#ending) return;
    this.#ending = {
      get reason() {
        return reason ?? new PbwalkError("argument", "the records are closed");
      },
    };
    core.close(this.#handle);
    for (const [signal, stop] of this.#signals) signal.removeEventListener("abort", stop);
    // As a loop over them would. A wait for a chunk holds up `return`, but not `destroy`.
    for (const stream of this.#streams) stream?.destroy?.();
    for (const pieces of this.#pieces) pieces?.return().catch(() => {});
  }
}

/**
 * The values of a job, which `start` passes to its argument and then prepares. It is closed when
 * they end, or the loop does.
 */
export function valuesOf(start) {
  let job;
  let isLeft = false;
  const iterator = (async function* () {
    try {
      await start((started) => (job = started));
      for await (const values of job.batches()) {
        for (let i = 0; i < values.length; i++) yield values[i];
      }
    } catch (error) {
      if (!isLeft) throw error;
    } finally {
      job?.close();
    }
  })();
  // A generator would first finish its step, which may wait or work for ever.
  const finish = iterator.return.bind(iterator);
  iterator.return = (value) => {
    isLeft = true;
    job?.close();
    return finish(value);
  };
  return iterator;
}

export async function collect(iterable) {
  const all = [];
  for await (const value of iterable) all.push(value);
  return all;
}
