"""Runs our build under another kernel or processor, in a QEMU guest.

    with Guest("arm64", "6.1") as guest:
        guest.compile(FIXTURES / "recording/split.c")
        guest.run("profile -o split.pb.gz -- ./split 1")
        stacks = product.fold(guest.share / "split.pb.gz")

A command runs as root, under `dash -e`, in /share, which is `guest.share` on the host. `profile`
and `server` are on its PATH, this repository is /src, and `user` is an account without privilege.
Only /usr and /src are read-only. A guest has no network card unless `qemu` gives it one.
"""

import functools
import os
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from support.product import ROOT

# The suite of Debian that has each kernel.
KERNELS = {"5.10": "bullseye-security", "6.1": "bookworm", "6.12": "trixie"}
TOOLS = ("busybox-static", "coreutils", "dash", "ethtool", "iproute2", "kmod", "libc6-dbg", "mount",
         "nftables", "procps", "util-linux", "wrk")
# QEMU's name for the processor, its board, its default CPU, and the console.
MACHINES = {"amd64": ("x86_64", "q35", "qemu64", "ttyS0"),
            "arm64": ("aarch64", "virt", "neoverse-n1", "ttyAMA0")}
SIGNS_RETURNS = "max,pauth-impdef=on"
# With one CPU, the guest's clock then counts its instructions, so a busy host costs it no sample.
STEADY_CLOCK = ("-icount", "shift=1,sleep=off")
AS_USER = "setpriv --reuid=user --regid=user --clear-groups"
BOOT_SECONDS = 180


@functools.cache
def script(name, *arguments):
    command = [ROOT / "scripts/guests" / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def root_of(architecture, packages=()):
    return Path(script("root.sh", architecture, *TOOLS, *packages))


def is_native(architecture):
    return MACHINES[architecture][0] == os.uname().machine


def build_of(architecture):
    """The directory of the build for that processor, which is first brought up to date."""
    return make_build(architecture, "all")


@functools.cache
def make_build(architecture, goal):
    native = is_native(architecture)
    # An outer make's flags would name a job server that is closed to us, and leave us one job.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    subprocess.run(["make", "-s", "-C", ROOT, goal if native else f"{goal}-{architecture}"],
                   env=environment, check=True)
    return ROOT / "build" / ("" if native else architecture)


def compiler_of(architecture):
    if is_native(architecture):
        return ["gcc"]
    return [f"{MACHINES[architecture][0]}-linux-gnu-gcc", f"--sysroot={root_of(architecture)}"]


class Guest:
    """`kernel` is a key of KERNELS, and `flavour` a variant of it, such as arm64-16k. `packages`
    are Debian's, beyond TOOLS. `qemu` and `boot` are further arguments for QEMU and the kernel.
    """

    def __init__(self, architecture, kernel="6.1", *, flavour=None, cpus=2, cpu=None, packages=(),
                 qemu=(), boot=()):
        self.architecture = architecture
        self.root = root_of(architecture, packages)
        self.kernel = Path(script("kernel.sh", architecture, KERNELS[kernel],
                                  flavour or architecture))
        processor, board, usual_cpu, console = MACHINES[architecture]
        # An emulated sample is slow enough for the kernel to lower the rate, unless that is off.
        boot = [f"console={console}", "quiet", "panic=-1",
                "sysctl.kernel.perf_cpu_time_max_percent=0", *boot]
        self.command = [
            f"qemu-system-{processor}", "-accel", "tcg", "-M", board, "-cpu", cpu or usual_cpu,
            "-smp", str(cpus), "-m", "2G", "-nodefaults", "-nic", "none", "-display", "none",
            "-serial", "stdio", "-no-reboot", "-kernel", self.kernel / "vmlinuz",
            "-initrd", self.kernel / "initrd", "-append", " ".join(boot), *qemu]
        self.console = ""
        self.jobs = 0

    def __enter__(self):
        build = build_of(self.architecture)
        self.share = Path(tempfile.mkdtemp(prefix="guest-"))
        self.share.chmod(0o777)
        (self.share / ".jobs").mkdir()
        trees = {"root": self.root, "modules": self.kernel / "lib/modules", "source": ROOT,
                 "share": self.share}
        for tag, path in trees.items():
            self.command += ["-virtfs", f"local,path={str(path).replace(',', ',,')},"
                             f"mount_tag={tag},security_model=none,multidevs=remap,"
                             f"readonly={'off' if tag == 'share' else 'on'}"]
        self.qemu = subprocess.Popen(["setpriv", "--pdeathsig=KILL", *self.command], bufsize=0,
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                     stderr=subprocess.STDOUT)
        try:
            self.wait_for("guest: ready", BOOT_SECONDS)
            self.install(ROOT / "profile" if is_native(self.architecture) else build / "profile",
                         [build / "server", build / "server-unoptimised"])
            shutil.copy(self.kernel / "config", self.share / ".config")
            self.run("install -D -m 644 .config /boot/config-$(uname -r)")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.communicate()
        shutil.rmtree(self.share)

    def install(self, profile, servers):
        """Puts the programs in the guest's memory, where they can also be given capabilities."""
        for directory, programs in (("bin", [profile]), ("libexec/flamerig", servers)):
            paths = shlex.join(f"/src/{program.relative_to(ROOT)}" for program in programs)
            self.run(f"install -D -t /opt/flamerig/{directory} {paths}")

    def wait_for(self, words, seconds):
        """Returns the rest of the console's next line that has these words."""
        deadline = time.monotonic() + seconds
        start = len(self.console)
        while True:
            rest = self.console[start:].partition(words)[2]
            if "\n" in rest:
                return rest.split("\n")[0].strip()
            left = max(deadline - time.monotonic(), 0)
            ready = select.select([self.qemu.stdout], [], [], left)[0]
            more = self.qemu.stdout.read(4096) if ready else b""
            if not more:
                self.qemu.kill()
                why = "stopped" if ready else f"took over {seconds} s"
                raise RuntimeError(f"the guest {why}. Its console:\n{self.console}")
            self.console += more.decode(errors="replace")

    def run(self, command, status=0, timeout=180):
        """Runs shell text, and demands the exit status unless that is None. What it starts in the
        background goes on running. Returns a CompletedProcess."""
        self.jobs += 1
        job = f".jobs/{self.jobs}"
        (self.share / f"{job}.sh").write_text(f"{command}\n")
        self.qemu.stdin.write(f"{job}\n".encode())
        given = int(self.wait_for("guest: status", timeout))
        output, errors = ((self.share / f"{job}.{stream}").read_text(errors="surrogateescape")
                          for stream in ("out", "err"))
        assert status in (None, given), f"{command}\ngave {given}:\n{output}{errors}"
        return subprocess.CompletedProcess(command, given, output, errors)

    def compile(self, source, *flags, name=None):
        """Builds a C program for the guest as /share/NAME; by default, the source's own name."""
        program = self.share / (name or Path(source).stem)
        subprocess.run([*compiler_of(self.architecture), "-D_GNU_SOURCE", f"-I{ROOT}", "-O2", "-g",
                        "-fomit-frame-pointer", "-pthread", "-o", program, source, *flags],
                       check=True)
        return program
