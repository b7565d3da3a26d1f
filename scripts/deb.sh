#!/usr/bin/env bash
# deb.sh VERSION WORK OUTPUT
# Packs the tree installed in WORK/debian/flamerig into a package in the directory OUTPUT.
# CC is the compiler that built it, which may be for another processor.
set -euo pipefail
umask 022

version=$1
output=$(realpath "$3")
read -ra compiler <<<"${CC:-cc}"
machine=$("${compiler[@]}" -dumpmachine)
architecture=$(dpkg --print-architecture)
strip="strip"
search=()
cd "$2"
tree=debian/flamerig

# A sysroot has no database of packages, but this machine's names each library's package as well.
# Only the loader and libunwind's own part are named for the processor.
if [[ $machine != $(uname -m)-* ]]; then
    architecture=$(dpkg-architecture --host-type "$machine" --query DEB_HOST_ARCH 2>/dev/null)
    strip=$("${compiler[@]}" -print-prog-name=strip)
    sysroot=$("${compiler[@]}" -print-sysroot)
    sed -e "s/^libunwind-$(uname -m) /libunwind-${machine%%-*} /" \
        /var/lib/dpkg/info/*:"$(dpkg --print-architecture)".shlibs >debian/shlibs.local
    printf '%s libc6\n' 'ld-linux-aarch64 1' 'ld-linux-x86-64 2' >>debian/shlibs.local
    search=("-l$sysroot"/{,usr/}lib/"$machine")
fi

# The servers keep their debugging information: they are there to be profiled.
"$strip" --strip-debug $tree/usr/bin/profile
gzip -9n $tree/usr/share/man/man1/profile.1
mv $tree/usr/share/doc/flamerig/{LICENSE,copyright}

# dpkg-shlibdeps insists on this file, but needs nothing from it.
touch debian/control
mkdir $tree/DEBIAN
libraries=$(DEB_HOST_ARCH=$architecture dpkg-shlibdeps "${search[@]}" -O \
    $tree/usr/bin/profile $tree/usr/libexec/flamerig/*)

cat >$tree/DEBIAN/control <<END
Package: flamerig
Version: $version
Architecture: $architecture
Maintainer: The Flamerig authors
Installed-Size: $(du -sk --apparent-size $tree/usr | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, ethtool, iproute2, libcapstone4 | libcapstone5, nftables, wrk
Recommends: ca-certificates, libcurl4t64 | libcurl4
Suggests: bash-completion, libc6-dbg, libdebuginfod1t64 | libdebuginfod1, nginx
Section: devel
Priority: optional
Description: Linux profiler and tuning harness
 The profile command samples kernel and user stacks and writes a flame graph
 in one step. It also reports on profiles, compares them, and runs a ladder
 of tuning steps on a server in network namespaces of its own.
END
(cd $tree && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
chmod -R u=rwX,go=rX,a-s $tree

dpkg-deb --root-owner-group --build $tree "$output"
