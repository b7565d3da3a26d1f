#!/usr/bin/env bash
# demo.sh PROFILE SERVER OUTPUT SECONDS
# Starts the server, loads it with wrk, profiles it into OUTPUT and prints the table.
set -euo pipefail

profile=$1 server=$2 output=$3 seconds=$4
started=()

stop_all() {
    if ((${#started[@]})); then
        kill "${started[@]}" 2>/dev/null || true
        wait "${started[@]}" || true
    fi
}
trap stop_all EXIT

show() {
    printf '\n$ %s\n' "$*"
}

# Kernel stacks need privilege unless kernel.perf_event_paranoid is below 2.
choose_privilege() {
    privilege=()
    if [[ $(id -u) == 0 ]] || (($(cat /proc/sys/kernel/perf_event_paranoid) < 2)); then
        return
    fi
    if type -P sudo >/dev/null; then
        echo "Kernel stacks need root, so the profiler alone will run under sudo."
        if sudo true; then
            privilege=(sudo)
            return
        fi
    fi
    echo "Going on without root: the graph can show user stacks only."
}

choose_privilege

# The parent-death signal ends the server and wrk even if this script is killed.
show "$server --port 0 &"
exec {announcement}< <(exec setpriv --pdeathsig TERM "$server" --port 0)
server_pid=$!
started+=("$server_pid")
read -r -u "$announcement" line
echo "$line"
read -r _ _ address _ <<<"$line"

load=(wrk --threads 1 --connections 64 --duration 1h "$address/json")
show "${load[*]} &"
setpriv --pdeathsig TERM "${load[@]}" >/dev/null &
started+=($!)

record=("${privilege[@]}" "$profile" --pid "$(pgrep -d , -P "$server_pid")" -d "$seconds")
show "${record[*]} -o $output"
"${record[@]}" -o "$output" >/dev/null
stop_all
started=()

show "$profile report $output"
"$profile" report "$output"
printf '\nThe flame graph is in %s: open it in a browser.\n' "$(realpath "$output")"
