import json
import resource
import signal
import sqlite3
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.daemon.delivery.event_log import EventLog, log_files
from depthwatch.daemon.delivery.ledger import Ledger
from depthwatch.daemon.delivery.outbox import Outbox
from depthwatch.daemon.site import Site
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import News


def fill(outbox, numbers, kind="crossing"):
    for number in numbers:
        outbox.add(kind, json.dumps({"id": str(number), "type": kind}))
    outbox.commit({"kept": 1})


def ids(texts):
    return [int(json.loads(text)["id"]) for text in texts]


def logged(path):
    return ids(line for file in log_files(path)[::-1] if file.exists() for line in file.read_text().splitlines())


@contextmanager
def full_disk():
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_falls_are_the_last_to_go(tmp_path):
    outbox = Outbox(tmp_path / "outbox", 10, ["mqtt"])
    for start, kind in enumerate(("fall", "crossing", "presence", "crossing")):
        fill(outbox, range(4 * start, 4 * start + 4), kind)
    assert ids(row.text for row in outbox.after({}, 99)) == [0, 1, 2, 3, 6, 7, 12, 13, 14, 15]
    assert outbox.dropped == {"presence": 4, "crossing": 2}


@given(st.lists(st.sampled_from(["add", "add", "write", "sync", "crash"]), max_size=30))
def test_the_log_has_each_event_once_wherever_a_crash_comes(tmp_path_factory, steps):
    folder, count = tmp_path_factory.mktemp("crash"), 0
    outbox = Outbox(folder / "outbox", 1000, ["log"])
    log = EventLog(outbox, folder / "log", 10**6)
    for step in [*steps, "crash", "write"]:
        if step == "add":
            fill(outbox, range(count, count := count + 2), ("fall", "visit")[count % 3 == 0])
        elif step == "crash":
            outbox.close()
            log = EventLog(outbox := Outbox(folder / "outbox", 1000, ["log"]), folder / "log", 10**6)
        else:
            log.pump() if step == "write" else log.sync()
    assert logged(folder / "log") == list(range(count))


def test_the_log_stays_under_its_size_and_survives_a_cut_line(tmp_path):
    (tmp_path / "log").write_text('{"id": "-1"}\n{"i' + "\0" * 70_000)
    outbox = Outbox(tmp_path / "outbox", 10_000, ["log"])
    log = EventLog(outbox, tmp_path / "log", 10_000)
    fill(outbox, [0])
    log.pump()
    assert (tmp_path / "log").read_text().splitlines()[1:] == ['{"i', '{"id": "0", "type": "crossing"}']
    fill(outbox, range(1, 1000))
    log.pump()
    assert 8000 < sum(file.stat().st_size for file in log_files(tmp_path / "log")) <= 10_000
    assert logged(tmp_path / "log") == list(range(logged(tmp_path / "log")[0], 1000))


def test_on_a_full_disk_events_are_still_read_and_later_saved(tmp_path):
    outbox = Outbox(tmp_path / "outbox", 1000, ["log", "mqtt"])
    log = EventLog(outbox, tmp_path / "log", 10**6)
    fill(outbox, [0])
    with full_disk():
        fill(outbox, [1, 2])
        log.pump()
        failing, readable = outbox.failing, ids(row.text for row in outbox.after({}, 9))
    assert failing and readable == [0, 1, 2]
    fill(outbox, [3])
    log.pump()
    outbox.close()
    assert (
        logged(tmp_path / "log")
        == ids(row.text for row in Outbox(tmp_path / "outbox", 9, ["mqtt"]).after({}, 9))
        == [0, 1, 2, 3]
    )


def test_a_damaged_outbox_is_kept_aside_and_a_newer_one_is_left_alone(tmp_path):
    (tmp_path / "outbox").write_bytes(b"not a database" * 500)
    outbox = Outbox(tmp_path / "outbox", 10, ["log"])
    assert outbox.was_damaged and next(tmp_path.glob("damaged-*")).read_bytes() == b"not a database" * 500
    outbox.close()
    with sqlite3.connect(tmp_path / "outbox") as newer:
        newer.execute("PRAGMA user_version = 2")
    newer.close()
    with pytest.raises(InputError, match="needs a newer"):
        Outbox(tmp_path / "outbox", 10, ["log"])


def test_summaries_are_aligned_and_say_what_was_covered():
    lines = {name: {"points": [[0, 0], [1, 0]]} for name in ("door", "dark")}
    site = Site.model_validate({"name": "a", "cameras": {"a": {"source": "a"}}, "lines": lines})
    ledger = Ledger(site, {})
    assert ledger.turn_page(1_800_000_100) is None
    ledger.enter(News("crossing", {"line": "door", "direction": "in"}), 0)
    ledger.add_seconds("lines", {"door": 700})
    ledger = Ledger(site, json.loads(json.dumps(ledger.state)))
    assert ledger.turn_page(1_800_000_899) is None
    summary = ledger.turn_page(1_800_000_900).fields
    assert (summary["start"][11:19], summary["end"][11:19]) == ("08:00:00", "08:15:00")
    assert summary["lines"] == {
        "door": {"in": 1, "out": 0, "covered": 700},
        "dark": {"in": None, "out": None, "covered": 0},
    }
    assert ledger.turn_page(1_700_000_000).fields["lines"]["door"]["in"] is None  # the clock was set back
    assert ledger.enter(News("crossing", {"line": "door", "direction": "in"}), 0)["total_in"] == 2
