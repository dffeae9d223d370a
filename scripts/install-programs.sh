#!/bin/sh
# Install Java 17 or later and redis-server if they are missing: Debian's builds where we may, else conda-forge's.
set -eu
prefix="$PWD/.venv/programs"
PATH="$prefix/bin:$PATH"

find_missing() {
    debian="" conda=""
    java_version=$(java -version 2>&1 | sed -n 's/.*version "\([0-9]*\).*/\1/p')
    if [ "${java_version:-0}" -lt 17 ]; then debian=" default-jre-headless" conda=" openjdk=21"; fi
    if ! command -v redis-server >/dev/null; then debian="$debian redis-server" conda="$conda redis-server"; fi
    [ -n "$debian" ] || exit 0
}

find_missing
if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] && sudo="" || sudo="sudo -n"
    if $sudo true 2>/dev/null; then
        echo "Installing$debian" >&2
        { $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $debian; } >/dev/null || true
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
    echo "Java 17 or later and Redis are needed: run brew install --cask temurin && brew install redis" >&2
else
    echo "Java 17 or later and Redis are needed: run sudo apt-get install$debian" >&2
fi
exit 1
