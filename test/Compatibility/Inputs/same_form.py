"""Compares the launch description on standard input with a stored one of the same program.

The compiler's choices may change, so of a launch only the keys and their types must stay.
"""

import json
import sys
from pathlib import Path

stored, found = json.loads(Path(sys.argv[1]).read_text()), json.load(sys.stdin)
assert (found["version"], found["target"]) == (stored["version"], stored["target"])
for old, new in zip(stored["functions"], found["functions"], strict=True):
    assert (new["name"], new["arguments"]) == (old["name"], old["arguments"])
    assert new.keys() >= old.keys()
    keys = {each["kind"]: each.keys() for each in old["launches"][0]["parameters"]}
    for launch in new["launches"]:
        for key, value in old["launches"][0].items():
            assert type(launch[key]) is type(value), key
        for parameter in launch["parameters"]:
            assert parameter.keys() >= keys.get(parameter["kind"], set()), parameter
