import csv

import pytest
from planted_events import plant

from whenabouts.studies import runner


@pytest.fixture
def study(tmp_path, command):
    planted = plant(tmp_path, videos=12, shared_space=True)
    files = planted.file(planted.labels[:24]), planted.file(planted.labels[24:], "test.jsonl")
    quick = "--seed=0", "--set=epochs=2", "--out", tmp_path / "out"
    return lambda name, *more: command("study", name, *files, *planted.options, *quick, *more)


def test_study_noise_writes_its_table_and_does_nothing_twice(study, tmp_path, monkeypatch):
    arguments = "noise", "--table=ratios", "--method=default", "--method=control"
    first = study(*arguments)
    rows = list(csv.DictReader((tmp_path / "out/ratios.csv").read_text().splitlines()))
    assert [row["method"] for row in rows] == ["default", "control"] * 3 + ["blind"]
    assert rows[0]["% kept"] == "100.00" and float(rows[0]["R1@0.5"]) > float(rows[-1]["R1@0.5"])
    assert (tmp_path / "out/noise.png").exists() and (tmp_path / "out/ratios.md").read_text() in first.out
    monkeypatch.setattr(runner, "fit", None)
    assert study(*arguments).out == first.out


def test_the_control_has_four_networks_and_val_and_strict_reach_every_run(study, tmp_path, monkeypatch):
    fits, scored, fit, score = [], [], runner.fit, runner.score
    monkeypatch.setattr(runner, "fit", lambda *given, **more: fits.append(given) or fit(*given, **more))
    monkeypatch.setattr(runner, "score", lambda *given: scored.append(given[2]) or score(*given))
    protocol = "--val", tmp_path / "test.jsonl", "--strict", "--set=epochs=1"
    assert study("noise", "--table=partial", "--method=control", *protocol).status == 0
    assert [seed for _, _, _, seed, _ in fits] == [0, 1000, 2000, 3000] * 2
    assert {sum(bool(label.spans) for label in val) for *_, val in fits} == {12}
    assert scored == [True] * 3


@pytest.mark.parametrize(("table", "changed"), [("human", [0, 50, 50, 50]), ("unforeseen", [0, 50, 50])])
def test_a_table_says_how_many_labels_changed(study, tmp_path, table, changed):
    assert study("noise", f"--table={table}", "--method=plain", "--set=epochs=1").status == 0
    *rows, _ = csv.DictReader((tmp_path / f"out/{table}.csv").read_text().splitlines())
    assert [float(row["% changed"]) for row in rows] == pytest.approx(changed, abs=5)


def test_study_ctr_runs_every_part_of_the_method(study, tmp_path):
    assert study("ctr", "--table=table-2").status == 0
    assert len((tmp_path / "out/table-2.csv").read_text().splitlines()) == 1 + 7 + 1
    assert (tmp_path / "out/losses.png").exists() and (tmp_path / "out/timelines.png").exists()
    assert "did you mean 'table-" in study("ctr", "--table=table2").err
