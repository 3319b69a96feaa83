# Completes `bench` in bash. Save it, and add `source ~/.bench.bash` to ~/.bashrc:
#   bench completion shell=bash > ~/.bench.bash
# Save it again after you upgrade umtbench.

_bench_lookup() {
    case "$*" in
# CASES
    esac
}

# Offers the words that a query gives, each after $prefix, if they start with $typed.
_bench_offer() {
    local word
    while IFS=: read -r word _; do
        [[ $word == "$typed"* ]] && COMPREPLY+=("$prefix$word")
    done < <(_bench_lookup "$@")
}

_bench_values() {
    local key=${1#--} prefix=$prefix typed=$typed kind path
    key=${key//-/_}
    kind=$(_bench_lookup kind "$command" "$key")
    if [[ $kind == list* && $typed == *,* ]]; then
        prefix+=${typed%,*},
        typed=${typed##*,}
    fi
    _bench_offer values "$command" "$key"
    [[ $kind == *paths ]] || return 0
    compopt -o filenames 2>/dev/null
    while IFS= read -r path; do
        # bash adds the slash itself only if the whole word is the folder.
        [[ $prefix == *, && -d ${path/#\~/$HOME} ]] && path+=/
        COMPREPLY+=("$prefix$path")
    done < <(compgen -f -- "$typed")
}

_bench() {
    # bash breaks words at = and at :, so join the pieces that have no space between them.
    local line=${COMP_LINE:0:COMP_POINT} words=() count=0 i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        [[ $i == 0 || $line == [[:space:]]* ]] && count=$((count + 1))
        line=${line#"${line%%[![:space:]]*}"}
        words[count-1]+=${line:0:${#COMP_WORDS[i]}}
        line=${line:${#COMP_WORDS[i]}}
    done
    local current=${words[count-1]//[\\\"\']/} replaced=${2//[\\\"\']/}
    local before=("${words[@]:1:count-2}") typed=$current prefix= command=${words[1]} option= word kind
    [[ -n $(_bench_lookup keys "${before[@]:0:2}") ]] && command="${before[*]:0:2}"
    for word in "${before[@]}"; do
        case $word in *=*) option= ;; --*) option=$word ;; esac
    done
    word=${option#--}
    kind=$(_bench_lookup kind "$command" "${word//-/_}")

    COMPREPLY=()
    if [[ $count == 2 && $current == -* ]]; then
        _bench_offer options
    elif [[ $count == 2 ]]; then
        _bench_offer commands
    elif [[ $command == help ]]; then
        _bench_offer commands "${before[@]:1}"
    elif [[ $current == *=* ]]; then
        prefix=${current%%=*}= typed=${current#*=}
        _bench_values "${current%%=*}"
    elif [[ $current == -* ]]; then
        _bench_offer options "$command"
    elif [[ ${words[count-2]} == "$option" && $kind != flag && $option != --no-* ]]; then
        _bench_values "$option"
    else
        [[ $kind == list* ]] && _bench_values "$option"
        if [[ ${#COMPREPLY[@]} == 0 ]]; then
            compopt +o filenames 2>/dev/null
            [[ ${words[count-2]} == "$option" && -n $current ]] && _bench_values "$option"
            _bench_offer commands "${before[@]}"
            _bench_offer keys "$command"
        fi
    fi
    [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[=./] ]] && compopt -o nospace 2>/dev/null
    # bash replaces only the last piece of the word.
    COMPREPLY=("${COMPREPLY[@]#"${current%"$replaced"}"}")
}

complete -F _bench bench
