"""The body of tools/lint. Ends with the line "N passed, N failed", one for each linter."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.build import rules

TOOLS = Path(sys.executable).parent


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def run(tool: str, *arguments: str) -> bool:
    result = subprocess.run([TOOLS / tool, *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def include_flags() -> list[str]:
    def prefix(name: str) -> Path:
        return Path(output_of("tools/deps/install.sh", name))

    names = ["upb", "static", "yaml", "gtest", "oracles"]
    if Path("tools/deps/lua.txt").exists():
        names.append("lua")
    folders = [prefix(name) / "include" for name in names]
    for package in ["libdeflate-dev", "libmd-dev"]:
        folders.append(Path(output_of("tools/deps/debian.sh", package)) / "usr/include")
    folders.append(prefix("node") / "include/node")
    folders += prefix("oracles").glob("include/python3*")
    return ["-I.", "-Iinclude", *(f"-isystem{folder}" for folder in folders)]


def cpp_library_flags() -> list[str]:
    """The C++ headers that the build uses, which a clang from another prefix does not find."""
    probe = subprocess.run(["g++", "-E", "-v", "-xc++", os.devnull], capture_output=True, text=True)
    return [f"-isystem{folder}" for folder in re.findall(r"^ (\S*/c\+\+/\S*)$", probe.stderr, re.M)]


def tidy(files: Sequence[str]) -> bool:
    common = [*include_flags(), "-D_GNU_SOURCE", "-DNDEBUG", "-DPCRE2_CODE_UNIT_WIDTH=8"]
    common += ["-DONNX_ML", "-DONNX_NAMESPACE=onnx"]
    cpp = ["-std=c++17", *cpp_library_flags()]

    def check(file: str) -> bool:
        language = ["-std=c11"] if file.endswith(".c") else cpp
        return run("clang-tidy", "--quiet", file, "--", *language, *common)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(check, sorted(files, key=lambda file: file.endswith(".c")))))


def mypy(files: Sequence[str]) -> bool:
    python = output_of("tools/deps/install.sh", "oracles") + "/bin/python"
    return run("mypy", "--python-executable", python, *files)


def run_npm(tool: str, *arguments: str) -> bool:
    modules = output_of("tools/deps/npm.sh", "typescript") + "/node_modules"
    node = output_of("tools/deps/install.sh", "node") + "/bin/node"
    words = (word.replace("$MODULES", modules) for word in arguments)
    return run(node, f"{modules}/.bin/{tool}", *words)


def tsc(files: Sequence[str]) -> bool:
    flags = "--noEmit --strict --skipDefaultLibCheck --module nodenext --target es2023 --types node"
    return run_npm("tsc", *flags.split(), "--typeRoots", "$MODULES/@types", *files)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--fix", action="store_true", help="reformat instead of checking the format"
    )
    parser.add_argument("files", nargs="*")
    options = parser.parse_args()
    files = options.files or output_of("git", "ls-files", "-co", "--exclude-standard").splitlines()

    def matching(pattern: str) -> list[str]:
        return [file for file in files if re.search(pattern, file) and Path(file).is_file()]

    fix = options.fix
    linters: dict[str, tuple[str, Callable[[list[str]], bool]]] = {
        "clang-format": (
            r"\.(c|cc|h)$",
            lambda found: run("clang-format", *(["-i"] if fix else ["-n", "-Werror"]), *found),
        ),
        "project rules": (r"\.[ch]$", rules.check),
        "buildifier": (
            r"(BUILD|WORKSPACE|\.bzl)$",
            lambda found: run(
                "buildifier",
                "-lint=warn",
                "-warnings=-native-sh-test,-native-sh-binary,-native-cc-info",
                f"-mode={'fix' if fix else 'check'}",
                *found,
            ),
        ),
        "ruff format": (
            r"\.pyi?$",
            lambda found: run("ruff", "format", *([] if fix else ["--diff"]), *found),
        ),
        "ruff check": (r"\.pyi?$", lambda found: run("ruff", "check", *(["--fix"] * fix), *found)),
        "shellcheck": (
            r"(\.sh|^tools/(bazel|lint|arm/test)|^tests/fuzz/run|^\.ci/run)$",
            lambda found: run("shellcheck", *found),
        ),
        "mypy": (r"^(?!tests/).*\.pyi?$", mypy),
        "prettier": (
            r"\.m?[jt]s$",
            lambda found: run_npm("prettier", "--write" if fix else "--check", *found),
        ),
        "tsc": (r"\.m?ts$", tsc),
        # Only the benchmark installs protozero's headers, and only Arm has the older upb's.
        "clang-tidy": (r"(?<!protozero)(?<!arm/utf8_range)(?<!arm/growth)\.(c|cc)$", tidy),
    }
    results = []
    for name, (pattern, linter) in linters.items():
        if found := matching(pattern):
            results.append(linter(found))
            print(f"{name}: {len(found)} files, {'clean' if results[-1] else 'FAILED'}", flush=True)
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
