"""Lists the sources that clang-tidy must check to see the given files, by the build's own record.

A header needs one source that includes it: one that is listed anyway, or else its namesake.
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def find_includers() -> dict[Path, list[Path]]:
    command = ["ninja", "-C", "build", "-t", "deps"]
    record = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    includers = defaultdict(list)
    root = Path.cwd()
    # Each object file has a paragraph: a heading, and then its inputs.
    for paragraph in record.split("\n\n"):
        lines = [line.strip() for line in paragraph.splitlines()[1:]]
        inputs = [Path(line).resolve() for line in lines if not line.startswith("/usr/")]
        own = [path.relative_to(root) for path in inputs if path.is_relative_to(root)]
        for source in own:
            if source.suffix in (".c", ".cpp") and source.parts[0] != "build":
                for path in own:
                    includers[path].append(source)
    return includers


def main() -> None:
    files = [Path(name) for name in sys.argv[1:]]
    sources = {path for path in files if path.suffix in (".c", ".cpp")}
    headers = [path for path in files if path.suffix == ".h"]
    includers = find_includers() if headers else {}
    for header in headers:
        candidates = sorted(includers.get(header, []))
        if not candidates:
            print(f"{header} is not checked, since no source includes it", file=sys.stderr)
        elif sources.isdisjoint(candidates):
            sources.add(next((c for c in candidates if c.stem == header.stem), candidates[0]))
    for source in sorted(sources):
        print(source)


if __name__ == "__main__":
    main()
