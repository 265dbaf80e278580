"""Long runs of whole sites. Each prints its figures."""

import contextlib
import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from functools import lru_cache
from pathlib import Path

import numpy as np
import pytest

from depthwatch.daemon.api import Feeder
from depthwatch.pipeline.frames import News
from depthwatch.pipeline.geometry import heading_between, pose_keys, rigid, turn
from depthwatch.tools.evaluation.answers import QUEUE_RATE, QUEUE_S, score_queue
from depthwatch.tools.simulator.airport import covered_queue
from depthwatch.tools.simulator.filming import CAMERA, Crew
from depthwatch.tools.simulator.library import Library
from tests.command import eventually, json_lines
from tests.daemon.hub.conftest import last

pytestmark = pytest.mark.slow
BOXES = {"west": (1, 4, 7), "middle": (2, 5), "east": (3, 6)}
PLACES = {"west": np.eye(4), "middle": rigid(turn(90), (3, 1, 0)), "east": rigid(turn(-30), (7, 0, 0))}
LINES_AT = 2.4, 3.55, 4.7


def delayed(port, seconds):
    """A port that leads to the other, that much later in each direction."""
    listener = socket.create_server(("127.0.0.1", 0))

    def carry(source, target):
        held = queue.Queue()
        threading.Thread(target=release, args=[held, target], daemon=True).start()
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                held.put((time.monotonic() + seconds, data))

    def release(held, target):
        with contextlib.suppress(OSError):
            for due, data in iter(held.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                target.sendall(data)

    def accept():
        while ends := (listener.accept()[0], socket.create_connection(("127.0.0.1", port))):
            for pair in (ends, ends[::-1]):
                threading.Thread(target=carry, args=pair, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"mqtt://127.0.0.1:{listener.getsockname()[1]}"


def ahead_by(seconds, folder):
    (folder / "clock").write_bytes(seconds.to_bytes(8, sys.byteorder, signed=True))
    source = Path(__file__).parents[2] / "appliance/stepped_clock.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", folder / "clock.so", source], check=True)
    return os.environ | {"CLOCK_OFFSET": str(folder / "clock"), "LD_PRELOAD": str(folder / "clock.so")}


def crossings(truth, x):
    sides, count = {}, 0
    for number, east, _ in (person for _, people in truth for person in people if abs(person[1] - x) >= 0.2):
        count, sides[number] = count + (sides.get(number, east > x) != (east > x)), east > x
    return count


def start_queue_site(site, scene, zone, label, troubled):
    """Its hub, and for each camera its name, its feeder and how far ahead its clock is."""
    shapes = f'[zones.queue]\nkind = "queue"\npoints = {zone}\n'
    shapes += "".join(f'[lines."{x}"]\npoints = [[{x}, 8], [{x}, -0.3]]\n' for x in LINES_AT)
    places = {
        f"{label}-{box}": f"position = {pose[:2, 3].tolist()}\nyaw = {heading_between(np.eye(4), pose)}"
        for box, pose in PLACES.items()
    }
    hub, feeds = site.hub(places, shapes, name=label), []
    for box, numbers in BOXES.items():
        cameras, is_off = "", troubled and box == "middle"
        for name in (f"camera-{number}" for number in numbers):
            feeds.append((name, Feeder(path := site.folder / f"{label[0]}{name[-1]}"), 2 * is_off))
            keys = pose_keys(np.linalg.inv(PLACES[box]) @ scene.poses[name])
            cameras += f'[cameras.{name}]\nsource = "feed:{path}"\nmount = "fixed"\ndetect = ["people"]\n'
            cameras += "".join(f"{key} = {value}\n" for key, value in keys.items())
        trouble = {"url": delayed(site.mosquitto.port, 0.2), "env": ahead_by(2, site.folder)} if is_off else {}
        daemon = site.box(f"{label}-{box}", [], more=cameras, **trouble)
        eventually(lambda daemon=daemon: "Watching" in daemon.errors.read_text())
    return hub, feeds


