# Bash reads this file first, as BASH_ENV names it. A script that activates an environment and sets PYTHONPATH
# anew would otherwise start a Python without the tracer.

# The argument keeps the script's own $_.
_umtbench_keep_tracer() {
  case ":${PYTHONPATH-}:" in
    *":$UMTBENCH_TRACER:"*) ;;
    *) export PYTHONPATH=$UMTBENCH_TRACER${PYTHONPATH:+:$PYTHONPATH} ;;
  esac
}

trap '{ _umtbench_keep_tracer "$_"; } 2>/dev/null' DEBUG
