load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "tensor",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_tensor"],
    deps = [
        "//engine/base",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
