# Sourced by the other scripts. Sets $root and $venv, and makes the environment if it is
# missing or older than the project's requirements.
root=$(cd "$(dirname "$(readlink -f "$0")")/.." && pwd)
venv=$root/.venv

find_python() {
    for name in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "Roadveil needs Python 3.11 or newer on PATH." >&2
    return 2
}

# An environment holds its own path, so one that was moved or copied is made again.
made_for=
if [ -f "$venv/made-for" ]; then read -r made_for <"$venv/made-for"; fi
if [ "$made_for" != "$root" ] || [ "$root/pyproject.toml" -nt "$venv/made-for" ] ||
    [ "$root/constraints.txt" -nt "$venv/made-for" ]; then
    echo "Setting up $venv; the first time takes a minute or two." >&2
    if [ "$made_for" != "$root" ]; then
        python=$(find_python)
        "$python" -m venv --clear "$venv" >&2
    fi
    (cd "$root" && "$venv/bin/python" -m pip install --quiet -c constraints.txt \
        --editable ".[verifier,s3,ros,cluster,trips,pdf,dev]") >&2
    echo "$root" >"$venv/made-for"
fi
