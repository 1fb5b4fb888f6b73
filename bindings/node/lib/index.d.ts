// Messages have the fields of a schema that is loaded at run time, so those are `any`. To type them,
// give an interface: `schema.message<Order>("Order")`.

export const version: string;

// ---- Options

export type Path = string | URL;
export type Paths = Path | readonly Path[];
export type Names = string | readonly string[];
export type Count = number | bigint;

/** A Node stream, a web stream and any other async iterable of bytes will do. */
export type Source = Path | Uint8Array | AsyncIterable<Uint8Array>;

/** A Node stream. It is left open. */
export interface WritableLike {
  write(chunk: Uint8Array, done: (error?: Error | null) => void): unknown;
  once(event: "error", listener: (error: Error) => void): unknown;
  off(event: "error", listener: (error: Error) => void): unknown;
}

export type Format = "auto" | "binary" | "json" | "text" | "hex" | "base64" | "yaml";
export type Compression = "auto" | "none" | "gzip" | "zlib" | "zstd";
export type Framing =
  | "auto"
  | "single"
  | "delimited"
  | "tfrecord"
  | "grpc"
  | "lines"
  | "u32be"
  | "u32le"
  | "u64be"
  | "u64le"
  | "concatenated"
  | "array"
  | "separated"
  | "documents"
  | "sstable";

export interface Limits {
  /** At most 1,024. */
  maxDepth?: Count;
  maxMemory?: Count;
  maxRecordSize?: Count;
  maxExpansion?: Count;
  maxElements?: Count;
  maxSteps?: Count;
}

export interface Abortable {
  signal?: AbortSignal;
}

export interface LoadOptions {
  include?: Paths;
  hints?: Paths;
  limits?: Limits;
  allowMissingImports?: boolean;
}

export interface Layout {
  format?: Format;
  framing?: Framing;
  compression?: Compression;
  envelope?: string | number;
}

export interface ReadOptions extends Layout {
  limits?: Limits;
  mmap?: boolean;
  noChecksums?: boolean;
  skipCorrupt?: boolean;
  skip?: Count;
  sample?: number;
  seed?: Count;
  byteRange?: readonly [start: Count, end: Count];
}

export interface OpenOptions<T = Fields> extends ReadOptions {
  type?: MessageType<T> | string;
  schema?: Schema | Paths;
  include?: Paths;
  hints?: Paths;
  noSchema?: boolean;
  dataRoot?: Path;
  allowMissingImports?: boolean;
  ignoreUnknown?: boolean;
}

export interface ParseOptions {
  partial?: boolean;
  limits?: Limits;
}

export interface TextParseOptions extends ParseOptions {
  ignoreUnknown?: boolean;
}

export interface JsonOptions {
  schemaNames?: boolean;
  defaults?: boolean;
  enumsAsNumbers?: boolean;
}

export interface QueryOptions {
  noHints?: boolean;
  limits?: Limits;
  unsetAsDefault?: boolean;
  unwrap?: boolean;
  /** For records: the query runs once, on null, and reads them as `inputs`. */
  nullInput?: boolean;
  /** Allows `$ENV`. */
  environment?: Readonly<Record<string, string | undefined>>;
  /** Allows `debug` and `stderr`. */
  log?: boolean;
}

export type Variables = Readonly<Record<string, unknown>>;

// ---- Errors

export type Status =
  | "memory"
  | "io"
  | "limit"
  | "syntax"
  | "schema"
  | "data"
  | "not_found"
  | "type"
  | "range"
  | "incomplete"
  | "query"
  | "stale"
  | "argument"
  | "cancelled";

/** A part of the position that does not apply is left out. */
export class PbwalkError extends Error {
  constructor(status: Status, message: string);
  status: Status;
  file?: string;
  line?: number;
  column?: number;
  offset?: number;
  path?: string;
  record?: number;
  /** Of a failure of the system, such as "ENOENT". */
  code?: string;
}

// ---- Schemas

export class Schema {
  private constructor();
  /** Loads .proto files, descriptor sets, folders and programs. */
  static load(paths: Paths, options?: LoadOptions & { needed?: Names }): Schema;
  /** Compiles .proto texts, each under the name that imports use for it. */
  static fromSource(
    texts: Readonly<Record<string, string | Uint8Array>>,
    options?: LoadOptions,
  ): Schema;
  static fromDescriptorSet(data: Uint8Array, options?: LoadOptions): Schema;
  static builtin(bundle?: string, options?: { hints?: Paths }): Schema;
  /** By its full name, or an ending that only one has. */
  message<T = Fields>(name: string): MessageType<T>;
  enum(name: string): Enum;
  readonly messages: MessageType[];
  readonly enums: Enum[];
  readonly descriptorSet: Uint8Array;
}

