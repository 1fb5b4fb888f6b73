load("//tools/build:defs.bzl", "c_binary")
load("//tools/build:old_glibc.bzl", "OLD_GLIBC_LINKOPTS")

package(default_visibility = ["//visibility:public"])

# The extension holds the whole library and exports only its entry point, so it can share a process
# with another upb.
c_binary(
    name = "pbwalk/_core.abi3.so",
    srcs = glob([
        "core/*.c",
        "core/*.h",
    ]),
    additional_linker_inputs = ["core/exports.map"],
    linkopts = OLD_GLIBC_LINKOPTS + ["-Wl,--version-script=$(location core/exports.map)"],
    linkshared = True,
    deps = [
        "//:libpbwalk",
        "@pbwalk_python//:headers",
    ],
)

filegroup(
    name = "package",
    srcs = glob([
        "pbwalk/*.py",
        "pbwalk/*.pyi",
    ]) + [
        "pbwalk/py.typed",
        "pyspark_pbwalk.py",
        ":pbwalk/_core.abi3.so",
    ],
)
