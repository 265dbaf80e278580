#!/bin/sh
# Runs inside the new root: installs depthwatch, compiles its kernels, and removes the compiler.
set -eu
cd /tmp/source
groupadd --force --system --gid 900 depthwatch
id depthwatch 2> /dev/null || useradd --system --uid 900 --gid 900 --home-dir /var/lib/depthwatch --shell /usr/sbin/nologin depthwatch
PIP_CERT=/tmp/trusted.pem PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=$PWD/firmware_config/image/pins/python.txt firmware_config/install.sh
/opt/depthwatch/bin/python -c 'import pyrealsense2'
dpkg-query --show --showformat='${Package}=${Version}\n' > /tmp/debian.txt
/opt/depthwatch/bin/pip freeze --exclude depthwatch > /tmp/python.txt
find /opt/depthwatch -name '*.debug' -delete
apt-get purge -qq --auto-remove gcc libc6-dev python3-dev libsystemd-dev pkg-config

# numba's cache notes each source file's time, of which squashfs keeps whole seconds.
package=$(echo /opt/depthwatch/lib/python3.??/site-packages/depthwatch)
find "$package" -name '*.py' -exec touch -d "@$(date +%s)" {} +
/opt/depthwatch/bin/python -m compileall -q "$package"
[ ! -d /opt/python ] || "$PYTHON" -m compileall -q -x 'site-packages|test|lib2to3|idlelib' /opt/python/lib/python3.??
for processor in $(cat /usr/lib/depthwatch/processors); do
    NUMBA_CPU_NAME=$processor NUMBA_CPU_FEATURES= NUMBA_CACHE_DIR=/usr/lib/depthwatch/kernels /opt/depthwatch/bin/python -c '
from depthwatch.daemon.api import open_analysis
from depthwatch.pipeline.watch import warm_up
from depthwatch.pipeline.hub import watch as hub
open_analysis({})
warm_up()
hub.warm_up()'
done
chmod -R a+rX /usr/lib/depthwatch/kernels
install -D -m 644 firmware_config/journald.conf /etc/systemd/journald.conf.d/depthwatch.conf
