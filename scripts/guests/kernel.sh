#!/usr/bin/env bash
# kernel.sh ARCHITECTURE SUITE [FLAVOUR]
# Prints the path of a directory with that Debian suite's kernel: vmlinuz, config, lib/modules, and
# an initrd that runs init.sh. A FLAVOUR is a name such as arm64-16k.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/guests/debian.sh
source "$here/debian.sh"

architecture=$1 suite=$2 flavour=${3:-$1}
home=$cache/kernel-$suite-$flavour

# Most of a kernel's package is for hardware that no guest has.
unpack() {
    dpkg-deb --fsys-tarfile ./*.deb | tar -x --no-same-owner --transform='s,^\./usr/lib,./lib,' \
        --exclude=./usr/share --exclude='*/kernel/sound' --exclude='*/kernel/drivers/[!nv]*' \
        --exclude='*/kernel/drivers/net/[!e]*/*' --exclude='*/net/ethernet/[!i]*' \
        --exclude='*/linux-image-*'
}

fetch() {
    local image
    echo "Fetching Debian $suite's kernel for $flavour into $home" >&2
    rm -rf apt boot lib usr ./*.deb
    use_suite "$home/apt" "$architecture" "$suite"
    image=$(apt-cache "${apt_options[@]}" depends "linux-image-$flavour" |
        sed -n 's/^ *Depends: \(linux-image-[0-9].*\)/\1/p')
    apt-get "${apt_options[@]}" download "$image" >&2
    unpack
    depmod --basedir . "$(ls lib/modules)"
    cp boot/config-* config
    cp boot/vmlinuz-* vmlinuz.part
    rm -rf apt boot usr ./*.deb
    mv vmlinuz.part vmlinuz
}

# The modules that reach the host's files are numbered in the order in which they load.
make_initrd() {
    local module count=10 root
    root=$("$here/root.sh" "$architecture" busybox-static)
    rm -rf initrd.d
    mkdir -p initrd.d/modules
    cp "$root/bin/busybox" initrd.d
    install -m 755 "$here/init.sh" initrd.d/init
    for module in $(modprobe --config /dev/null --dirname . --set-version "$(ls lib/modules)" \
        --show-depends --all virtio_pci 9pnet_virtio 9p | awk '/^insmod/ && !seen[$2]++ {print $2}')
    do
        count=$((count + 1))
        xz --decompress --force --stdout "$module" >"initrd.d/modules/$count"
    done
    (cd initrd.d && find . | cpio --quiet --create --format=newc) >initrd.part
    mv initrd.part initrd
}

hold "$home"
cd "$home"
[[ -e vmlinuz ]] || fetch
if [[ ! -e initrd ]] || ! cmp -s "$here/init.sh" initrd.d/init; then
    make_initrd
fi
echo "$home"
