# RUN: %python %s %S/../..
"""Checks that tile-opt parses every `mlir` block of the op definitions and the documentation."""

import re
import subprocess
import sys
from pathlib import Path

SOURCES = ["include/**/*.td", "README.md", "docs/**/*.md"]
EXAMPLE = re.compile(r"^ *```mlir\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def find_examples(root):
    """Yields each file and example. Blank lines lead, so that errors name the file's own lines."""
    for pattern in SOURCES:
        for path in sorted(root.glob(pattern)):
            text = path.read_text(encoding="utf-8")
            for match in EXAMPLE.finditer(text):
                yield path, "\n" * text.count("\n", 0, match.start(1)) + match[1]


def main():
    examples = list(find_examples(Path(sys.argv[1]).resolve()))
    if not examples:
        sys.exit("found no examples")
    errors = []
    for path, example in examples:
        result = subprocess.run(
            ["tile-opt"], input=example, capture_output=True, encoding="utf-8", check=False
        )
        if result.returncode != 0:
            errors.append(result.stderr.replace("<stdin>", str(path)))
    if errors:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
