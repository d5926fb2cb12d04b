"""The rates as an SVG bar chart."""

_LEFT, _WIDTH, _ROW = 170, 420, 22


def bars(rates: dict[int, dict[str, float]]) -> str:
    """`rates` is by connections, and then by contender."""
    most = max(rate for each in rates.values() for rate in each.values())
    shapes, y = ['<text x="12" y="24" font-weight="bold">Webhooks done per second</text>'], 30
    for connections, each in sorted(rates.items(), reverse=True):
        y += _ROW + 6
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{connections} connections</text>')
        for name, rate in each.items():
            y += _ROW
            width, colour = _WIDTH * rate / most, "#1f6feb" if name == "paidonce" else "#8c959f"
            shapes += [
                f'<text x="{_LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{_LEFT}" y="{y - 13}" width="{width:.0f}" height="16" fill="{colour}"/>',
                f'<text x="{_LEFT + width + 6:.0f}" y="{y}">{rate:,.0f}</text>',
            ]
    size = f'width="{_LEFT + _WIDTH + 60}" height="{y + 16}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
