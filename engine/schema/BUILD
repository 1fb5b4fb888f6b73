load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "schema",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_schema"],
    deps = [
        "//engine/base",
        "//engine/wire",
    ],
)
