// What the command reports, as plain values.
import { core, HANDLE } from "./core.js";
import { expect, fail } from "./errors.js";
import { Job } from "./job.js";
import { Message } from "./message.js";
import * as is from "./options.js";
import { Enum, MessageType, Schema } from "./schema.js";
import { inputOf, inputsOf, layoutChecks, openChecks, readingOf } from "./sources.js";

const reportChecks = () => ({
  ...openChecks(),
  noHints: is.flag,
  limit: is.positive,
  signal: is.signal,
});

const jobs = (value, what) => is.integer(1, 256)(value, what);
const small = (value, what) => is.integer(1, 2 ** 32 - 1)(value, what);

async function run(step, inputs, { signal, ...options } = {}) {
  const job = new Job(inputs, readingOf(options));
  try {
    job.watch(signal);
    core.setReport(job.handle, options);
    return (await job.values(step))[0];
  } finally {
    job.close();
  }
}

export async function summary(sources, options) {
  const own = is.checked(options, { ...reportChecks(), jobs, total: is.flag, stats: is.flag });
  const namesFiles = Array.isArray(sources) && !own?.total;
  const all = await run("summary", inputsOf(sources, true), { ...own, namesFiles });
  return namesFiles ? all : all[0];
}

export async function check(sources, options) {
  const flags = { strict: is.flag, finite: is.flag, noRules: is.flag, full: is.flag };
  const own = is.checked(options, { ...reportChecks(), jobs, ...flags });
  if (own?.skipCorrupt)
    fail("argument", "check goes on past bad records, so skipCorrupt has no effect");
  const all = await run("check", inputsOf(sources, true), own);
  return Array.isArray(sources) ? all : all[0];
}

export async function diff(before, after, options) {
  const own = is.checked(options, {
    ...reportChecks(),
    key: is.names,
    ignore: is.names,
    tolerance: is.number,
    relativeTolerance: is.number,
    summary: is.flag,
    full: is.flag,
  });
  return run("diff", [inputOf(before, true), inputOf(after, true)], own);
}

export async function size(source, options) {
  const own = is.checked(options, { ...reportChecks(), jobs, depth: small, top: small });
  return run("size", [inputOf(source, true)], own);
}

export async function infer(sources, options) {
  return run(
    "infer",
    inputsOf(sources),
    is.checked(options, { ...layoutChecks(), limit: is.positive, signal: is.signal }),
  );
}

export function compat(before, after, options) {
  const arePaths = is.isPath(before);
  const own = is.checked(options, {
    allow: is.paths,
    failOn: (value, what) => is.names(value, what).join(),
    breakingOnly: is.flag,
    limits: is.limits,
    ...(arePaths && { include: is.paths, exclude: is.paths, allowMissingImports: is.flag }),
  });
  const schemas = arePaths
    ? core.loadRevisions(is.path(before, "a path"), is.path(after, "the other revision"), own)
    : [before, after];
  return core.compat(...schemas.map((schema) => expect(Schema, schema)[HANDLE]), own);
}

export function describe(symbol, options) {
  const { schema } = is.checked(options, { schema: openChecks().schema }) ?? {};
  const given = symbol instanceof Message ? symbol.descriptor : symbol;
  if (given instanceof MessageType || given instanceof Enum || given instanceof Schema) {
    if (schema) fail("argument", "this symbol has its own schema, so schema has no effect");
    return core.describe((given.schema ?? given)[HANDLE], given.fullName);
  }
  const own = Array.isArray(schema) ? Schema.load(schema) : (schema ?? Schema.builtin());
  return core.describe(own[HANDLE], given === undefined ? null : is.name(given, "the symbol"));
}
