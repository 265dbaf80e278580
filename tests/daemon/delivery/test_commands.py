import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from depthwatch.daemon.commands import read_command
from depthwatch.pipeline.errors import InputError
from depthwatch.tools.schemas import schemas
from tests.command import depthwatch, eventually, json_lines, refusal

COMMANDS = "depthwatch/test/commands"


def order(command, alarm="all", age=0):
    return json.dumps(
        {"command": command, "alarm": alarm, "time": (datetime.now(UTC) - timedelta(seconds=age)).isoformat()}
    )


def test_a_test_alarm_goes_through_the_whole_chain_and_a_restart(daemon, mosquitto, hall):
    mosquitto.start()
    messages, client = mosquitto.subscribe(topic="#"), mosquitto.clients[0]

    def states():
        return [json.loads(text)["state"] for topic, text in dict.fromkeys(messages) if topic.endswith("events/fall")]

    def start():
        daemon.start([hall / "west"], loop=True, mqtt=f'url = "{mosquitto.url}"\npositions = true')
        eventually(lambda: "connected" in daemon.errors.read_text())

    start()
    (alarm,) = json_lines(depthwatch("alarm", daemon.site, "test"))
    assert alarm["test"] and eventually(lambda: states() == ["suspected", "confirmed"])
    client.publish(COMMANDS, order("clear"), retain=True)
    client.publish(COMMANDS, order("clear", age=120))
    eventually(lambda: "retained" in daemon.errors.read_text() and "120 s from" in daemon.errors.read_text())
    eventually(lambda: any(topic.endswith("/positions") and json.loads(text)["tracks"] for topic, text in messages))
    daemon.process.kill()
    daemon.process.wait()
    assert "no daemon is running" in refusal("alarm", daemon.site)

    start()
    eventually(lambda: "retained" in daemon.errors.read_text() and len(states()) == 3)
    client.publish(COMMANDS, order("acknowledge", alarm["alarm"]))
    eventually(lambda: len(states()) == 4)
    assert [it["state"] for it in json_lines(depthwatch("alarm", daemon.site))] == ["acknowledged"]
    assert "no open alarm" in refusal("alarm", daemon.site, "clear", "nonsense")
    depthwatch("alarm", daemon.site, "clear", alarm["alarm"])
    eventually(lambda: states() == ["suspected", "confirmed", "confirmed", "acknowledged", "cleared"])
    assert {event["alarm"] for event in daemon.events("fall")} == {alarm["alarm"]}

    discovery = json.loads(next(text for topic, text in messages if topic.startswith("homeassistant/device/")))
    topics = {entry["state_topic"] for entry in discovery["components"].values() if entry["platform"] != "button"}
    assert topics == {topic for topic, _ in messages if "/state/" in topic}
    assert True in [json.loads(text)["fallen"] for topic, text in messages if topic.endswith("state/falls")]


@given(st.integers(0, 90), st.binary(max_size=5))
def test_a_damaged_command_is_read_or_refused(at, junk):
    text = order("clear").encode()
    try:
        assert read_command(text[:at] + junk + text[at + 2 :]).command == "clear"
    except InputError as error:
        assert "ignored" in str(error)


def test_the_published_schemas_are_current():
    files = (Path(__file__).parents[3] / "docs/schemas").iterdir()
    assert {file.stem: json.loads(file.read_text()) for file in files} == schemas()
