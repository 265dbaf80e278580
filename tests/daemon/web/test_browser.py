"""The page in a real Chromium."""

import json
import os
import re
import shutil
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.command import eventually

HOSTILE = "<script>", '<img src=x onerror="alert(1)">', "__proto__"
SQUARE = "points = [[4.5, 2.5], [7.5, 2.5], [7.5, 5.2], [4.5, 5.2]]"


def pixel_of(page, point):
    x, y = page.evaluate("async (at) => (await import('./static/viewport.js')).view.toScreen(at)", point)
    box = page.locator("#plan").bounding_box()
    return box["x"] + x, box["y"] + y


def open_setup(page, web):
    page.goto(web.url)
    expect(page.locator("#drawing .camera").first).to_be_visible()
    page.get_by_role("button", name="Set-up").click()
    expect(page.get_by_role("button", name="Add a zone")).to_be_enabled()  # unlike a click, a key does not wait for it


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#saved")).to_contain_text("Saved and applied")


def test_a_line_drawn_on_real_frames_counts_them(real, web, page):
    truth = json.loads((real / "crowd/hall-file/crossings.json").read_text())
    open_setup(page, web.start([real / "crowd/hall-file"]))
    page.get_by_role("button", name="Add a line").click()
    for point in truth["line"]:
        page.mouse.click(*pixel_of(page, point))
    page.get_by_label("Name").fill("aisle")
    save(page)
    assert np.allclose(web.get("layout")["lines"]["aisle"]["points"], truth["line"], atol=0.03)
    eventually(lambda: web.daemon.events("crossing"))
    expect(page.locator("#marks")).to_contain_text("aisle: ")
    expect(page.locator("#marks")).not_to_contain_text("0 in, 0 out")


def test_a_fall_on_real_frames_is_shown_and_acknowledged(real, web, page, tmp_path):
    index = shutil.copytree(real / "falls/fall-01", tmp_path / "ward") / "depth.txt"
    index.write_text("".join(index.read_text().splitlines(True)[-8:]))  # in these, they lie there
    page.goto(web.start([index.parent], more="[alarms]\nconfirm_s = 1").url)
    expect(page.locator(".alarm.confirmed")).to_contain_text(re.compile(r"Someone has fallen.*Near ward, at x .* ago"))
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".alarm.acknowledged")).to_contain_text("Someone has fallen: acknowledged")
    states = ["suspected", "confirmed", "acknowledged"]
    eventually(lambda: [event["state"] for event in web.daemon.events("fall")] == states)


def test_shapes_are_drawn_moved_and_deleted_by_pointer_and_by_keys(web, hall, page):
    open_setup(page, web.start([hall / "west"], "preview = true", f"[zones.old]\n{SQUARE}"))
    page.get_by_role("button", name="Add a zone").press("Enter")
    for key in ("Space", *["Shift+ArrowRight"] * 2, "Space", *["Shift+ArrowUp"] * 2, "Space", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Kind").select_option("queue")
    page.get_by_label("Limit, people").fill("7")
    page.get_by_label("Edit").select_option("Zone: old")
    page.mouse.move(*pixel_of(page, [7.5, 2.5]))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, [8.0, 2.0]), steps=3)
    page.mouse.up()
    save(page)
    zones = web.get("layout")["zones"]
    (x, y), *others = zones["zone 1"]["points"]
    assert np.allclose(others, [(x + 1, y), (x + 1, y + 1)]) and zones["zone 1"]["max_length"] == 7
    assert zones["old"]["points"][1] == pytest.approx([8, 2], abs=0.04)

    page.get_by_role("button", name="Delete").click()
    page.get_by_label("Edit").select_option("Camera: west")
    page.wait_for_function("() => document.querySelector('#form img').naturalWidth === 320")
    page.get_by_role("button", name="Move right").click()
    save(page)
    assert list(web.get("layout")["zones"]) == ["zone 1"]
    eventually(
        lambda: (
            web.ask("/api/plan")[1].get("cameras", {}).get("west", {}).get("pose", {}).get("position")
            == [2.45, 0.2, 2.6]
        )
    )


def test_alarms_names_and_failures(web, hall, page):
    zones = "".join(f"[zones.'{name}']\n{SQUARE}\n" for name in HOSTILE)
    web.start([hall / "west", hall / "east"], more=zones)
    page.add_init_script(
        "window.tones = 0; OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => tones++"
    )
    page.goto(web.url)
    for name in HOSTILE:
        for part in ("#now", "#marks", "#plots"):
            expect(page.locator(part)).to_contain_text(name)
    assert page.locator("script").count() == page.locator("img").count() == 1

    page.get_by_role("button", name="Health").click()
    page.get_by_role("button", name="Raise a test alarm").click()
    page.wait_for_function("() => tones > 0 && document.title.includes('FALL')")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".alarm")).to_contain_text("acknowledged")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".alarm")).to_have_count(0)
    states = ["suspected", "confirmed", "acknowledged", "cleared"]
    eventually(lambda: [event["state"] for event in web.daemon.events("fall")] == states)

    page.get_by_role("button", name="Now").click()
    os.kill(web.daemon.children()["east"], signal.SIGSTOP)
    expect(page.locator("#drawing")).to_contain_text("east is blind")
    expect(page.locator("#now")).to_contain_text("<script>unknown")
    for process, words in ((web.daemon.children()[""], "Not watching"), (web.daemon.process.pid, "Connection lost")):
        os.kill(process, signal.SIGSTOP)
        expect(page.locator("#lost")).to_contain_text(words)
        expect(page.locator("#now")).to_have_text("Nothing is known of the site right now.")
        os.kill(process, signal.SIGCONT)
        expect(page.locator("#lost")).to_be_hidden()
    web.daemon.process.kill()
    expect(page.locator("#lost")).to_contain_text("Connection lost")


def test_a_token_is_asked_for_and_a_phone_needs_no_sideways_scrolling(web, hall, page, tmp_path):
    web.token = "a-long+enough/token=="
    (tmp_path / "token").write_text(f"{web.token}\n", encoding="utf-8-sig", newline="\r\n")
    web.start([hall / "west"], 'token_file = "token"', f"[zones.{'w' * 64}]\n{SQUARE}")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(web.url)
    for token, words in (("a wrong one", "does not take"), (web.token, "People in view")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(words)).to_be_visible()
    for panel in ("Set-up", "Health", "Now"):
        page.get_by_role("button", name=panel).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
