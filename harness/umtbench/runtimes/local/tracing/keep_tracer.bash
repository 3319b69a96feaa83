# Bash reads this file first, as BASH_ENV names it. A script that activates an environment and overwrites
# PYTHONPATH would otherwise start a Python without the tracer.

# The trap passes "$_" as an argument so that the script's own $_ is unchanged.
_umtbench_keep_tracer() {
  case ":${PYTHONPATH-}:" in
    *":$UMTBENCH_TRACER:"*) ;;
    *) export PYTHONPATH=$UMTBENCH_TRACER${PYTHONPATH:+:$PYTHONPATH} ;;
  esac
}

trap '{ _umtbench_keep_tracer "$_"; } 2>/dev/null' DEBUG
