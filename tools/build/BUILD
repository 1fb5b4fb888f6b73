exports_files(["pytest.sh"])

config_setting(
    name = "sanitizer",
    define_values = {"sanitizer": "on"},
    visibility = ["//visibility:public"],
)
