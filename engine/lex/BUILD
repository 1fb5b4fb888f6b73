load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "lex",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_lex"],
    deps = ["//engine/base"],
)
