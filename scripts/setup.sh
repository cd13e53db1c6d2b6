# Sourced by the other scripts: makes .venv if need be, installs the extras named in the arguments, and puts it on the PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

installed() { cmp -s "$root/pyproject.toml" "$venv/installed-$1" || cmp -s "$root/pyproject.toml" "$venv/installed-dev"; }
supported() { "$1" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null; }

make_venv() {
    if [ -x "$venv/bin/pip" ]; then
        supported "$venv/bin/python" && return
        echo "Ludogym needs Python 3.11 to 3.14, and .venv has another: remove that folder." >&2
        exit 2
    fi
    local choices=(python3 python3.14 python3.13 python3.12 python3.11)
    [ -z "${PYTHON:-}" ] || choices=("$PYTHON")
    for python in "${choices[@]}"; do
        if supported "$python"; then
            "$python" -m venv "$venv"
            return
        fi
    done
    echo "Ludogym needs Python 3.11 to 3.14; name one with PYTHON=..." >&2
    exit 2
}

# This release of torch trained the shipped policies. One that is in .venv already, a CPU build say, is kept.
install_torch() {
    "$venv/bin/pip" show -q torch 2>/dev/null && return
    echo "Training needs PyTorch: about 3 GB on Linux if pip picks its CUDA build, and under 1 GB otherwise." >&2
    "$venv/bin/pip" install torch==2.13.0 >&2 && return
    echo "PyTorch did not install; there is none for Intel Macs. Playing and matches work without it." >&2
    exit 2
}

for extra in base "$@"; do
    installed "$extra" && continue
    [ "$extra" != base ] || [ $# = 0 ] || continue # Any extra brings the base with it.
    make_venv
    case $extra in train | dev) install_torch ;; esac
    echo "Installing Ludogym ($extra) into .venv; this takes a minute or two ..." >&2
    "$venv/bin/pip" install -q -e "$root$([ "$extra" = base ] || echo "[$extra]")" >&2
    cp "$root/pyproject.toml" "$venv/installed-$extra"
    cp "$root/pyproject.toml" "$venv/installed-base"
done
export PATH=$venv/bin:$PATH
