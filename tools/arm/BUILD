load("@rules_cc//cc:defs.bzl", "cc_library")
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

# So that the calls in growth.c win over upb's own.
genrule(
    name = "weaken",
    srcs = ["@pbwalk_upb_aarch64//:libupb.a"],
    outs = ["libupb_weakened.a"],
    cmd = "$(OBJCOPY) --wildcard %s $< $@" % " ".join(["--weaken-symbol='%s'" % name for name in [
        "_upb_Array_Realloc_*",
        "_upb_Message_ReserveSlot_*",
        "upb_Array_Append",
        "upb_Array_Insert",
        "upb_Array_Resize",
    ]]),
    tags = ["manual"],
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

cc_library(
    name = "packaged_upb",
    srcs = ["libupb_weakened.a"],
    tags = ["manual"],
    deps = ["@pbwalk_upb_aarch64//:headers"],
)

# upb, with what its package for Arm lacks. Manual, so that `//...` fetches nothing for Arm.
c_library(
    name = "upb",
    srcs = [
        "def_pool.c",
        "growth.c",
        "utf8_range.c",
    ],
    hdrs = ["include/upb/reflection/def_pool.h"],
    includes = ["include"],
    tags = ["manual"],
    deps = [":packaged_upb"],
    alwayslink = True,  # upb calls utf8_range, yet comes later in the link.
)
