load("//tools/build:defs.bzl", "c_library")

package(default_visibility = ["//engine:above_inspect"])

c_library(
    name = "reading",
    srcs = [
        "content.c",
        "pen.c",
        "preview.c",
        "well_known.c",
    ],
    hdrs = [
        "content.h",
        "pen.h",
        "preview.h",
        "well_known.h",
    ],
    deps = [
        "//engine/base",
        "//engine/format",
        "//engine/tensor",
        "//engine/view",
    ],
)

[
    c_library(
        name = topic,
        srcs = glob([topic + "*.c"]),
        hdrs = glob([topic + "*.h"]),
        deps = [
            ":reading",
            "//engine/base",
            "//engine/format",
            "//engine/lex",
            "//engine/view",
        ],
    )
    for topic in [
        "diff",
        "show",
        "size",
    ]
]

c_library(
    name = "compat",
    srcs = glob(["compat*.c"]),
    hdrs = ["compat.h"],
    deps = [
        "//engine/base",
        "//engine/schema",
    ],
)

c_library(
    name = "outline",
    srcs = glob([
        "describe*.c",
        "outline*.c",
    ]),
    hdrs = [
        "describe.h",
        "outline.h",
    ],
    deps = [
        "//engine/base",
        "//engine/compiler",
        "//engine/lex",
        "//engine/schema",
        "//engine/wire",
    ],
)
