#!/bin/sh
# stack_seeds.sh DIRECTORY makes the first inputs of the unwind and perf_data fuzz targets.
set -eu
mkdir -p "$1/unwind" "$1/perf_data"

small='-std=gnu11 -I. -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro'
small="$small,-z,max-page-size=4096"
# The target makes a stack of a file's last bytes. These point at its code.
seed() {
    name=$1
    shift
    # shellcheck disable=SC2086
    "${tools}gcc" $small -o "$name" "$@"
    "${tools}objcopy" -x -R '.debug_[ialsr]*' -R .comment "$name"
    LC_ALL=C awk 'BEGIN { for (i = 0; i < 113; i++) printf "%c%c", i * 37 % 127 + 1, 8 + i % 24 }' \
        >>"$name"
}
for tools in x86_64-linux-gnu- aarch64-linux-gnu-; do
    command -v "${tools}gcc" >/dev/null || continue
    start=$1/unwind/$tools
    seed "${start}eh-frame" -D_GNU_SOURCE fixtures/stacks/frames.c fixtures/stacks/machine.c
    seed "${start}expression" -D_GNU_SOURCE fixtures/stacks/machine.c
    seed "${start}debug-frame" -g -fno-asynchronous-unwind-tables -fno-unwind-tables \
        fixtures/stacks/middle.c
    seed "${start}no-rules" -fno-asynchronous-unwind-tables -fno-unwind-tables \
        fixtures/stacks/middle.c
    seed "${start}frame-pointers" -fno-asynchronous-unwind-tables -fno-unwind-tables \
        -fno-omit-frame-pointer fixtures/stacks/middle.c
done

# A program without libraries keeps each run of the target short.
gcc -O2 -static -nostdlib -o "$1/subject" fixtures/stacks/narrow.c
record="perf record --quiet --no-buildid-cache --no-bpf-event -F 20 -e cpu-clock:u"
if ! { $record -g -o "$1/perf_data/chains" "$1/subject" &&
    $record --call-graph dwarf,64 -o "$1/perf_data/copies" "$1/subject" &&
    $record -g -e page-faults:u --buildid-mmap -o - "$1/subject" >"$1/perf_data/piped" &&
    $record -g -z -o "$1/perf_data/compressed" "$1/subject"; }; then
    echo "perf cannot record here, so the perf_data target starts with fewer seeds" >&2
fi
