#!/usr/bin/env python3
"""Times a query over a folder of 8,000 .proto files, beside protoc and grep: folder.py PBWALK"""

import re
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

FILE_COUNT = 8000
ROUNDS = 15
MONEY = b"\n\3USD"


def prefix_of(environment: str) -> Path:
    installer = Path(__file__).resolve().parents[1] / "deps/install.sh"
    return Path(subprocess.check_output([installer, environment], text=True).strip())


def plant(tree: Path) -> None:
    """Copies of googleapis' common files, each copy under packages of its own."""
    (packages,) = prefix_of("googleapis").glob("lib/python3.11/site-packages")
    sources = sorted(packages.glob("google/**/*.proto"))
    for number in range(FILE_COUNT):
        copy, index = divmod(number, len(sources))
        path = tree / f"copy{copy}" / sources[index].relative_to(packages / "google")
        path.parent.mkdir(parents=True, exist_ok=True)
        text = sources[index].read_text()
        path.write_text(re.sub(r"google([./])(?!protobuf)", rf"copy{copy}\1", text))


def cpu_milliseconds(command: list[str], tree: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=MONEY, cwd=tree, stdout=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main() -> None:
    pbwalk, protoc = str(Path(sys.argv[1]).resolve()), str(prefix_of("oracles") / "bin/protoc")
    commands = {
        "pbwalk": [pbwalk, "query", "-s", ".", "-t", "copy60.type.Money", "."],
        "protoc": [protoc, "-I.", "copy60/type/money.proto", "--decode=copy60.type.Money"],
        "grep": ["grep", "-r", "message Money", "."],
    }
    with tempfile.TemporaryDirectory() as tree:
        plant(Path(tree))
        rounds = [
            [cpu_milliseconds(each, tree) for each in commands.values()] for _ in range(ROUNDS)
        ]
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{name}\t{statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
