// The addon. It trusts its arguments, so nothing outside this folder may reach it.
import { createRequire } from "node:module";

export const core = createRequire(import.meta.url)("../core.node");

/** The key of an object's handle in the addon. */
export const HANDLE = Symbol("handle");

/**
 * The key of a number that no other object has. Deep comparisons see no content behind a handle,
 * and would otherwise find any two messages, lists or maps equal.
 */
export const SERIAL = Symbol("serial");

let serial = 0;
export const nextSerial = () => ++serial;

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");
