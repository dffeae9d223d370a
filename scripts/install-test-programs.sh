#!/bin/sh
# Install the programs that the tests need, if they are missing: in .venv/test-programs where it can, else from Debian.
# None needs a Docker engine.
set -eu
prefix="$PWD/.venv/test-programs"
PATH="$prefix/bin:$PATH"

has() {
    command -v "$1" >/dev/null || { [ "$1" = docker-compose ] && docker compose version >/dev/null 2>&1; }
}

from_conda_forge() {
    tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    "$tool" create --quiet --yes --prefix "$prefix/$1" --override-channels --channel conda-forge "$1" >/dev/null &&
        ln -sf "$prefix/$1/bin/$1" "$prefix/bin/$1"
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

from_debian() {
    has apt-get && as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1" >/dev/null
}

# Before Debian 13, promtool comes only with the server, which installing would start.
promtool_from_debians_prometheus() (
    has apt-get && work=$(mktemp -d) && trap 'rm -r "$work"' EXIT && cd "$work" &&
        apt-get download -qq prometheus 2>/dev/null && dpkg-deb --extract ./*.deb . &&
        [ -f usr/bin/promtool ] && mv usr/bin/promtool "$prefix/bin"
)

for program in docker-compose kustomize promtool; do
    has $program && continue
    echo "Installing $program" >&2
    mkdir -p "$prefix/bin"
    if [ $program = promtool ]; then
        promtool_from_debians_prometheus || from_debian promtool || promtool_from_debians_prometheus || true
    else
        from_conda_forge $program || from_debian $program || true
    fi
    has $program || { echo "The tests need $program: install it, and put it on the PATH" >&2; exit 1; }
done

# For the tests of the server's page. conda-forge has no Chromium.
if ! has chromium && ! has chromium-browser && ! has google-chrome; then
    echo "Installing chromium" >&2
    from_debian chromium || { echo "The tests need Chromium or Chrome: install one, and put it on the PATH" >&2; exit 1; }
fi
