load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "format",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_format"],
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
