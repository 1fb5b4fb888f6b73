"""The project's C rules: rules_cc with its language level and warnings."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Wshadow",
    "-Wvla",
]

C_OPTIONS = WARNINGS + [
    "-std=c11",
    "-D_GNU_SOURCE",
    "-Wmissing-prototypes",
    "-Wstrict-prototypes",
    "-fvisibility=hidden",
    "-fno-semantic-interposition",
] + select({
    "//tools/build:sanitizer": [],
    # The readers' inner loops are short of registers.
    "//conditions:default": ["-fomit-frame-pointer"],
}) + select({
    # Skylake and its kin decode a jump anew whenever it crosses such a boundary.
    "//tools/build:optimised_by_gcc": ["-Wa,-mbranches-within-32B-boundaries"],
    "//conditions:default": [],
})

def c_library(name, copts = [], **attrs):
    cc_library(name = name, copts = C_OPTIONS + copts, **attrs)

def c_binary(name, copts = [], **attrs):
    cc_binary(name = name, copts = C_OPTIONS + copts, **attrs)
