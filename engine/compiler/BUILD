load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "compiler",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_compiler"],
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/wire",
    ],
)
