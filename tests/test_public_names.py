"""What the user docs show exists, what a release's docs showed still does, and every public name is documented."""

import argparse
import ast
import inspect
import re
from functools import cache, cached_property, reduce
from pathlib import Path

import nbformat
import pytest

import daat_toolkit as dt
from daat_toolkit.cli.parser import make_parser

ROOT = Path(__file__).resolve().parent.parent
PROMISED = Path(__file__).with_name("promised_names.txt")
FOR_CONTRIBUTORS = {"architecture.md", "contributing.md"}
# The docs always give these names to objects of these classes.
VARIABLES = {"run": "dt.Run", "data": "dt.Data", "report": "dt.Report", "comparison": "dt.Comparison"}
FILE_NAME = re.compile(r"\.(json|html|csv|npz|pt|md|lock|zip|tex)$")
# Arguments of PyTorch and pip, and the option of the example method in own-method.md.
NOT_OURS = {"fused=", "requires_grad=", "track_running_stats=", "--editable", "dt.train(memory=)"}


def user_docs(root):
    manual = [page for page in root.glob("docs/*.md") if page.name not in FOR_CONTRIBUTORS]
    return sorted([root / "README.md", *manual, root / "nbs/index.ipynb", *root.glob("nbs/lessons/*.ipynb")])


def snippets(page):
    """Return a page's code: its cells, its fenced blocks and its inline code."""
    if page.suffix == ".ipynb":
        cells = nbformat.read(page, 4).cells
        code = [cell.source for cell in cells if cell.cell_type == "code"]
        prose = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    else:
        code, prose = [], page.read_text(encoding="utf-8")
    return code + [block or inline for block, inline in re.findall(r"```\w*\n(.*?)```|`([^`]+)`", prose, re.DOTALL)]


def keywords(arguments):
    """Return the keywords of a call, given the text after its opening bracket. The docs' calls need not be Python."""
    depth, found = 0, []
    for token in re.findall(r"\"[^\"\n]*\"|'[^'\n]*'|#.*|\w+=(?!=)|[()\[\]{}]", arguments):
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        elif depth == 0 and token.endswith("=") and not token.startswith("#"):
            found.append(token)
        if depth < 0:
            break
    return found


def names_in(code):
    """Yield what the code shows, in the forms `dt.train`, `dt.train(eps=)`, `eps=`, `daat train --eps` and `--eps`."""
    for match in re.finditer(rf"(?<![\w./\"'-])(dt|{'|'.join(VARIABLES)})((?:\.\w+)+)(\()?", code):
        variable, path, is_called = match.groups()
        if variable in VARIABLES:
            if FILE_NAME.search(path) and not is_called:
                continue
            # What follows the first attribute belongs to its value, which is often another library's.
            is_called = is_called and path.count(".") == 1
            path = "." + path.split(".")[1]
        name = VARIABLES.get(variable, variable) + path
        yield name
        if is_called:
            yield from (f"{name}({keyword})" for keyword in keywords(code[match.end() :]))
    for command, rest in re.findall(r"(?:^|[ /!])daat ([a-z]+)(.*)", code.replace("\\\n", " "), re.MULTILINE):
        yield f"daat {command}"
        yield from (f"daat {command} {flag}" for flag in re.findall(r" (--[a-z][\w-]*)", rest.split("#")[0]))
    if alone := re.match(r"[a-z_]+=(?!=)|--[a-z][\w-]*", code):
        yield alone[0]


@cache
def command_flags():
    (commands,) = [action for action in make_parser()._actions if isinstance(action, argparse._SubParsersAction)]
    return {command: set(parser._option_string_actions) for command, parser in commands.choices.items()}


@cache
def every_flag():
    """The flags of `daat`, and of the scripts and benchmarks that the docs cite for their results."""
    scripts = [*ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("scripts/*.py"), ROOT / "tests/conftest.py"]
    source = "".join(path.read_text(encoding="utf-8") for path in scripts)
    return set(re.findall(r'"(--[\w-]+)"', source)).union(*command_flags().values())


@cache
def every_keyword():
    """The parameters and fields in the whole library, for a keyword that is passed on or is shown without its call."""
    found = set()
    for path in Path(dt.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.arg):
                found.add(node.arg)
            elif isinstance(node, ast.ClassDef):
                found |= {ast.unparse(line.target) for line in node.body if isinstance(line, ast.AnnAssign)}
    return found


