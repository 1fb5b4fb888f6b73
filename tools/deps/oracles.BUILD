load("@rules_cc//cc:defs.bzl", "cc_library")
load(":prefix.bzl", "PREFIX")

# ONNX's generated classes and protobuf's C++ runtime, for the benchmark.
cc_library(
    name = "onnx_cpp",
    hdrs = glob([
        "include/absl/**",
        "include/google/**",
        "include/onnx/**",
        "include/utf8_*.h",
    ]),
    defines = [
        "ONNX_ML",
        "ONNX_NAMESPACE=onnx",
    ],
    includes = ["include"],
    linkopts = [
        "-L%s/lib" % PREFIX,
        "-Wl,-rpath,%s/lib" % PREFIX,
        # Inline functions of protobuf call into many of Abseil's libraries.
        "-fuse-ld=bfd",
        "-Wl,--copy-dt-needed-entries",
        "-lonnx_proto",
        "-lprotobuf",
        "-l:libstdc++.so.6",
    ],
    visibility = ["//visibility:public"],
)
