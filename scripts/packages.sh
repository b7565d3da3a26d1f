#!/usr/bin/env bash
# packages.sh install JOB...   installs what the jobs lack, on Debian and Ubuntu; elsewhere names it
# packages.sh name JOB...      only names it
# Either fails if something required is missing at the end. packages.txt says what a job needs.
set -euo pipefail

table=${PACKAGE_TABLE:-$(dirname "$0")/packages.txt}
read -ra compiler <<<"${CC:-cc} ${CPPFLAGS:-}"
PATH=$PATH:/usr/sbin:/sbin
# See unpack_libunwind, and mk/unpacked.mk.
unpacked=build/unpacked
compiler+=(-isystem "$unpacked/include")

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

# Fills `required` and `optional` with each absent row's choice of packages.
find_missing() {
    local jobs need probe choices job
    required=() optional=()
    while read -r jobs need probe choices; do
        for job in "$@"; do
            if [[ ,$jobs, == *,$job,* && $jobs != \#* ]]; then
                is_present "$probe" && break
                choices=${choices//RELEASE/$(uname -r)}
                if [[ $need == optional ]]; then
                    optional+=("$choices")
                else
                    required+=("$choices")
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

can_become_root() {
    [[ $(id -u) == 0 ]] && return
    type -P sudo >/dev/null || return
    echo "Some packages are missing, so apt-get will run under sudo." >&2
    sudo true && return
    sudo_refused=true
    return 1
}

# Each argument is a choice of packages. The tests start their own servers, so the system's
# are neither started nor left enabled.
install_packages() {
    local choices package packages=()
    for choices in "$@"; do
        read -ra choices <<<"$choices"
        package=$(first_available "${choices[@]}")
        [[ -z $package ]] || packages+=("$package")
    done
    ((${#packages[@]})) || return 0
    echo "Installing with apt-get: ${packages[*]}" >&2
    as_root env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 apt-get install --yes -qq \
        --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
        "${packages[@]}" >/dev/null || return
    for package in "${packages[@]}"; do
        if [[ $package =~ ^(nginx|haproxy|redis-server)$ && -x /etc/init.d/$package ]]; then
            as_root update-rc.d "$package" disable
        fi
    done
}

# LLVM's libunwind-N-dev, which libc++-dev brings, conflicts with the libunwind-dev that we need.
# Their libraries do not, so ours is installed, and its files for building are unpacked for make.
unpack_libunwind() {
    local files deb
    [[ " ${required[*]} " == *" libunwind-dev "* ]] || return 0
    apt-get install --simulate --no-remove libunwind-dev >/dev/null 2>&1 && return
    install_packages libunwind8 || return 0
    echo "Another package conflicts with libunwind-dev, so that is unpacked into $unpacked" >&2
    files=$(mktemp -d)
    if (cd "$files" && apt-get download -qq -o "APT::Sandbox::User=$(id -un)" libunwind-dev \
        libunwind8); then
        for deb in "$files"/*.deb; do
            dpkg-deb --extract "$deb" "$files"
        done
        mkdir -p "$unpacked"/{include,lib}
        cp -a "$files"/usr/include/*/* "$unpacked/include"
        cp -a "$files"/usr/lib/*/libunwind* "$unpacked/lib"
    fi
    rm -r "$files"
}

install_missing() {
    local choices
    type -P apt-get >/dev/null && can_become_root || return 0
    echo "Looking for missing packages with apt-get update" >&2
    # One broken source fails the update, while the others may well have what we need.
    as_root apt-get update -qq || true
    unpack_libunwind
    find_missing "$@"
    install_packages "${required[@]}" || return 0
    # Likewise, one optional package that cannot be installed must not keep out the rest.
    if ! install_packages "${optional[@]}"; then
        for choices in "${optional[@]}"; do
            install_packages "$choices" || true
        done
    fi
}

# Prints a name for each choice of packages: one that apt knows, or else the first.
names_of() {
    local choices package names=()
    for choices in "$@"; do
        read -ra choices <<<"$choices"
        package=
        if ((${#choices[@]} > 1)) && type -P apt-cache >/dev/null; then
            package=$(first_available "${choices[@]}")
        fi
        names+=("${package:-${choices[0]}}")
    done
    echo "${names[*]}"
}

name_required() {
    local names sudo=
    names=$(names_of "${required[@]}")
    if ! type -P apt-get >/dev/null; then
        echo "These packages, as Debian names them, are missing: $names"
        echo "  Install your distribution's equivalents, and run make again."
        return
    fi
    if [[ $(id -u) == 0 ]]; then
        echo "Packages are missing. Install them with:"
    elif type -P sudo >/dev/null && ! $sudo_refused; then
        echo "Packages are missing. Install them with:"
        sudo="sudo "
    else
        echo "Packages are missing, and sudo is not open to you. Have this run as root (su -):"
    fi
    echo "  ${sudo}apt-get update && ${sudo}apt-get install $names"
}

action=$1
shift
sudo_refused=false
find_missing "$@"
if ((${#required[@]} + ${#optional[@]})) && [[ $action == install ]]; then
    install_missing "$@"
    find_missing "$@"
fi
if ((${#required[@]})); then
    name_required >&2
    exit 1
fi
if ((${#optional[@]})); then
    echo "Going on without these packages, and skipping what needs them:" \
        "$(names_of "${optional[@]}")" >&2
fi
