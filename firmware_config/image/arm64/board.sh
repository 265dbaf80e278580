# The Raspberry Pi 4. Its firmware starts U-Boot, which offers UEFI, so that GRUB and updates work as on x86-64.
packages+=,linux-image-arm64,grub-efi-arm64-bin,u-boot-rpi,raspi-firmware,firmware-brcm80211
grub_format=arm64-efi loader=BOOTAA64.EFI
consoles='console=ttyAMA0 console=ttyS1,115200 console=tty0'
processors=cortex-a72
# qemu's default processor signs pointers, which is very slow to emulate.
export QEMU_CPU=cortex-a72

# RealSense has no arm64 driver for Debian's Python 3.13, so conda-forge's 3.12 runs the daemon.
add_python() {
    local pins=$here/pins/conda-arm64.txt wanted=(python=3.12)
    [ "$PINS" = renew ] || mapfile -t wanted < "$pins"
    micromamba create --quiet --yes --platform linux-aarch64 --override-channels --channel conda-forge --no-pyc \
        --always-copy --prefix "$out/root/opt/python" --relocate-prefix /opt/python "${wanted[@]}"
    [ "$PINS" != renew ] || basename -s .json root/opt/python/conda-meta/*.json | sed -E 's/-([^-]+)-([^-]+)$/=\1=\2/' > "$pins"
    ln -sf /etc/ssl/certs/ca-certificates.crt root/opt/python/ssl/cert.pem
    python=/opt/python/bin/python3
}

add_boot_files() {
    cp root/usr/lib/raspi-firmware/{start4.elf,fixup4.dat} root/usr/lib/u-boot/rpi_arm64/u-boot.bin "$here/arm64/config.txt" boot/
    cp root/usr/lib/linux-image-*/broadcom/bcm2711-rpi-4*.dtb boot/
}
