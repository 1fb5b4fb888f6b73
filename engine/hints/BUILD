load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "hints",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_hints"],
    deps = [
        "//engine/base",
        "//engine/schema",
        "//engine/tensor",
        "//engine/wire",
    ],
)
