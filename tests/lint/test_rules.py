"""The project's own lint rules refuse what they should, and only that."""

import pytest

from tools.build.rules import complaints

CALL = "PBW_API int pbw_f(void);\n"


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("engine/load/a.c", "#include <stdio.h>\n#include <unistd.h>\n", [2]),
        ("engine/load/a.c", "#define _GNU_SOURCE\n#ifdef __x86_64__\n", [1, 2]),
        ("engine/os/a.c", "#include <unistd.h>\n#ifdef __x86_64__\n", []),
        ("engine/edit/a.c", "if (view->backend)\nif (view.backend)\n", [1, 2]),
        ("engine/view/a.c", "if (view->backend == PBW_BACKEND_TREE)\n", []),
        ("engine/view/a.h", "#ifndef A_H\n", [1]),
        ("include/a.h", "/* Job. */\n\n/* One. */\n" + CALL + CALL, [5]),
        ("include/a.h", "/* Job. */\n/* ---- Part ---- */\n" + CALL, [3]),
        ("include/a.h", "/* Job. */\ntypedef int a; /* A type. */\n" + CALL, [3]),
        ("include/a.h", "/* Job. */\n\n/* One; and\n * more. */\n" + CALL, []),
    ],
)
def test_complaints(path, text, lines):
    assert [int(line.split(":")[1]) for line in complaints(path, text)] == lines
