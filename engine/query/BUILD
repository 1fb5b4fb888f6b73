load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "query",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-lm"],
    visibility = ["//engine:above_query"],
    deps = [
        "//engine/base",
        "//engine/format",
        "//engine/lex",
        "//engine/schema",
        "//engine/stream",
        "//engine/tensor",
        "//engine/tree",
        "//engine/view",
        "//engine/wire",
        "@pbwalk_static//:pcre2",
    ],
)
