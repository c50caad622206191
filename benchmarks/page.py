"""Puts figures into the docs, between the comments `<!-- NAME -->` and `<!-- end -->`."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/benchmarks.md"


def publish(name: str, text: str, page: Path = PAGE) -> None:
    print(text + "\n", flush=True)
    before, marker, rest = page.read_text().partition(f"<!-- {name} -->\n")
    page.write_text(before + marker + text + "\n" + rest[rest.index("<!-- end -->") :])


def table(header: Sequence[str], rows: Iterable[Sequence[object]], texts: int = 1) -> str:
    """The first `texts` columns are aligned left, and the others right."""
    rule = "|---" * texts + "|--:" * (len(header) - texts) + "|"
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], rule, *lines[1:]])


def rounded(number: float) -> str:
    """With two significant digits, or all before the point."""
    return f"{number:,.{max(1 - math.floor(math.log10(number)), 0)}f}"


def rate(per_second: float) -> str:
    for unit, size in (" G", 1e9), (" M", 1e6), (" k", 1e3):
        if per_second >= size:
            return rounded(per_second / size) + unit
    return rounded(per_second)


def marked(text: str, is_met: bool) -> str:
    """A figure that misses its target is bold."""
    return text if is_met else f"**{text}**"


def lead(ratio: float, target: float = 2) -> str:
    """A miss is not rounded up to its target."""
    is_near = ratio < target and rounded(ratio) == rounded(target)
    text = f"{math.floor(100 * ratio) / 100:.2f}" if is_near else rounded(ratio)
    return marked(text + "x", ratio >= target)


def cpu_model() -> str:
    return str(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0])
