"""Uses an installed pbwalk with nothing but the standard library, and prints what it found."""

import importlib.resources
import json
import os
import pickle
import sys

import pbwalk

assert importlib.resources.files(pbwalk).joinpath("py.typed").is_file()
model = pickle.loads(pickle.dumps(pbwalk.load("control_flow.onnx")))
model.doc_string = "edited"
model.save("edited.onnx")
with open("trees.tfrecord.gz", "rb") as file:
    records = list(pbwalk.records([file, "trees.*.gz"], jobs=2))
facts = {
    "module": pbwalk.__file__,
    "python": "{}.{}".format(*sys.version_info),
    "libc": os.confstr("CS_GNU_LIBC_VERSION"),
    "operators": list(model.query('.graph.node[].op_type | select(test("^[A-Z]"))')),
    "records": len(records),
    "power": next(model.query("pow(2; 0.5)")),
}
print(json.dumps(facts))
