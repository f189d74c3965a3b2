"""A real Label Studio, on loopback. LABEL_STUDIO names its command, if that is not on the PATH."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest
from generated_videos import write_video
from planted_events import THINGS, plant

from whenabouts import labels
from whenabouts.core.spans import label_iou
from whenabouts.labels.noise import corrupt_labels
from whenabouts.labels.options import Reading

COMMAND = shutil.which(os.environ.get("LABEL_STUDIO", "label-studio"))
pytestmark = pytest.mark.skipif(COMMAND is None, reason="Label Studio is not installed")

TOKEN = "a-token-for-this-test"
KEEP_TO_ITSELF = {"COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
CONFIG = f"""<View>
  <Video name="video" value="$video" frameRate="$fps"/>
  <TimelineLabels name="what" toName="video">{"".join(f'<Label value="{it}"/>' for it in THINGS)}</TimelineLabels>
</View>"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Calls Label Studio's API, and returns the JSON of its answer."""
    home = tmp_path_factory.mktemp("label-studio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = f"start --no-browser --internal-host 127.0.0.1 --port {port} --enable-legacy-api-token"
    arguments += f" --username ada@example.org --password {TOKEN} --user-token {TOKEN}"
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    environment |= {f"LABEL_STUDIO_{name}": value for name, value in KEEP_TO_ITSELF.items()}
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}/api/",
        headers={"Authorization": f"Token {TOKEN}"},
        timeout=60,
        trust_env=False,
    )

    def call(method, path, **options):
        answer = client.request(method, path, **options)
        assert answer.is_success, answer.text
        return answer.json()

    command = [COMMAND, *arguments.split(), "--data-dir", home]
    with client, (home / "log").open("w") as log:
        server = subprocess.Popen(command, env=environment, cwd=home, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 300
            while True:
                assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
                with suppress(httpx.TransportError):
                    call("GET", "projects/")
                    break
                time.sleep(0.5)
            yield call
        finally:
            server.kill()
            server.wait()


def results(own, fps):
    return [
        {"id": f"r{label.qid}", "from_name": "what", "to_name": "video", "type": "timelinelabels"}
        | {"value": {"ranges": [{"start": round(a * fps) + 1, "end": round(b * fps)}], "timelinelabels": [label.query]}}
        for label in own
        for a, b in label.spans
    ]


def export(api, project, path):
    path.write_text(json.dumps(api("GET", f"projects/{project}/export", params={"exportType": "JSON"})))
    return path


def test_corrections_go_back_onto_the_same_tasks(api, tmp_path, command):
    planted = plant(tmp_path, videos=70)
    hasty = corrupt_labels(planted.labels[:60], "random", 0.6, seed=0) + planted.labels[60:]
    tasks = [
        {"data": {"video": f"/data/local-files/?d=v{number}.mp4", "fps": fps}}
        | {"annotations": [{"result": results(hasty[3 * number : 3 * number + 3], fps)}]}
        for number, fps in enumerate([10, 25] * 35)
    ]
    project = api("POST", "projects/", json={"title": "events", "label_config": CONFIG})["id"]
    api("POST", f"projects/{project}/import", json=tasks)
    before = export(api, project, tmp_path / "export.json")
    ids = sorted(task["id"] for task in json.loads(before.read_text()))
    assert command("audit", before, *planted.options, "--out", tmp_path / "audit").status == 0

    # As predictions, beside the annotations.
    assert command("labels", "convert", tmp_path / "audit/corrected.json", tmp_path / "predictions.json").status == 0
    predictions = json.loads((tmp_path / "predictions.json").read_text())
    api("POST", f"projects/{project}/import/predictions", json=predictions)
    stored = {each["task"]: each["result"] for each in api("GET", "predictions/", params={"project": project})}
    assert stored == {each["task"]: each["result"] for each in predictions} and sorted(stored) == ids

    # The same file makes a project of its own, as the Import button would.
    other = api("POST", "projects/", json={"title": "copy", "label_config": CONFIG})["id"]
    made = api("POST", f"projects/{other}/import", files={"file": ("predictions.json", json.dumps(predictions))})
    assert made["task_count"] == made["prediction_count"] == len(ids)

    # In place of the annotations' own times.
    for task in json.loads((tmp_path / "audit/corrected.json").read_text()):
        for annotation in task["annotations"]:
            api("PATCH", f"annotations/{annotation['id']}/", json={key: annotation[key] for key in ("id", "result")})
    after = export(api, project, tmp_path / "again.json")
    assert sorted(task["id"] for task in json.loads(after.read_text())) == ids
    old, new = (sorted(labels.read(file), key=lambda label: label.qid) for file in (before, after))
    truth = {(label.video + ".mp4", label.query): label.spans for label in planted.labels}
    moved = [label for label, was in zip(new, old, strict=True) if label.spans != was.spans]
    assert len(moved) == json.loads((tmp_path / "audit/summary.json").read_text())["corrected"] > 10
    assert sum(label_iou(label.spans, truth[label.video, label.query]) for label in moved) > 0.8 * len(moved)


def test_an_upload_is_matched_with_the_file_that_it_was(api, tmp_path):
    (tmp_path / "videos").mkdir()
    video = write_video(tmp_path / "videos/front gate (1).mp4")
    project = api("POST", "projects/", json={"title": "gate", "label_config": CONFIG.replace("$fps", "10")})["id"]
    api("POST", f"projects/{project}/import", files={"file": (video.name, video.read_bytes())})
    [task] = api("GET", "tasks/", params={"project": project})["tasks"]
    result = results([labels.Label(0, "door", "", ((1, 2),))], 10)
    api("POST", f"tasks/{task['id']}/annotations/", json={"result": result})
    [label] = labels.read(export(api, project, tmp_path / "a.json"), Reading(fps=10, durations=tmp_path / "videos"))
    assert (label.query, label.spans, label.duration) == ("door", ((1, 2),), pytest.approx(6, abs=0.2))