export interface Field {
  /** The schema's spelling, or "[full.name]" for an extension. */
  readonly name: string;
  readonly fullName: string;
  readonly jsonName: string;
  readonly number: number;
  /** As declared: "int32", "string", "enum", "message" and so on. */
  readonly type: string;
  readonly isList: boolean;
  readonly isMap: boolean;
  readonly hasPresence: boolean;
  readonly isRequired: boolean;
  readonly isExtension: boolean;
  readonly oneof: string | null;
  /** Of a map, its entry, with the fields "key" and "value". */
  readonly messageType: MessageType | null;
  readonly enum: Enum | null;
}

export class MessageType<T = Fields> {
  private constructor();
  /** The types and enums that are declared in it, and the values of those. */
  readonly [nested: string]: any;
  readonly name: string;
  readonly fullName: string;
  readonly schema: Schema;
  readonly fields: Field[];
  readonly extensions: Field[];
  readonly oneofs: Record<string, Field[]>;
  field(nameOrNumber: string | number): Field;
  new(fields?: Init<T>): Message & T;
  fromDict(content: unknown, options?: { json?: boolean; ignoreUnknown?: boolean }): Message & T;
  parse(data: Uint8Array, options?: ParseOptions & { lazy?: boolean }): Message & T;
  parseJson(text: string | Uint8Array, options?: TextParseOptions): Message & T;
  parseYaml(text: string | Uint8Array, options?: TextParseOptions): Message & T;
  parseText(text: string | Uint8Array, options?: TextParseOptions): Message & T;
  [Symbol.hasInstance](value: unknown): value is Message & T;
}

export class Enum {
  private constructor();
  /** Its values, unless a member of the class has the name. */
  readonly [name: string]: any;
  readonly name: string;
  readonly fullName: string;
  readonly schema: Schema;
  readonly isClosed: boolean;
  /** In declared order, aliases too. */
  readonly values: readonly EnumValue[];
  fromName(name: string): EnumValue | undefined;
  forNumber(number: number): EnumValue | undefined;
  /** Never misses: an undeclared number has no name and no index. */
  fromValue(number: number): EnumValue;
  [Symbol.iterator](): IterableIterator<EnumValue>;
}

export class EnumValue {
  private constructor();
  readonly enum: Enum;
  readonly number: number;
  readonly name: string | null;
  readonly index: number | null;
  valueOf(): number;
  toString(): string;
  toJSON(): string | number;
}

// ---- Messages

export interface Fields {
  [name: string]: any;
}

/** What can be assigned to a field that reads as V. */
export type Assignable<V> = unknown extends V
  ? unknown
  : V extends Repeated<infer E>
    ? Iterable<Assignable<E>>
    : V extends MapField<infer K, infer E>
      ? MapField<K, E> | ReadonlyMap<K, Assignable<E>> | Record<string, Assignable<E>>
      : V extends EnumValue
        ? EnumValue | string | number
        : V extends bigint
          ? bigint | number
          : V extends string | number | boolean | Uint8Array
            ? V
            : Message | Date | Init<V>;

export type Init<T> = { [K in keyof T]?: Assignable<T[K]> | null };

export class Message {
  private constructor();
  readonly descriptor: MessageType;
  /** These take a field's name, its JSON name, or "[full.name]" for an extension. */
  get(name: string): any;
  set(name: string, value: unknown): void;
  has(name: string): boolean;
  /** The name of the oneof's member that is set. */
  which(oneof: string): string | undefined;
  /** The names of the fields that are set. */
  [Symbol.iterator](): IterableIterator<string>;
  withHints(useHints?: boolean): Message & Fields;
  unknownFields(): Uint8Array;
  missingFields(): string[];
  /** A field, a oneof, or everything. */
  clear(name?: string): void;
  merge(other: Message | Fields | Uint8Array): void;
  setUnknownFields(data: Uint8Array): void;
  discardUnknownFields(): void;
  pack(content: Message, urlPrefix?: string): void;
  unpack<T = Fields>(type?: MessageType<T>): Message & T;
  query<R = any>(
    expression: string | Query,
    variables?: Variables,
    options?: QueryOptions & Abortable,
  ): Results<R>;
  /** A copy with the assignments and deletions applied, or null if the expression drops it. */
  edited(expression: string | Query, variables?: Variables, options?: QueryOptions): this | null;
  serialize(options?: { partial?: boolean; deterministic?: boolean }): Uint8Array;
  byteSize(): number;
  /** Writes a file, whole or not at all. */
  save(
    path: Path,
    options?: Omit<Layout, "framing"> & { externalData?: Path; inlineData?: boolean },
  ): void;
  toJson(options?: JsonOptions & { indent?: number }): string;
  toYaml(options?: JsonOptions & { indent?: number }): string;
  toText(options?: { omitUnknown?: boolean; readable?: boolean }): string;
  /** The set fields as plain values; or with `json`, as ProtoJSON has them. */
  toDict(options?: { json?: false } | (JsonOptions & { json: true })): any;
  equals(other: unknown): boolean;
  contentHash(): bigint;
  copy(): this;
  toJSON(): unknown;
  toString(): string;
}

/** A live list, with the methods of an array. */
export class Repeated<E = any> {
  private constructor();
  /** Appends, and gives the element as it now stands in the list. */
  add(value?: Assignable<E>): E;
  push(...values: (E | Assignable<E>)[]): number;
  toJSON(): E[];
}
export interface Repeated<E> extends Array<E> {}

