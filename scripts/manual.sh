#!/usr/bin/env bash
# manual.sh PROGRAM TEMPLATE
# Prints the manual page: the template, with the program's own --help texts set in its gaps.
set -euo pipefail

program=$1 template=$2
help=$("$program" --help)
version=$("$program" --version)
mapfile -t verbs < <(sed -n '/^Verbs/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p' <<<"$help")

typeset_part() {
    awk -v part="$1" -f "$(dirname "$0")/manual.awk"
}

while IFS= read -r line; do
    case $line in
    @SYNOPSIS@)
        typeset_part synopsis <<<"$help"
        for verb in "${verbs[@]}"; do
            "$program" "$verb" --help | typeset_part synopsis
        done
        ;;
    @RECORDING@)
        typeset_part description <<<"$help"
        ;;
    @VERBS@)
        for verb in "${verbs[@]}"; do
            echo ".SS profile $verb"
            "$program" "$verb" --help | typeset_part description
        done
        ;;
    *)
        echo "${line//@VERSION@/${version##* }}"
        ;;
    esac
done <"$template"
