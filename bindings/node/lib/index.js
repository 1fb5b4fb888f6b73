import { constants } from "./tape.js";

export const version = constants()[0];
export { MapField, Repeated } from "./containers.js";
export { PbwalkError } from "./errors.js";
export { load, loads, Records, records, writeRecords } from "./files.js";
export { Message } from "./message.js";
export { Query } from "./query.js";
export { check, compat, describe, diff, infer, size, summary } from "./reports.js";
export { Enum, EnumValue, MessageType, Schema } from "./schema.js";
