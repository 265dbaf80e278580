#!/bin/sh
# Installs or upgrades depthwatch as a service on Debian or Ubuntu. Run it as root, from a checkout.
set -eu
cd "$(dirname "$0")/.."
[ "$(id -u)" = 0 ] || { echo "install.sh: run it as root, with sudo" >&2; exit 1; }

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq --no-install-recommends python3-venv python3-dev gcc libc6-dev pkg-config libsystemd-dev \
    libopenni2-0 libusb-1.0-0 udev
python=${PYTHON:-/usr/bin/python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
    || { echo "install.sh: $python is older than 3.11; name a newer one in PYTHON" >&2; exit 1; }

# Built from a copy, so that root leaves no files in the checkout.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r pipeline models daemon tools setup.cfg pyproject.toml README.md LICENSE "$copy"
umask 022
"$python" -m venv /opt/depthwatch
/opt/depthwatch/bin/pip install --quiet "$copy[systemd,openni2]"
/opt/depthwatch/bin/pip install --quiet --only-binary :all: pyrealsense2 \
    || echo "install.sh: RealSense has no driver for this Python; see docs/cameras.md" >&2
ln -sf /opt/depthwatch/bin/depthwatch /usr/local/bin/depthwatch

id depthwatch > /dev/null 2>&1 || useradd --system --user-group --home-dir /var/lib/depthwatch --shell /usr/sbin/nologin depthwatch
install -D -m 644 -t /etc/udev/rules.d firmware_config/60-depthwatch.rules
install -D -m 644 -t /etc/systemd/system systemd/*.service systemd/*.socket
install -D -m 644 -t /usr/lib/systemd/catalog systemd/depthwatch.catalog
[ -e /etc/depthwatch/site.toml ] || install -D -m 644 firmware_config/site.example.toml /etc/depthwatch/site.toml
journalctl --update-catalog
# numba does not notice that a kernel which another calls has changed.
rm -rf /var/cache/depthwatch/*

if [ -d /run/systemd/system ]; then
    udevadm control --reload && udevadm trigger --subsystem-match=usb --subsystem-match=video4linux || true
    systemctl daemon-reload
    systemctl try-restart --no-block depthwatch
fi
echo "Installed. Edit /etc/depthwatch/site.toml, and then: systemctl enable --now depthwatch"
