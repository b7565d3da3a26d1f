# shellcheck shell=bash
# The functions that a release's cases may call.

# says PATTERN COMMAND...: the command succeeds, and a line of its output or its messages matches.
says() {
    "${@:2}" >said 2>&1 && grep -Eq -- "$1" said && return
    cat said >&2
    return 1
}

# refuses PATTERN COMMAND...: the command exits with 2, and a line of its message matches.
refuses() {
    local status=0
    "${@:2}" 2>said || status=$?
    [ $status = 2 ] && grep -Eq -- "$1" said && return
    echo "status $status" | cat - said >&2
    return 1
}

# changes 'COMMAND' FLAG...: the command's output is another with these flags than without.
changes() {
    $1 >without
    $1 "${@:2}" >with
    ! cmp -s without with
}

# build NAME [FLAG...]: compiles fixtures/recording/NAME.c to ./NAME.
build() {
    cc -D_GNU_SOURCE -I. -O1 -g -pthread -o "$1" "fixtures/recording/$1.c" "${@:2}"
}

# background COMMAND...: runs it until the step ends, and sets $pid.
background() {
    "$@" &
    export pid=$!
    trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
}

# serve [FLAG...]: runs our server on a free port until the step ends. Sets $pid, $url and $port,
# and leaves the line that the server printed in ./listening.
serve() {
    rm -f ready && mkfifo ready
    background sh -c 'exec build/server --port 0 "$@" >ready' sh "$@"
    head -n 1 ready >listening
    url=$(grep -o 'http://[^ ]*' listening)
    port=${url##*:}
}

# ask REQUEST: sends the bytes, as printf's %b spells them, and prints all until the server closes.
ask() {
    exec 3<>"/dev/tcp/127.0.0.1/$port"
    printf %b "$1" >&3
    timeout 20 cat <&3 | tr -d '\r'
}

# on_terminal 'COMMAND': runs it with a terminal for its output.
on_terminal() {
    TERM=xterm script --quiet --return --command "$1" /dev/null
}

# pick PATH...: of the JSON on standard input, the values at these paths, such as steps.0.name.
pick() {
    python3 -ISc '
import functools, json, sys
document = json.load(sys.stdin)
def descend(value, key):
    return value[int(key) if key.isdigit() else key]
print(json.dumps({path: functools.reduce(descend, path.split("."), document)
                  for path in sys.argv[1:]}))' "$@"
}
