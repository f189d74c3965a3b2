"""Run as a script: kills `train` or `audit` at random moments, letting it resume each time, until it ends."""

import os
import random
import signal
import sys
import time

import torch

import whenabouts.auditing.audit  # noqa: F401
from whenabouts.cli.app import main

kills, arguments = int(sys.argv[1]), sys.argv[2:]
# Forking is safe with one thread, and saves importing everything for each attempt.
torch.set_num_threads(1)
torch.optim.AdamW([torch.zeros(1)])
random.seed(0)
for attempt in range(kills + 1):
    if (child := os.fork()) == 0:
        main(arguments)
    if attempt < kills:
        time.sleep(random.uniform(0, 1.5))
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status != -signal.SIGKILL:
        print("ended after", attempt, "kills")
        sys.exit(status)
