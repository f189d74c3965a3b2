import logging
from dataclasses import replace

import pytest
from recurring_actions import World

from whenabouts.studies.hln import TABLES, study_hln
from whenabouts.studies.runner import Study

TINY = {
    "compact.width": 8,
    "compact.blocks": 1,
    "epochs": 1,
    "holdout": 0,
    "negatives": 0,
    "folds": 2,
}


@pytest.fixture
def study(tmp_path):
    world = World(tmp_path)
    labels = [world.scene(lit=True).label for _ in range(18)]
    labels[-1] = replace(labels[-1], query="The man reads the book")
    return Study(
        labels[:8], labels[8:], world, tmp_path / "out", "plain", TINY | {"text_encoder": str(world.glove)}, [0]
    )


def test_every_table_is_made_from_runs_that_are_each_done_once(study, caplog):
    with caplog.at_level(logging.INFO, "whenabouts"):
        tables = {table.name: table.rows for table in study_hln(study, backbones=["compact"])}
        again = study_hln(study, ["table-4"])
    runs = sum(message.startswith("Running") for message in caplog.messages)
    assert runs == len(list((study.out / "runs").iterdir())) == 39
    assert again[0].rows == tables["table-4"]
    assert [len(tables[f"table-{number}"]) for number in range(1, 7)] == [8, 9, 12, 8, 9, 3]
    written = {f"{name}.{suffix}" for name in TABLES for suffix in ("csv", "md")} | {"figure-2.png", "figure-7.png"}
    assert {path.name for path in study.out.iterdir()} == {*written, "runs"}

    baseline, hln = tables["parts"][0]["R1@0.5"], tables["parts"][2]["R1@0.5"]
    assert tables["table-1"][0]["R1@0.5"] == baseline
    assert tables["table-4"][-1]["R1@0.5"] == hln
    assert [(row["words"], row["labels"]) for row in tables["figure-7"]] == [("5–10", "10")]
