"""Draws each workload's rates as bars, in SVG."""

from html import escape

import page

LEFT, BAR, STEP, GAP = 290, 380, 15, 12
OURS, THEIRS = "#1f6feb", "#9aa4af"


def bars(rates: dict[str, dict[str, float]]) -> str:
    """Each workload has a scale of its own, and Feedmill is its first bar."""
    shapes, top = [], GAP
    for workload, by_name in rates.items():
        shapes.append(f'<text x="8" y="{top + 11}" font-weight="bold">{escape(workload)}</text>')
        for place, (name, rate) in enumerate(by_name.items()):
            length = BAR * rate / max(by_name.values())
            color = THEIRS if place else OURS
            shapes += [
                f'<text x="{LEFT - 6}" y="{top + 11}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{top + 1}" width="{length:.0f}" height="12" fill="{color}"/>',
                f'<text x="{LEFT + length + 6:.0f}" y="{top + 11}">{page.rate(rate)}</text>',
            ]
            top += STEP
        top += GAP
    width = LEFT + BAR + 60
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
            'font-family="sans-serif" font-size="12">',
            f'<rect width="{width}" height="{top}" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
