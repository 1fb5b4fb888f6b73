import assert from "node:assert/strict";
import { once } from "node:events";
import { PbwalkError, Schema } from "pbwalk";

export const schema = Schema.load("all.proto");
export const All = schema.message("All");

/** A query that would take minutes. */
export const ENDLESS = "reduce range(9e9) as $i (0; . + 1)";

/** For assert.throws and assert.rejects. */
export function failure(status, pattern = /./) {
  return (error) => {
    assert.ok(error instanceof PbwalkError, error);
    assert.match(error.message, pattern);
    assert.equal(error.status, status, error);
    return true;
  };
}

export async function warningOf(action) {
  const [[warning]] = await Promise.all([once(process, "warning"), action()]);
  assert.equal(warning.name, "PbwalkWarning");
  return warning.message;
}

/** A delimited record of All with this i32, which is below 128. */
export const record = (number) => Uint8Array.of(2, 8, number);
export const DELIMITED = { type: All, framing: "delimited", format: "binary", compression: "none" };
