load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "tree",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_tree"],
    deps = [
        "//engine/base",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
