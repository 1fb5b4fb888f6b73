// The addon. It trusts its arguments, so nothing outside this folder may reach it.
import { createRequire } from "node:module";

export const core = createRequire(import.meta.url)("../core.node");

/** The key of an object's handle in the addon. */
export const HANDLE = Symbol("handle");

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");
