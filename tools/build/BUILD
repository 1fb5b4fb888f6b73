exports_files([
    "pytest.sh",
    "rules.py",
    "runnable.sh",
])

config_setting(
    name = "sanitizer",
    define_values = {"sanitizer": "on"},
    visibility = ["//visibility:public"],
)

config_setting(
    name = "optimised_by_gcc",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    values = {
        "compilation_mode": "opt",
        "cpu": "k8",
    },
    visibility = ["//visibility:public"],
)

# Runs a program that was built for the target.
alias(
    name = "run",
    actual = select({
        "//tools/arm:aarch64": "@pbwalk_aarch64//:emulate",
        "//conditions:default": "run.sh",
    }),
    visibility = ["//visibility:public"],
)
