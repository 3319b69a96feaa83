#compdef bench
# Completes `bench` in zsh. Save it, and add `source ~/.bench.zsh` to ~/.zshrc, after compinit:
#   bench completion shell=zsh > ~/.bench.zsh
# Save it again after you upgrade umtbench.

_bench_lookup() {
    case "$*" in
# CASES
    esac
}

_bench_offer() {
    local -a all=(${(f)"$(_bench_lookup "$@")"})
    local -a unfinished=(${(M)all:#[^:]#[=.]:*}) finished=(${all:#[^:]#[=.]:*})
    _describe -t "$1" "$1" finished -- unfinished -S ''
}

_bench_values() {
    local key=${${1#--}//-/_}
    local kind=$(_bench_lookup kind "$command" "$key")
    [[ $kind == list* ]] && compset -P '*,'
    compadd -- ${(f)"$(_bench_lookup values "$command" "$key")"}
    [[ $kind == *paths ]] && _files
}

_bench() {
    local -a before=("${(@)words[2,CURRENT-1]}")
    local current=$PREFIX command=$words[2] option= word kind matches=$compstate[nmatches]
    [[ -n $(_bench_lookup keys "${(@)before[1,2]}") ]] && command="${before[1,2]}"
    for word in $before; do
        case $word in *=*) option= ;; --*) option=$word ;; esac
    done
    kind=$(_bench_lookup kind "$command" "${${option#--}//-/_}")

    if [[ $CURRENT == 2 && $current == -* ]]; then
        _bench_offer options
    elif [[ $CURRENT == 2 ]]; then
        _bench_offer commands
    elif [[ $command == help ]]; then
        _bench_offer commands ${before[2,-1]}
    elif compset -P 1 '*='; then
        _bench_values "${current%%=*}"
    elif [[ $current == -* ]]; then
        _bench_offer options "$command"
    elif [[ $before[-1] == "$option" && $kind != flag && $option != --no-* ]]; then
        _bench_values "$option"
    else
        [[ $kind == list* ]] && _bench_values "$option"
        if (( compstate[nmatches] == matches )); then
            [[ $before[-1] == "$option" && -n $current ]] && _bench_values "$option"
            _bench_offer commands $before
            _bench_offer keys "$command"
        fi
    fi
    (( compstate[nmatches] > matches ))
}

# As a file named _bench in $fpath, this script is itself the function that completes.
if [[ $funcstack[1] == _bench ]]; then
    _bench "$@"
else
    compdef _bench bench
fi
