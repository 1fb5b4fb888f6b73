load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "api",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//engine:above_api",
    ],
    deps = [
        "//descriptors",
        "//descriptors/foreign",
        "//engine/base",
        "//engine/compiler",
        "//engine/edit",
        "//engine/format",
        "//engine/hints",
        "//engine/inspect:compat",
        "//engine/inspect:diff",
        "//engine/inspect:outline",
        "//engine/inspect:show",
        "//engine/inspect:size",
        "//engine/lex",
        "//engine/query",
        "//engine/schema",
        "//engine/stream",
        "//engine/tensor",
        "//engine/tree",
        "//engine/view",
    ],
)
