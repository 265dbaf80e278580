#!/bin/bash
# Builds FOLDER/depthwatch.img, to flash, and FOLDER/depthwatch.raucb, to update with.
# Usage, as root: build.sh amd64|arm64 FOLDER
# The first run makes the signing key in FOLDER/keys. Boxes take only updates that are signed with it.
set -euo pipefail
here=$(dirname "$(realpath "$0")") arch=${1:?name an architecture} PINS=${PINS:-keep}
[ -e "$here/$arch/board.sh" ] || { echo "build.sh: expected amd64 or arm64, got $arch" >&2; exit 1; }
arch-test "$arch" > /dev/null || { echo "build.sh: this machine cannot run $arch programs; install qemu-user-static" >&2; exit 1; }
mkdir -p "${2:?name a folder}/keys" && out=$(realpath "$2") && cd "$out"

packages=systemd-sysv,systemd-timesyncd,systemd-resolved,systemd-repart,systemd-journal-remote,udev,dbus,kmod,procps
packages+=,e2fsprogs,dosfstools,zstd,rauc,rauc-service,openssh-server,ca-certificates,nano,wpasupplicant,wireless-regdb
python=/usr/bin/python3
. "$here/$arch/board.sh"
. "$here/stages.sh"

[ -e keys/key.pem ] || (umask 077 && openssl req -x509 -newkey rsa:4096 -nodes -days 36500 -subj /CN=depthwatch \
    -keyout keys/key.pem -out keys/cert.pem)
for stage in ${STAGES:-install_debian add_python install_depthwatch configure make_boot_files make_disk make_update}; do
    echo "$stage, after $SECONDS s"
    $stage
done
