"""What every other package leans on: spans, a row's time, errors, safe writes, devices and progress."""
