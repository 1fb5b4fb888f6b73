load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "cli",
    srcs = glob(["**/*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    visibility = ["//:__subpackages__"],
    deps = ["//:libpbwalk"],
)
