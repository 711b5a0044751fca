"""A picture such as a trader would paste into a note: the prices of an hour, with a trade marked on them."""

from io import BytesIO

_WIDTH, _HEIGHT, _MARGIN = 720, 360, 44
_PAPER, _GRID, _LINE, _MARK = "#131722", "#2a2e39", "#8fb4ff", "#ffb74d"


def sketch(title: str, prices: list[float], marks: dict[int, str]) -> bytes:
    """Return a PNG. `marks` has words for some positions in `prices`."""
    from PIL import Image, ImageDraw  # here, so that a server with no sample to write does not load it

    picture = Image.new("RGB", (_WIDTH, _HEIGHT), _PAPER)
    draw, low, high = ImageDraw.Draw(picture), min(prices), max(prices)
    across, down = (_WIDTH - 3 * _MARGIN) / (len(prices) - 1), (_HEIGHT - 2 * _MARGIN) / (high - low)
    for price in (low, (low + high) / 2, high):
        y = _MARGIN + (high - price) * down
        draw.line([(_MARGIN, y), (_WIDTH - 2 * _MARGIN, y)], _GRID)
        draw.text((_WIDTH - 2 * _MARGIN + 12, y), f"{price:,.0f}", _LINE, anchor="lm", font_size=14)
    points = [(_MARGIN + at * across, _MARGIN + (high - price) * down) for at, price in enumerate(prices)]
    draw.line(points, _LINE, width=2, joint="curve")
    for at, words in marks.items():
        x, y = points[at]
        draw.circle((x, y), 9, outline=_MARK, width=2)
        draw.text((x + 14, y), words, _MARK, anchor="lm", font_size=16, stroke_width=3, stroke_fill=_PAPER)
    draw.text((_MARGIN, 10), title, "white", font_size=16)
    picture.save(content := BytesIO(), "PNG")
    return content.getvalue()
