#!/usr/bin/env bash
# deb.sh VERSION WORK OUTPUT
# Packs the tree installed in WORK/debian/flamerig into a package in the directory OUTPUT.
set -euo pipefail
umask 022

version=$1
output=$(realpath "$3")
cd "$2"
tree=debian/flamerig

# The servers keep their debugging information: they are there to be profiled.
strip --strip-debug $tree/usr/bin/profile
gzip -9n $tree/usr/share/man/man1/profile.1
mv $tree/usr/share/doc/flamerig/{LICENSE,copyright}

# dpkg-shlibdeps insists on this file, but needs nothing from it.
touch debian/control
mkdir $tree/DEBIAN
libraries=$(dpkg-shlibdeps -O $tree/usr/bin/profile $tree/usr/libexec/flamerig/*)

cat >$tree/DEBIAN/control <<END
Package: flamerig
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The Flamerig authors
Installed-Size: $(du -sk --apparent-size $tree/usr | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, ethtool, iproute2, libcapstone4 | libcapstone5, nftables, wrk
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
