"""Decisions against kills, torn writes, full disks and other servers. Kept labels are stored in the same way."""

import resource
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest

from whenabouts.projects.review import Review

TORN_WRITE = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")  # so that the file itself is overwritten before the commit
database.execute("UPDATE decisions SET action = 'drop', label = zeroblob(500000)")
os._exit(0)
"""


@contextmanager
def server(audit, tmp_path):
    command = [sys.executable, "-m", "whenabouts", "serve", "--port", "0", "--audit", audit, "--kept", tmp_path / "k"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address, _, token = process.stdout.readline().strip().partition("?token=")
            bearer = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address, headers=bearer, timeout=60, trust_env=False) as api:
                yield process, api
        finally:
            process.kill()


def adjust(api, position, end):
    key = api.get("/api/review/labels").json()[position]["key"]
    return api.post("/api/review/decisions", json={"key": key, "action": "adjust", "spans": [[0, end]]})


def decided_ends(audit):
    return sorted(decision.spans[0].end for decision in Review(audit).decisions().values())


def test_two_servers_at_once_lose_nothing_however_they_are_stopped(audit, tmp_path):
    with server(audit, tmp_path) as (killed, first), server(audit, tmp_path) as (interrupted, second):

        def work(position):
            return [adjust((first, second)[position % 2], position, end + position).json()["id"] for end in range(1, 6)]

        with ThreadPoolExecutor(4) as threads:
            assert sorted(id for ids in threads.map(work, range(4)) for id in ids) == list(range(1, 21))
        assert [api.get("/api/review").json()["flagged_decided"] for api in (first, second)] == [4, 4]
        killed.kill()
        interrupted.send_signal(signal.SIGINT)
        assert (interrupted.wait(60), "Traceback" in interrupted.stderr.read()) == (0, False)
    assert decided_ends(audit) == [5, 6, 7, 8]


def test_a_torn_write_is_taken_back(client, audit):
    adjust(client(audit=audit), 0, 7)
    before = (audit / "review.sqlite").read_bytes()
    subprocess.run([sys.executable, "-c", TORN_WRITE, audit / "review.sqlite"], check=True)
    assert (audit / "review.sqlite").read_bytes() != before
    assert client(audit=audit).get("/api/review").json()["latest"]["action"] == "adjust"


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit a running process's files")
def test_a_full_disk_is_reported_and_loses_nothing(audit, tmp_path):
    with server(audit, tmp_path) as (process, api):
        adjust(api, 0, 7)
        usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, usual[1]))
        refused = adjust(api, 1, 8)
        assert (refused.status_code, refused.json()["detail"].startswith("not saved")) == (507, True)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)
        adjust(api, 2, 9)
    assert decided_ends(audit) == [7, 9]


def test_a_newer_or_damaged_file_is_refused_and_left_alone(client, command, audit):
    adjust(client(audit=audit), 0, 7)
    file = audit / "review.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 2")
    for content, words in [(file.read_bytes(), "upgrade whenabouts"), (b"no database" * 99, "restore it")]:
        file.write_bytes(content)
        outcome = command("serve", "--port", 0, "--audit", audit)
        assert (outcome.status, words in outcome.err, file.read_bytes()) == (2, True, content)


def test_kept_never_overwrites_a_label_file(command, tmp_path):
    (file := tmp_path / "labels.jsonl").write_text("{}\n")
    assert (command("serve", "--port", 0, "--kept", file).status, file.read_text()) == (2, "{}\n")