def our_classes(cls):
    return [base for base in cls.__mro__ if base.__module__.startswith("daat_toolkit")]


def attribute(owner, name):
    """Like getattr, but a class also has the attributes that only its instances carry."""
    if inspect.isclass(owner) and not hasattr(owner, name):
        source = "".join(map(inspect.getsource, our_classes(owner)))
        if re.search(rf"^    {name}: |\bself\.{name}\b.* = ", source, re.MULTILINE):
            return None
    return getattr(owner, name)


def exists(name):
    if name.startswith("daat "):
        _, command, *flags = name.split()
        return command in command_flags() and set(flags) <= command_flags()[command]
    if name.startswith("--"):
        return name in every_flag()
    if name.endswith("="):
        return name.removesuffix("=") in every_keyword()
    path, _, keyword = name.removesuffix("=)").partition("(")
    try:
        value = reduce(attribute, path.split(".")[1:], dt)
    except AttributeError:
        return False
    if not keyword:
        return True
    parameters = inspect.signature(value).parameters
    passes_on = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return keyword in parameters or (passes_on and keyword in every_keyword())


def missing(code):
    return sorted({name for snippet in code for name in names_in(snippet) if not exists(name)} - NOT_OURS)


@pytest.mark.parametrize("page", user_docs(ROOT), ids=lambda page: page.name)
def test_what_the_docs_show_exists(page):
    assert missing(snippets(page)) == []


def test_what_a_release_showed_still_exists():
    lines = PROMISED.read_text(encoding="utf-8").splitlines()
    assert missing(line for line in lines if not line.startswith("#")) == []


def test_a_wrong_name_is_noticed():
    code = ["dt.pgd(f(inner=1), x, y, eps=0.1, stpes=)", "dt.trian", "run.radi", "daat train --epochs 1 --epcohs 2"]
    wrong = [
        "--epcohs",
        "daat train --epcohs",
        "dt.Run.radi",
        "dt.pgd(stpes=)",
        "dt.train(epcohs=)",
        "dt.trian",
        "stpes=",
    ]
    assert missing([*code, "dt.train(epcohs=1)", "stpes=3", "--epcohs", "run.json"]) == wrong


def public(name, value):
    """Yield every module, function, class, method and property that can be reached from `dt`, with its name."""
    if inspect.ismodule(value):
        yield name, value
        for member in value.__all__:
            yield from public(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        yield name, value
        for member in sorted({member for base in our_classes(value) for member in vars(base)}):
            if not member.startswith("_") and not inspect.isclass(getattr(value, member, None)):
                yield from public(f"{name}.{member}", getattr(value, member, None))
    elif inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, property | cached_property):
        yield name, value


def overridden(method):
    """Return the method and those that it overrides. A hook's parameters are described once, in its base class."""
    owner = getattr(inspect.getmodule(method), method.__qualname__.partition(".")[0])
    bases = our_classes(owner) if inspect.isclass(owner) else []
    return [method, *(getattr(base, method.__name__) for base in bases if hasattr(base, method.__name__))]


def docstring_faults(value):
    """Return what the docstring lacks. A method may inherit its docstring, but a class needs its own."""
    text = value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
    # A dataclass without a docstring is given its signature as one.
    if not text or (inspect.isclass(value) and text.startswith(f"{value.__name__}(")):
        return ["a docstring"]
    if inspect.isclass(value):
        if not any("__init__" in vars(base) for base in our_classes(value)):
            return []
        # A base class describes the arguments that it takes.
        text = " ".join(f"{base.__doc__} {base.__init__.__doc__}" for base in our_classes(value))
    elif callable(value):
        text = " ".join(inspect.getdoc(method) or "" for method in overridden(value))
    else:
        return []
    parameters = [name for name in inspect.signature(value).parameters if name != "self" and not name.startswith("_")]
    return [name for name in parameters if not re.search(rf"\b{name}\b", text)]


def test_every_public_name_has_a_docstring_that_names_its_parameters():
    faults = {name: docstring_faults(value) for name, value in public("dt", dt)}
    assert {name: lacking for name, lacking in faults.items() if lacking} == {}
