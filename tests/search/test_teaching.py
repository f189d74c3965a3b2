import json
from dataclasses import replace

import numpy as np
import pytest

import whenabouts
from whenabouts import Label, Model, Span, WhenaboutsError, labels

VISITS = [(10, 22), (40, 55), (70, 80), (100, 118), (140, 152), (175, 190)]
TRUTH = {
    "event A": [Span(start - 1, start + 1) for start, _ in VISITS],
    "event B": [Span(end - 1, end + 1) for _, end in VISITS],
}


def room(world, seed=0, visits=VISITS):
    """A still scene with a visitor, whose coming and going look the same but for their direction."""
    scene, visitor = np.random.default_rng(7).normal(size=(2, 96)) / 96**0.5
    rows = scene + 0.1 * world.rows(200, seed=seed)
    for start, end in visits:
        rows[start:end] += 0.5 * visitor
    return rows.astype(np.float32)


def first(count, queries=TRUTH):
    return [Label(query, query, "room", tuple(TRUTH[query][:count])) for query in queries]


def middles(moments):
    return pytest.approx(sorted((each.start + each.end) / 2 for each in moments), abs=1)


def true_middles(query):
    return [span.start + 1 for span in TRUTH[query]]


@pytest.fixture
def features(world, tmp_path):
    videos = {"room": room(world), "street": world.rows(60, [("zebra", 20, 30)])}
    world.index(tmp_path / "f.h5", videos)
    return tmp_path / "f.h5"


@pytest.mark.parametrize("count", [2, 4])
def test_a_few_examples_under_meaningless_names_find_the_rest_in_the_right_direction(features, count):
    model = whenabouts.train(first(count), features=features).model
    for query in TRUTH:
        assert true_middles(query) == middles(
            each for each in whenabouts.find(query, model=model) if each.video == "room"
        )


def test_other_queries_keep_their_answers(features):
    model = whenabouts.train(first(4), features=features).model
    assert whenabouts.find("zebra", model=model) == whenabouts.find("zebra") != []


def test_networks_answer_only_sentences_like_theirs(world, tmp_path):
    videos = {f"v{n}": world.rows(40, [("harp", n, n + 8), ("zebra", 30, 36)], seed=n) for n in range(20)}
    world.index(tmp_path / "f.h5", videos)
    taught = [Label(n, "harp", f"v{n}", (Span(n, n + 4),)) for n in range(20)]
    whenabouts.train(taught, features=tmp_path / "f.h5", settings={"epochs": 4}, out=tmp_path / "model")
    assert whenabouts.find("zebra", model=tmp_path / "model") == whenabouts.find("zebra")
    assert whenabouts.find("harp", model=tmp_path / "model") != whenabouts.find("harp")


def test_the_commands_teach_carry_on_and_detect(features, tmp_path, command):
    for query in TRUTH:
        labels.write(first(4, [query]), tmp_path / f"{query}.jsonl")
    trained = command("train", tmp_path / "event A.jsonl", "--features", features, "--out", tmp_path / "a")
    assert "precision" in trained.out and (tmp_path / "a/training.png").exists()
    command(
        "train", tmp_path / "event B.jsonl", "--features", features, "--from", tmp_path / "a", "--out", tmp_path / "b"
    )
    assert Model.load(tmp_path / "b").classes == ("event A", "event B")
    done = command("detect", "--features", features, "--model", tmp_path / "b", "--format", "json")
    listed = [each for each in json.loads(done.out) if each["video"] == "room"]
    assert [each["query"] for each in listed] == ["event A"] * 6 + ["event B"] * 6
    assert [line.split()[0] for line in done.err.splitlines() if line.endswith("room")] == ["6", "6"]
    in_library = [each for each in whenabouts.detect(model=tmp_path / "b") if each.video == "room"]
    assert [each.start for each in in_library] == [each["start"] for each in listed]


def test_detect_takes_sentences_with_no_model_and_says_when_it_has_nothing_to_ask(features):
    (found,) = whenabouts.detect(queries=["zebra"], features=features)
    assert (found.query, found.video, found.start, found.end) == ("zebra", "street", 20, 30)
    with pytest.raises(WhenaboutsError, match="say what to look for"):
        whenabouts.detect(features=features)


@pytest.mark.parametrize("way", ["wrong", "absent", "complete"])
def test_saying_no_removes_a_look_alike(world, tmp_path, way):
    def day(seed, visits, cat=0.0):
        rows = room(world, seed, visits)
        for start, end in visits:
            rows[start:end] += cat * world.vectors["walrus"]
        return rows

    file = world.write(
        tmp_path / "f.h5", {"room": day(0, VISITS), "cat": day(1, VISITS, 0.2), "later": day(2, VISITS, 0.2)}
    )
    given = [Label(0, "visit", "room", tuple(Span(*each) for each in VISITS))]
    no = {"wrong": {"wrong": given[0].spans}, "absent": {"absent": True}, "complete": {"query": "other"}}[way]

    def false_alarms(taught, **options):
        model = whenabouts.train(taught, features=file, **options).model
        return sum(each.video == "later" for each in whenabouts.detect(model=model, features=file))

    assert false_alarms(given) == 6
    assert false_alarms([*given, replace(Label(1, "visit", "cat"), **no)], complete=way == "complete") == 0


def test_foreign_features_find_their_classes_and_refuse_other_words(world, tmp_path):
    world.index(tmp_path / "f.h5", {"room": room(world)}, foreign=True)
    model = whenabouts.train(first(4), features=tmp_path / "f.h5").model
    assert true_middles("event B") == middles(whenabouts.find("Event b.", model=model))
    with pytest.raises(WhenaboutsError, match="only its classes: event A, event B"):
        whenabouts.find("zebra", model=model)


def test_suggest_writes_what_is_not_labelled_yet_and_keeps_a_corrected_file(features, tmp_path):
    out = tmp_path / "next.csv"
    whenabouts.suggest(first(4), features=features, top=4, out=out)
    spans = {query: [it for label in labels.read(out) if label.query == query for it in label.spans] for query in TRUTH}
    assert all(true_middles(query)[4:] == middles(own) for query, own in spans.items())
    header, row, *rest = out.read_text().splitlines()
    out.write_text("\n".join([header, row + "x", *rest]))
    assert [len(label.wrong) for label in labels.read(out)] == [1, 0, 0, 0]
    out.write_text(out.read_text().replace("event A", "event C"))
    with pytest.raises(WhenaboutsError, match="overwrite"):
        whenabouts.suggest(first(4), features=features, out=out)


def test_suggest_refuses_a_name_of_no_format_before_it_reads_any_video(tmp_path):
    with pytest.raises(WhenaboutsError, match="cannot tell a format"):
        whenabouts.suggest(first(4), videos=tmp_path / "missing", out=tmp_path / "next.xlsx")


def test_labels_that_teach_nothing_are_said_to(features):
    anywhere = [Label(0, "event", "room", tuple(Span(start, start + 3) for start in (2, 30, 60, 88, 128, 163)))]
    assert "suggest" in whenabouts.train(anywhere, features=features).verdict
    assert whenabouts.train(first(6), features=features).verdict is None
