"""One loop, the ways of teaching, their objectives, and checkpoints."""
