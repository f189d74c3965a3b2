from dataclasses import replace

from planted_events import THINGS, plant

import whenabouts
from whenabouts import labels


def test_complete_labels_show_a_missed_event_and_a_wrong_class(tmp_path):
    planted = plant(tmp_path, videos=30)
    missed, mistaken, *rest = planted.labels
    other = next(thing for thing in THINGS if thing not in {label.query for label in planted.labels[:3]})
    given = [replace(mistaken, query=other), *rest]
    settings = planted.settings | {"epochs": 1}
    whenabouts.audit(given, features=planted.features, settings=settings, complete=True, out=tmp_path / "out")
    found = {(it.video, it.query, it.extra["reason"]): it.spans for it in labels.read(tmp_path / "out/events.csv")}
    assert found == {
        ("v0", missed.query, "missed"): missed.spans,
        ("v0", mistaken.query, "wrong class"): mistaken.spans,
    }


def test_right_labels_leave_no_event_in_doubt(tmp_path):
    planted = plant(tmp_path, videos=30)
    settings = planted.settings | {"epochs": 1}
    audit = whenabouts.audit(
        planted.labels, features=planted.features, settings=settings, complete=True, out=tmp_path / "o"
    )
    assert audit.events == []
