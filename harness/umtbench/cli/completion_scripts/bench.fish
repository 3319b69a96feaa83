# Completes `bench` in fish. Save it where fish looks for it:
#   bench completion shell=fish > ~/.config/fish/completions/bench.fish
# Save it again after you upgrade umtbench.

function _bench_lookup
    switch "$argv"
# CASES
    end
end

function _bench_offer
    _bench_lookup $argv | string replace : \t
end

function _bench_key
    string replace -r -- '^--' '' "$argv" | string replace -a -- - _
end

function _bench_values --argument-names command option prefix typed
    set -l key (_bench_key $option)
    set -l kind (_bench_lookup kind $command $key)
    if string match -q 'list*' "$kind"; and string match -q -- '*,*' $typed
        set -l parts (string split -r -m 1 -- , $typed)
        set prefix "$prefix$parts[1],"
        set typed $parts[2]
    end
    set -l values (_bench_lookup values $command $key)
    if string match -q '*paths' "$kind"
        # For a command that it does not know, fish completes paths.
        set -a values (complete -C "_bench_no_such_command $typed")
    end
    string join -- \n $prefix$values
end

function _bench
    set -l before (commandline -opc)
    set -e before[1]
    set -l current (commandline -ct)
    set -l command "$before[1]"
    set -l two_words (_bench_lookup keys $before[1..2])
    set -q two_words[1]; and set command "$before[1..2]"
    set -l option ''
    for word in $before
        switch $word
            case '*=*'
                set option ''
            case '--*'
                set option $word
        end
    end
    set -l kind (_bench_lookup kind $command (_bench_key $option))

    if test -z "$command"; and string match -q -- '-*' "$current"
        _bench_offer options
    else if test -z "$command"
        _bench_offer commands
    else if test "$command" = help
        _bench_offer commands $before[2..]
    else if string match -q -- '*=*' "$current"
        set -l parts (string split -m 1 -- = $current)
        _bench_values $command $parts[1] "$parts[1]=" "$parts[2]"
    else if string match -q -- '-*' "$current"
        _bench_offer options $command
    else if test "$before[-1]" = "$option" -a "$kind" != flag; and not string match -q -- '--no-*' $option
        _bench_values $command $option '' "$current"
    else
        if string match -q 'list*' "$kind"; or test "$before[-1]" = "$option" -a -n "$current"
            _bench_values $command $option '' "$current"
        end
        _bench_offer commands $before
        _bench_offer keys $command
    end
end

complete -c bench -f -a '(_bench)'
