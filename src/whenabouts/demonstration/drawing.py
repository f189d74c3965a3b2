"""The demo's pictures: a lakeside, and the things that turn up there."""

import math
from collections.abc import Callable
from functools import cache
from random import Random

from PIL import Image
from PIL.ImageDraw import ImageDraw

WIDTH, HEIGHT = 480, 270
SHORE, ROAD = 172, 222
"""Where the lake and the road begin, from the top."""

_FINE = 3
"""Pillow draws with hard edges, so all is drawn this much larger and then reduced."""
_DARK, _GLASS, _WHITE = "#2b3040", "#d5effa", "#fdfcf7"
# Sky above and at the horizon, mountains, hills, lake.
_LIGHTS = [
    ("#4d9fe3", "#d3eefb", "#8aa5c4", "#67b05f", "#3f94cc"),
    ("#6f86d0", "#ffd9ae", "#9b8bb5", "#659c5c", "#5b8cc4"),
    ("#57b5d9", "#f3f6dc", "#8fb0b5", "#8dba55", "#3aa3bd"),
    ("#8ea9c9", "#eef0f3", "#9aa7ba", "#b9a94e", "#5f93b3"),
]


class Pen:
    def __init__(self, image: Image.Image) -> None:
        self._draw = ImageDraw(image)

    def oval(self, colour: str, *box: float) -> None:
        self._draw.ellipse(_fine(box), colour)

    def disc(self, colour: str, x: float, y: float, radius: float) -> None:
        self.oval(colour, x - radius, y - radius, x + radius, y + radius)

    def box(self, colour: str, *box: float, rounding: float = 0) -> None:
        self._draw.rounded_rectangle(_fine(box), rounding * _FINE, colour)

    def shape(self, colour: str, *corners: float) -> None:
        self._draw.polygon(_fine(corners), colour)

    def line(self, colour: str, *points: float, width: float = 1) -> None:
        self._draw.line(_fine(points), colour, round(width * _FINE), joint="curve")

    def arch(self, colour: str, *box: float, width: float) -> None:
        self._draw.arc(_fine(box), 180, 360, colour, round(width * _FINE))

    def wheel(self, x: float, y: float, radius: float) -> None:
        self.disc(_DARK, x, y, radius)
        self.disc("#c9ced8", x, y, radius * 0.45)


def _fine(numbers: tuple[float, ...]) -> list[float]:
    return [round(number * _FINE) for number in numbers]


Drawing = Callable[[Pen, str], None]


@cache
def sprite(drawing: Drawing, colour: str) -> Image.Image:
    """A thing on a clear ground, cropped to its outline. Those that travel face right."""
    image = Image.new("RGBA", (240 * _FINE, 140 * _FINE))
    drawing(Pen(image), colour)
    return image.crop(image.getbbox()).reduce(_FINE)


def lakeside(random: Random) -> Image.Image:
    above, horizon, mountains, hills, lake = random.choice(_LIGHTS)
    size = WIDTH * _FINE, HEIGHT * _FINE
    haze = Image.linear_gradient("L").point(lambda level: min(255, level * 1.7)).resize(size)
    image = Image.composite(Image.new("RGB", size, horizon), Image.new("RGB", size, above), haze)
    pen = Pen(image)
    pen.disc("#fff4c7", random.uniform(40, WIDTH - 40), random.uniform(28, 60), 15)
    for x in range(random.randint(-30, 40), WIDTH + 60, 125):
        top = random.uniform(82, 118)
        pen.shape(mountains, x - 105, top + 90, x, top, x + 105, top + 90)
        pen.shape(_WHITE, x - 17, top + 14.5, x, top, x + 17, top + 14.5, x + 7, top + 11, x, top + 17, x - 7, top + 11)
    phase = random.uniform(0, math.tau)
    ridge = [value for x in range(0, WIDTH + 1, 4) for value in (x, 151 + 8 * math.sin(x / 55 + phase))]
    pen.shape(hills, *ridge, WIDTH, HEIGHT, 0, HEIGHT)
    for x in random.sample(range(8, WIDTH, 16), 11):
        foot = random.uniform(163, 170)
        for tier in range(3):
            half, base = 8 - 2 * tier, foot - 6 * tier
            pen.shape("#2f6f4c", x - half, base, x, base - 11, x + half, base)
    x = random.randint(30, WIDTH - 50)
    pen.box(_WHITE, x, 156, x + 22, 170)
    pen.shape("#a5543f", x - 3, 157, x + 11, 146, x + 25, 157)
    pen.box(_DARK, x + 8, 162, x + 13, 170)
    pen.box(lake, 0, SHORE, WIDTH, ROAD - 9)
    for _ in range(22):
        x, y = random.randint(0, WIDTH), random.uniform(SHORE + 4, ROAD - 13)
        pen.line("#a9d6ec", x, y, x + random.uniform(8, 22), y, width=0.7)
    pen.box("#5b6170", 0, ROAD, WIDTH, HEIGHT - 9)
    for x in range(random.randint(-30, 0), WIDTH, 44):
        pen.line("#eceadf", x, ROAD + 19, x + 22, ROAD + 19, width=2)
    return image.reduce(_FINE)


