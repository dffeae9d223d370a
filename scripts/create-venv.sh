#!/bin/sh
# Create .venv with the Python in .python-version: the machine's own, else uv's download, else conda-forge's build.
set -eu
version=$(cat .python-version)
from_conda="$PWD/.tools/python-$version"

create_with() {
    scripts/uv.sh venv --quiet --clear --no-project --python "$1" .venv
}

echo "Creating .venv with Python $version" >&2
create_with "$version" && exit
for tool in micromamba mamba conda; do
    if command -v $tool >/dev/null; then
        echo "Installing Python $version from conda-forge instead" >&2
        $tool create --quiet --yes --prefix "$from_conda" --override-channels --channel conda-forge "python=$version" >/dev/null &&
            create_with "$from_conda/bin/python" && exit
    fi
done
echo "Python $version can't be downloaded: install it, and put python$version on the PATH" >&2
exit 1
