load("@pbwalk_arrow//:prefix.bzl", ARROW = "PREFIX")
load("@pbwalk_node//:prefix.bzl", NODE = "PREFIX")
load("@pbwalk_oracles//:prefix.bzl", ORACLES = "PREFIX")
load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/build:defs.bzl", "WARNINGS", "c_binary")

# Built on request only, since the C++ peer is slow to compile.
MANUAL = ["manual"]

sh_binary(
    name = "bench",
    srcs = ["bench.sh"],
    data = glob(["*.py"]) + [
        "peer_node.mjs",
        "records.proto",
        ":embedded",
        ":floor",
        ":measure",
        ":peer_cpp",
        ":peer_protozero",
        ":peer_upb",
        "//:pbwalk",
        "//bindings/node:package",
        "//bindings/python:package",
        "@pbwalk_onnx//:protos",
        "@pbwalk_tensorflow//:protos",
    ],
    env = {
        "ARROW": ARROW,
        "NODE": NODE + "/bin/node",
        "ORACLES": ORACLES,
    },
    tags = MANUAL,
)

[
    c_binary(
        name = name,
        srcs = [
            name + ".c",
            "mapped.h",
        ],
        tags = MANUAL,
        deps = deps,
    )
    for name, deps in {
        "embedded": ["//:libpbwalk"],
        "floor": [],
        "measure": [],
        "peer_upb": ["@pbwalk_upb//:upb"],
    }.items()
]

cc_binary(
    name = "peer_cpp",
    srcs = [
        "mapped.h",
        "peer_cpp.cc",
    ],
    copts = WARNINGS,
    tags = MANUAL,
    deps = ["@pbwalk_oracles//:onnx_cpp"],
)

cc_binary(
    name = "peer_protozero",
    srcs = [
        "lines.h",
        "mapped.h",
        "peer_protozero.cc",
    ],
    copts = WARNINGS + [
        "-O3",
        "-msse4.2",
    ],
    linkopts = [
        "-static",
        "-lstdc++",
        "-lm",
    ],
    tags = MANUAL,
    deps = ["@pbwalk_protozero//:headers"],
)
