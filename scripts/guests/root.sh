#!/usr/bin/env bash
# root.sh ARCHITECTURE [PACKAGE...]
# Prints the path of a tree of this machine's Debian release for that processor, with the libraries
# that Flamerig builds against and the packages named. It is both a cross compiler's sysroot and a
# guest's root. Packages are only unpacked: none of their scripts runs. The tree grows on demand.
set -euo pipefail
shopt -s inherit_errexit
here=$(dirname "$0")
# shellcheck source=scripts/guests/debian.sh
source "$here/debian.sh"

architecture=$1
shift
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
home=$cache/root-$suite-$architecture
root=$home/tree

wanted_packages() {
    awk '$1 ~ /(^|,)build(,|$)/ && $3 ~ /^header:/ { print $4 }' "$here/../packages.txt"
    printf '%s\n' "$@"
    cat "$home/packages"
}

# Debian keeps /bin and /lib in /usr, though its packages may name either place.
make_skeleton() {
    local directory
    mkdir -p "$root"/{etc,usr/lib/modules} "$home/unpacked"
    for directory in bin sbin lib lib64; do
        mkdir -p "$root/usr/$directory"
        ln -sfn "usr/$directory" "$root/$directory"
    done
}

unpack() {
    local root=$1 stamps=$2 archive=$3 name=${3##*/}
    [[ ! -e $stamps/$name ]] || return 0
    dpkg-deb --fsys-tarfile "$archive" | tar -x -C "$root" --keep-directory-symlink \
        --no-same-owner --exclude=./usr/share/{doc,info,locale,man}
    touch "$stamps/$name"
}

# The cross linker would follow an absolute link out of the tree.
make_links_relative() {
    local link target
    find "$root/usr/lib" -type l -lname '/*' -printf '%p %l\n' | while read -r link target; do
        ln -sfnr "$root$target" "$link"
    done
}

hold "$home"
touch "$home/packages"
wanted=$(wanted_packages "$@" | sed '/^$/d' | LC_ALL=C sort -u)
if [[ $wanted != "$(<"$home/packages")" ]]; then
    echo "Fetching Debian $suite's packages for $architecture into $home" >&2
    use_suite "$home/apt" "$architecture" "$suite"
    mapfile -t packages <<<"$wanted"
    apt-get "${apt_options[@]}" --yes --download-only install "${packages[@]}" >&2
    make_skeleton
    export -f unpack
    printf '%s\0' "$home"/apt/archives/*.deb | xargs -0 -n 1 -P "$(nproc)" \
        bash -e -o pipefail -c 'unpack "$@"' unpack "$root" "$home/unpacked"
    make_links_relative
    echo "$wanted" >"$home/packages"
fi
echo "$root"
