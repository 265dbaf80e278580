"""Runs Home Assistant's core with only its MQTT integration, in its own Python: inside.py FOLDER BROKER_PORT HTTP_PORT

It keeps FOLDER/states.json current, and presses the button whose id appears in FOLDER/press.
"""

import asyncio
import json
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def main(folder, broker_port, http_port):
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    settings = {"http": {"server_host": "127.0.0.1", "server_port": http_port}}
    for component in ("homeassistant", "http"):
        assert await async_setup_component(hass, component, settings)
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="Broker",
        data={"broker": "127.0.0.1", "port": broker_port, "protocol": "5"},
        options={},
        source="user",
        version=2,
        minor_version=1,
        unique_id=None,
        discovery_keys={},
        subentries_data=[],
    )
    await hass.config_entries.async_add(entry)
    await hass.async_start()
    while True:
        await asyncio.sleep(0.1)
        (folder / "states.new").write_text(
            json.dumps({state.entity_id: state.state for state in hass.states.async_all()})
        )
        (folder / "states.new").replace(folder / "states.json")
        if (press := folder / "press").exists() and (button := press.read_text()):
            press.unlink()
            await hass.services.async_call("button", "press", {"entity_id": button}, blocking=True)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
