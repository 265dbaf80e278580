from pathlib import Path

import pytest

from depthwatch.daemon.site import read_site
from depthwatch.pipeline.errors import InputError
from tests.command import depthwatch, refusal

SITE = 'name = "gate"\n[cameras.door]\nsource = "west"\n'


def site_file(folder, text):
    (folder / "site.toml").write_bytes(text.encode())
    return folder / "site.toml"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SITE + "lop = true", "cameras.door.lop: unknown key (did you mean loop?)"),
        (SITE + 'loop = "yes"', "cameras.door.loop: expected a valid boolean, got 'yes'"),
        (SITE + 'detect = ["dogs"]', "cameras.door.detect.0: expected 'people' or 'fallen', got 'dogs'"),
        (SITE + '[mqtt]\nurl = "broker:1883"', "mqtt.url: expected mqtt://HOST[:PORT]"),
        (SITE + '[mqtt]\nurl = "mqtt://localhost:99999"', "mqtt.url"),
        (SITE + "[log]", "log.path: is missing"),
        (SITE.replace("gate", "a/#"), "name: expected 1 to 64 visible characters, with no / + #"),
        (SITE.replace("west", "c:\\new"), "write / in place of a backslash"),
        (SITE + "pitch = 20", "yaw, pitch and roll need a position"),
        (SITE + "position = [0, 0, 2400]", "a height of 0.05 to 20 metres"),
        (SITE.replace("west", "realsense:"), "expected a serial or USB port"),
        (SITE + "[lines.a]\npoints = [[1, 1], [1, 1]]", "lines.a: points: expected two that differ"),
        (SITE + "[lines.a]\npoints = [[1, 1], [nan, 1]]", "lines.a.points.1.0"),
        (SITE + "[zones.a]\npoints = [[0, 0], [1, 1], [1, 0], [0, 1]]", "its edges cross"),
        (SITE + "[zones.a]\npoints = [[0, 0], [1, 1], [1, 0]]\nmax_length = 3", 'need kind = "queue"'),
        (SITE + "[zones.a]\npoints = [[0, 0], [1, 1], [1, 0]]\nknd = 3", "did you mean kind?"),
        ("summary_s = 700\n" + SITE, "divide a day"),
        ('name = "gate"', "cameras: is missing"),
        ("name = gate", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, expected):
    with pytest.raises(InputError) as error:
        read_site(site_file(tmp_path, text))
    assert expected in str(error.value)


def test_a_password_in_the_url_is_not_repeated(tmp_path):
    with pytest.raises(InputError, match="password_file") as error:
        read_site(site_file(tmp_path, SITE + '[mqtt]\nurl = "mqtt://me:secret@localhost"'))
    assert "secret" not in str(error.value)


def test_a_file_saved_on_windows_with_paths_beside_it(tmp_path):
    site = read_site(site_file(tmp_path, "\ufeff" + SITE.replace("gate", "entrée").replace("\n", "\r\n")))
    assert (site.name, Path(site.cameras["door"].source), site.state_dir) == (
        "entrée",
        tmp_path / "west",
        tmp_path / "state",
    )


def test_a_secret_may_be_a_systemd_credential(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", "/run/credentials/unit")
    text = SITE + '[mqtt]\nurl = "mqtt://localhost"\nusername = "box"\npassword_file = "credential:mqtt"'
    assert read_site(site_file(tmp_path, text)).mqtt.password_file == Path("/run/credentials/unit/mqtt")


def test_the_example_is_valid():
    assert read_site(Path(__file__).parents[2] / "firmware_config/site.example.toml").mqtt


def test_check_describes_a_site(hall):
    assert "camera west: 320x240, fixed, for people and fallen" in depthwatch("check", hall / "site.toml")


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_wrong_setting_is_refused_before_anything_starts(hall, tmp_path, command):
    text = SITE.replace("west", str(hall / "west")) + '[log]\npath = "log"\n[people.settings]\ntreshold = 0.5'
    assert "treshold: unknown key (did you mean threshold?)" in refusal(command, site_file(tmp_path, text))
    assert [path.name for path in tmp_path.iterdir()] == ["site.toml"]
