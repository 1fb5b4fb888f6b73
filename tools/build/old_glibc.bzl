"""Links a shared object against glibc 2.17, so that it loads on any system that has that or a later.

Only the link differs, so the objects are those of the command and the tests.
"""

load("@pbwalk_glibc//:prefix.bzl", "PREFIX")

_SYSROOT = PREFIX + "/x86_64-conda-linux-gnu/sysroot"

# The host's libstdc++.a and libgcc_eh.a call into the host's glibc.
GCC_RUNTIME = PREFIX + "/lib/gcc/x86_64-conda-linux-gnu/14.4.0"

OLD_GLIBC_LINKOPTS = select({
    "//tools/build:sanitizer": [],
    "//conditions:default": [
        "--sysroot=" + _SYSROOT,
        "-L" + GCC_RUNTIME,
        "-L" + _SYSROOT + "/usr/lib64",
        "-L" + _SYSROOT + "/lib64",
        "-static-libgcc",
        "-pthread",
    ],
})
