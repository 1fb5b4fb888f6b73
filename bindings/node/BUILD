load("//tools/build:defs.bzl", "c_binary")
load("//tools/build:old_glibc.bzl", "OLD_GLIBC_LINKOPTS")

# The addon. It holds the whole library, and exports only its entry points.
c_binary(
    name = "core.so",
    srcs = glob([
        "core/*.c",
        "core/*.h",
    ]),
    additional_linker_inputs = ["core/exports.map"],
    linkopts = OLD_GLIBC_LINKOPTS + [
        "-Wl,--version-script=$(location core/exports.map)",
        # Node unloads it with the last worker that used it.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    deps = [
        "//:libpbwalk",
        "@pbwalk_node//:headers",
    ],
)

genrule(
    name = "addon",
    srcs = [":core.so"],
    outs = ["core.node"],
    cmd = "cp $< $@",
)

genrule(
    name = "notice",
    srcs = ["//tools/release:licenses"],
    outs = ["NOTICE"],
    cmd = "tail --verbose --lines=+1 $(SRCS) >$@",
)

# What `npm pack` puts in the package.
filegroup(
    name = "package",
    srcs = glob(["lib/*"]) + [
        "package.json",
        ":addon",
        ":notice",
    ],
    visibility = ["//visibility:public"],
)
