"""The `json` job as an SVG bar chart: a panel for each workload, in multiples of the fastest peer."""

from collections.abc import Iterator

import workload
from contest import Contest
from jobs import TWO_PROCESSES, TWO_THREADS

TITLE = "File to JSON: changes per CPU-second. The marks are multiples of the fastest peer shown."
PANEL_WIDTH, PANEL_HEIGHT, TOP = 420, 160, 36
LABEL_WIDTH, BAR_ROOM, ROW_HEIGHT = 150, 250, 20
OURS, THEIRS, INK, GRID = "#0969da", "#8c959f", "#1f2328", "#d0d7de"


def _multiples(contest: Contest) -> dict[str, float]:
    names = [name for name, runs in contest.samples.items() if runs and name not in (TWO_THREADS, TWO_PROCESSES)]
    seconds = {name: contest.median(name, "cpu_seconds") for name in names}
    fastest_peer = min(spent for name, spent in seconds.items() if name != "rowtap")
    return {name: fastest_peer / seconds[name] for name in sorted(names, key=seconds.__getitem__)}


def _panel(name: str, multiples: dict[str, float], marks: int) -> Iterator[str]:
    unit, bottom = BAR_ROOM / marks, 24 + ROW_HEIGHT * len(multiples)
    yield f'<text x="{LABEL_WIDTH}" y="14" font-weight="bold">{name}</text>'
    for mark in range(0, marks + 1, 1 + marks // 13):
        x = LABEL_WIDTH + round(mark * unit)
        yield f'<path d="M{x} 20V{bottom}" stroke="{GRID}"/>'
        yield f'<text x="{x}" y="{bottom + 14}" text-anchor="middle" font-size="11">{mark}</text>'
    for row, (who, multiple) in enumerate(multiples.items()):
        y, colour = 24 + row * ROW_HEIGHT, OURS if who == "rowtap" else THEIRS
        yield f'<text x="{LABEL_WIDTH - 6}" y="{y + 12}" text-anchor="end">{who}</text>'
        yield f'<rect x="{LABEL_WIDTH}" y="{y}" width="{multiple * unit:.0f}" height="15" fill="{colour}"/>'


def svg(contests: dict[str, Contest]) -> str:
    panels = {name: _multiples(contests[name]) for name in workload.CHANGES if name in contests}
    marks = 1 + int(max(max(multiples.values()) for multiples in panels.values()))
    size = f'width="{2 * PANEL_WIDTH}" height="{TOP + PANEL_HEIGHT * ((len(panels) + 1) // 2)}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="{INK}">',
        f'<rect {size} fill="white"/>',
        f'<text x="12" y="22" font-size="14">{TITLE}</text>',
    ]
    for index, (name, multiples) in enumerate(panels.items()):
        place = f"{index % 2 * PANEL_WIDTH} {TOP + index // 2 * PANEL_HEIGHT}"
        lines += [f'<g transform="translate({place})">', *_panel(name, multiples, marks), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
