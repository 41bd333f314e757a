"""Paints the demo's pictures."""

import io
import math
import random

from PIL import Image, ImageDraw, ImageOps

# Sky above, sky at the horizon, sun, far hills, near hills, sea.
PALETTES = (
    ("#5b6fa8", "#ffc48a", "#fff1c9", "#9a7f9c", "#5f5a80", "#46608c"),
    ("#4d9be0", "#d5eefc", "#ffffff", "#7fb0a2", "#47876c", "#2b78ad"),
    ("#352f66", "#f2836b", "#ffd9a0", "#74466f", "#3f2f58", "#2f3562"),
    ("#0a1430", "#2c4a78", "#e9efff", "#1d3152", "#12213b", "#0f2344"),
)
_WIDTH, _HEIGHT, _HORIZON = 2400, 1350, 860


def seascape(palette: int, size: tuple[int, int]) -> bytes:
    above, glow, sun, far, near, sea = PALETTES[palette % len(PALETTES)]
    scatter = random.Random(palette)
    image = Image.new("RGB", (_WIDTH, _HEIGHT))
    image.paste(_gradient(above, glow, _HORIZON), (0, 0))
    draw = ImageDraw.Draw(image)
    sun_x, sun_y = 1750 - 380 * (palette % 4), (600, 220, 620, 260)[palette % 4]
    draw.circle((sun_x, sun_y), 110, sun)
    for colour, height, phase in ((far, 210, palette), (near, 130, palette + 2.4)):
        ridge = [
            (
                x,
                _HORIZON
                - height * (0.55 + 0.35 * math.sin(x / 330 + phase) + 0.1 * math.sin(x / 97)),
            )
            for x in range(0, _WIDTH + 1, 8)
        ]
        draw.polygon([(0, _HORIZON), *ridge, (_WIDTH, _HORIZON)], colour)
    image.paste(_gradient(sea, near, _HEIGHT - _HORIZON), (0, _HORIZON))
    for y in range(_HORIZON + 14, _HEIGHT, 22):
        reach, x = (
            scatter.randrange(30, 60 + (y - _HORIZON) // 3),
            sun_x + scatter.randrange(-60, 60),
        )
        draw.line((x - reach, y, x + reach, y), glow, 5)
    if palette % 4 >= 2:
        _bridge(draw)
    _ferry(draw, 520 + 330 * (palette % 4), 1060)
    return _jpeg(ImageOps.fit(image, size, Image.Resampling.LANCZOS, centering=(0.5, 0.65)))


def avatar(seed: int) -> bytes:
    scatter = random.Random(seed)
    hue = seed * 67 % 360
    image = Image.new("RGB", (800, 800), f"hsl({hue}, 55%, 80%)")
    draw = ImageDraw.Draw(image)
    draw.circle((scatter.randrange(260, 540), 320), 130, f"hsl({(hue + 150) % 360}, 75%, 58%)")
    for level, lightness in ((470, 48), (600, 30)):
        phase = scatter.random() * 6
        wave = [(x, level + 36 * math.sin(x / 75 + phase)) for x in range(0, 801, 8)]
        draw.polygon([(0, 800), *wave, (800, 800)], f"hsl({hue}, 50%, {lightness}%)")
    return _jpeg(image.resize((200, 200), Image.Resampling.LANCZOS))


def _gradient(top: str, bottom: str, height: int) -> Image.Image:
    return ImageOps.colorize(Image.linear_gradient("L").resize((_WIDTH, height)), top, bottom)


def _bridge(draw: ImageDraw.ImageDraw) -> None:
    ink, deck = "#14172e", 740
    draw.rectangle((0, deck, _WIDTH, deck + 22), ink)
    for pylon in (620, 1780):
        draw.rectangle((pylon - 14, 330, pylon + 14, _HORIZON + 50), ink)
        for reach in range(-540, 541, 108):
            draw.line((pylon, 350, pylon + reach, deck), ink, 4)


def _ferry(draw: ImageDraw.ImageDraw, x: int, y: int) -> None:
    draw.rectangle((x + 20, y - 215, x + 70, y - 140), "#c8432f")
    draw.rectangle((x - 110, y - 160, x + 120, y - 105), "#f6f1e7")
    draw.rectangle((x - 200, y - 110, x + 200, y - 50), "#e8e1d3")
    draw.polygon(
        [(x - 290, y - 55), (x + 290, y - 55), (x + 235, y + 20), (x - 235, y + 20)], "#17263b"
    )
    for window in range(x - 175, x + 170, 45):
        draw.rectangle((window, y - 94, window + 26, y - 70), "#f0b545")


def _jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
