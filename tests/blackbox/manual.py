"""Reads the READMEs and docs/: their code blocks, commands, configurations, links and headings."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
Config = dict[str, Any]


@dataclass
class Command:
    """`rowtap` in a line of shell, without what stands around it."""

    arguments: list[str]
    variables: dict[str, str]


@dataclass
class Block:
    page: "Page"
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def commands(self) -> list[Command]:
        if self.language not in ("sh", "console"):
            return []
        lines = self.text.replace("\\\n", " ").splitlines()
        if self.language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        return [command for line in lines if "rowtap " in line for command in _commands(line)]


def _commands(line: str) -> Iterator[Command]:
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    parts: list[list[str]] = [[]]
    for word in words:
        if re.fullmatch(r"[|&;<>()]+", word):
            parts.append([])
        else:
            parts[-1].append(word)
    for part in parts:
        if part[:1] == ["sudo"]:
            part = part[3:] if part[1] == "-u" else part[1:]
        variables = {}
        while part and (assignment := re.fullmatch(r"(\w+)=(.*)", part[0])):
            variables[assignment[1]] = assignment[2]
            part = part[1:]
        if part[:1] == ["rowtap"]:
            yield Command(part[1:], variables)


@dataclass
class Page:
    path: Path

    def __str__(self) -> str:
        return str(self.path.relative_to(ROOT))

    @cached_property
    def text(self) -> str:
        return self.path.read_text()

    @cached_property
    def prose(self) -> str:
        return _FENCE.sub("", self.text)

    @cached_property
    def blocks(self) -> list[Block]:
        return [
            Block(self, self.text.count("\n", 0, fence.start()) + 1, fence[1], fence[2])
            for fence in _FENCE.finditer(self.text)
        ]

    @property
    def spans(self) -> list[str]:
        """What stands between backquotes in the running text."""
        return [" ".join(text.split()) for _, text in re.findall(r"(`+)(.+?)\1", self.prose, re.DOTALL)]

    @property
    def links(self) -> list[str]:
        """Those that stay in the repository."""
        return [target for target in re.findall(r"\]\(([^)\s]+)\)", self.prose) if "://" not in target]

    @property
    def anchors(self) -> set[str]:
        """As GitHub makes them of the headings."""
        found: set[str] = set()
        for heading in re.findall(r"^#+ (.*)", self.prose, re.MULTILINE):
            name = re.sub(r"[^\w\- ]", "", re.sub(r"\]\([^)]*\)", "", heading).lower()).replace(" ", "-")
            found.add(next(free for n in range(99) if (free := f"{name}-{n}" if n else name) not in found))
        return found

    def section(self, heading: str) -> str:
        return self.prose.split(f"\n## {heading}\n")[1].split("\n## ")[0]


PAGES = [Page(path) for path in [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]]
BLOCKS = [block for page in PAGES for block in page.blocks]


def completed(block: Block) -> Config:
    """A `toml` block with what a fragment leaves out. A pipe keeps the sink that the page last gave it."""
    config = tomllib.loads(block.text)
    config.setdefault("data_dir", "data")
    for source in config.setdefault("source", {"shop": {}}).values():
        source.setdefault("url", "mysql://cdc@db1")
    earlier = [tomllib.loads(b.text) for b in block.page.blocks if b.language == "toml" and b.line < block.line]
    for name, pipe in config.get("pipe", {}).items():
        sinks = [other.get("pipe", {}).get(name, {}).get("sink") for other in reversed(earlier)]
        pipe.setdefault("sink", next(filter(None, sinks), "stdout"))
    return config


def to_toml(config: Config) -> str:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{text(key)} = {text(inner)}" for key, inner in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(text, value)) + "]"
        return json.dumps(value, ensure_ascii=False)

    return "".join(f"{key} = {text(value)}\n" for key, value in config.items())


def messages_in_source() -> list[str]:
    """The string literals of src/, with adjacent ones joined as the compiler joins them."""
    literal = r'"((?:[^"\\\n]|\\.)*)"'
    return [
        "".join(re.findall(literal, run[0])).replace('\\"', '"')
        for path in (ROOT / "src").rglob("*.cc")
        for run in re.finditer(rf"(?:{literal}\s*)+", path.read_text())
    ]
