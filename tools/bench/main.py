"""Runs pbwalk and its peers in turn, checks that their answers agree, and prints a table."""

import argparse
import hashlib
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

from tools.bench import report
from tools.bench.jobs import HERE, Command, Job, Jobs, NeedsReleaseError
from tools.bench.report import Result, Timing
from tools.bench.workloads import Workloads

OURS = "pbwalk"
FLOOR = "floor"
# A peer that takes this many times as long as the fastest is run once only.
FAR_BEHIND = 1.6


def measure(job: Job, command: Command, output: Path, heap_limit: int = 0) -> Timing:
    if job.result_file:
        job.result_file.unlink(missing_ok=True)
    finished = subprocess.run(
        [HERE / "measure", output, str(heap_limit), *command], capture_output=True, text=True
    )
    if finished.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{finished.stderr}")
    cpu, wall, resident = map(float, finished.stdout.split())
    if any(str(word).startswith("timed_") for word in command):
        cpu = float(finished.stderr)
    return Timing(wall if job.wall_clock else cpu, resident)


def digest(job: Job, output: Path, known: dict[str, str]) -> str:
    with (job.result_file or output).open("rb") as answer:
        raw = hashlib.file_digest(answer, "sha256").hexdigest()
    if job.normalise and raw not in known:
        normal = subprocess.check_output([*job.normalise, job.result_file or output])
        known[raw] = hashlib.sha256(normal).hexdigest()
    return known.get(raw, raw)


def check_answers(job: Job, commands: dict[str, Command], output: Path) -> dict[str, Timing]:
    """Runs everything once, which also warms the cache."""
    timings = {}
    answers = {}
    sizes = {}
    known: dict[str, str] = {}
    for name, command in commands.items():
        timings[name] = measure(job, command, output)
        if name != FLOOR and name not in job.answerless:
            answers[name] = digest(job, output, known)
            sizes[name] = (job.result_file or output).stat().st_size
    if job.max_size and sizes[OURS] > job.max_size * min(sizes.values()):
        raise RuntimeError(f"the output is too large: {sizes}")
    if job.expected:
        answers["expected"] = hashlib.sha256(subprocess.check_output(job.expected)).hexdigest()
    if len(set(answers.values())) != 1:
        raise RuntimeError(f"the answers differ: {answers}")
    return timings


def median(timings: list[Timing]) -> Timing:
    return Timing(
        statistics.median(each.seconds for each in timings), max(each.resident for each in timings)
    )


def smallest_heap(job: Job) -> int:
    """The smallest power of two of writable memory that the job runs in. Mapped input is free."""
    for power in range(20, 36):
        try:
            measure(job, job.ours, Path(os.devnull), 1 << power)
        except RuntimeError:
            continue
        return 1 << power
    raise RuntimeError("the job fails under every limit")


def run_job(name: str, job: Job, rounds: int, scratch: Path) -> Result:
    commands = {OURS: job.ours, **job.peers} | ({FLOOR: job.floor} if job.floor else {})
    first = check_answers(job, commands, scratch)
    fastest = min(first[peer].seconds for peer in job.peers)
    timed = [
        each
        for each in commands
        if each in (OURS, FLOOR, job.against) or first[each].seconds < fastest * FAR_BEHIND
    ]
    samples: dict[str, list[Timing]] = {each: [] for each in timed}
    for _ in range(rounds * (10 if max(first[each].seconds for each in timed) < 0.1 else 1)):
        for each in timed:
            samples[each].append(measure(job, commands[each], Path(os.devnull)))
    timings = first | {each: median(samples[each]) for each in timed}
    peers = {peer: timings[peer] for peer in job.peers}
    rival = job.against or min(peers, key=lambda peer: peers[peer].seconds)
    heap = smallest_heap(job) if job.finds_heap and job.ours[0] != sys.executable else None
    return Result(name, timings[OURS], heap, peers, rival, job.target, timings.get(FLOOR))


def growth(usual: Job, tenfold: Job, rounds: int) -> float:
    pairs = [
        [measure(job, job.ours, Path(os.devnull)) for job in (usual, tenfold)]
        for _ in range(rounds)
    ]
    small, large = (median(list(column)).seconds for column in zip(*pairs, strict=True))
    return large / small


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "pbwalk/workloads"
    parser = argparse.ArgumentParser(prog="tools/bazel run //tools/bench --", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only jobs that match this")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tenfold", action="store_true", help="also run at ten times the size")
    parser.add_argument(
        "--workloads", type=Path, default=cache, help="needs 3 GB, or 12 if tenfold"
    )
    parser.add_argument("--release", type=Path, help="the command of release 1.0, for some jobs")
    parser.add_argument(
        "--write-docs", action="store_true", help="put these jobs' figures in the page and chart"
    )
    options = parser.parse_args()

    start = Path(os.environ["BUILD_WORKING_DIRECTORY"])
    release = options.release and start / options.release
    folder = start / options.workloads
    folder.mkdir(parents=True, exist_ok=True)
    workloads = Workloads(folder, Path("../pbwalk_onnx"), Path("../pbwalk_tensorflow"))
    results = []
    jobs = Jobs(workloads, 1, release).all()
    for name, make in jobs.items():
        if not re.search(options.pattern, name, re.IGNORECASE):
            continue
        try:
            job = make()
        except NeedsReleaseError:
            print(f"{name}: left out, since it needs --release", file=sys.stderr)
            continue
        result = run_job(name, job, options.rounds, folder / "answer")
        if options.tenfold and job.scales:
            result.growth = growth(job, Jobs(workloads, 10, release).all()[name](), 3)
        if job.result_file:
            job.result_file.unlink(missing_ok=True)
        print(report.progress(result), file=sys.stderr, flush=True)
        results.append(result)

    rows = [report.row(result) for result in results]
    print(*report.tables(rows), sep="\n")
    if options.write_docs:
        report.write_docs(rows, list(jobs), Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]) / "docs")


if __name__ == "__main__":
    main()
