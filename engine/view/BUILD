load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "view",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_view"],
    deps = [
        "//engine/base",
        "//engine/schema",
        "//engine/wire",
    ],
)
