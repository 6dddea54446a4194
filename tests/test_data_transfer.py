"""One download, from a server that stalls, cuts, trickles and ignores ranges."""

import gzip
import hashlib
import itertools
import random

import pytest
from file_server import serving

from daat_toolkit.data import download
from daat_toolkit.data.download import TransferError

CONTENT = random.Random(0).randbytes(5000)


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        server.files["file"] = CONTENT
        yield server


@pytest.fixture
def fetch(server, tmp_path):
    def fetch(*names, content=CONTENT):
        addresses = [server.url + name for name in names or ["file"]]
        download.fetch(addresses, tmp_path / "file", hashlib.md5(content).hexdigest())
        assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": content}

    return fetch


def test_a_connection_that_keeps_breaking_fetches_each_byte_once(server, fetch):
    server.faults = itertools.repeat(("cut", 1000))
    fetch()
    assert server.asked_from == [0, 1000, 2000, 3000, 4000]


def test_a_stall_is_left_and_the_download_carries_on(server, fetch, monkeypatch, capsys):
    monkeypatch.setattr(download, "SILENT_SECONDS", 0.5)
    server.faults = iter([("stall", 1234)])
    fetch()
    assert server.asked_from == [0, 1234] and "sent nothing for 0.5 seconds" in capsys.readouterr().err


def test_a_server_that_stays_silent_is_given_up(server, fetch, monkeypatch):
    monkeypatch.setattr(download, "SILENT_SECONDS", 0.05)
    server.faults = itertools.repeat(("stall", 0))
    with pytest.raises(TransferError, match="sent nothing"):
        fetch()


def test_a_slow_host_is_left_for_a_mirror_which_carries_on(server, fetch, monkeypatch):
    monkeypatch.setattr(download, "TRIAL_SECONDS", 0.05)
    server.files["mirror"], server.faults = CONTENT, iter(["trickle"])
    fetch("file", "mirror")
    assert len(server.asked_from) == 2 and 0 < server.asked_from[1] < len(CONTENT)


def test_a_slow_connection_still_gets_its_file(server, fetch, monkeypatch):
    monkeypatch.setattr(download, "TRIAL_SECONDS", 0.02)
    server.files["file"] = server.files["mirror"] = CONTENT[:40]
    server.faults = itertools.repeat("trickle")
    fetch("file", "mirror", content=CONTENT[:40])
    assert len(server.asked_from) == 3


def test_a_trickle_meets_the_limit_and_the_next_call_resumes(server, fetch, monkeypatch, tmp_path):
    server.faults = iter(["trickle"])
    monkeypatch.setenv("DAAT_DOWNLOAD_MINUTES", "0.002")
    with pytest.raises(TransferError, match="DAAT_DOWNLOAD_MINUTES"):
        fetch("file", "file")
    kept = (tmp_path / "file.partial").stat().st_size
    monkeypatch.delenv("DAAT_DOWNLOAD_MINUTES")
    fetch()
    assert kept > 0 and server.asked_from == [0, kept]


def test_a_limit_that_is_no_number_is_named(fetch, monkeypatch):
    monkeypatch.setenv("DAAT_DOWNLOAD_MINUTES", "an hour")
    with pytest.raises(ValueError, match="DAAT_DOWNLOAD_MINUTES is 'an hour'"):
        fetch()


def test_a_server_that_ignores_ranges_gives_the_same_file(server, fetch):
    server.ranges, server.faults = False, iter([("cut", 3000), ("cut", 1000), ("cut", 4000)])
    fetch()
    assert server.asked_from == [0, 3000, 3000, 4000]


def test_one_that_also_always_cuts_is_given_up(server, fetch):
    server.ranges, server.faults = False, itertools.repeat(("cut", 3000))
    with pytest.raises(TransferError, match="broke off"):
        fetch()
    assert len(server.asked_from) == 4


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("left", [CONTENT, b"wrong", CONTENT + b"more"], ids=["whole", "wrong", "too long"])
def test_whatever_an_earlier_try_left_the_file_is_right(server, fetch, tmp_path, left, ranges):
    (tmp_path / "file.partial").write_bytes(left)
    server.ranges = ranges
    fetch()


def test_a_wrong_file_never_takes_the_name(server, fetch, tmp_path):
    server.files["file"] = CONTENT[::-1]
    with pytest.raises(TransferError, match="wrong checksum"):
        fetch()
    assert list(tmp_path.iterdir()) == []


def test_a_sign_in_page_is_named_and_costs_nothing_that_has_arrived(server, fetch):
    server.faults = iter([("cut", 2000), "portal"])
    with pytest.raises(TransferError, match="sign-in page"):
        fetch()
    fetch()
    assert server.asked_from == [0, 2000, 2000]


def test_a_busy_server_is_asked_again_and_a_missing_file_is_sought_at_the_mirror(server, fetch):
    server.faults = iter([None, 503, 429])
    fetch("gone", "file")
    assert len(server.asked_from) == 4


def test_an_archive_that_is_served_as_compressed_stays_an_archive(server, fetch):
    server.files["file"], server.encoding = gzip.compress(CONTENT), "gzip"
    fetch(content=server.files["file"])


def test_an_interrupt_keeps_what_has_arrived(server, fetch, monkeypatch, tmp_path):
    def interrupt(bar, done):
        if done:
            raise KeyboardInterrupt

    server.files["file"] = content = CONTENT * 500
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(download.Progress, "update", interrupt)
        fetch(content=content)
    fetch(content=content)
    assert 10**6 <= server.asked_from[1] < len(content)


def test_progress_counts_megabytes(server, fetch, capsys):
    server.files["file"] = content = CONTENT * 2000
    fetch(content=content)
    last = capsys.readouterr().err.splitlines()[-1]
    assert "10/10" in last and "MB of file" in last
