#!/bin/sh
# install.sh BUILD INDEX: install the extra `neural` in an image, unless the image has it already.
# BUILD is `pypi`, or the name of a folder of INDEX, such as cpu or cu126.
set -eu
build=$1 index=$2 requirements=$(dirname "$0")/requirements.txt
export PIP_QUIET=1 PIP_NO_CACHE_DIR=1

if pip show torch >/dev/null 2>&1; then exit; fi

# Only torch itself comes from INDEX, and not even that if PIP_FIND_LINKS has the file.
if [ "$build" != pypi ]; then
    torch=$(grep '^torch==' "$requirements")+$build
    pip install --no-deps --no-index "$torch" 2>/dev/null ||
        pip install --no-deps --index-url "${index%/}/$build" "$torch" || {
        echo "$torch is not at $index; correct build.TORCH or build.TORCH_INDEX, or pass build.TORCH=pypi" >&2
        exit 1
    }
fi
pip install --requirement "$requirements"
