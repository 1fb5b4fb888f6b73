// Checks of arguments and options. Each takes a value and what to call it, and gives what the addon
// takes.
import { fileURLToPath } from "node:url";
import { isUint8Array } from "node:util/types";
import { fail, kindOf } from "./errors.js";
import { constants } from "./tape.js";

function refuse(what, wanted, value) {
  const isShort = ["number", "bigint", "string"].includes(typeof value);
  const shown = typeof value === "string" ? JSON.stringify(value) : String(isShort && value);
  fail("argument", `${what} must be ${wanted}, not ${isShort ? shown : kindOf(value)}`);
}

export const that = (test, wanted) => (value, what) =>
  test(value) ? value : refuse(what, wanted, value);

export const isPlain = (value) =>
  typeof value === "object" &&
  value !== null &&
  Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;

export const plain = that(isPlain, "a plain object");
export const flag = that((value) => typeof value === "boolean", "true or false");
export const number = that((value) => typeof value === "number", "a number");
export const bytes = that(isUint8Array, "a Uint8Array");
export const signal = that((value) => value instanceof AbortSignal, "an AbortSignal");

export const integer = (least, most) =>
  that(
    (value) =>
      (typeof value === "bigint" || Number.isInteger(value)) && value >= least && value <= most,
    `an integer from ${least} to ${most}`,
  );
export const count = integer(0, 2n ** 64n - 1n);
export const positive = integer(1, 2n ** 64n - 1n);

export function text(value, what) {
  if (typeof value !== "string") refuse(what, "a string", value);
  // Encoding it would put U+FFFD there, in silence.
  if (!value.isWellFormed()) fail("data", `${what} has half of a surrogate pair`);
  return value;
}

export const content = (value, what) => (isUint8Array(value) ? value : text(value, what));

export const name = (value, what) =>
  text(value, what).includes("\0") ? fail("argument", `${what} cannot hold a zero byte`) : value;

export const isPath = (value) => typeof value === "string" || value instanceof URL;
export const path = (value, what) =>
  name(value instanceof URL ? fileURLToPath(value) : value, what);

const oneOrMore = (check) => (value, what) =>
  Array.from(Array.isArray(value) ? value : [value], (each) => check(each, what));
export const names = oneOrMore(name);
export const paths = oneOrMore(path);

const choice = (index) => (value, what) => {
  const choices = constants()[index];
  return choices.includes(value) ? value : refuse(what, `one of ${choices.join(", ")}`, value);
};

export const LAYOUT = {
  format: choice(1),
  framing: choice(2),
  compression: choice(3),
  envelope: (value, what) => name(typeof value === "number" ? String(value) : value, what),
};

/** The options that are given, each after its check among `checks`. */
export function checked(options, checks) {
  if (options === undefined) return undefined;
  const result = {};
  for (const [key, value] of Object.entries(plain(options, "the options"))) {
    if (!Object.hasOwn(checks, key)) {
      fail("argument", `there is no option "${key}"; there are ${Object.keys(checks).join(", ")}`);
    }
    if (value !== undefined) result[key] = checks[key](value, key);
  }
  return result;
}

/** As kDeepest in core/core.h. */
export const DEEPEST = 1024;

export const limits = (value) =>
  checked(value, {
    maxDepth: integer(1, DEEPEST),
    maxMemory: positive,
    maxRecordSize: positive,
    maxExpansion: positive,
    maxElements: positive,
    maxSteps: positive,
  });
