load("//tools/build:defs.bzl", "c_binary")
load("//tools/build:old_glibc.bzl", "OLD_GLIBC_LINKOPTS")

# The module, for `require "pbwalk"`. It holds the whole library, and exports only its entry point.
c_binary(
    name = "pbwalk.so",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    additional_linker_inputs = ["exports.map"],
    linkopts = OLD_GLIBC_LINKOPTS + [
        "-Wl,--version-script=$(location exports.map)",
        # The C++ runtime inside allocates when it is loaded, and would not free that at unloading.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "//:libpbwalk",
        "@pbwalk_lua//:headers",
    ],
)
