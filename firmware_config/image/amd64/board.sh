# x86-64 boxes that boot by UEFI.
packages+=,linux-image-amd64,grub-efi-amd64-bin,firmware-iwlwifi,firmware-realtek
grub_format=x86_64-efi loader=BOOTX64.EFI
consoles='console=ttyS0 console=tty0'
processors="x86-64-v3 x86-64-v2"

add_python() { :; }
add_boot_files() { :; }
