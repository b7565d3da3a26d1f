#!/busybox sh
# shellcheck shell=dash
# A guest's first process. It builds a root in memory around the host's read-only trees, and then
# runs each job that the console names. tests/support/guests.py is the other end.
set -e
/busybox mkdir -p /bin /new
/busybox --install -s /bin
for module in /modules/*; do
    insmod "$module"
done

from_host() {
    mkdir -p "$2"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

mount -t tmpfs -o mode=755 root /new
cd /new
mkdir -p dev proc run sys tmp usr var/tmp root
chmod 1777 tmp var/tmp
from_host root debian ro,cache=loose
mount --bind debian/usr usr
cp -a debian/etc debian/bin debian/sbin debian/lib debian/lib64 .
from_host modules usr/lib/modules ro,cache=loose
from_host source src ro,cache=loose
from_host share share cache=mmap
mount -t devtmpfs dev dev
mount -t proc proc proc
mount -t sysfs sys sys
mount -t cgroup2 cgroup sys/fs/cgroup
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
ln -s /run var/run
printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/tmp:/bin/sh >etc/passwd
printf '%s\n' root:x:0: user:x:1000: >etc/group
echo '127.0.0.1 localhost' >etc/hosts
ip link set lo up
stty -echo

# Busybox stands in for each tool that no package brought.
mkdir -p opt/busybox
for tool in $(/busybox --list); do
    ln -s /bin/busybox "opt/busybox/$tool"
done

export HOME=/root LANG=C.UTF-8
export PATH=/opt/flamerig/bin:/opt/flamerig/libexec/flamerig:/usr/bin:/usr/sbin:/opt/busybox
/busybox cat >opt/jobs <<'END'
cd /share
echo "guest: ready"
while read -r job; do
    dash -e "$job.sh" </dev/null >"$job.out" 2>"$job.err"
    echo "guest: status $?"
done
END
# The boot argument manager=systemd makes that the first process, with the jobs beside it.
if [ "${manager:-}" = systemd ]; then
    exec /busybox switch_root /new /bin/dash -c 'exec 3<&0; dash /opt/jobs <&3 &
        exec /lib/systemd/systemd --unit=basic.target --show-status=no'
fi
exec /busybox switch_root /new /bin/dash /opt/jobs