/** A live map, in the order of its keys. */
export class MapField<K = any, V = any> {
  private constructor();
  readonly size: number;
  get(key: K): V | undefined;
  has(key: K): boolean;
  set(key: K, value: Assignable<V>): this;
  delete(key: K): boolean;
  clear(): void;
  keys(): IterableIterator<K>;
  values(): IterableIterator<V>;
  entries(): IterableIterator<[K, V]>;
  forEach(visit: (value: V, key: K, map: this) => void, self?: unknown): void;
  [Symbol.iterator](): IterableIterator<[K, V]>;
  toJSON(): Record<string, V>;
}

// ---- Queries

/** Another thread does the work. They can be read once. */
export interface AsyncResults<R> extends AsyncIterable<R> {
  toArray(): Promise<R[]>;
}

/** A loop without `await` does the work on this thread. */
export interface Results<R> extends AsyncResults<R>, Iterable<R> {}

export class Query {
  constructor(
    expression: string,
    type?: MessageType<any> | null,
    options?: QueryOptions & { variables?: Variables },
  );
  readonly expression: string;
  readonly type: MessageType | null;
  run<R = any>(message: Message, options?: Abortable): Results<R>;
  run<R = any>(records: Records<any>, options?: Abortable): AsyncResults<R>;
  edit<M extends Message>(message: M): M | null;
}

// ---- Files and records

export function load<T = Fields>(path: Path, options?: OpenOptions<T>): Message & T;
export function loads<T = Fields>(data: Uint8Array | string, options?: OpenOptions<T>): Message & T;
export function records<T = Fields>(
  sources: Source | readonly Source[],
  options?: OpenOptions<T> & Abortable & { jobs?: number },
): Records<T>;

/** They are read once, by one loop or one query, whose end closes them and their streams. */
export class Records<T = Fields> {
  private constructor();
  /** Of the first file that is not empty, once that is open. */
  readonly type: MessageType<T> | undefined;
  readonly framing: Framing | undefined;
  /** Reading does this by itself. */
  open(): Promise<this>;
  [Symbol.asyncIterator](): AsyncIterableIterator<Message & T>;
  toArray(): Promise<(Message & T)[]>;
  query<R = any>(
    expression: string | Query,
    variables?: Variables,
    options?: QueryOptions & Abortable,
  ): AsyncResults<R>;
  close(): void;
}

export function writeRecords(
  target: Path | WritableLike,
  messages: Iterable<Message> | AsyncIterable<Message>,
  options?: Layout & { split?: Count },
): Promise<void>;

// ---- Reports: what each command prints with `--to json`

export type Subject = Source | Message;
export type Report = Record<string, any>;

export interface ReportOptions extends OpenOptions<any>, Abortable {
  noHints?: boolean;
  limit?: Count;
}

export interface SummaryOptions extends ReportOptions {
  jobs?: number;
  total?: boolean;
  stats?: boolean;
}

export interface CheckOptions extends Omit<ReportOptions, "skipCorrupt"> {
  jobs?: number;
  strict?: boolean;
  finite?: boolean;
  noRules?: boolean;
  full?: boolean;
}

export interface DiffOptions extends ReportOptions {
  key?: Names;
  ignore?: Names;
  tolerance?: number;
  relativeTolerance?: number;
  summary?: boolean;
  full?: boolean;
}

export interface CompatOptions {
  allow?: Paths;
  failOn?: Names;
  breakingOnly?: boolean;
  limits?: Limits;
}

export interface Verdict extends Report {
  ok: boolean;
}

export function summary(source: Subject, options?: SummaryOptions): Promise<Report>;
export function summary(
  sources: readonly Subject[],
  options: SummaryOptions & { total: true },
): Promise<Report>;
export function summary(sources: readonly Subject[], options?: SummaryOptions): Promise<Report[]>;
export function check(source: Subject, options?: CheckOptions): Promise<Verdict>;
export function check(sources: readonly Subject[], options?: CheckOptions): Promise<Verdict[]>;
export function diff(before: Subject, after: Subject, options?: DiffOptions): Promise<Report[]>;
export function size(
  source: Subject,
  options?: ReportOptions & { jobs?: number; depth?: number; top?: number },
): Promise<Report>;
/** The text of a .proto file. */
export function infer(
  sources: Source | readonly Source[],
  options?: ReadOptions & Abortable & { limit?: Count },
): Promise<string>;
export function compat(before: Schema, after: Schema, options?: CompatOptions): Report[];
export function compat(
  before: Path,
  after: Path,
  options?: CompatOptions & { include?: Paths; exclude?: Paths; allowMissingImports?: boolean },
): Report[];
export function describe(symbol: MessageType<any> | Enum | Message): Report;
export function describe(symbol: string, options?: { schema?: Schema | Paths }): Report;
export function describe(schema: Schema): Report[];
export function describe(symbol?: undefined, options?: { schema?: Schema | Paths }): Report[];
