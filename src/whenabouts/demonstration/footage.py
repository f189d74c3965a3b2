"""Small labelled videos, drawn on the spot so that the demo needs no data set and its true spans are known.

A pretrained encoder recognises most of the things. It cannot know who drives which car, or that the inspector is the
purple creature; those are for training to add.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageOps

from whenabouts.core.console import progress
from whenabouts.core.spans import Span
from whenabouts.demonstration import drawing
from whenabouts.labels.label import Label
from whenabouts.video.writing import write_mp4

SECONDS = 20
_RATE = 10
_EVENTS = 4
_MOST_SHARED_SECONDS = 1
_COLOURS = {"red": "#e2453c", "blue": "#2f62d9", "green": "#25a35a", "yellow": "#f8cb38", "purple": "#9a4fd0"}
_SIDES = (0.25 * drawing.WIDTH, 0.75 * drawing.WIDTH)
_SKY, _LAKE, _STREET = 128, drawing.ROAD - 14, drawing.HEIGHT - 12


@dataclass(frozen=True)
class _Thing:
    draw: drawing.Drawing
    queries: Mapping[str, str]
    """The colours that it comes in, each with its query."""
    foot: int
    """How far down its lowest point is."""
    travel: tuple[int, int]
    """How far it goes forwards, and up."""


def _in_colours(query: str, *colours: str) -> dict[str, str]:
    return {colour: query.format(colour) for colour in colours}


_THINGS = [
    _Thing(drawing.car, {"green": "the postman drives past", "blue": "the doctor drives past"}, _STREET, (100, 0)),
    _Thing(drawing.bus, _in_colours("a {} bus goes by", "yellow", "red"), _STREET, (50, 0)),
    _Thing(drawing.boat, {"red": "a sailing boat drifts on the lake"}, _LAKE, (60, 0)),
    _Thing(drawing.duck, {"yellow": "a duck goes for a swim"}, _LAKE, (50, 0)),
    _Thing(drawing.balloon, _in_colours("a {} hot-air balloon rises", "red", "green"), _SKY + 6, (20, 24)),
    _Thing(drawing.aeroplane, {"blue": "an aeroplane flies across the sky"}, _SKY - 30, (70, 10)),
    _Thing(drawing.rocket, {"red": "a rocket takes off"}, _SKY + 26, (0, 44)),
    _Thing(drawing.rainbow, {"red": "a rainbow appears"}, _SKY + 18, (0, 0)),
    _Thing(drawing.creature, {"purple": "the inspector calls"}, _SKY - 10, (40, 14)),
]


@dataclass(frozen=True)
class _Event:
    thing: _Thing
    colour: str
    side: float
    span: Span
    heading: int

    @property
    def query(self) -> str:
        return self.thing.queries[self.colour]

    def clashes_with(self, other: "_Event") -> bool:
        shared = min(self.span.end, other.span.end) - max(self.span.start, other.span.start)
        return self.query == other.query or shared > (-1 if self.side == other.side else _MOST_SHARED_SECONDS)

    def paint(self, frame: Image.Image, seconds: float) -> None:
        sprite = drawing.sprite(self.thing.draw, _COLOURS[self.colour])
        along = (seconds - self.span.start) / self.span.length - 0.5
        x = self.side + self.heading * along * self.thing.travel[0] - sprite.width / 2
        y = self.thing.foot - along * self.thing.travel[1] - sprite.height
        if self.thing.foot != _STREET and self.thing.travel[0]:
            y += 1.5 * math.sin(3 * seconds)
        _paste(frame, sprite if self.heading > 0 else ImageOps.mirror(sprite), x, y)


def render(folder: Path, videos: int, seed: int) -> list[Label]:
    """Write `lakeside-00.mp4` and so on into `folder`. Return their true labels, which name each video by its stem."""
    labels: list[Label] = []
    with progress("Drawing videos", videos) as advance:
        for number in range(videos):
            random, name = Random(f"{seed} {number}"), f"lakeside-{number:02}"
            events = _events(random)
            _film(events, random, folder / f"{name}.mp4")
            for event in events:
                labels.append(Label(len(labels), event.query, name, (event.span,), duration=float(SECONDS)))
            advance(1)
    return labels


def _events(random: Random) -> list[_Event]:
    # Where it can, a thing comes twice, in another colour, so that naming it is not enough.
    things = random.sample(_THINGS, _EVENTS)
    things[-1] = next((thing for thing in things if len(thing.queries) > 1), things[-1])
    while True:
        events = [_event(thing, random) for thing in things]
        if not any(first.clashes_with(second) for first, second in combinations(events, 2)):
            return sorted(events, key=lambda event: event.span)


def _event(thing: _Thing, random: Random) -> _Event:
    frames = random.randint(3 * _RATE, 6 * _RATE)
    first = random.randint(0, SECONDS * _RATE - frames)
    span = Span(first / _RATE, (first + frames) / _RATE)
    return _Event(thing, random.choice(list(thing.queries)), random.choice(_SIDES), span, random.choice([-1, 1]))


def _film(events: list[_Event], random: Random, path: Path) -> None:
    appearance = drawing.lakeside(random)
    cloud, birds = drawing.sprite(drawing.cloud, "#ffffff"), drawing.sprite(drawing.birds, "#39415a")
    passing = [
        (sprite, random.uniform(0, drawing.WIDTH), random.uniform(8, 70), speed * random.uniform(0.6, 1.4))
        for sprite, speed in [(cloud, 3), (cloud, 3), (birds, -22)]
    ]
    with write_mp4(path, appearance.size, _RATE, preset="superfast") as writer:
        for number in range(SECONDS * _RATE):
            seconds, frame = number / _RATE, appearance.copy()
            for sprite, x, y, speed in passing:
                _paste(frame, sprite, (x + speed * seconds) % (drawing.WIDTH + sprite.width) - sprite.width, y)
            for event in sorted(events, key=lambda event: event.thing.foot):
                if event.span.start <= seconds < event.span.end:
                    event.paint(frame, seconds)
            writer.show(np.asarray(frame), (number + 1) / _RATE)


def _paste(frame: Image.Image, sprite: Image.Image, x: float, y: float) -> None:
    frame.paste(sprite, (round(x), round(y)), sprite)
