load("//tools/build:defs.bzl", "c_binary")

package(default_visibility = ["//tests:__subpackages__"])

exports_files(glob(["*.c"]))

[
    c_binary(
        name = source.removesuffix(".c"),
        srcs = [source],
        deps = ["//:libpbwalk"],
    )
    for source in glob(["*.c"])
]
