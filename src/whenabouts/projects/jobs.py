"""Long work, listed in the project so that it outlasts the page and the server. Each job runs in its own process."""

import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.projects.database import ID_AND_TIME, Database, NotFound

JobKind = Literal["index", "train", "detect", "suggest", "audit"]
State = Literal["waiting", "running", "done", "failed", "cancelled"]
_UNFINISHED = "state IN ('waiting', 'running')"
_QUEUES = {"footage": "kind = 'index'", "labels": "kind != 'index'"}  # hours of indexing hold up no training
_SECONDS_BETWEEN_LOOKS = 0.25
_FIELDS = "id, made, kind, state, stage, share, message, request"
_VERSIONS = [
    [
        f"""CREATE TABLE jobs ({ID_AND_TIME}, kind TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'waiting',
        stage TEXT NOT NULL DEFAULT '', share REAL, message TEXT NOT NULL DEFAULT '', request TEXT NOT NULL)""",
        "CREATE TABLE moments (job INTEGER NOT NULL, query TEXT NOT NULL, moment TEXT NOT NULL)",
        "CREATE INDEX by_job ON moments (job, query)",
    ]
]


@dataclass(frozen=True)
class Job:
    """A piece of long work."""

    id: int
    """Later jobs have higher ones."""
    made: str
    """When it was asked for, in UTC."""
    kind: JobKind
    """The verb that it runs."""
    state: State
    """One that was running when its server stopped carries on when a server starts."""
    stage: str
    """What it is doing now."""
    share: float | None
    """How much of that stage is done, where that is known."""
    message: str
    """How it ended, in a sentence or two."""
    request: dict[str, Any]
    """What it was asked."""

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")


class Jobs:
    def __init__(self, project: Path) -> None:
        self._project, self._scratch = project, project / "work"
        self.database = Database(project / "jobs.sqlite", "jobs", _VERSIONS)

    def add(self, kind: JobKind, request: dict[str, Any]) -> Job:
        """Asking for what is already under way adds nothing."""
        values = kind, json.dumps(request, sort_keys=True)
        with self.database.writing() as connection:
            same = f"SELECT {_FIELDS} FROM jobs WHERE {_UNFINISHED} AND kind = ? AND request = ?"
            new = f"INSERT INTO jobs (kind, request) VALUES (?, ?) RETURNING {_FIELDS}"
            [row] = connection.execute(same, values).fetchall() or connection.execute(new, values).fetchall()
        return _job(row)

    def get(self, id: int) -> Job:
        for job in self._where("id = ?", id):
            return job
        raise NotFound("the project has no such job")

    def recent(self) -> list[Job]:
        """Those under way, the last few, and the last of each kind that succeeded; newest first."""
        succeeded = "SELECT max(id) FROM jobs WHERE state = 'done' GROUP BY kind"
        return self._where(
            f"{_UNFINISHED} OR id > (SELECT max(id) - 12 FROM jobs) OR id IN ({succeeded}) ORDER BY id DESC"
        )

    def folders(self) -> list[str]:
        """Those that have been added to the footage."""
        added = self._where("kind = 'index' AND state = 'done' ORDER BY id")
        return list(dict.fromkeys(job.request["folder"] for job in added))

    def cancel(self, id: int) -> Job:
        self.end(id, "cancelled", "")
        return self.get(id)

    def report(self, id: int, stage: str, share: float | None) -> None:
        statement = f"UPDATE jobs SET state = 'running', stage = ?, share = ? WHERE id = ? AND {_UNFINISHED}"
        self.database.write(statement, stage, share, id)

    def end(self, id: int, state: State, message: str, moments: list[dict[str, Any]] | None = None) -> None:
        """The first word on how a job ended stands."""
        with self.database.writing() as connection:
            statement = (
                f"UPDATE jobs SET state = ?, message = ?, stage = '', share = NULL WHERE id = ? AND {_UNFINISHED}"
            )
            if connection.execute(statement, (state, message, id)).rowcount:
                rows = [(id, moment["query"], json.dumps(moment)) for moment in moments or ()]
                connection.executemany("INSERT INTO moments VALUES (?, ?, ?)", rows)

    def wait(self, id: int) -> Job:
        while not (job := self.get(id)).is_over:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return job

    def scratch(self, id: int) -> Path:
        """A folder for what a job needs in order to carry on. It goes when the job is over."""
        return self._scratch / str(id)

    @contextmanager
    def running(self, arguments: dict[str, Any]) -> Iterator[None]:
        """Work through the list while the block lasts. `arguments` open the project again in a job's process."""
        stop = threading.Event()
        threads = [
            threading.Thread(target=self._serve, args=(queue, arguments, stop), daemon=True) for queue in _QUEUES
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def _serve(self, queue: str, arguments: dict[str, Any], stop: threading.Event) -> None:
        first = f"{_UNFINISHED} AND {_QUEUES[queue]} ORDER BY id LIMIT 1"
        while not stop.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                if self._where(first):
                    # Of several servers one takes the job. The system drops the lock when its holder dies.
                    with suppress(Timeout), FileLock(self._scratch / f"{queue}.lock").acquire(blocking=False):
                        for job in self._where(first):
                            self._run(job.id, arguments, stop)
            except (WhenaboutsError, OSError) as error:
                log.warning("jobs are held up: %s", error)
                stop.wait(10)

    def _run(self, id: int, arguments: dict[str, Any], stop: threading.Event) -> None:
        self.report(id, "Starting", None)
        command = [sys.executable, "-P", "-m", "whenabouts.projects.worker", str(id), json.dumps(arguments)]
        # The job ends when its input closes, so it never outlives the server. Ctrl-C is for the server alone.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
            while process.poll() is None and not self.get(id).is_over:
                if stop.wait(_SECONDS_BETWEEN_LOOKS):
                    process.kill()
                    return
            process.kill()
        self.end(
            id, "failed", "It stopped unexpectedly, perhaps for lack of memory; the server's terminal may say why."
        )
        shutil.rmtree(self.scratch(id), ignore_errors=True)

    def _where(self, condition: str, *values: object) -> list[Job]:
        return list(map(_job, self.database.read(f"SELECT {_FIELDS} FROM jobs WHERE {condition}", *values)))


def _job(row: Any) -> Job:
    id, made, kind, state, stage, share, message, request = row
    return Job(id, made, kind, state, stage, share, message, json.loads(request))
