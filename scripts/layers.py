"""Holds every #include in src/ and include/ against the tables of layers in docs/architecture.md.

The tables must be exact: each folder has a row, which names the earlier rows that it includes, and no others.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = "docs/architecture.md"
LIBRARY_HEADING = "### The library"
SERVICE_HEADING = "### The service and the program"
# Any layer may use it, and the public headers.
BASE = "base"
ALL_ABOVE = "All above"

ROW = re.compile(r"\| `([\w/]+)/` \|.*\|(.*)\|")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


@dataclass
class Layer:
    name: str
    line: int
    is_library: bool
    named_uses: set[str]
    uses_all_above: bool


@dataclass
class Include:
    file: Path
    line: int
    target: Path


def read_layers(page: str) -> list[Layer]:
    layers = []
    heading = ""
    for number, line in enumerate(page.splitlines(), 1):
        if line.startswith("#"):
            heading = line
        elif heading in (LIBRARY_HEADING, SERVICE_HEADING) and (row := ROW.fullmatch(line)):
            uses = set(re.findall(r"`([\w/]+)`", row[2]))
            layers.append(Layer(row[1], number, heading == LIBRARY_HEADING, uses, row[2].strip() == ALL_ABOVE))
    return layers


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".cc", ".h"))


def includes(root: Path, file: Path) -> Iterator[Include]:
    """Those that name a file of the tree, however they spell it."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        folders = [file.parent] if match[1] == '"' else []
        candidates = (folder / match[2] for folder in [*folders, root / "include", root / "src"])
        if target := next((path for path in candidates if path.is_file()), None):
            yield Include(file, number, target.resolve())


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.layers = read_layers((root / PAGE).read_text(encoding="utf-8"))
        self.seen_uses: set[tuple[str, str]] = set()

    def layer_of(self, file: Path) -> Layer | None:
        """A folder without a row of its own is part of the one that it lies in."""
        holders = [layer for layer in self.layers if file.is_relative_to(self.root / "src" / layer.name)]
        return max(holders, key=lambda layer: len(layer.name), default=None)

    def objection(self, user: Layer, target: Path) -> str | None:
        if target.is_relative_to(self.root / "include"):
            return None
        used = self.layer_of(target)
        if used is None:
            return "that is in no layer"
        if used is user or used.name == BASE:
            return None
        self.seen_uses.add((user.name, used.name))
        if user.is_library and not used.is_library:
            return f"the library's {user.name}/ may not use the service's {used.name}/"
        if used.line > user.line:
            return f"{user.name}/ may not use {used.name}/, which stands below it in {PAGE}"
        if user.uses_all_above or used.name in user.named_uses:
            return None
        return f"{PAGE} does not let {user.name}/ use {used.name}/"

    def place(self, include: Include) -> str:
        target = os.path.relpath(include.target, self.root)
        return f"{include.file.relative_to(self.root)}:{include.line}: includes {target}"

    def faults(self) -> Iterator[str]:
        for header in sources(self.root / "include"):
            for include in includes(self.root, header):
                if not include.target.is_relative_to(self.root / "include"):
                    yield f"{self.place(include)}: a public header may not use a private one"
        strays = set()
        for file in sources(self.root / "src"):
            if (layer := self.layer_of(file)) is None:
                strays.add(file.parent.relative_to(self.root))
                continue
            for include in includes(self.root, file):
                if objection := self.objection(layer, include.target):
                    yield f"{self.place(include)}: {objection}"
        for folder in sorted(strays):
            yield f"{folder}/: the tables in {PAGE} lack this folder"
        for layer in self.layers:
            if not sources(self.root / "src" / layer.name):
                yield f"{PAGE}:{layer.line}: there is no code in src/{layer.name}/"
            for name in sorted(layer.named_uses):
                if (layer.name, name) not in self.seen_uses:
                    yield f"{PAGE}:{layer.line}: {layer.name}/ does not use {name}/; take it out of the row"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=ROOT, help="the checkout; by default this one")
    faults = list(Tree(parser.parse_args().root.resolve()).faults())
    for fault in faults:
        print(fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
