"""What is measured: each job, with its peers, its target and the way to compare answers."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tools.bench.races import RACES, Race
from tools.bench.workloads import Workloads

Command = list[str | Path]

HERE = Path("tools/bench").absolute()
PBWALK = Path("pbwalk").absolute()
MODEL = "onnx.ModelProto"
RELEASE = "release 1.0"
RECORD_TYPES = {"logs.binpb": "bench.Log", "wide.binpb": "bench.Wide"}

# The descriptor set and the root type of each workload that is not an ONNX model.
SCHEMAS = {
    "maps.graph.pb": ("tensorflow.binpb", "tensorflow.GraphDef"),
    "descriptors.binpb": ("descriptor.binpb", "google.protobuf.FileDescriptorSet"),
}


@dataclass
class Job:
    ours: Command
    peers: dict[str, Command]
    target: float | None = None  # How many times faster than the peer.
    against: str | None = None  # The peer that the target names; else the fastest.
    floor: Command | None = None
    # Rewrites the answer in the file given last, so that equal answers are equal bytes.
    normalise: Command | None = None
    answerless: set[str] = field(default_factory=set)  # Peers that only set the pace.
    wall_clock: bool = False
    result_file: Path | None = None  # Where the answer is, if not on standard output.
    expected: Command | None = None  # Prints the answer, where no peer gives one.
    scales: bool = True
    finds_heap: bool = True
    max_size: float | None = None  # Of the output, as a multiple of the peer's.


class NeedsReleaseError(Exception):
    """The job compares with a release, and none was given."""


class Jobs:
    """The jobs at one size of their inputs."""

    def __init__(self, workloads: Workloads, size: int, release: Path | None) -> None:
        self._release = release
        self._workloads = workloads
        self._size = size

    def all(self) -> dict[str, Callable[[], Job]]:
        return {
            "Every `op_type`, graph": lambda: self._op_types("graph.onnx", 25),
            "Input names, weights": self._input_names,
            "Each record's label, examples": self._labels,
            "The same on two threads, wall time": self._two_threads,
            "`check`, graph": lambda: self._check("graph.onnx", 5),
            "`check` with the rules, graph": self._check_with_rules,
            "To JSON, graph": lambda: self._write("graph.onnx", "json", 10),
            "To JSON, floats": lambda: self._write("floats.onnx", "json", 6),
            "From JSON, graph": lambda: self._read("graph.onnx", "json", 4),
            "From JSON, floats": lambda: self._read("floats.onnx", "json", 3),
            "To text, graph": lambda: self._write("graph.onnx", "text", 10),
            "From text, graph": lambda: self._read("graph.onnx", "text", 10),
            "Edit the last value, text": lambda: self._edit_in_text("text", 1 / 2),
            "The same with `--no-rules`": lambda: self._edit_in_text("text", 1 / 2, "--no-rules"),
            "The same in JSON": lambda: self._edit_in_text("json", None, "--no-rules"),
            "Decode to a mutable tree, graph": self._decode,
            "The same, and encode it again": self._encode,
            "Compile TensorFlow's 76 files": self._compile,
            "Rename an input, weights, wall time": self._rename,
            "A query on a 2 KB model": self._small,
            "Python, `op_type` by query": lambda: self._python("query", 10),
            "Python, `op_type` by attribute": lambda: self._python("attributes", 1),
            "Table of named columns, examples": lambda: self._table_of_examples("named", 20),
            "Table with a first pass, examples": lambda: self._table_of_examples("found", 15),
            "Table, logs": lambda: self._table_of_logs("protarrow", 30),
            "Table, logs, against decoding alone": lambda: self._table_of_logs("upb", 1),
            "Python, construct a small nested message": lambda: self._messages("construct", 1),
            "Python, set a field": lambda: self._messages("set_fields", 1),
            "Python, append": lambda: self._messages("append", 1, "onnx.binpb"),
            "Python, read an attribute": lambda: self._messages("read", 1.2),
            "Python, parse, set and serialize, small": lambda: self._messages("change_small", 1),
            "Python, parse, set and serialize, graph": lambda: self._messages(
                "change_large", 10, "onnx.binpb", "graph.onnx"
            ),
            "Python, parse, set and serialize, floats": lambda: self._messages(
                "change_large", 10, "onnx.binpb", "floats.onnx"
            ),
            "Node, grouped sum, logs": lambda: self._node("grouped_sum", "logs.binpb", 8),
            "Node, to JSON, graph": lambda: self._node_json("to_json", "graph.onnx"),
            "Node, to JSON, logs": lambda: self._node_json("to_json_lines", "logs.binpb"),
            "Node, plain objects, logs": lambda: self._node("to_objects", "logs.binpb", None),
            "Every `op_type`, backwards": lambda: self._op_types("backwards.onnx", None),
            "To JSON, backwards": lambda: self._write("backwards.onnx", "json", None),
            "`check`, maps": lambda: self._check("maps.graph.pb", None),
            "To JSON, maps": lambda: self._write("maps.graph.pb", "json", None),
            "From JSON, maps": lambda: self._read("maps.graph.pb", "json", 3),
            "To text, descriptors": lambda: self._write("descriptors.binpb", "text", None),
            "From text, descriptors": lambda: self._read("descriptors.binpb", "text", None),
            "Two million tiny messages, C API": self._tiny,
            "Two threads: a fold, logs": lambda: self._threads(self._raced("Count by key, logs")),
            "Two threads: a stream edit, logs": lambda: self._threads(self._deletion()),
            "Two threads: a query, graph": lambda: self._threads(self._raced("Filter, graph")),
            "Two threads: to JSON, graph": lambda: self._threads(self._on_graph("json")),
            "`summary`, examples": lambda: self._summary("examples.tfrecord"),
            "`summary`, graph": lambda: self._summary("graph.onnx"),
            "`show`, graph": self._show,
            "Arithmetic, floats": self._arithmetic,
            "`stats`, weights": self._stats,
            "Delete a field, logs": self._delete,
            "Delete a field, logs, since 1.0": lambda: self._since_release(self._deletion(), 3),
            "To `.gz`, examples": lambda: self._gzip(1, 3),
            "To `.gz` on two threads, wall time": lambda: self._gzip(2, 5),
        } | {name: partial(self._race, race) for name, race in RACES.items()}

    def _file(self, name: str) -> Path:
        return self._workloads.file(name, self._size)

    def _schema(self, name: str) -> tuple[Path, str]:
        descriptor_set, root = SCHEMAS.get(name, ("onnx.binpb", MODEL))
        return self._workloads.file(descriptor_set), root

    def _cpp(self, job: str, name: str) -> Command:
        """At its best: generated classes where there are any. The file's name comes after."""
        descriptor_set, root = self._schema(name)
        return [
            HERE / "peer_cpp",
            job,
            "generated" if name != "maps.graph.pb" else descriptor_set,
            root,
        ]

    def _runtimes(self, job: str, name: str, path: Path) -> dict[str, Command]:
        schema = self._schema(name)
        peers: dict[str, Command] = {"upb": [HERE / "peer_upb", job, *schema, path]}
        if name != "maps.graph.pb":
            peers["C++ generated"] = [*self._cpp(job, name), path]
        if job not in ("op_types", "input_names"):
            peers["C++ dynamic"] = [HERE / "peer_cpp", job, *schema, path]
        return peers

    def _ours(self, command: str, name: str, *arguments: str | Path) -> Command:
        """Detection is part of the job, where the type is a built-in root."""
        typed: Command = ["-t", "FileDescriptorSet"] if name == "descriptors.binpb" else []
        if name in RECORD_TYPES:
            schema = self._workloads.file("records.binpb")
            typed = ["-s", schema, "-t", RECORD_TYPES[name], "--framing", "delimited"]
        return [PBWALK, command, "-j1", *typed, *arguments]

    def _python_peer(self, job: str, *paths: Path) -> Command:
        return [sys.executable, HERE / "peer_python.py", job, *paths]

    def _op_types(self, name: str, target: float | None) -> Job:
        path = self._file(name)
        peers = self._runtimes("op_types", name, path)
        peers["onnx.load"] = self._python_peer("op_types", path)
        ours = self._ours("query", name, "-r", ".graph.node[].op_type", path)
        return Job(ours, peers, target, "C++ generated", [HERE / "floor", "scan", path])

    def _input_names(self) -> Job:
        path = self._workloads.file("weights.onnx")
        peers = self._runtimes("input_names", path.name, path)
        peers["onnx.load"] = self._python_peer("input_names", path)
        ours = self._ours("query", path.name, "-r", ".graph.input[].name", path)
        return Job(ours, peers, 100, "C++ generated", [HERE / "floor", "scan", path], scales=False)

    def _label_query(self, threads: int) -> Command:
        query = '.features.feature["label"].int64_list.value[0]'
        return [PBWALK, "query", f"-j{threads}", query, self._file("examples.tfrecord")]

    def _labels(self) -> Job:
        path = self._file("examples.tfrecord")
        peer = self._python_peer("labels", path, self._workloads.file("tensorflow.binpb"))
        return Job(
            self._label_query(1),
            {"Python protobuf": peer},
            15,
            floor=[HERE / "floor", "memcpy", path],
        )

    def _two_threads(self) -> Job:
        return Job(self._label_query(2), {"one thread": self._label_query(1)}, 1.6, wall_clock=True)

    def _check(self, name: str, target: float | None) -> Job:
        """All must accept the file; none has more to say."""
        path = self._file(name)
        peers = self._runtimes("decode", name, path)
        floor: Command = [HERE / "floor", "memcpy", path]
        ours = self._ours("check", name, "--no-rules", path)
        return Job(ours, peers, target, floor=floor, answerless=set(peers))

    def _check_with_rules(self) -> Job:
        path = self._file("graph.onnx")
        peers = {"onnx.checker": self._python_peer("timed_check", path)}
        ours = self._ours("check", "graph.onnx", "--strict", path)
        # The tenfold graph repeats its names, which the rules would report.
        return Job(ours, peers, 5, answerless=set(peers), scales=False)

    def _tools(self, name: str, path: Path, source: str, goal: str) -> dict[str, Command]:
        descriptor_set, root = self._schema(name)
        if "json" in (source, goal):
            formats = {"binary": "binpb", "json": "json"}
            flags = [f"--from={path}#format={formats[source]}", f"--to=-#format={formats[goal]}"]
            return {
                "buf": [
                    "buf",
                    "convert",
                    f"{descriptor_set}#format=binpb",
                    f"--type={root}",
                    *flags,
                ]
            }
        verb = "decode" if goal == "text" else "encode"
        script = f'exec protoc --descriptor_set_in="$0" --{verb}={root} <"$1"'
        return {"protoc": ["sh", "-c", script, descriptor_set, path]}

    def _write(self, name: str, form: str, target: float | None) -> Job:
        path = self._file(name)
        peers = self._runtimes(f"to_{form}", name, path) | self._tools(name, path, "binary", form)
        return Job(
            self._ours("convert", name, path, "--to", form),
            peers,
            target,
            floor=[HERE / "floor", "memcpy", path],
            normalise=self._cpp(f"from_{form}", name),
        )

    def _written(self, name: str, form: str) -> Path:
        binary = self._file(name)
        return self._workloads.derived(
            f"{binary.name}.{form.replace('text', 'txtpb')}",
            lambda: subprocess.check_output([*self._cpp(f"to_{form}", name), binary]),
        )

    def _edit_in_text(self, form: str, target: float | None, *flags: str) -> Job:
        """The last, since all that comes before it has to be scanned."""
        name = "graph.onnx"
        path = self._written(name, form)
        change = '.graph.node[-1].name = "last"'
        return Job(
            self._ours("edit", name, change, path, "-o", "/dev/stdout", *flags),
            {"reading it": self._ours("convert", name, path, "--to", "binary")},
            target,
            answerless={"reading it"},
            scales="--no-rules" in flags,
        )

    def _read(self, name: str, form: str, target: float | None) -> Job:
        path = self._written(name, form)
        peers = self._runtimes(f"from_{form}", name, path) | self._tools(name, path, form, "binary")
        if form == "text":
            del peers["upb"]  # It has no text parser.
        return Job(
            self._ours("convert", name, path, "--to", "binary"),
            peers,
            target,
            floor=[HERE / "floor", "memcpy", path],
            normalise=self._cpp("to_binary", name),
        )

    def _decode(self) -> Job:
        path = self._file("graph.onnx")
        peers = self._runtimes("decode", "graph.onnx", path)
        return Job([HERE / "embedded", "decode", path], peers, 1, "upb", answerless=set(peers))

    def _encode(self) -> Job:
        path = self._file("graph.onnx")
        peers = self._runtimes("to_binary", "graph.onnx", path)
        return Job([HERE / "embedded", "encode", path], peers, 1.5, "upb")

    def _compile(self) -> Job:
        root, names = self._workloads.tensorflow_sources(self._size)
        flags = [f"-I{root}", "--include_imports", *names]
        peers: dict[str, Command] = {
            "protoc": ["protoc", "-o/dev/stdout", *flags],
            "buf": ["buf", "build", root, "--exclude-source-info", "-o-"],
        }
        return Job([PBWALK, "compile", "-o/dev/stdout", *flags], peers, 3, answerless={"buf"})

    def _rename(self) -> Job:
        """The new name is longer, so that the lengths around it change too."""
        path = self._workloads.file("weights.onnx")
        output = self._workloads.folder / "renamed.onnx"
        return Job(
            [
                PBWALK,
                "edit",
                "--no-rules",
                '.graph.input[0].name = "a_longer_name_for_pixels"',
                path,
                "-o",
                output,
            ],
            {"cp": ["cp", "--reflink=never", path, output]},
            1 / 1.5,
            normalise=self._cpp("input_names", path.name),
            answerless={"cp"},
            wall_clock=True,
            result_file=output,
            expected=["printf", r"a_longer_name_for_pixels\nattention_mask\n"],
            scales=False,
        )

    def _small(self) -> Job:
        path = self._workloads.file("small.onnx")
        empty = "an empty C program"
        peers = self._runtimes("op_types", path.name, path) | {empty: [HERE / "floor", "empty"]}
        ours: Command = [PBWALK, "query", "-r", ".graph.node[].op_type", path]
        return Job(ours, peers, 1 / 5, empty, answerless={empty}, scales=False)

    def _python(self, way: str, target: float) -> Job:
        path = self._file("graph.onnx")
        peer = self._python_peer("timed_op_types", path)
        return Job(self._python_peer(f"timed_pbwalk_{way}", path), {"onnx.load": peer}, target)

    def _table(self, job: str, name: str, descriptor_set: str) -> Command:
        python = Path(os.environ["ARROW"]) / "bin/python"
        files = self._file(name), self._workloads.file(descriptor_set)
        return [python, HERE / "peer_tables.py", f"timed_{job}", *files]

    def _table_of_examples(self, way: str, target: float) -> Job:
        files = "examples.tfrecord", "tensorflow.binpb"
        peers = {"Python protobuf": self._table("examples", *files)}
        return Job(self._table(f"pbwalk_{way}", *files), peers, target, finds_heap=False)

    def _table_of_logs(self, peer: str, target: float) -> Job:
        files = "logs.binpb", "records.binpb"
        schema, path = self._workloads.file(files[1]), self._file(files[0])
        decoding: Command = [HERE / "peer_upb", "each", schema, "bench.Log", path]
        peers = {peer: decoding if peer == "upb" else self._table("logs", *files)}
        ours = self._table("pbwalk_logs", *files)
        return Job(ours, peers, target, answerless={"upb"}, finds_heap=False)

    def _messages(self, loop: str, target: float, *files: str) -> Job:
        """The first file is the descriptor set."""
        paths = list(map(self._workloads.file, files or ["records.binpb"]))
        start: Command = [sys.executable, HERE / "peer_messages.py", f"timed_{loop}"]
        peers = {"Python protobuf": [*start, "google", *paths]}
        return Job([*start, "pbwalk", *paths], peers, target, scales=False)

    def _node(self, job: str, name: str, target: float | None, *more_peers: str) -> Job:
        installer = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]) / "tools/deps/npm.sh"
        packages = subprocess.check_output([installer, "peers"], text=True).strip()
        is_records = name in RECORD_TYPES
        records = self._workloads.file("records.binpb"), RECORD_TYPES.get(name, "")
        arguments: Command = [packages, *(records if is_records else self._schema(name))]
        # Only the runfiles have the addon beside its sources.
        node: Command = [os.environ["NODE"], "--preserve-symlinks", "--preserve-symlinks-main"]
        commands: dict[str, Command] = {
            each: [
                *node,
                HERE / "peer_node.mjs",
                f"timed_{job}",
                each,
                *arguments,
                self._file(name),
            ]
            for each in ("pbwalk", "protobuf.js", "protobuf-es", *more_peers)
        }
        return Job(commands.pop("pbwalk"), commands, target, scales=False, finds_heap=False)

    def _node_json(self, job: str, name: str) -> Job:
        """The fastest JSON of protobuf.js is not ProtoJSON, so it only sets the pace."""
        return replace(
            self._node(job, name, 5, "protobuf.js ProtoJSON"),
            normalise=["jq", "-cS", "."] if name in RECORD_TYPES else self._cpp("from_json", name),
            answerless={"protobuf.js"},
        )

    def _tiny(self) -> Job:
        path = self._workloads.file("small.onnx")
        arguments: Command = [
            "tiny",
            self._workloads.file("onnx.binpb"),
            "onnx.ValueInfoProto",
            path,
        ]
        peers: dict[str, Command] = {
            "upb": [HERE / "peer_upb", *arguments],
            "C++ generated": [HERE / "peer_cpp", *arguments],
        }
        return Job([HERE / "embedded", "tiny", path], peers, scales=False)

    def _query(self, race: Race) -> Command:
        path = self._file(race.workload)
        return self._ours("query", race.workload, race.flag, race.query, path)

    def _raced(self, name: str) -> Command:
        return self._query(RACES[name])

    def _race(self, race: Race) -> Job:
        peer: Command = [HERE / "peer_protozero", race.loop, self._file(race.workload)]
        return Job(self._query(race), {"protozero": peer}, scales=False, finds_heap=False)

    def _threads(self, command: Command) -> Job:
        ours = on_threads(command, 2)
        return Job(ours, {"one thread": command}, 1.7, wall_clock=True, finds_heap=False)

    def _on_graph(self, form: str) -> Command:
        return self._ours("convert", "graph.onnx", self._file("graph.onnx"), "--to", form)

    def _summary(self, name: str) -> Job:
        ours = self._ours("summary", name, self._file(name))
        check = self._ours("check", name, "--no-rules", self._file(name))
        return Job(ours, {"`check`": check}, 1 / 4, answerless={"`check`"})

    def _stats(self) -> Job:
        """NumPy is timed from arrays that are already in memory."""
        path = self._workloads.file("weights.onnx")
        figures = "[.count, .nan, .inf, .zeros, (.min, .max, .mean, .std | . * 1e5 | round + 0)]"
        query = f".graph.initializer[] | stats | {figures} | @csv"
        ours = self._ours("query", path.name, "-r", query, path)
        peers = {"NumPy": self._python_peer("timed_stats", path)}
        return Job(ours, peers, 6, floor=[HERE / "floor", "memcpy", path], scales=False)

    def _show(self) -> Job:
        ours = self._ours("show", "graph.onnx", self._file("graph.onnx"))
        return Job(ours, {"to text": self._on_graph("text")}, 1 / 2, answerless={"to text"})

    def _since_release(self, command: Command, target: float) -> Job:
        if not self._release:
            raise NeedsReleaseError
        # Its `edit` has one thread, and no option for more.
        words = [word for word in command[1:] if (command[1], word) != ("edit", "-j1")]
        return Job(command, {RELEASE: [self._release, *words]}, target, finds_heap=False)

    def _arithmetic(self) -> Job:
        query = "[.graph.initializer[].float_data | map(. * .) | add] | add"
        ours = self._ours("query", "floats.onnx", query, self._file("floats.onnx"))
        return self._since_release(ours, 4)

    def _deletion(self) -> Command:
        path = self._file("logs.binpb")
        return self._ours("edit", "logs.binpb", "del(.message)", path, "-o", "/dev/stdout")

    def _delete(self) -> Job:
        paths = self._file("logs.binpb"), self._workloads.file("records.binpb")
        peer = self._python_peer("delete_message", *paths)
        return Job(self._deletion(), {"Python protobuf": peer}, 5)

    def _gzip(self, threads: int, target: float) -> Job:
        name = "examples.tfrecord"
        output = self._workloads.folder / "written.tfrecord.gz"
        ours = on_threads(self._ours("convert", name, self._file(name), "-o", output), threads)
        return replace(
            self._since_release(ours, target),
            normalise=["gzip", "-dc"],
            wall_clock=threads > 1,
            result_file=output,
            scales=False,
            max_size=1.01,
        )


def on_threads(command: Command, threads: int) -> Command:
    return [f"-j{threads}" if word == "-j1" else word for word in command]
