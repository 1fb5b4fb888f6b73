"""The rules of this project for C files, which tools/lint checks."""

import re
from collections.abc import Iterator
from pathlib import Path

Complaints = Iterator[tuple[int, str]]

ISO_HEADERS = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp
    signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath
    time uchar wchar wctype""".split()  # noqa: SIM905
LIBRARY_HEADERS = ["libdeflate", "sanitizer/asan_interface", "sha1", "zlib", "zstd", "zstd_errors"]


def system_is_behind_os(path: str, text: str) -> Complaints:
    if not path.startswith("engine/") or path.startswith("engine/os/"):
        return
    for found in re.finditer(r"^#\s*include <(.*)\.h>", text, re.MULTILINE):
        if found[1] not in ISO_HEADERS + LIBRARY_HEADERS:
            yield found.start(), "a system header belongs in engine/os; a library's goes in quotes"
    pattern = (
        r"\b(_GNU_SOURCE|_\w+_C_SOURCE|__(x86_64|aarch64|SSE\w*|AVX\w*|linux)__|__builtin_cpu)"
    )
    for found in re.finditer(pattern, text):
        yield found.start(), "only engine/os asks which system or processor this is"


def backend_is_behind_view(path: str, text: str) -> Complaints:
    if path.startswith("engine/") and not path.startswith(("engine/view/", "engine/tree/")):
        for found in re.finditer(r"PBW_BACKEND_|(\.|->)backend\b", text):
            yield found.start(), "only engine/view and engine/tree ask for a view's backend"


def header_states_its_job(path: str, text: str) -> Complaints:
    if re.match(r"(engine|include)/.*\.h$", path) and not text.startswith(("//", "/*")):
        yield 0, "a header opens with a comment on its job"


def public_call_has_a_comment(path: str, text: str) -> Complaints:
    if path.startswith("include/"):
        for found in re.finditer(r"^PBW_API [^;]*;(.*)", text, re.MULTILINE):
            above = text[: found.start()].splitlines()[-1]
            is_above = above.endswith("*/") and not re.search(r"^\w.*;|; +/\*|---- \*/", above)
            if not is_above and "/*" not in found[1]:
                yield found.start(), "a public call needs a comment of its own"


RULES = [
    system_is_behind_os,
    backend_is_behind_view,
    header_states_its_job,
    public_call_has_a_comment,
]


def complaints(path: str, text: str) -> list[str]:
    found = sorted(complaint for rule in RULES for complaint in rule(path, text))
    lines = [(text.count("\n", 0, offset) + 1, words) for offset, words in found]
    return [f"{path}:{line}: {words}" for line, words in lines]


def check(files: list[str]) -> bool:
    found = [line for file in files for line in complaints(file, Path(file).read_text())]
    print("".join(f"{line}\n" for line in found), end="")
    return not found
