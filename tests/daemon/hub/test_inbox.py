import json

import pytest

from depthwatch.daemon.hub.inbox import MAX_WAITING, Inbox
from depthwatch.daemon.site import MqttSection
from tests.command import eventually

SOUND = {
    "tracks": {"run": "a", "t": 1.5, "time": 9, "tracks": []},
    "plan": {"cameras": {}},
    "health": {"verdict": "OK", "summary": ""},
    "state/falls": {"alarms": []},
}


@pytest.fixture
def hear(mosquitto):
    """Gives what is taken, and how many are dropped, of messages that all come between two looks."""
    mosquitto.start()
    mosquitto.subscribe(topic="unused")
    (sender,), inbox = mosquitto.clients, Inbox(MqttSection(url=mosquitto.url), ["box", "marker"])
    sender.publish("depthwatch/marker/health", json.dumps(SOUND["health"]), retain=True)
    eventually(lambda: list(inbox.take()), 30)

    def burst(kind, texts):
        for text in texts:
            sender.publish(f"depthwatch/box/{kind}", text)
        sender.publish("depthwatch/marker/health", "x" * 20_000)
        eventually(lambda: inbox.dropped["marker"], 30)
        return [message for _, _, message in inbox.take()], inbox.dropped["box"]

    yield burst
    inbox.close()


@pytest.mark.parametrize("kind", MAX_WAITING)
def test_malformed_messages_beside_a_sound_one_are_counted_and_it_is_kept(hear, kind):
    taken, dropped = hear(kind, ["x", json.dumps(SOUND[kind]), "x"])
    assert (len(taken), dropped) == (1, 2)


def test_of_a_flood_the_newest_are_kept_and_the_rest_counted(hear):
    taken, dropped = hear("tracks", [json.dumps(SOUND["tracks"] | {"t": float(t)}) for t in range(80)])
    assert [message.t for message in taken] == list(range(30, 80)) and dropped == 30
