# The stages of build.sh. Each runs in the output folder.

install_debian() {
    local pins=$here/pins/debian-$arch.txt
    rm -rf root && : > preferences
    [ "$PINS" = renew ] || awk -F= '!/^#/ { print "Package: " $1 "\nPin: version " $2 "\nPin-Priority: 1001\n" }
        END { print "Package: *\nPin: release *\nPin-Priority: -1" }' "$pins" > preferences
    mmdebstrap --variant=apt --architectures="$arch" --components=main,non-free-firmware --include="$packages" \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
        --setup-hook='install -D -m 644 preferences $1/etc/apt/preferences.d/pins' \
        --setup-hook='install -d $1/usr/share/initramfs-tools/modules.d && echo squashfs > $1/usr/share/initramfs-tools/modules.d/root' \
        trixie root ${MIRROR:+"$MIRROR"} || pins_may_be_gone
}

pins_may_be_gone() {
    echo "build.sh: Debian's mirrors drop a version once it is replaced. If apt could not find a package, take today's with" \
        "PINS=renew, or set MIRROR to a snapshot of the day on which the pins were made." >&2
    exit 1
}

install_depthwatch() {
    rm -rf root/tmp/source && mkdir root/tmp/source
    (cd "$here/../.." && git ls-files -z | tar c --null -T -) | tar x -C root/tmp/source
    [ "$PINS" != renew ] || : > root/tmp/source/firmware_config/image/pins/python.txt
    cp /etc/ssl/certs/ca-certificates.crt root/tmp/trusted.pem
    cp --remove-destination /etc/resolv.conf root/etc/
    install -D -m 644 /dev/stdin root/usr/lib/depthwatch/processors <<< "$processors"
    unshare --mount sh -c 'mount --rbind /dev root/dev && mount --rbind /proc root/proc && exec chroot root "$@"' - \
        env -i PATH=/usr/sbin:/usr/bin PYTHON="$python" ${QEMU_CPU:+QEMU_CPU=$QEMU_CPU} /tmp/source/firmware_config/image/furnish.sh \
        || pins_may_be_gone
    if [ "$PINS" = renew ]; then
        (echo "# As of $(date -I)"; cat root/tmp/debian.txt) > "$here/pins/debian-$arch.txt"
        cp root/tmp/python.txt "$here/pins/python.txt"
    fi
    diff <(grep -hv '^#' "$here/pins/debian-$arch.txt" "$here/pins/python.txt") <(cat root/tmp/{debian,python}.txt) \
        || { echo "build.sh: these packages differ from the pins; PINS=renew makes new ones" >&2; exit 1; }
}

configure() {
    cp -rT "$here/root" root
    sed -i "s/^compatible=.*/compatible=depthwatch-$arch/" root/etc/rauc/system.conf
    install -m 644 keys/cert.pem root/etc/rauc/keyring.pem
    systemctl --root=root --quiet enable depthwatch depthwatch-identity depthwatch-trial systemd-networkd systemd-journal-upload
    systemctl --root=root --quiet mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
        sshd-keygen.service wpa_supplicant.service

    # Nothing that must differ between boxes may be in the image.
    rm -f root/etc/ssh/ssh_host_* root/etc/hostname root/var/lib/dbus/machine-id root/var/lib/systemd/random-seed
    : > root/etc/machine-id
    ln -sf /run/systemd/resolve/stub-resolv.conf root/etc/resolv.conf
    ln -sf /usr/lib/depthwatch/launch root/usr/local/bin/depthwatch
    ln -sf /setup/site.toml root/etc/depthwatch/site.toml
    ln -sfn /setup/upload root/etc/depthwatch/upload
    echo LANG=C.UTF-8 > root/etc/locale.conf
    mkdir -p root/setup root/etc/systemd/journal-upload.conf.d
    ln -sf /setup/journal-upload.conf root/etc/systemd/journal-upload.conf.d/depthwatch.conf
}

make_boot_files() {
    rm -rf boot && mkdir -p boot/EFI/BOOT
    cp "$here/../site.example.toml" boot/site.toml
    (echo "set consoles='$consoles'"; cat "$here/grub.cfg") > root/tmp/grub.cfg
    chroot root grub-mkstandalone -O "$grub_format" --locales= --fonts= --themes= --modules='part_gpt fat squash4' \
        -o "/tmp/$loader" boot/grub/grub.cfg=/tmp/grub.cfg
    chroot root grub-editenv /tmp/grubenv set ORDER='A B' A_OK=1 A_TRY=0 B_OK=0 B_TRY=0 PROVEN=A
    mv "root/tmp/$loader" root/tmp/grubenv boot/EFI/BOOT/
    add_boot_files
}

make_disk() {
    rm -rf bundle data scratch boot.vfat && mkdir -p bundle data/log/journal data/lib data/cache data/tmp
    chmod 1777 data/tmp && ln -s /run data/run
    # Some services need /var/tmp before /var is mounted.
    mksquashfs root bundle/root.img -quiet -no-progress -comp lzo -Xalgorithm lzo1x_1 -wildcards \
        -e 'var/!(tmp)' 'var/tmp/*' 'tmp/*' 'boot/firmware/*'
    mkfs.vfat -C -F 32 -n DEPTHWATCH boot.vfat $((256 << 10)) > /dev/null && mcopy -s -i boot.vfat boot/* ::
    genimage --loglevel 0 --config "$here/disk.cfg" --rootpath data --inputpath . --tmppath scratch --outputpath .
    rm boot.vfat data.ext4
}

make_update() {
    cat > bundle/manifest.raucm <<MANIFEST
[update]
compatible=depthwatch-$arch
version=$(sed -n 's/^version = //p' root/tmp/source/setup.cfg)
[bundle]
format=verity
[image.root]
filename=root.img
MANIFEST
    rm -f depthwatch.raucb
    rauc bundle --cert keys/cert.pem --key keys/key.pem --mksquashfs-args='-noD' bundle depthwatch.raucb
}
