from tiny_encoders import tiny_siglip

from whenabouts.demonstration import demo


def test_the_demo_runs_the_whole_loop(tmp_path, command, monkeypatch):
    monkeypatch.setattr(demo, "VIDEOS", 6)
    monkeypatch.setattr(demo, "UNSEEN_VIDEOS", 2)
    outcome = command("demo", "--out", tmp_path / "demo", "--encoder", tiny_siglip(tmp_path / "encoder"))
    assert outcome.status == 0 and "training-free" in outcome.out and "16 labels" in outcome.out
    assert (tmp_path / "demo/audit/report.html").exists() and (tmp_path / "demo/model/training.png").exists()


def test_the_demo_keeps_out_of_a_folder_that_is_in_use(tmp_path, command):
    (tmp_path / "labels.jsonl").write_text("mine")
    assert command("demo", "--out", tmp_path).status == 2 and (tmp_path / "labels.jsonl").read_text() == "mine"
