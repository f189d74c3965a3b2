"""Generated videos in which the main clause recurs outside the labelled span (HLN figure 1)."""

from dataclasses import dataclass

import numpy as np

from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.library.recipe import Recipe

ACTIONS = "opens the door", "drops the ball", "cuts the bread", "lifts the box", "paints the wall", "reads the book"
MANNERS = "slowly", "quickly"
COLOURS = "red", "blue", "green", "yellow", "black", "white"
EVENTS, SECONDS, WIDTH = 6, 4, 16


@dataclass(frozen=True)
class Scene:
    label: Label
    recurrences: list[Span]
    """The same action in the same manner, by a man in another colour."""
    other_actions: list[Span]


class World:
    """A feature source that makes up videos of six events each, and word vectors in a space of their own."""

    recipe = Recipe(WIDTH, seconds_per_row=1.0)

    def __init__(self, folder, scenes=0):
        """All worlds look alike; each number of `scenes` gives other videos."""
        self.random, self.videos = np.random.default_rng(0), {}
        self.looks = {part: self.random.normal(size=WIDTH) for part in (*ACTIONS, *MANNERS, *COLOURS)}
        self.glove = folder / "words.txt"
        words = sorted({*" ".join(self.looks).split(), "man", "in", "a", "shirt", "something"})
        self.glove.write_text("".join(f"{word} {' '.join(map(str, self.random.normal(size=32)))}\n" for word in words))
        self.random = np.random.default_rng([1, scenes])

    def row_count(self, video):
        return len(self.videos[video])

    def rows(self, video, first=0, last=None):
        return self.videos[video][first:last]

    def scene(self, decoy=False, lit=False):
        """The colour alone gives the label away, unless there is a `decoy`: another action in the same colour.

        A `lit` label is brighter than the rest, which any network learns in a few steps.
        """
        actions, colours = self.random.permutation(ACTIONS), self.random.permutation(COLOURS)
        manner, starts = self.random.choice(MANNERS), SECONDS * self.random.permutation(EVENTS)
        if decoy:
            colours[-1] = colours[0]
        rows = self.random.normal(scale=0.5, size=(EVENTS * SECONDS, WIDTH))
        for event, start in enumerate(starts):
            action = actions[0] if event < 3 else actions[event]
            rows[start : start + SECONDS] += self.looks[action] + self.looks[manner] + self.looks[colours[event]]
        rows[starts[0] : starts[0] + SECONDS] += 3 * lit
        video = f"video{len(self.videos)}"
        self.videos[video] = rows.astype(np.float32)
        spans = [Span(float(start), float(start + SECONDS)) for start in starts]
        query = f"The man in a {colours[0]} shirt {actions[0]} {manner}"
        return Scene(Label(video, query, video, (spans[0],), float(len(rows))), spans[1:3], spans[3:])