def test_a_queue_split_over_three_live_boxes(site):
    """Two sites get the same frames. In the troubled one, a box is 200 ms away and its clock is 2 s ahead."""
    scene, zone = covered_queue(Library(), int(os.environ.get("SEED", 3)))
    at, lens = lru_cache(1)(scene.at), (CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy)
    crew = Crew(scene._replace(at=at), 0)
    crew.depth("camera-1", 0.0)
    site.mosquitto.start()
    sites = [start_queue_site(site, scene, zone, label, label == "troubled") for label in ("plain", "troubled")]

    truth, start, behind = [], time.monotonic() + 1, 0
    for t in (step / QUEUE_RATE for step in range(QUEUE_S * QUEUE_RATE)):
        depths = {name: crew.depth(name, t) for name in scene.poses}
        time.sleep(max(start + t - time.monotonic(), 0))
        behind = max(behind, time.monotonic() - start - t)
        for name, feeder, ahead in (feed for _, feeds in sites for feed in feeds):
            feeder.send(depths[name], lens, 0.001, taken_at=time.time() + ahead)
        truth.append((t, [(actor.id, *actor.place[:2]) for actor in at(t)[0]]))

    true, results = [int(crossings(truth, x)) for x in LINES_AT], []
    print(f"The frames were at most {behind:.2f} s late. True crossings: {true}")
    for hub, _ in sites:
        eventually(lambda hub=hub: last(hub, "presence", "zone", "queue")["count"] is None)
        events = hub.events()
        began = next(it["t"] for it in events if it["type"] == "box" and it["state"] == "seeing")
        table = score_queue(zone, truth, [(it["t"] - began, News(it["type"], it)) for it in events])
        counted = [sum(it["line"] == str(x) for it in hub.events("crossing")) for x in LINES_AT]
        print(f"{hub.name}: {table.note} {table.rows}; crossings {counted}")
        results.append((table.rows["measured wait within 5%"][0], sum(counted)))
    assert all(share >= 99 and count == pytest.approx(sum(true), rel=0.01) for share, count in results)


def gap(one, other):
    return np.hypot(one["x"] - other["x"], one["y"] - other["y"])


def tracks_at(person, people, tracks):
    """The gap to each track that is seen near them, and is no nearer to someone else."""
    others = [it for it in people if it.get("id") != person["id"]]
    gaps = {it["id"]: (gap(it, person), [gap(it, other) for other in others]) for it in tracks if not it["hidden"]}
    return {number: own for number, (own, rest) in gaps.items() if own < min([0.75, *rest])}


def test_the_two_corridor_cameras_give_one_track_for_each_person(real, site):
    site.mosquitto.start()
    folders, told = sorted((real / "corridor").iterdir()), site.mosquitto.subscribe(topic="depthwatch/hub/positions")
    hub = site.hub({folder.name: "" for folder in folders}, mqtt="positions = true")
    assert [box.process.wait(400) for box in [site.box(folder.name, [folder]) for folder in folders]] == [0, 0]
    # The hub runs behind its boxes, and has yet to tell of their last frames.
    eventually(lambda: {last(hub, "box", "box", folder.name)["problem"] for folder in folders} == {"silent"})
    instants = [json.loads(text) for _, text in told]
    times = np.array([it["t"] for it in instants])
    frames = [float(line.split()[0]) for line in (folders[0] / "depth.txt").read_text().splitlines()]
    labels = [[line.get("people", []) for line in json_lines((it / "labels.jsonl").read_text())] for it in folders]

    def matches(shift):
        """For each label in each camera: its frame, who it is, and their tracks."""
        for frame, (t, first, second) in enumerate(zip(frames, *labels, strict=True)):
            tracks, people = instants[np.abs(times - t - shift).argmin()]["tracks"], first + second
            yield from ((frame, it["id"], tracks_at(it, people, tracks)) for it in people if not it.get("ignore"))

    # The hub's clock started a little before the recordings did.
    shift = min(np.arange(0, 30, 0.1), key=lambda s: sum(min([1, *gaps.values()]) for *_, gaps in matches(s)))
    counts = np.bincount([len(gaps) for *_, gaps in matches(shift)], minlength=3)
    numbers = {(frame, who): min(gaps, key=gaps.get) for frame, who, gaps in matches(shift) if gaps}
    switches = sum(numbers.get((frame + 1, who), number) != number for (frame, who), number in numbers.items())
    print(f"of {counts.sum()} labels, {counts[0]} have no track, {counts[1]} one, and {counts[2:].sum()} more")
    print(f"{len(set(numbers.values()))} tracks, which changed hands {switches} times")
    assert counts[2:].sum() == switches == 0 and counts[1] >= 0.9 * counts.sum()
