load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load(":root.bzl", "ROOT", "TOOLS")

package(default_visibility = ["//visibility:public"])

exports_files(["emulate"])

filegroup(
    name = "tools",
    srcs = glob(["bin/*"]),
)

cc_toolchain_config(
    name = "config",
    abi_libc_version = "glibc",
    abi_version = "aarch64",
    compile_flags = [
        "-fstack-protector",
        "-fno-omit-frame-pointer",
    ],
    compiler = "gcc",
    cpu = "aarch64",
    cxx_builtin_include_directories = [ROOT],
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    link_flags = ["-Wl,-z,relro,-z,now"],
    link_libs = ["-lm"],
    opt_compile_flags = [
        "-O2",
        "-D_FORTIFY_SOURCE=1",
        "-DNDEBUG",
        "-ffunction-sections",
        "-fdata-sections",
    ],
    opt_link_flags = ["-Wl,--gc-sections"],
    target_libc = "glibc",
    target_system_name = "aarch64-linux-gnu",
    tool_paths = {tool: "bin/" + tool for tool in TOOLS} | {"llvm-cov": "/bin/false"},
    toolchain_identifier = "aarch64-linux-gnu",
    unfiltered_compile_flags = ["-fno-canonical-system-headers"],
)

cc_toolchain(
    name = "gcc",
    all_files = ":tools",
    ar_files = ":tools",
    as_files = ":tools",
    compiler_files = ":tools",
    dwp_files = ":tools",
    linker_files = ":tools",
    objcopy_files = ":tools",
    strip_files = ":tools",
    supports_param_files = True,
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    target_compatible_with = [
        "@platforms//cpu:aarch64",
        "@platforms//os:linux",
    ],
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
