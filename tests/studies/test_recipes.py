"""The papers' commands in the docs, on the official label files, with stand-in features for a few videos."""

import re
import shlex
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
from shrunken import OPTIONS_BY_VERB

from whenabouts import labels
from whenabouts.settings.published import PUBLISHED

PAGES = "guides/reproduce-a-paper.md", "reference/recipes.md", "results.md"
PAGE = "".join((Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8") for page in PAGES)
RECIPES = [block.replace("\\\n", "") for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)]
FEATURES = {
    file: (key, int(width)) for file, key, width in re.findall(r"\| `(\S+\.hdf5)` \|.*`(\S+)` \| \(rows, (\d+)\)", PAGE)
}
FOLDERS = {"charades": "charades-sta", "activitynet": "activitynet", "tacos": "tacos"}


def lay_out(official, recipe):
    """The label files, word vectors, and features of the video that has the fewest labels in each file."""
    for file in official.iterdir():
        Path(file.name).symlink_to(file)
    random, chosen = np.random.default_rng(0), []
    for name in {word for word in recipe.split() if (official / word).is_file()}:
        read = labels.read(name)
        fewest = Counter(label.video for label in read).most_common()[-1][0]
        chosen += [label for label in read if label.video == fewest]
    words = {word for label in chosen for word in re.findall(r"\w+", label.query.lower())}
    vectors = (f"{word} {' '.join(map(str, random.normal(size=300).round(2)))}\n" for word in sorted(words))
    Path("glove.6B.300d.txt").write_text("".join(vectors), encoding="utf-8")
    (name,) = set(recipe.split()) & FEATURES.keys()
    example, width = FEATURES[name]
    with h5py.File(name, "w") as file:
        for video in sorted({label.video for label in chosen}):
            file[re.sub(r"^[^./]+", video.removesuffix(".avi"), example)] = random.random((16, width), np.float32)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: re.search(r"--preset (\S+)", recipe)[1])
def test_a_recipe_ends_in_scores(recipe, shared_data, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    lay_out(shared_data / "official" / FOLDERS[re.search(r"--preset \S+-(\w+)", recipe)[1]], recipe)
    for line in recipe.splitlines():
        _, verb, *arguments = shlex.split(line)
        outcome = command(verb, *arguments, *OPTIONS_BY_VERB.get(verb, []), "--skip-missing")
        assert outcome.status == 0, outcome.err[-500:]
    assert "R1@0.5" in outcome.out and "blind" in outcome.out and "nan" not in outcome.out


def test_the_page_has_its_recipes_and_names_only_real_presets():
    assert len(RECIPES) == 6
    assert set(re.findall(r"[\w-]+-(?:charades|activitynet|tacos)\b", PAGE)) <= PUBLISHED.keys()
