#!/usr/bin/env bash
# demo.sh PROFILE SERVER OUTPUT SECONDS [PLAN RESULTS]
# Starts the server, loads it with wrk, profiles it into OUTPUT and prints the table. With
# privilege, it goes on to run PLAN into the directory RESULTS.
set -euo pipefail

profile=$1 server=$2 output=$3 seconds=$4 plan=${5-} results=${6-}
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

# Network namespaces need root, as do kernel stacks unless kernel.perf_event_paranoid is below 2.
choose_privilege() {
    privilege=()
    if [[ $(id -u) == 0 ]]; then
        return
    fi
    if type -P sudo >/dev/null; then
        echo "Kernel stacks and the tuning ladder need root, so the profiler will run under sudo."
        if sudo true; then
            privilege=(sudo)
            return
        fi
    fi
    echo "Going on without root: the graph may show user stacks only."
}

run_ladder() {
    rm -rf "$results"
    local experiment=("${privilege[@]}" "$profile" experiment "$plan" -o "$results")
    show "${experiment[*]}"
    "${experiment[@]}" >"$results.txt"

    local graphs=("$results"/graphs/01-start.svg "$results"/graphs/02-no-netfilter.svg)
    if [[ -e ${graphs[0]} && -e ${graphs[1]} ]]; then
        show "$profile diff ${graphs[*]} --top 5"
        "$profile" diff "${graphs[@]}" --top 5
    fi
    echo
    cat "$results.txt"
    printf '\nThe ladder, with a graph and a diff for each step, is in %s.' \
        "$(realpath "$results/index.html")"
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

if [[ $plan ]] && "${privilege[@]}" unshare --net --mount true 2>/dev/null; then
    run_ladder
elif [[ $plan ]]; then
    printf '\nThe tuning ladder is left out, since only root can make its network namespaces.'
fi
printf '\nThe flame graph is in %s: open it in a browser.\n' "$(realpath "$output")"
