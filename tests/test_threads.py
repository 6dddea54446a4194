"""Widgets beside a running cell: where the device allows one thread at a time, or requests come on a second."""

import signal
import threading
import time

import pytest
import torch
from playwright.sync_api import expect

import daat_toolkit as dt
from daat_toolkit.training.background import Turns
from daat_toolkit.widgets import training_lab

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")
QUICK = {"model": "mlp", "steps": 1, "device": "cpu", "batch_size": 64}


class Batches(dt.Observer):
    """Counts them, and makes each last, so that a turn holds only a few."""

    done = 0

    def on_batch(self, trainer):
        time.sleep(0.05)
        self.done += 1


@pytest.fixture
def in_turns(monkeypatch):
    monkeypatch.setattr(training_lab, "needs_turns", lambda device: True)


def test_nothing_trains_while_the_main_thread_is_at_work(in_turns, tiny):
    batches = Batches()
    lab = dt.widgets.TrainingLab(tiny, epochs=4, observers=[batches], **QUICK)
    lab.start()
    counts = set()
    while lab.status == "training":
        counts.add(before := batches.done)
        time.sleep(0.1)
        assert batches.done == before
    assert len(counts) >= 2
    direct = dt.train(tiny, epochs=4, progress=False, **QUICK)
    torch.testing.assert_close(lab.run.model.state_dict(), direct.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("ending", ["stop", "close"])
def test_training_in_turns_pauses_and_ends(in_turns, tiny, ending):
    batches = Batches()
    lab = dt.widgets.TrainingLab(tiny, epochs=50, observers=[batches], **QUICK)
    lab.start()
    while batches.done < 4:
        lab.wait(0.01)
    lab.pause()
    held = batches.done
    lab.wait(0.1)
    assert (lab.status, batches.done) == ("paused", held)
    getattr(lab, ending)()
    assert len(lab.wait().history) == (held - 1) // 3
    assert (lab.status, batches.done) == ("stopped", held)
    assert not [thread for thread in threading.enumerate() if thread.name == "daat-training"]


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="no signal can be sent to a thread here")
def test_an_interrupt_waits_for_the_turn_to_end():
    turns, steps = Turns(), []

    def work():
        turns.take()
        time.sleep(0.2)  # Python misses a signal that comes just before it blocks, until the wait is over
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        while not turns.over:
            time.sleep(0.01)
        steps.append("batch ended")
        turns.hand_back()

    threading.Thread(target=work, daemon=True).start()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            turns.give(60)
    finally:
        signal.signal(signal.SIGINT, before)
    assert steps == ["batch ended"] and time.monotonic() - started < 5


with_subshells = pytest.mark.parametrize(
    "lab", [pytest.param("subshells", marks=[pytest.mark.full, pytest.mark.browser])], indirect=True
)


@with_subshells
def test_a_request_on_a_second_thread_waits_for_the_cell(lab):
    lab.run(
        "import threading, time\n"
        "widget, arrived = dt.widgets.TheoremExplorer(eps=0.1), []\n"
        # ipykernel 7.4 would send the request back to the main thread. This makes it behave as its forerunners do.
        "widget.comm._reply_subshell_for = None\n"
        "widget.on_msg(lambda *_: arrived.append(threading.current_thread()))\n"
        "widget"
    )
    lab.settle()
    cell = "for _ in range(300): time.sleep(0 if arrived else 0.1)\\ntime.sleep(1)\\nduring = widget.state['eps']"
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    lab.page.evaluate(f'() => {{ {kernel}.requestExecute({{code: "{cell}"}}) }}')
    lab.page.wait_for_function(f"{kernel}.status === 'busy'")
    lab.slide("eps", 0.25)
    lab.wait_for_kernel("widget.state['eps'] == 0.25")
    assert lab.execute("print(during, arrived[0] is threading.main_thread())") == "0.1 False"
    lab.settle()
    expect(lab.error).to_have_count(0)


@with_subshells
def test_training_in_turns_shows_progress_and_stops(lab, tmp_path):
    lab.run(
        "import time\nfrom daat_toolkit.widgets import training_lab",
        "training_lab.needs_turns = lambda device: True",
        "widget = dt.widgets.TrainingLab(dt.load_data().subset(512, 64, 16), model='mlp', epochs=2000); widget",
    )
    lab.press("Start")
    lab.wait_for_chart("plot.data[0].x.length >= 8")
    lab.page.screenshot(path=tmp_path / "training.png")
    done = "widget._backend.jobs.latest.trainer.fraction_done"
    assert lab.execute(f"before = {done}\ntime.sleep(1)\nprint({done} - before)") == "0.0"
    lab.press("Pause")
    expect(lab.tile("status")).to_have_text("paused")
    held = len(lab.traces()[0]["x"])
    lab.press("Resume")
    lab.wait_for_chart(f"plot.data[0].x.length > {held + 1}")
    lab.press("Stop")
    expect(lab.tile("status")).to_have_text("stopped")
    epochs = lab.execute("print(len(widget.run.history))")
    expect(lab.page.locator("[class^=daat-snapshot-]")).to_contain_text(f"after {epochs} of 2000 epochs")
    expect(lab.error).to_have_count(0)
