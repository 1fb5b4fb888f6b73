"""The queries that are raced against loops written by hand with protozero."""

from dataclasses import dataclass

# How many times faster than the loops the queries are to be.
MEAN_TARGET = 1.0
WORST_TARGET = 0.5


@dataclass
class Race:
    workload: str
    loop: str  # Its name in peer_protozero.cc.
    flag: str
    query: str


LOGS, WIDE, GRAPH, EXAMPLES = "logs.binpb", "wide.binpb", "graph.onnx", "examples.tfrecord"
FAILED = '.level == "ERROR" and .request.status >= 500'

RACES = {
    "Path, logs": Race(LOGS, "paths", "-r", ".request.path"),
    "Filter, logs": Race(LOGS, "failures", "-r", f"select({FAILED}) | .message"),
    "Filter through a `def`, logs": Race(
        LOGS,
        "failures",
        "-r",
        f"def failed: {FAILED}; def where(f): select(f); where(failed).message",
    ),
    "String tests, logs": Race(
        LOGS,
        "timeouts",
        "-r",
        'select((.request.path | startswith("/api/")) and (.message | contains("timeout")))'
        " | .trace_id",
    ),
    "Filter to objects, logs": Race(
        LOGS,
        "slow_requests",
        "-c",
        "select(.latency_ms > 500)"
        " | {service, user_id, status: .request.status, region: .labels.region}",
    ),
    "To TSV, logs": Race(
        LOGS,
        "log_table",
        "-r",
        "[.time.seconds, .host, .request.method, .request.status, .latency_ms] | @tsv",
    ),
    "Count by key, logs": Race(
        LOGS, "service_counts", "-n", "reduce inputs as $r ({}; .[$r.service] += 1)"
    ),
    "Sum by `add`, logs": Race(LOGS, "total_bytes", "-n", "[inputs.request.bytes] | add"),
    "Sums by `group_by`, logs": Race(
        LOGS,
        "service_bytes",
        "-n",
        "[inputs] | group_by(.service)"
        " | map({service: .[0].service, count: length, bytes: (map(.request.bytes) | add)})",
    ),
    "`unique`, logs": Race(LOGS, "users", "-n", "[inputs.user_id] | unique | length"),
    "Top ten by `sort_by`, logs": Race(
        LOGS,
        "slowest",
        "-n",
        "[inputs | {trace_id, latency_ms}] | sort_by(-.latency_ms) | limit(10; .[])",
    ),
    "Twelve fields to TSV, wide": Race(
        WIDE, "wide_table", "-r", f"[{', '.join(f'.f{n}' for n in range(5, 61, 5))}] | @tsv"
    ),
    "Sixty fields to objects, wide": Race(
        WIDE, "wide_objects", "-c", "{" + ", ".join(f"f{n}" for n in range(1, 61)) + "}"
    ),
    "Filtered sum by `reduce`, wide": Race(
        WIDE, "wide_sum", "-n", "reduce (inputs | select(.f9 > 10000)) as $r (0; . + $r.f42)"
    ),
    "Filter, graph": Race(
        GRAPH, "convolutions", "-r", '.graph.node[] | select(.op_type == "Conv") | .name'
    ),
    "Counts by `group_by`, graph": Race(
        GRAPH,
        "operator_counts",
        "-c",
        ".graph.node | group_by(.op_type) | map({op: .[0].op_type, count: length})",
    ),
    "`find`, graph": Race(GRAPH, "attribute_names", "-r", 'find("onnx.AttributeProto").name'),
    "Path, examples": Race(
        EXAMPLES, "labels", "-c", '.features.feature["label"].int64_list.value[0]'
    ),
    "Sum of lists, examples": Race(
        EXAMPLES, "token_sum", "-n", "[inputs.features.feature.tokens.int64_list.value | add] | add"
    ),
}
