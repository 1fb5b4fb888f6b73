// tools/lint compiles this against the declarations. It is never run.
import { createReadStream, createWriteStream } from "node:fs";
import * as pbwalk from "../../bindings/node/lib/index.js";

interface Order {
  id: bigint;
  data: Uint8Array;
  state: pbwalk.EnumValue;
  items: pbwalk.Repeated<pbwalk.Message & { sku: string }>;
  labels: pbwalk.MapField<string, number>;
}

const schema = pbwalk.Schema.load(["a.proto"], { include: "protos" });
const Order = schema.message<Order>("Order");
const order = Order.new({ id: 1, state: "PAID", items: [{ sku: "a" }], labels: { a: 1 } });
order.items.add({ sku: "b" }).sku.toUpperCase();
order.items.map((item) => item.sku) satisfies string[];
order.labels.get("a") satisfies number | undefined;
order.copy().id satisfies bigint;
[...order.query<string>(".items[].sku")] satisfies string[];
pbwalk.load("model.onnx").graph.node[0].opType;

for await (const each of pbwalk.records(createReadStream("orders"), { type: Order })) {
  each.id satisfies bigint;
}
pbwalk.load("a.bin", { schema: "a.proto", include: "lib" }).save("b", { externalData: "b.data" });
order.query(".", {}, { noHints: true });
await pbwalk.writeRecords(createWriteStream("copy"), pbwalk.records("orders"), { framing: "grpc" });
await new pbwalk.Query(".id", Order).run(pbwalk.records("orders")).toArray();
(await pbwalk.check(["a", order]))[0].ok satisfies boolean;

// @ts-expect-error: a 64-bit integer is no number.
order.id satisfies number;
// @ts-expect-error: it has no such field.
Order.new({ ids: 1 });
// @ts-expect-error: bytes are no string.
Order.new({ data: "text" });
// @ts-expect-error: options are in camel case.
order.toJson({ schema_names: true });
// @ts-expect-error: the results of records come only asynchronously.
[...pbwalk.records("orders").query(".")];
