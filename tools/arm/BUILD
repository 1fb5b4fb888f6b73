load("//tools/build:defs.bzl", "c_library")

package(default_visibility = ["//visibility:public"])

platform(
    name = "linux_aarch64",
    constraint_values = [
        "@platforms//cpu:aarch64",
        "@platforms//os:linux",
    ],
)

config_setting(
    name = "aarch64",
    constraint_values = ["@platforms//cpu:aarch64"],
)

# upb, with what its package for Arm lacks. Manual, so that `//...` fetches nothing for Arm.
c_library(
    name = "upb",
    srcs = [
        "def_pool.c",
        "utf8_range.c",
    ],
    hdrs = ["include/upb/reflection/def_pool.h"],
    includes = ["include"],
    tags = ["manual"],
    deps = ["@pbwalk_upb_aarch64//:upb"],
    alwayslink = True,  # upb calls utf8_range, yet comes later in the link.
)
