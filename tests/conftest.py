import os
from functools import partial
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import daat_toolkit as dt

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the slow tests too, and notebooks at full size")
    parser.addoption(
        "--colab", action="store_true", help="this environment has Colab's versions: run the tests of that"
    )


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("browser") or {"lab", "chromium"} & set(item.fixturenames):
            item.add_marker(pytest.mark.integration)
    if not config.getoption("--colab"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("colab")])
        items[:] = [item for item in items if not item.get_closest_marker("colab")]


def pytest_runtest_setup(item):
    if item.get_closest_marker("full") and not item.config.getoption("--full"):
        pytest.skip("slow: `make test-full` runs it")
    if item.get_closest_marker("gpu") and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        pytest.skip("no GPU")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test reads or writes the edits, the cache or the decoded images of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DAAT_EDITS_DIR", str(tmp_path_factory.mktemp("edits")))
        patch.setenv("DAAT_DECODED_DIR", str(tmp_path_factory.mktemp("decoded")))
        patch.setenv("DAAT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """Only a power cut could tell whether a file was forced to disk, so the call just checks its descriptor."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder with real CIFAR-10 images and two outside networks."""
    if not os.environ.get("DAAT_TEST_DATA"):
        pytest.skip("DAAT_TEST_DATA is unset: scripts/fetch_test_data.py makes that folder")
    return Path(os.environ["DAAT_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def svhn_subset(real_data):
    """Digits with the same four arrays as the CIFAR-10 subset. Ours cannot be rebuilt from the public files."""
    if not (path := real_data / "svhn_subset.npz").exists():
        pytest.skip("DAAT_TEST_DATA has no svhn_subset.npz")
    return path


@pytest.fixture(scope="session")
def fashion():
    return dt.load_data()


@pytest.fixture(scope="session")
def tiny(fashion):
    return fashion.subset(train=192, val=48, test=48)


def require_chromium():
    from screen import find_browser

    if find_browser() is None:
        stop = pytest.fail if os.environ.get("DAAT_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("Chromium is not on PATH, so the widgets cannot be tested in a browser")


@pytest.fixture(scope="module")
def lab(request):
    """JupyterLab, or the program given, in Chromium, with one kernel for the module's tests."""
    from browser import open_lab
    from classic_notebook import open_classic

    require_chromium()
    programs = {
        "jupyterlab": open_lab,
        "notebook": partial(open_lab, program="notebook"),
        "subshells": partial(open_lab, subshells=True),
        "colab": partial(open_classic, extension=Path(__file__).with_name("mock_colab.py")),
    }
    with programs[getattr(request, "param", "jupyterlab")]() as lab:
        yield lab
        assert lab.outside_requests == []


@pytest.fixture(scope="module")
def chromium():
    from screen import open_browser

    require_chromium()
    with open_browser() as browser:
        yield browser


@pytest.fixture
def exported(chromium, tmp_path):
    """`exported(widget)` writes the widget's page and opens it with no network. No script may fail."""
    from screen import show_page

    screens = []

    def export(widget, **options):
        screens.append(show_page(chromium, widget.to_html(tmp_path / f"{len(screens)}.html"), **options))
        return screens[-1]

    yield export
    for screen in screens:
        screen.page.close()
        assert (screen.outside_requests, screen.faults) == ([], [])
