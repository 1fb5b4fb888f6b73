load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "stream",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_stream"],
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/schema",
        "//engine/wire",
        "@pbwalk_static//:zlib",
    ],
)
