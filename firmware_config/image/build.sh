#!/bin/bash
# Builds FOLDER/depthwatch.img, to flash, and FOLDER/depthwatch.raucb, to update with. Usage, as root: build.sh FOLDER
# The first run makes the signing key in FOLDER/keys. Boxes take only updates that are signed with it.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
mkdir -p "${1:?name a folder}/keys" && out=$(realpath "$1") && cd "$out"
packages=systemd-sysv,systemd-timesyncd,systemd-resolved,systemd-journal-remote,udev,dbus,kmod,procps,e2fsprogs,dosfstools
packages+=,linux-image-amd64,grub-efi-amd64-bin,rauc,rauc-service,openssh-server,ca-certificates,nano

[ -e keys/key.pem ] || (umask 077 && openssl req -x509 -newkey rsa:4096 -nodes -days 36500 -subj /CN=depthwatch \
    -keyout keys/key.pem -out keys/cert.pem)

rm -rf root
mmdebstrap --variant=apt --include="$packages" --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-include=/usr/share/doc/*/copyright' \
    --setup-hook='install -d $1/usr/share/initramfs-tools/modules.d && echo squashfs > $1/usr/share/initramfs-tools/modules.d/root' \
    --customize-hook="mkdir \$1/tmp/source && cd '$checkout' && git ls-files -z | tar c --null -T - | tar x -C \$1/tmp/source" \
    --customize-hook='cp /etc/ssl/certs/ca-certificates.crt $1/tmp/trusted.pem' \
    --customize-hook='cp --remove-destination /etc/resolv.conf $1/etc/' \
    --customize-hook='chroot $1 env -i PATH=/usr/sbin:/usr/bin /tmp/source/firmware_config/image/furnish.sh' \
    bookworm root
exec "$here/assemble.sh" "$out"
