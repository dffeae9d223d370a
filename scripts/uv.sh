#!/bin/sh
# Run uv. A machine that lacks it gets a copy in .tools, installed by whichever Python it has.
set -eu
own="$PWD/.tools/uv"

if command -v uv >/dev/null; then exec uv "$@"; fi
if [ ! -x "$own/bin/uv" ]; then
    echo "Installing uv into .tools" >&2
    # From another folder, or pyenv would obey our .python-version and ask for a Python that may not be there.
    python=$(command -v "${PYTHON:-python3}") && (cd / && "$python" -m venv --clear "$own") || {
        echo "Install uv, or Python with its venv module: sudo apt-get install python3-venv" >&2
        exit 1
    }
    "$own/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: uv
fi
exec "$own/bin/uv" "$@"
