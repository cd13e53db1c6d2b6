# Sourced by the other scripts: makes .venv if need be, installs the extras named in $1, and puts it on the PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
stamp=$venv/installed-$1

if ! cmp -s "$root/pyproject.toml" "$stamp"; then
    python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
        echo "Ludogym needs Python 3.11 or later; name one with PYTHON=..." >&2
        exit 2
    }
    echo "Installing into .venv ..." >&2
    [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv"
    # This release of torch trained the shipped policies. One that is in .venv already, a GPU build say, is kept.
    "$venv/bin/pip" show -q torch 2>/dev/null || "$venv/bin/pip" install -q torch==2.13.0 >&2
    "$venv/bin/pip" install -q -e "$root[$1]" >&2
    cp "$root/pyproject.toml" "$stamp"
fi
export PATH=$venv/bin:$PATH
