"""Small pictures, drawn on the spot."""

import io

from PIL import Image


def picture(colour="teal", kind="PNG", size=(32, 20), **options):
    drawn = io.BytesIO()
    Image.new("RGB", size, colour).save(drawn, kind, **options)
    return drawn.getvalue()
