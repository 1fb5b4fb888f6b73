exports_files([
    "pytest.sh",
    "rules.py",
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
