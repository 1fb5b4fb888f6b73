"""The benchmark's results as a Markdown table and an SVG chart."""

import html
import math
import re
from dataclasses import dataclass
from pathlib import Path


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


def verdict(result: Result) -> str:
    if not result.target:
        return ""
    return f"{round(result.target, 2):g}×" + (
        "" if result.ratio >= result.target else ", **missed**"
    )


def progress(result: Result) -> str:
    return f"{result.name}: {milliseconds(result.ours)} ms, {figure(result.ratio)}× {result.rival}"


def table(results: list[Result]) -> str:
    lines = [
        "| Job | pbwalk | Heap | Compared with | Ratio | Target | Other peers | Floor | ×10 |",
        "|---|--:|--:|---|--:|---|---|--:|--:|",
    ]
    for result in results:
        others = sorted(result.peers.items(), key=lambda peer: peer[1].seconds)
        cells = [
            result.name,
            with_memory(result.ours),
            f"{result.heap >> 20} MB" if result.heap else "",
            f"{result.rival} {with_memory(result.peers[result.rival])}",
            f"**{figure(result.ratio)}×**",
            verdict(result),
            "; ".join(
                f"{name} {milliseconds(each)}" for name, each in others if name != result.rival
            ),
            milliseconds(result.floor) if result.floor else "",
            f"{result.growth:.1f}" if result.growth else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def chart(results: list[Result]) -> str:
    """Bars from 1×, on a logarithmic scale, with a tick at each target."""
    row, top, level, decade = 22, 46, 400, 150
    bottom = top + row * len(results)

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
    for index, result in enumerate(results):
        y = top + row * index
        start, end = sorted((level, x(result.ratio)))
        name = html.escape(result.name.replace("`", ""))
        parts.append(f'<text x="270" y="{y + 14}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{start} {y + 3}H{end}v15H{start}z" fill="#3b78b5"/>')
        if result.target:
            parts.append(
                f'<path d="M{x(result.target)} {y + 1}v19" stroke="#000" stroke-width="2"/>'
            )
            end = max(end, x(result.target))
        label = html.escape(f"{figure(result.ratio)}× {result.rival}")
        parts.append(f'<text x="{end + 6}" y="{y + 14}">{label}</text>')
    return "\n".join([*parts, "</svg>\n"])


def write_docs(results: list[Result], docs: Path) -> None:
    page = docs / "performance.md"
    old_table = re.compile(r"^\| Job \| pbwalk .*\n(\|.*\n)*", re.MULTILINE)
    page.write_text(old_table.sub(lambda _: table(results) + "\n", page.read_text()))
    (docs / "performance.svg").write_text(chart(results))
