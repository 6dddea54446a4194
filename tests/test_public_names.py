"""A program written against a release keeps working: public_names.txt only ever gains lines.

After adding a name or an argument, `python tests/test_public_names.py` records it.
"""

import ast
import inspect
from functools import cached_property
from pathlib import Path

import daat_toolkit as dt
from daat_toolkit.cli.parser import make_parser

PROMISED = Path(__file__).with_name("public_names.txt")
# The library makes these objects and drives these hooks; a program only reads or overrides the rest.
INTERNAL = ("dt.Run(", "dt.Report(", "dt.Comparison(", "dt.methods.Context(", "dt.course.Verdict(")
INTERNAL += tuple(
    f"dt.methods.Context.{name}" for name in ("batch", "enter_epoch", "shuffled", "training", "wait", "weights")
)


def describe(name, thing):
    yield name
    if inspect.ismodule(thing):
        for member in thing.__all__:
            yield from describe(f"{name}.{member}", getattr(thing, member))
    if inspect.isclass(thing):
        for cls in (cls for cls in thing.__mro__ if cls.__module__.startswith("daat_toolkit")):
            for member, value in vars(cls).items():
                if not member.startswith("_") and (
                    inspect.isfunction(value) or isinstance(value, property | cached_property)
                ):
                    yield from describe(f"{name}.{member}", value)
    if inspect.isfunction(thing) or (inspect.isclass(thing) and inspect.isfunction(thing.__init__)):
        parameters = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
        for position, parameter in enumerate(parameters):
            place = f"{position}: " if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}({place}{parameter.name}{'' if parameter.default is parameter.empty else '=…'})"


def public_names():
    names = {name for name in describe("dt", dt) if not name.startswith(INTERNAL)}
    for command, parser in make_parser()._subparsers._group_actions[0].choices.items():
        names |= {f"daat {command} {flag}" for action in parser._actions for flag in action.option_strings}
    return names


def promised():
    return set(PROMISED.read_text(encoding="utf-8").splitlines())


def test_nothing_promised_has_gone():
    assert sorted(promised() - public_names()) == []


def test_nothing_is_public_by_accident():
    assert sorted(public_names() - promised()) == []


def test_type_checkers_see_every_lazy_name():
    tree = ast.parse(Path(dt.__file__).read_text(encoding="utf-8"))
    imported = {
        alias.name for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level for alias in node.names
    }
    assert imported - {"MovedNames"} == set(dt.__all__)


if __name__ == "__main__":
    PROMISED.touch()
    PROMISED.write_text("".join(f"{name}\n" for name in sorted(promised() | public_names())), encoding="utf-8")
