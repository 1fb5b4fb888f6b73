load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "edit",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_edit"],
    deps = [
        "//engine/base",
        "//engine/format",
        "//engine/lex",
        "//engine/query",
        "//engine/tensor",
    ],
)
