load("//tools/build:defs.bzl", "c_library")

c_library(
    name = "cli",
    srcs = glob(
        ["**/*.c"],
        exclude = ["commands.c"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    visibility = ["//:__subpackages__"],
    deps = ["//:libpbwalk"],
)

c_library(
    name = "commands",
    srcs = ["commands.c"],
    visibility = ["//:__subpackages__"],
    deps = [":cli"],
    alwayslink = True,
)
