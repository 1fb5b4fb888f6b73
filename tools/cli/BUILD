load("//tools/build:defs.bzl", "c_library")

# In the order that --help lists them.
COMMANDS = [
    name
    for name in "summary show query convert edit diff size check raw describe enum compile compat".split(" ")
    if glob(["commands/%s.c" % name])
]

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
    copts = ["-DCLI_COMMANDS='%s'" % " ".join(["COMMAND(%s)" % name for name in COMMANDS])],
    visibility = ["//:__subpackages__"],
    deps = [":cli"],
    alwayslink = True,
)
