#!/usr/bin/env bash
# packages.sh install JOB...   installs what the jobs lack, on Debian and Ubuntu; elsewhere names it
# packages.sh name JOB...      only names it
# Either fails if something required is missing at the end. packages.txt says what a job needs.
set -euo pipefail

table=${PACKAGE_TABLE:-$(dirname "$0")/packages.txt}
read -ra compiler <<<"${CC:-cc} ${CPPFLAGS:-}"
PATH=$PATH:/usr/sbin:/sbin

is_present() {
    local name=${1#*:}
    case $1 in
    program:cc) type -P "${compiler[0]}" ;;
    program:*) type -P "$name" ;;
    header:*)
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$name" | "${compiler[@]}" -E -x c -
        ;;
    library:*) [[ -f $("${compiler[@]}" -print-file-name="$name") ]] ;;
    module:*) "${PYTHON:-/usr/bin/python3}" -c "import $name" ;;
    package:*) [[ $(dpkg-query -W -f '${db:Status-Status}' "$name") == installed* ]] ;;
    sanitizer:*) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.$name*.a" ;;
    *) return 1 ;;
    esac >/dev/null 2>&1
}

# Fills `missing` with each absent row's choice of packages, and sets `lacks_required`.
find_missing() {
    local jobs need probe choices job
    missing=()
    lacks_required=false
    while read -r jobs need probe choices; do
        for job in "$@"; do
            if [[ ,$jobs, == *,$job,* && $jobs != \#* ]]; then
                if ! is_present "$probe"; then
                    missing+=("${choices//RELEASE/$(uname -r)}")
                    [[ $need == optional ]] || lacks_required=true
                fi
                break
            fi
        done
    done <"$table"
}

# Prints the first of the packages that apt can install. A mere alias does not count: on Ubuntu,
# "chromium" leads to a snap.
first_available() {
    local package
    for package in "$@"; do
        if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
            echo "$package"
            return
        fi
    done
}

as_root() {
    if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

# The tests start their own nginx and redis, so the system's are neither started nor left enabled.
install_packages() {
    local package
    as_root env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 apt-get install --yes -qq \
        --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" \
        >/dev/null || return
    for package in "$@"; do
        if [[ $package =~ ^(nginx|redis-server)$ && -x /etc/init.d/$package ]]; then
            as_root update-rc.d "$package" disable
        fi
    done
}

install_missing() {
    local choices package packages=()
    type -P apt-get >/dev/null || return 0
    [[ $(id -u) == 0 ]] || type -P sudo >/dev/null || return 0
    echo "Looking for missing packages with apt-get update" >&2
    # One broken source fails the update, while the others may well have what we need.
    as_root apt-get update -qq || as_root true || return 0
    for choices in "${missing[@]}"; do
        read -ra choices <<<"$choices"
        package=$(first_available "${choices[@]}")
        [[ -z $package ]] || packages+=("$package")
    done
    if ((${#packages[@]})); then
        echo "Installing with apt-get: ${packages[*]}" >&2
        install_packages "${packages[@]}" || true
    fi
}

name_missing() {
    local names=${missing[*]%% *}
    if ! $lacks_required; then
        echo "Going on without these packages, and skipping what needs them: $names"
    elif type -P apt-get >/dev/null; then
        echo "These packages are missing: $names"
        echo "  Install them with: sudo apt-get update && sudo apt-get install $names"
    else
        echo "These packages, as Debian names them, are missing: $names"
        echo "  Install your distribution's equivalents, and run make again."
    fi
}

action=$1
shift
find_missing "$@"
if ((${#missing[@]})) && [[ $action == install ]]; then
    install_missing
    find_missing "$@"
fi
if ((${#missing[@]})); then
    name_missing >&2
fi
[[ $lacks_required == false ]]
