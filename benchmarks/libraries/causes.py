"""Naming why a test fails, from the error that Tile gives."""

import re
from typing import NamedTuple

# The kinds of refusal that say "out of scope", by their words. The first match decides.
_OUT_OF_SCOPE = {
    "Blackwell": r"Blackwell",
    "other kinds of chip": r"kind of chip|Ascend|Metal",
    "declared role schedules": r"schedule of roles",
    "emitter classes": r"emitter",
    "injected CUDA C++": r"C\+\+",
    "TileLang's own tools": r"own tools",
    "TileLang's internals": r"own compiler|TileLang lowers|a kernel has no",
    "TVM's IR and passes": r"TVM's",
}


class Cause(NamedTuple):
    text: str
    is_out_of_scope: bool = False


def find_cause(error: str) -> Cause:
    """Errors that differ only in their place, sizes or variables have one cause."""
    located = re.search(r"\berror: (.*)", error)
    # Later lines may quote the source, whose words say nothing of the cause.
    message = located[1] if located else error.partition("\n")[0]
    if "out of scope" in message:
        # The advice after a semicolon names what to use, and not what was refused.
        refused = message.removeprefix("out of scope: ").partition(";")[0]
        kinds = (name for name, pattern in _OUT_OF_SCOPE.items() if re.search(pattern, refused))
        return Cause(next(kinds, refused[:160]), is_out_of_scope=True)
    if "does not support" in message:
        return Cause(message.partition(";")[0][:160])
    if located:
        message = re.sub(r"'\w+'", "'_'", message)
    message = re.sub(r"(?<!\w)/\S*/", "", message)
    return Cause(re.sub(r"(?<![\w.])\d+(\.\d+)?(e[-+]?\d+)?\b", "N", message)[:160])
