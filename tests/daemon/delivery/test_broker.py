import json
import signal
import subprocess
from datetime import datetime

import pytest

from tests.command import eventually

AVAILABILITY = "depthwatch/test/availability"


def published(messages):
    events = [(topic, json.loads(text)) for topic, text in messages if "/events/" in topic]
    assert all(topic == f"depthwatch/test/events/{event['type']}" for topic, event in events)
    return [event for _, event in events]


def replay(daemon, mosquitto, sources):
    mosquitto.start()
    messages = mosquitto.subscribe()
    daemon.start(sources, "--fast", mqtt=f'url = "{mosquitto.url}"')
    assert daemon.process.wait(300) == 0
    eventually(lambda: (AVAILABILITY, "offline") in messages, 10)
    events = daemon.events()
    assert published(messages) == events
    assert len({event["id"] for event in events}) == len(events)
    assert all(datetime.fromisoformat(event["time"]).tzinfo for event in events)
    assert [text for topic, text in messages if topic == AVAILABILITY] == ["online", "offline"]


def test_two_real_recordings_give_the_same_events_on_mqtt_and_in_the_log(daemon, mosquitto, real):
    replay(daemon, mosquitto, [real / "corridor/corridor-a", real / "corridor/corridor-b"])
    for camera in ("corridor-a", "corridor-b"):
        assert {1, 2} <= {event["count"] for event in daemon.events("presence") if event["camera"] == camera}
    assert not daemon.events("fall")


def test_a_real_fall_is_published(daemon, mosquitto, real):
    replay(daemon, mosquitto, [real / "falls/fall-01"])
    assert len({event["alarm"] for event in daemon.events("fall")}) == 1


def test_simulated_recordings_give_the_same_events_on_mqtt_and_in_the_log(daemon, mosquitto, hall):
    replay(daemon, mosquitto, [hall / "west", hall / "east"])
    assert {event["camera"] for event in daemon.events("presence") if event["count"] >= 3} == {"west", "east"}


def test_events_wait_for_a_broker_that_starts_late(daemon, mosquitto, hall):
    daemon.start([hall / "west"], loop=True, mqtt=f'url = "{mosquitto.url}"')
    early = eventually(daemon.events)
    daemon.process.send_signal(signal.SIGSTOP)  # held until the subscriber is there
    mosquitto.start()
    messages = mosquitto.subscribe()
    daemon.process.send_signal(signal.SIGCONT)
    eventually(lambda: published(messages)[: len(early)] == early, 30)


def test_the_last_will_tells_of_a_killed_daemon(daemon, mosquitto, hall):
    mosquitto.start()
    messages = mosquitto.subscribe()
    daemon.start([hall / "west"], loop=True, mqtt=f'url = "{mosquitto.url}"')
    eventually(lambda: (AVAILABILITY, "online") in messages)
    daemon.process.kill()
    eventually(lambda: (AVAILABILITY, "offline") in messages, 10)
    retained = mosquitto.subscribe()
    eventually(lambda: (AVAILABILITY, "offline") in retained, 10)


@pytest.mark.parametrize("trusted", [True, False])
def test_tls_verifies_the_broker_and_sends_the_password(daemon, mosquitto, hall, tmp_path, trusted):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key.pem", "-out", "cert.pem"], cwd=tmp_path, check=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", "users", "box", "pass word"], cwd=tmp_path, check=True)
    (tmp_path / "password").write_bytes(b"pass word\r\n")
    mosquitto.start(f"certfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem\npassword_file {tmp_path}/users")
    messages = mosquitto.subscribe(
        lambda client: (client.tls_set(tmp_path / "cert.pem"), client.username_pw_set("box", "pass word"))
    )
    settings = f'url = "{mosquitto.url.replace("mqtt", "mqtts")}"\nusername = "box"\npassword_file = "password"\n'
    daemon.start([hall / "west"], loop=True, mqtt=settings + 'ca_file = "cert.pem"' * trusted)
    if trusted:
        eventually(lambda: published(messages))
    else:
        eventually(lambda: "certificate verify failed" in daemon.errors.read_text())
        assert not messages