def cloud(pen: Pen, colour: str) -> None:
    pen.box(colour, 0, 14, 64, 28, rounding=7)
    pen.disc(colour, 22, 15, 10)
    pen.disc(colour, 38, 13, 13)


def birds(pen: Pen, colour: str) -> None:
    for x, y in [(8, 14), (26, 5), (34, 20)]:
        pen.line(colour, x - 7, y - 2, x - 3, y - 3, x, y, x + 3, y - 3, x + 7, y - 2, width=1.3)


def car(pen: Pen, colour: str) -> None:
    pen.shape(colour, 18, 24, 36, 1, 80, 1, 102, 24)
    pen.box(colour, 0, 21, 128, 46, rounding=9)
    pen.shape(_GLASS, 27, 21, 39, 6, 56, 6, 56, 21)
    pen.shape(_GLASS, 61, 21, 61, 6, 78, 6, 92, 21)
    pen.oval("#fff1a8", 118, 27, 128, 34)
    pen.wheel(28, 46, 12)
    pen.wheel(100, 46, 12)


def bus(pen: Pen, colour: str) -> None:
    pen.box(colour, 0, 0, 172, 60, rounding=9)
    for x in range(8, 120, 26):
        pen.box(_GLASS, x, 9, x + 21, 29, rounding=2)
    pen.box(_GLASS, 142, 9, 166, 50, rounding=2)
    pen.line(_DARK, 154, 9, 154, 50)
    pen.line(_DARK, 0, 37, 138, 37, width=2.5)
    pen.wheel(34, 60, 13)
    pen.wheel(120, 60, 13)


def boat(pen: Pen, colour: str) -> None:
    pen.line(_DARK, 52, 0, 52, 92, width=2)
    pen.shape(_WHITE, 49, 4, 49, 80, 6, 80)
    pen.shape(colour, 55, 14, 94, 80, 55, 80)
    pen.shape("#7a4a30", 0, 86, 104, 86, 86, 104, 14, 104)
    pen.line(_WHITE, 5, 91, 98, 91, width=1.5)


def duck(pen: Pen, colour: str) -> None:
    pen.shape(colour, 0, 26, 30, 38, 8, 50)
    pen.oval(colour, 4, 30, 74, 66)
    pen.oval("#f2762e", 68, 16, 88, 25)
    pen.disc(colour, 57, 18, 17)
    pen.disc(_DARK, 62, 14, 2.5)
    pen.oval("#eab62c", 18, 39, 52, 56)


def balloon(pen: Pen, colour: str) -> None:
    pen.line(_DARK, 33, 86, 36, 104)
    pen.line(_DARK, 51, 86, 48, 104)
    pen.shape(colour, 7, 62, 77, 62, 52, 92, 32, 92)
    for inset, stripe in [(0, colour), (12, _WHITE), (28, colour)]:
        pen.oval(stripe, inset, 0, 84 - inset, 82 + inset / 3)
    pen.box("#8a5a35", 33, 102, 51, 116, rounding=3)


def aeroplane(pen: Pen, colour: str) -> None:
    pen.shape(colour, 0, 0, 15, 0, 40, 30, 10, 34)
    pen.shape("#aab4c4", 66, 4, 78, 4, 100, 30, 76, 30)
    pen.box(_WHITE, 6, 25, 140, 47, rounding=11)
    pen.oval(_WHITE, 108, 25, 158, 47)
    pen.shape("#aab4c4", 70, 40, 102, 40, 62, 74, 48, 74)
    pen.oval(_DARK, 137, 29, 149, 35)
    for x in range(44, 130, 10):
        pen.disc(colour, x, 33, 2.4)


def rocket(pen: Pen, colour: str) -> None:
    pen.shape("#ff9330", 19, 88, 41, 88, 30, 128)
    pen.shape("#ffe36b", 24, 88, 36, 88, 30, 112)
    pen.shape(colour, 30, 46, 60, 80, 60, 98, 30, 78, 0, 98, 0, 80)
    pen.oval(_WHITE, 11, 8, 49, 94)
    pen.shape(colour, 30, 0, 40, 12, 46, 27, 14, 27, 20, 12)
    pen.disc(_DARK, 30, 45, 9)
    pen.disc(_GLASS, 30, 45, 6.5)


def rainbow(pen: Pen, _: str) -> None:
    for band, colour in enumerate(["#e9524a", "#f59a3b", "#f7d94c", "#62bd68", "#4a8fe0", "#8b66c9"]):
        pen.arch(colour, 6 * band, 6 * band, 200 - 6 * band, 200 - 6 * band, width=6.5)
    for x in (8, 30, 170, 192):
        pen.oval(_WHITE, max(0, x - 20), 88, x + 20, 110)


def creature(pen: Pen, colour: str) -> None:
    for x in (14, 30, 46, 62):
        pen.box(colour, x - 5, 44, x + 5, 76, rounding=5)
    for x in (22, 54):
        pen.line(colour, 38, 30, x, 4, width=2.5)
        pen.disc("#ffe36b", x, 5, 5)
    pen.oval(colour, 2, 16, 74, 64)
    pen.disc(_WHITE, 38, 38, 13)
    pen.disc(_DARK, 40, 39, 6)
