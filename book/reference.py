"""Every public name, with its signature, its docstring and a link to the chapter that defines it."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType
from typing import Any

import daat_toolkit as dt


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


def members(kind: type) -> Iterator[str]:
    """A class's public methods and properties, less those that it inherits from other libraries."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith(dt.__name__)]
    for name, member in {name: member for base in ours for name, member in vars(base).items()}.items():
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property | cached_property)):
            shown = call(name, member) if inspect.isfunction(member) else name
            yield f"- `.{' '.join(shown.split())}` {' '.join((inspect.getdoc(member) or '').split())}"


def chapter(value: Any) -> str:
    """A link to the notebook from which a function or a class is exported."""
    module = value.__module__.removeprefix(f"{dt.__name__}.")
    return f"[Chapter: `{module}`](nbs/library/{module.replace('.', '/')}.ipynb)"


def entry(name: str, value: Any) -> str:
    if not (inspect.isroutine(value) or inspect.isclass(value)):
        return f"### {name}\n\n```python\n{value!r}\n```"
    is_error = inspect.isclass(value) and issubclass(value, BaseException)
    code = f"raise {name}" if is_error else call(name, value)
    listed = "\n".join(members(value)) if inspect.isclass(value) else ""
    return "\n\n".join([f"### {name}", f"```python\n{code}\n```", inspect.getdoc(value) or "", listed, chapter(value)])


def section(prefix: str, module: ModuleType) -> Iterator[str]:
    values = {f"{prefix}.{name}": getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    yield f"## {prefix}"
    yield from (entry(name, value) for name, value in values.items() if not inspect.ismodule(value))
    for name, value in values.items():
        if inspect.ismodule(value):
            yield from section(name, value)


def reference() -> str:
    opening = "---\ntitle: API reference\nsubtitle: Every public name, after `import daat_toolkit as dt`.\n---"
    return "\n\n".join([opening, *section("dt", dt)])
