load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/build:defs.bzl", "c_binary")
load("//tools/build:old_glibc.bzl", "CPP_RUNTIME", "OLD_GLIBC_LINKOPTS")
load(":seal.bzl", "sealed_object")

package(default_visibility = ["//visibility:public"])

exports_files([
    "abi.py",
    "abi.txt",
])

sealed_object(
    name = "sealed",
    library = "//:libpbwalk",
    runtime = CPP_RUNTIME,
)

genrule(
    name = "static_library",
    srcs = [":sealed"],
    outs = ["libpbwalk.a"],
    cmd = "$(AR) rcsD $@ $<",
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

# For a program that links another copy of upb.
cc_library(
    name = "library",
    srcs = ["libpbwalk.a"],
    linkopts = [
        "-lm",
        "-pthread",
    ],
    deps = ["//include"],
)

cc_binary(
    name = "libpbwalk.so.1",
    srcs = [":sealed"],
    additional_linker_inputs = ["libpbwalk.map"],
    linkopts = OLD_GLIBC_LINKOPTS + [
        "-Wl,-soname,libpbwalk.so.1",
        "-Wl,--version-script=$(location libpbwalk.map)",
        "-Wl,-Bsymbolic-functions",
        "-Wl,--gc-sections",
        # The C++ runtime inside allocates when it is loaded, and would not free that at unloading.
        "-Wl,-z,nodelete",
    ] + select({
        "//tools/build:sanitizer": [],
        # A call that the old glibc lacks would otherwise fail only when it is loaded there.
        "//conditions:default": ["-Wl,-z,defs"],
    }),
    linkshared = True,
)

c_binary(
    name = "manual",
    srcs = ["manual.c"],
    deps = ["//tools/cli"],
)

LICENSES = [
    "NOTICE",
    "@pbwalk_googleapis//:licenses",
    "@pbwalk_libdeflate//:licenses",
    "@pbwalk_libmd//:licenses",
    "@pbwalk_onnx//:licenses",
    "@pbwalk_static//:licenses",
    "@pbwalk_tensorflow//:licenses",
    "@pbwalk_upb//:licenses",
    "@pbwalk_yaml//:licenses",
] + glob(["licenses/**"])  # Those that no package carries.

filegroup(
    name = "licenses",
    srcs = LICENSES,
)

CONTENTS = LICENSES + [
    "libpbwalk.a",
    "pbwalk.pc.in",
    ":libpbwalk.so.1",
    "//:pbwalk",
    "//include:headers",
]

# `manual` is a source, since as a tool it would have the whole engine compiled a second time.
genrule(
    name = "release",
    srcs = CONTENTS + [
        ":manual",
        "//tools/build:run",
    ],
    outs = ["pbwalk.tar.gz"],
    cmd = "$(location archive.sh) $@ $(location //tools/build:run) $(location :manual) " +
          " ".join(["$(locations %s)" % label for label in CONTENTS]),
    tools = ["archive.sh"],
)
