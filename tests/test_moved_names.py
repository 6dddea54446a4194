"""Imports that were written against an earlier release."""

import pickle
from importlib import import_module

import pytest

import daat_toolkit as dt
from daat_toolkit.runtime.moved_names import MOVED


def test_every_moved_name_is_found_where_it_was():
    lost = [
        (module, name) for module, names in MOVED.items() for name in names if not hasattr(import_module(module), name)
    ]
    assert lost == []


def test_old_imports_give_todays_objects():
    from daat_toolkit.data.core import Data
    from daat_toolkit.methods.parts import Objective

    from daat_toolkit import api
    from daat_toolkit.runs.record import FORMAT, describe
    from daat_toolkit.training import describe as describing

    assert (api.train, Data, Objective) == (dt.train, dt.Data, dt.methods.Objective)
    assert (FORMAT, describe) == (1, describing.describe)


def test_a_pickle_finds_a_class_that_has_moved():
    assert pickle.loads(b"cdaat_toolkit.data.core\nData\n.") is dt.Data


def test_a_name_that_was_never_there_is_an_ordinary_error():
    with pytest.raises(ImportError, match="nothing"):
        from daat_toolkit.loop.trainer import nothing  # noqa: F401
