load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "wire",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_wire"],
    deps = ["//engine/base"],
)
