#!/bin/sh
# Install Java 25 or later and redis-server if they are missing: Debian's builds where we may, else conda-forge's.
set -eu
prefix="$PWD/.venv/programs"
PATH="$prefix/bin:$PATH"

find_missing() {
    debian="" conda=""
    java_version=$(java -version 2>&1 | sed -n 's/.*version "\([0-9]*\).*/\1/p')
    if [ "${java_version:-0}" -lt 25 ]; then debian=" openjdk-25-jre-headless" conda=" openjdk=25"; fi
    if ! command -v redis-server >/dev/null; then debian="$debian redis-server" conda="$conda redis-server"; fi
    [ -n "$debian" ] || exit 0
}

find_missing
if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] && sudo="" || sudo="sudo -n"
    if $sudo true 2>/dev/null; then
        echo "Installing$debian" >&2
        $sudo apt-get update -qq >/dev/null || true
        for package in $debian; do # One at a time, as Debian 12 has Redis but no Java 25.
            $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$package" >/dev/null || true
        done
        find_missing
    fi
fi
for tool in micromamba mamba conda; do
    if command -v $tool >/dev/null; then
        echo "Installing$conda from conda-forge" >&2
        [ -d "$prefix/conda-meta" ] && verb=install || verb=create
        $tool $verb --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge $conda >/dev/null || true
        find_missing
    fi
done
if [ "$(uname)" = Darwin ]; then
    echo "Java 25 or later and Redis are needed: run brew install --cask temurin && brew install redis" >&2
else
    echo "Java 25 or later and Redis are needed: run sudo apt-get install$debian" >&2
fi
exit 1
