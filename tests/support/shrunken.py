"""Options that let the papers' full-size presets train in a moment."""

SMALL_MAP = {"width": 8, "clips": 8, "lengths": "4,2", "layers": 1, "kernel": 3}
SMALL = {f"{section}.{key}": value for section in ("tan", "ctr") for key, value in SMALL_MAP.items()}
SMALL |= {"tan.bins_per_clip": 1, "ctr.encoder_convolutions": 1, "epochs": 1, "queries_per_pass": 64}
SHRINKING = [f"--set={key}={value}" for key, value in SMALL.items()]
OPTIONS_BY_VERB = {"train": SHRINKING, "study": [*SHRINKING, "--seed=0"]}
