import pytest

from tests.command import eventually
from tests.services import Daemon


class Hall:
    """A hub and its boxes, each a real daemon, on one real broker."""

    def __init__(self, folder, mosquitto):
        self.folder, self.mosquitto, self.daemons = folder, mosquitto, {}

    def hub(self, boxes, more="", mqtt="", name="hub"):
        sections = "".join(f"[boxes.{box}]\n{keys}\n" for box, keys in boxes.items())
        hub = self._daemon(name)
        hub.start([], more=sections + more, mqtt=f'url = "{self.mosquitto.url}"\n{mqtt}')
        eventually(lambda: "Watching" in hub.errors.read_text())
        return hub

    def box(self, name, sources, url=None, mqtt="", **options):
        box = self._daemon(name)
        box.start(sources, mqtt=f'url = "{url or self.mosquitto.url}"\nshare_tracks = true\n{mqtt}', **options)
        return box

    def _daemon(self, name):
        return self.daemons.setdefault(name, Daemon(self.folder / name, name))


@pytest.fixture
def site(tmp_path, mosquitto):
    yield (hall := Hall(tmp_path, mosquitto))
    for daemon in hall.daemons.values():
        daemon.finish()


def last(daemon, kind, key, name):
    return next((event for event in daemon.events(kind)[::-1] if event.get(key) == name), {})
