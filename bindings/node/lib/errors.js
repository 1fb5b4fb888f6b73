// Failures and warnings.
import { getSystemErrorName } from "node:util";

export class PbwalkError extends Error {
  static {
    this.prototype.name = "PbwalkError";
  }

  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** With the members of the library's error that apply. */
export function makeError(status, text, file, path, line, column, record, offset, errno) {
  const error = new PbwalkError(status, text);
  for (const [name, value] of Object.entries({ file, path, line, column, record })) {
    if (value) error[name] = value;
  }
  if (offset >= 0) error.offset = offset;
  if (errno) error.code = getSystemErrorName(-errno);
  return error;
}

export function fail(status, message) {
  throw new PbwalkError(status, message);
}

/** What a value is, for an error. */
export function kindOf(value) {
  if (value === null || value === undefined) return String(value);
  const name = typeof value === "object" ? (value.constructor?.name ?? "Object") : typeof value;
  return `${/^[AEIO]/i.test(name) ? "an" : "a"} ${name}`;
}

export function expect(Class, value) {
  if (value instanceof Class) return value;
  fail("type", `expected an instance of ${Class.name}, not ${kindOf(value)}`);
}

export function warn(text) {
  process.emitWarning(text, "PbwalkWarning");
}
