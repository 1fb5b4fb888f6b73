"""What a build for Linux on aarch64 needs: a cross compiler, qemu, and the libraries."""

load("//tools/deps:repositories.bzl", "conda_repository", "debian_repository", "unpack_debian")

_PACKAGES = [
    "gcc-12-aarch64-linux-gnu",
    "binutils-aarch64-linux-gnu",
    "cpp-12-aarch64-linux-gnu",
    "g++-12-aarch64-linux-gnu",
    "libc6-arm64-cross",
    "libc6-dev-arm64-cross",
    "libgcc-12-dev-arm64-cross",
    "libgcc-s1-arm64-cross",
    "libstdc++-12-dev-arm64-cross",
    "libstdc++6-arm64-cross",
    "linux-libc-dev-arm64-cross",
    "qemu-user-static",
]

_TOOLS = {tool: tool for tool in ["ar", "dwp", "ld", "nm", "objcopy", "objdump", "strip"]} | {
    "cpp": "cpp-12",
    "gcc": "gcc-12",
    "gcov": "gcov-12",
}

# The packages are unpacked and not installed, so binutils must be told where its libraries are.
_WRAPPER = """#!/bin/sh
LD_LIBRARY_PATH='{libraries}' exec '{root}/usr/bin/aarch64-linux-gnu-{program}' {options} "$@"
"""

def _toolchain_impl(ctx):
    root = unpack_debian(ctx, _PACKAGES)
    libraries = ":".join([str(folder) for folder in ctx.path(root + "/usr/lib").readdir()])
    for tool, program in _TOOLS.items():
        options = "--sysroot='%s'" % root if tool == "gcc" else ""
        ctx.file("bin/" + tool, _WRAPPER.format(libraries = libraries, root = root, program = program, options = options))
    ctx.template("emulate", Label(":emulate.sh"), {"@ROOT@": root})
    ctx.file("root.bzl", "ROOT = %r\nTOOLS = %r\n" % (root, _TOOLS.keys()))
    ctx.file("BUILD", ctx.read(Label(":toolchain.BUILD")))

_toolchain = repository_rule(
    implementation = _toolchain_impl,
    environ = ["PBWALK_CACHE", "XDG_CACHE_HOME"],
)

# buildifier: disable=unnamed-macro
def arm_dependencies():
    """Declares the repositories of --config=arm. No other build fetches them."""
    _toolchain(name = "pbwalk_aarch64")
    conda_repository("upb_aarch64", {
        "include": "include",
        "libupb.a": "lib/libupb.a",
    })
    debian_repository(
        name = "static_aarch64",
        packages = [package + "-dev:arm64" for package in [
            "libdeflate",
            "libgmock",
            "libgtest",
            "libmd",
            "libpcre2",
            "libxxhash",
            "libyaml",
            "libzstd",
            "zlib1g",
        ]],
        links = {
            "include": "usr/include",
            "lib": "usr/lib/{triplet}",
        },
    )
