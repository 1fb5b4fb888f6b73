"""The benchmark's results as Markdown tables and an SVG chart.

The page is the only store of figures: a run replaces its own rows there, and the chart is drawn
from all of them.
"""

import html
import math
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from tools.bench.races import MEAN_TARGET, RACES, WORST_TARGET

Row = list[str]  # The cells, of which the first is the job's name.

JOB_HEAD = """| Job | pbwalk | Heap | Compared with | Ratio | Target | Other peers | Floor | ×10 |
|---|--:|--:|---|--:|---|---|--:|--:|
"""
RACE_HEAD = """| Query | pbwalk | protozero | Ratio | Target |
|---|--:|--:|--:|---|
"""


@dataclass
class Timing:
    seconds: float
    resident: float


@dataclass
class Result:
    name: str
    ours: Timing
    heap: int | None
    peers: dict[str, Timing]
    rival: str
    target: float | None
    floor: Timing | None
    growth: float | None = None

    @property
    def ratio(self) -> float:
        return self.peers[self.rival].seconds / self.ours.seconds


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def milliseconds(timing: Timing) -> str:
    return figure(timing.seconds * 1000)


def with_memory(timing: Timing) -> str:
    return f"{milliseconds(timing)} ({timing.resident / 2**20:,.0f} MB)"


def times(ratio: float) -> str:
    return f"**{figure(ratio)}×**"


def verdict(ratio: float, target: float | None) -> str:
    if not target:
        return ""
    return f"{round(target, 2):g}×" + ("" if ratio >= target else ", **missed**")


def number_in(cell: str) -> float | None:
    found = re.search(r"[\d.]+", cell.replace(",", ""))
    return float(found[0]) if found else None


def progress(result: Result) -> str:
    return f"{result.name}: {milliseconds(result.ours)} ms, {figure(result.ratio)}× {result.rival}"


def row(result: Result) -> Row:
    rival = result.peers[result.rival]
    if result.name in RACES:
        return [result.name, with_memory(result.ours), with_memory(rival), times(result.ratio), ""]
    others = sorted(result.peers.items(), key=lambda peer: peer[1].seconds)
    return [
        result.name,
        with_memory(result.ours),
        f"{result.heap >> 20} MB" if result.heap else "",
        f"{result.rival} {with_memory(rival)}",
        times(result.ratio),
        verdict(result.ratio, result.target),
        "; ".join(f"{name} {milliseconds(each)}" for name, each in others if name != result.rival),
        milliseconds(result.floor) if result.floor else "",
        f"{result.growth:.1f}" if result.growth else "",
    ]


def split(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows of the two tables. The races' end with their mean and their worst."""
    jobs = [each for each in rows if each[0] not in RACES]
    races = [each for each in rows if each[0] in RACES]
    if ratios := [ratio for each in races if (ratio := number_in(each[3]))]:
        for name, ratio, target in (
            ("Geometric mean", statistics.geometric_mean(ratios), MEAN_TARGET),
            ("The worst", min(ratios), WORST_TARGET),
        ):
            races.append([name, "", "", times(ratio), verdict(ratio, target)])
    return jobs, races


def tables(rows: list[Row]) -> list[str]:
    return [
        head + "".join(f"| {' | '.join(cells)} |\n" for cells in body)
        for head, body in zip((JOB_HEAD, RACE_HEAD), split(rows), strict=True)
    ]


def chart(rows: list[Row]) -> str:
    """Bars from 1×, on a logarithmic scale, with a tick at each target."""
    jobs, races = split(rows)
    # A bar is a name, a ratio, a target and a peer. One without a ratio is a heading.
    bars = [(each[0], *each[4:6], re.sub(r" \S+ \(.*", "", each[3])) for each in jobs]
    if races:
        bars.append(("Queries against hand-written protozero", "", "", ""))
        bars += [(each[0], *each[3:5], "") for each in races]
    pitch, top, level, decade = 22, 46, 440, 150
    bottom = top + pitch * len(bars)

    def x(ratio: float) -> float:
        return round(level + decade * math.log10(ratio), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 960 {bottom + 12}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="20" font-size="14" font-weight="bold">'
        "How many times faster pbwalk is (a tick marks the target)</text>",
    ]
    for ratio in (1, 10, 100):
        parts.append(f'<path d="M{x(ratio)} {top - 4}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(ratio)}" y="{top - 8}" text-anchor="middle">{ratio}×</text>')
    for index, (name, ratio_cell, target_cell, peer) in enumerate(bars):
        y = top + pitch * index
        name = html.escape(name.replace("`", ""))
        measured, target = number_in(ratio_cell), number_in(target_cell)
        if not measured:
            parts.append(f'<text x="12" y="{y + 16}" font-weight="bold">{name}</text>')
            continue
        start, end = sorted((level, x(measured)))
        parts.append(f'<text x="270" y="{y + 14}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{start} {y + 3}H{end}v15H{start}z" fill="#3b78b5"/>')
        if target:
            parts.append(f'<path d="M{x(target)} {y + 1}v19" stroke="#000" stroke-width="2"/>')
            end = max(end, x(target))
        label = html.escape(f"{ratio_cell.strip('*')} {peer.replace('`', '')}".strip())
        parts.append(f'<text x="{end + 6}" y="{y + 14}">{label}</text>')
    return "\n".join([*parts, "</svg>\n"])


def write_docs(new_rows: list[Row], names: list[str], docs: Path) -> None:
    """Jobs that were not run keep their figures. `names` has every job, in the page's order."""
    page = docs / "performance.md"
    text = page.read_text()
    patterns = [re.escape(head) + r"((?:\|.*\n)*)" for head in (JOB_HEAD, RACE_HEAD)]
    lines = [line for each in patterns for line in re.findall(each, text)[0].splitlines()]
    old_rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    by_name = {each[0]: each for each in old_rows + new_rows}
    rows = [by_name[name] for name in names if name in by_name]
    for pattern, table in zip(patterns, tables(rows), strict=True):
        text = re.sub(pattern, table, text)
    page.write_text(text)
    (docs / "performance.svg").write_text(chart(rows))
