"""Links a shared object against glibc 2.17, so that it loads on any system that has that or a later.

Only the link differs, so the objects are those of the command and the tests. A build for Arm
links against the cross compiler's own libraries instead.
"""

load("@pbwalk_glibc//:prefix.bzl", "PREFIX")

# That of the packages in glibc.txt.
_TRIPLET = "x86_64-conda-linux-gnu"
_SYSROOT = "%s/%s/sysroot" % (PREFIX, _TRIPLET)

# The host's libstdc++.a and libgcc_eh.a call into the host's glibc.
_GCC_RUNTIME = "%s/lib/gcc/%s/14.4.0" % (PREFIX, _TRIPLET)

CPP_RUNTIME = select({
    "//tools/arm:aarch64": "-l:libstdc++.a",
    "//conditions:default": _GCC_RUNTIME + "/libstdc++.a",
})

OLD_GLIBC_LINKOPTS = select({
    "//tools/arm:aarch64": ["-static-libgcc"],
    "//tools/build:sanitizer": [],
    "//conditions:default": [
        "--sysroot=" + _SYSROOT,
        "-L" + _GCC_RUNTIME,
        "-L" + _SYSROOT + "/usr/lib64",
        "-L" + _SYSROOT + "/lib64",
        "-static-libgcc",
        "-pthread",
    ],
})
