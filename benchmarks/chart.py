"""A bar chart as SVG, readable on a light or a dark page."""

ROW, LABELS, BARS = 30, 90, 440


def bar_chart(title, values):
    """The first bar stands out."""
    parts = [f'<text y="16" font-weight="600">{title}</text>']
    for place, (name, value) in enumerate(values.items()):
        top, width = ROW * (place + 1), max(1, round(BARS * value / max(values.values())))
        colour = "#9aa3af" if place else "#3b6fe0"
        parts += (
            f'<text y="{top + 15}">{name}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{width}" height="20" fill="{colour}"/>',
            f'<text x="{LABELS + width + 8}" y="{top + 15}">{value:,.0f}</text>',
        )
    size = f'width="{LABELS + BARS + 60}" height="{ROW * (len(values) + 1)}"'
    style = 'font-family="system-ui, sans-serif" font-size="14" fill="#737b88"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style} role="img">', *parts, "</svg>\n"]
    )
