"""A job's process: `python -m whenabouts.projects.worker ID ARGUMENTS`."""

import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress

from whenabouts.core.console import printable, progress_listener
from whenabouts.core.errors import WhenaboutsError
from whenabouts.projects.jobs import Jobs
from whenabouts.projects.project import Project

_SECONDS_BETWEEN_REPORTS = 0.5
_NICENESS = 15  # so that a search stays quick


class _Progress:
    """Takes the place of the progress bar, and tells the list of jobs."""

    def __init__(self) -> None:
        self._now: tuple[str, float | None] = "Starting", None

    def begin(self, description: str, total: float) -> Callable[[float], None]:
        stage, done = printable(description[:1].upper() + description[1:]), 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            self._now = stage, round(min(1.0, done / total), 3) if total else None

        advance(0)
        return advance

    def keep_reporting(self, jobs: Jobs, id: int) -> None:
        reported = self._now
        while True:
            time.sleep(_SECONDS_BETWEEN_REPORTS)
            if (now := self._now) != reported:
                with suppress(WhenaboutsError):  # the work itself will say if the disk is full
                    jobs.report(id, *(reported := now))


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(id: int, arguments: str) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    project, progress = Project(**json.loads(arguments)), _Progress()
    threading.Thread(target=progress.keep_reporting, args=(project.jobs, id), daemon=True).start()
    progress_listener.set(progress.begin)
    run(project, id)


def run(project: Project, id: int) -> None:
    try:
        from whenabouts.projects.tasks import perform  # slow to import, so the job can be seen and stopped first

        project.jobs.end(id, "done", *perform(project, project.jobs.get(id)))
    except WhenaboutsError as error:
        project.jobs.end(id, "failed", printable(str(error)))
    except Exception as error:
        traceback.print_exception(error)
        project.jobs.end(id, "failed", "It failed unexpectedly; the server's terminal says why.")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
