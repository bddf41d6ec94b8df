# RUN: %pytest %s
"""The tutorial's blocks run as one script, and hold their own checks."""

import re
import runpy
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.usefixtures("jit_here")
def test_the_tutorial_runs(tmp_path, capsys):
    blocks = re.findall(
        r"^```python\n(.*?)^```$", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    script = tmp_path / "tutorial.py"
    script.write_text("\n".join(blocks), "utf-8")
    names = runpy.run_path(str(script))
    assert "| T.gemm(a, b, total)" in capsys.readouterr().out

    kernel = names["attention"].compile(*[names[each] for each in "qkv"])
    text = str(kernel.explain())
    assert "with A in registers" in text
    assert kernel.target != "sm_90a" or "this gemm runs during the next iteration" in text
