#!/bin/bash
# scripts/runtimes.sh [DIRECTORY [NAME...]]
#
# Installs conda-forge's versions of Python, Java and node, and py-spy, each as DIRECTORY/NAME, for
# the benchmarks and tests of runtimes. Those look in $FLAMERIG_RUNTIMES or else build/runtimes,
# which is also the default here. Without names it installs all that are missing: about 5 GB.
set -euo pipefail

ALL=(python-3.{10,11,12,13,14,13t,14t} java-{11,17,21,25} node-{18,20,22,24,25,26} py-spy)

package_of() {
    case $1 in
    python-*t) echo "python-freethreading=${1:7:-1}" ;;
    python-*) echo "python=${1#python-}" ;;
    java-*) echo "openjdk=${1#java-}" ;;
    node-*) echo "nodejs=${1#node-}" ;;
    py-spy) echo py-spy ;;
    *)
        echo "runtimes.sh: unknown runtime $1. Name one like these: ${ALL[*]}" >&2
        return 1
        ;;
    esac
}

if ! command -v micromamba >/dev/null; then
    echo "runtimes.sh: micromamba is not installed. It is one file: put it on the PATH." >&2
    exit 1
fi
directory=$(realpath -m "${1:-${FLAMERIG_RUNTIMES:-$(dirname "$0")/../build/runtimes}}")
names=("${@:2}")
[ ${#names[@]} -gt 0 ] || names=("${ALL[@]}")

failed=()
for name in "${names[@]}"; do
    package=$(package_of "$name")
    if [ ! -d "$directory/$name/bin" ]; then
        echo "Installing $package in $directory/$name"
        micromamba create --quiet --yes --prefix "$directory/$name" \
            --override-channels --channel conda-forge "$package" || failed+=("$name")
    fi
done
if [ ${#failed[@]} -gt 0 ]; then
    echo "runtimes.sh: could not install ${failed[*]}" >&2
    exit 1
fi
