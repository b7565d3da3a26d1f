# shellcheck shell=bash
# Completion for profile(1). Verbs, options and their values are read from --help as they are
# needed, so they are always those of the program being run.

# Prints the name that --help gives to an option's value, such as "FILE" or "dwarf|fp".
_profile_value_of() {
    local options=$1 option=$2 line
    local entry='^  (-.)?,? +(--[^ ]+) ([A-Z][^ ]*|[^ ]*\|[^ ]*)'
    while IFS= read -r line; do
        if [[ $line =~ $entry ]] &&
            [[ $option == "${BASH_REMATCH[1]}" || $option == "${BASH_REMATCH[2]}" ]]; then
            echo "${BASH_REMATCH[3]}"
        fi
    done <<<"$options"
}

_profile_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_profile_offer_value() {
    local value=$1 word=$2
    case $value in
    FILE* | PATH* | INPUT* | AFTER*) compopt -o default 2>/dev/null ;;
    DIR*) compopt -o dirnames 2>/dev/null ;;
    PID*) _profile_offer -W "$(cd /proc && echo [0-9]*)" -- "$word" ;;
    *\|*) _profile_offer -W "${value//|/ }" -- "$word" ;;
    esac
}

_profile() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} verb=() help options value
    COMPREPLY=()

    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        [[ $previous != -- ]] || _profile_offer -c -- "$word"
        compopt -o default 2>/dev/null
        return 0
    fi
    # Bash makes three words of --format=json.
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then
        verb=("${COMP_WORDS[1]}")
    fi
    help=$("$program" "${verb[@]}" --help 2>/dev/null) || return 0
    options=$(sed -n '/^Options:/,/^$/p' <<<"$help")
    value=$(_profile_value_of "$options" "$previous")

    if [[ $value ]]; then
        _profile_offer_value "$value" "$word"
    elif [[ $word == -* ]]; then
        _profile_offer -W "$(sed -En 's/^  (-.,|   ) (--[^ ]+).*/\2/p' <<<"$options")" -- "$word"
    elif ((COMP_CWORD == 1)); then
        _profile_offer -W "$(sed -En '/^Verbs/,/^$/s/^  ([a-z-]+) .*/\1/p' <<<"$help")" -- "$word"
    else
        compopt -o default 2>/dev/null
    fi
    return 0
}

complete -F _profile profile
