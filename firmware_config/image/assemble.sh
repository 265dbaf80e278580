#!/bin/bash
# The second half of build.sh: from FOLDER/root to the image and the update.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$1"
cp -rT "$here/root" root
install -m 644 keys/cert.pem root/etc/rauc/keyring.pem
systemctl --root=root --quiet enable depthwatch depthwatch-identity depthwatch-trial systemd-networkd systemd-journal-upload
systemctl --root=root --quiet mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer

# Nothing that must differ between boxes may be in the image.
rm -f root/etc/ssh/ssh_host_* root/etc/hostname root/var/lib/dbus/machine-id root/var/lib/systemd/random-seed
: > root/etc/machine-id
ln -sf /run/systemd/resolve/stub-resolv.conf root/etc/resolv.conf
ln -sf /setup/site.toml root/etc/depthwatch/site.toml
ln -sfn /setup/upload root/etc/depthwatch/upload
echo LANG=C.UTF-8 > root/etc/default/locale
mkdir -p root/setup root/etc/systemd/journal-upload.conf.d
ln -sf /setup/journal-upload.conf root/etc/systemd/journal-upload.conf.d/depthwatch.conf

rm -rf boot bundle data scratch && mkdir -p boot/EFI/BOOT bundle data/log/journal data/lib data/cache data/tmp
chmod 1777 data/tmp && ln -s /run data/run
cp "$here/../site.example.toml" boot/site.toml
cp "$here/boot/grub.cfg" root/tmp/grub.cfg
chroot root grub-mkstandalone -O x86_64-efi --locales= --fonts= --themes= --modules='part_gpt fat squash4' \
    -o /tmp/BOOTX64.EFI boot/grub/grub.cfg=/tmp/grub.cfg
chroot root grub-editenv /tmp/grubenv set ORDER='A B' A_OK=1 A_TRY=0 B_OK=0 B_TRY=0 PROVEN=A
mv root/tmp/BOOTX64.EFI root/tmp/grubenv boot/EFI/BOOT/
mksquashfs root bundle/root.img -quiet -no-progress -comp lzo -Xalgorithm lzo1x_1 -wildcards -e 'var/*' 'tmp/*'

cp bundle/root.img .
genimage --loglevel 0 --config "$here/disk.cfg" --rootpath data --inputpath . --tmppath scratch --outputpath .
cat > bundle/manifest.raucm <<MANIFEST
[update]
compatible=depthwatch-amd64
version=$(chroot root /opt/depthwatch/bin/depthwatch --version)
[bundle]
format=verity
[image.root]
filename=root.img
MANIFEST
rm -f depthwatch.raucb root.img boot.vfat data.ext4
rauc bundle --cert keys/cert.pem --key keys/key.pem --mksquashfs-args='-noD' bundle depthwatch.raucb
