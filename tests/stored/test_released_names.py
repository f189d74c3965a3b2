"""The commands, options, routes and Python names that the first release documented are all still there."""

import re
from operator import attrgetter

import pytest

import whenabouts
from whenabouts import encoders, labels, video
from whenabouts.web.app import create_app

OPTIONS = {
    "audit": "column durations encoder features fps library out seed set skip-missing tier time-unit videos",
    "demo": "encoder out",
    "evaluate": "column durations features format fps skip-missing strict tier time-unit train videos",
    "find": "clips encoder explain format library min-score model no-subtitles padding subtitles timeline top",
    "index": "encoder features library seconds-per-row",
    "labels check": "column durations features format fps plot tier time-unit videos",
    "labels convert": "column durations features fps tier time-unit to videos",
    "labels corrupt": "column durations features fps kind level ratio seed tier time-unit truth videos",
    "library describe": "format library",
    "library forget": "dry-run library",
    "library list": "format library",
    "library prune": "dry-run library unreachable",
    "predict": "column durations encoder features fps library model out skip-missing tier time-unit videos",
    "serve": "audit host kept library model port token",
    "settings": "preset set",
    "study": "backbone column durations encoder features fps library method out preset seed set skip-missing "
    "table tier time-unit videos",
    "train": "column durations encoder features fps holdout library no-holdout out overwrite preset seed set "
    "skip-missing tier time-unit val videos",
}
ROUTES = {
    "get": "library videos/{} videos/{}/relevance videos/{}/file videos/{}/thumbnail videos/{}/preview videos/{}/clip "
    "kept kept/export review review/labels review/undecided review/export",
    "post": "search kept review/decisions",
    "delete": "kept/{} review/decisions/{}",
}
NAMES = {
    whenabouts: "audit demo evaluate find index parse predict serve study train Label Moment Span WhenaboutsError "
    "Model.load Searcher.search Searcher.relevance",
    labels: "check convert corrupt read write Label Reading",
    video: "cut_clip thumbnail",
    encoders: "frame_encoder text_encoder",
}


@pytest.mark.parametrize("name", OPTIONS)
def test_a_command_has_its_options(command, name):
    outcome = command(*name.split(), "--help")
    assert (outcome.status, set(OPTIONS[name].split()) - set(re.findall(r"--([\w-]+)", outcome.out))) == (0, set())


def test_the_api_has_its_routes(tmp_path):
    paths = create_app(kept=tmp_path / "kept.sqlite").openapi()["paths"]
    served = {(method, re.sub(r"\{\w+\}", "{}", path)) for path, methods in paths.items() for method in methods}
    assert {(method, f"/api/{route}") for method, routes in ROUTES.items() for route in routes.split()} <= served


@pytest.mark.parametrize(("package", "name"), [(it, name) for it, names in NAMES.items() for name in names.split()])
def test_a_python_name_can_be_called(package, name):
    assert callable(attrgetter(name)(package))
