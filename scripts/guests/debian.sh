# shellcheck shell=bash
# What root.sh and kernel.sh share: the cache, and apt for another suite or processor. Packages come
# from the mirror that this machine's apt uses, and the machine's own package state is not touched.

# shellcheck disable=SC2034 # for the scripts that read this one
cache=$(realpath -m "${FLAMERIG_GUESTS:-${XDG_CACHE_HOME:-$HOME/.cache}/flamerig/guests}")
PATH=$PATH:/usr/sbin:/sbin

# hold DIRECTORY   makes it, and keeps other runs out of it until this script ends
hold() {
    local lock
    mkdir -p "$1"
    exec {lock}>"$1.lock"
    flock "$lock"
}

mirror_of() {
    local label=Debian mirror
    [[ $1 == *-security ]] && label=Debian-Security
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
    if [[ -z $mirror ]]; then
        echo "apt knows no source labelled $label, which $1 comes from." >&2
        echo "  On Debian, run apt-get update. Elsewhere, use a Debian container." >&2
        return 1
    fi
    echo "$mirror"
}

# use_suite STATE ARCHITECTURE SUITE   sets apt_options for a system with nothing installed
use_suite() {
    local state=$1 architecture=$2 suite=$3 mirror
    mirror=$(mirror_of "$suite")
    mkdir -p "$state"/{lists,archives}/partial
    : >"$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >"$state/sources.list"
    # The machine's hooks would refresh its own catalogues.
    echo '#clear APT::Update::Post-Invoke-Success; #clear APT::Update::Post-Invoke;' >"$state/conf"
    apt_options=(-qq -c "$state/conf" -o "APT::Architecture=$architecture"
        -o "APT::Architectures=$architecture" -o "Dir::State=$state" -o "Dir::Cache=$state"
        -o "Dir::State::status=$state/status" -o Dir::Cache::pkgcache=pkgcache.bin
        -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o Acquire::Languages=none -o Acquire::Retries=3 -o APT::Install-Recommends=false
        -o "APT::Sandbox::User=$(id -un)")
    apt-get "${apt_options[@]}" --error-on=any update >&2
}
