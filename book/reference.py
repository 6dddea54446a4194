"""Every public name, with its signature, its docstring and a link to the chapter that defines it."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType
from typing import Any

import daat_toolkit as dt

SECTION = re.compile(
    r"^(Args|Attributes|Returns|Yields|Raises|Examples?):[ \n]((?:.*\n?)(?:(?: .*)?\n| .*)*)", re.MULTILINE
)
LISTS = {"Args", "Attributes", "Raises"}


def call(name: str, function: Any) -> str:
    """The signature without its annotations, wrapped to fit the page."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=inspect.Parameter.empty) for each in parameters])
    lines = [""]
    for part in re.sub(r"<function (\w+) at \w+>", r"\1", f"{name}{bare}").split(", "):
        if lines[-1] and len(lines[-1]) + len(part) > 80:
            lines.append("    ")
        lines[-1] += f"{part}, "
    return "\n".join(lines).removesuffix(", ")


def _section_as_markdown(section: re.Match[str]) -> str:
    title, body = section[1], textwrap.dedent(section[2]).strip()
    if title in LISTS:
        # An item starts at the margin, and its further lines are indented.
        items = [" ".join(item.split()) for item in re.split(r"\n(?=\S)", body)]
        body = "\n".join("- " + re.sub(r"^([\w*., ]+): ", r"`\1`: ", item) for item in items)
    elif title.startswith("Example") and "```" not in body:
        body = f"```python\n{body}\n```"
    return f"\n**{title}**\n\n{body}\n\n"


def as_markdown(docstring: str | None) -> str:
    """Turn the sections of a docstring (Args, Returns, Example and so on) into headed lists, text and code."""
    return SECTION.sub(_section_as_markdown, docstring or "").strip()


def members(kind: type) -> Iterator[str]:
    """A class's public methods and properties, less those that it inherits from other libraries."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith(dt.__name__)]
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        if isinstance(member, classmethod | staticmethod):
            member = getattr(kind, name)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        if not name.startswith("_") and (is_method or isinstance(member, property | cached_property)):
            shown = call(name, member) if is_method else name
            description = textwrap.indent(as_markdown(inspect.getdoc(getattr(kind, name))), "  ")
            yield f"- `.{' '.join(shown.split())}`\n\n{description}\n"


def chapter(value: Any) -> str:
    """A link to the notebook from which a function or a class is exported."""
    module = value.__module__.removeprefix(f"{dt.__name__}.")
    return f"[Chapter: `{module}`](nbs/library/{module.replace('.', '/')}.ipynb)"


def entry(name: str, value: Any) -> str:
    if not (inspect.isroutine(value) or inspect.isclass(value)):
        return f"### {name}\n\n```python\n{value!r}\n```"
    is_error = inspect.isclass(value) and issubclass(value, BaseException)
    code = f"raise {name}" if is_error else call(name, value)
    parts = [f"### {name}", f"```python\n{code}\n```", as_markdown(inspect.getdoc(value))]
    if inspect.isclass(value):
        if "__init__" in vars(value):
            parts.append(as_markdown(inspect.cleandoc(vars(value)["__init__"].__doc__ or "")))
        parts += members(value)
    return "\n\n".join([*parts, chapter(value)])


def section(prefix: str, module: ModuleType) -> Iterator[str]:
    values = {f"{prefix}.{name}": getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    yield f"## {prefix}"
    yield (inspect.getdoc(module) or "").partition("\n\n")[0]
    yield from (entry(name, value) for name, value in values.items() if not inspect.ismodule(value))
    for name, value in values.items():
        if inspect.ismodule(value):
            yield from section(name, value)


def reference() -> str:
    opening = "---\ntitle: API reference\nsubtitle: Every public name, after `import daat_toolkit as dt`.\n---"
    return "\n\n".join([opening, *section("dt", dt)])
