"""Every public name documents each argument, its result and its errors."""

import ast
import inspect
import re
import sys
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest

import whenabouts
from whenabouts import encoders, labels, video
from whenabouts.labels.options import ReadingOptions
from whenabouts.web.app import create_app

ROOT = Path(__file__).parents[1]
DOCS = "".join(page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
SHARED_KEYWORDS = {
    "source": "whenabouts.SourceOptions",
    "reading": "whenabouts.labels.Reading",
    "options": "whenabouts.index",
}


def definition(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def is_ours(thing):
    is_code = inspect.isfunction(thing) or inspect.isclass(thing)
    return is_code and thing.__module__.startswith("whenabouts")


def public():
    """The exported names, the types that they return, and those methods of either which the docs show in use."""
    found = [getattr(package, name) for package in (whenabouts, labels, video) for name in package.__all__]
    found = [*filter(is_ours, found), encoders.frame_encoder, encoders.text_encoder, create_app]
    for thing in found:
        if inspect.isclass(thing):
            reached = [getattr(thing, name) for name in vars(thing) if name[0] != "_" and f".{name}(" in DOCS]
        else:
            names = re.findall(r"\w+", ast.unparse(definition(thing).returns))
            reached = [getattr(sys.modules[thing.__module__], name, None) for name in names]
        found += [each for each in reached if is_ours(each) and each not in found]
    return list(dict.fromkeys(found))


def section(thing, title):
    found = re.search(rf"^{title}:\n((?: +\S.*\n?)+)", inspect.cleandoc(thing.__doc__ or ""), re.MULTILINE)
    return found[1] if found else ""


def documented_arguments(thing):
    return set(re.findall(r"^    (\w+): \S", section(thing, "Args"), re.MULTILINE))


def arguments(function):
    return set(inspect.signature(function).parameters) - {"self", "cls"}


def named(things):
    return [pytest.param(thing, id=thing.__qualname__) for thing in things]


PUBLIC = public()


@pytest.mark.parametrize("function", named(filter(inspect.isfunction, PUBLIC)))
def test_a_verb_documents_each_argument_its_result_and_its_errors(function):
    written = definition(function)
    assert documented_arguments(function) == arguments(function)
    assert bool(section(function, "Returns")) == (ast.unparse(written.returns) != "None")
    if "." not in function.__qualname__ or any(isinstance(node, ast.Raise) for node in ast.walk(written)):
        assert section(function, "Raises")
    if shared := written.args.kwarg:
        assert SHARED_KEYWORDS[shared.arg] in section(function, "Args")


@pytest.mark.parametrize("kind", named(filter(inspect.isclass, PUBLIC)))
def test_a_class_documents_itself_and_each_argument_or_field(kind):
    written = definition(kind)
    assert ast.get_docstring(written)
    without_a_docstring = {
        line.target.id
        for line, after in pairwise([*written.body, None])
        if isinstance(line, ast.AnnAssign) and not isinstance(after, ast.Expr)
    }
    has_constructor = any(getattr(line, "name", None) == "__init__" for line in written.body)
    assert documented_arguments(kind) == (arguments(kind.__init__) if has_constructor else without_a_docstring)


def test_result_types_and_their_methods_are_reached():
    assert {"Trained", "Found", "Audit.corrected", "Searcher.search"} <= {thing.__qualname__ for thing in PUBLIC}


def test_every_shared_keyword_is_documented_where_the_verbs_point():
    assert set(ReadingOptions.__annotations__) <= documented_arguments(labels.Reading)
