#!/usr/bin/env bash
# ./run_all.sh [--profile P] [NUMBER...]   execute the notebooks (see --help)
# ./run_all.sh --test | --lab | --setup    the tests, JupyterLab, or the set-up alone
set -eo pipefail
caller="$PWD"
case "${REORDERLIB_DATA:-/}" in [/~]*) ;; *) export REORDERLIB_DATA="$caller/$REORDERLIB_DATA" ;; esac
cd "$(dirname "$0")"
venv="$PWD/.venv"

build() {
  conda=$(command -v micromamba || command -v mamba || command -v conda || true)
  [ ! -f "$venv/pyvenv.cfg" ] || conda=  # pip made it, so pip updates it
  echo "Setting up .venv with ${conda:-venv and pip}. This takes a few minutes, once." >&2
  if [ -n "$conda" ]; then
    [ -d "$venv/conda-meta" ] && action=update || action=create
    export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
    # With --quiet, micromamba would not even say why it failed.
    log=$("$conda" env $action --prefix "$venv" --file environment.yml 2>&1) || { echo "$log" | tail -n 40 >&2; exit 1; }
    "$venv/bin/python" -m pip install --quiet --no-deps --editable .
  else
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reorderlib needs Python 3.11 or newer, or micromamba")'
    [ -x "$venv/bin/python" ] || python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --editable '.[lab,test]'
  fi
}

case "$OSTYPE" in msys* | cygwin*) echo "On Windows use WSL, or pip and 'reorderlib run': see docs/profiles.md" >&2; exit 2 ;; esac

active="${VIRTUAL_ENV:-${CONDA_PREFIX:-}}"
if [ -n "$active" ] && [ "$active" != "$venv" ] && "$active/bin/python" -I -c 'import reorderlib' 2>/dev/null; then
  python="$active/bin/python"
else
  python="$venv/bin/python"
  stamp="$PWD $(cat environment.yml pyproject.toml | cksum)"
  [ "$(cat "$venv/.built" 2>/dev/null)" = "$stamp" ] || { build; echo "$stamp" > "$venv/.built"; }
fi

case "${1:-}" in
  --setup) exec "$python" -m reorderlib fetch ;;
  --test) shift; exec "$python" -m pytest "$@" ;;
  --lab)
    shift
    "$python" -c 'import jupyterlab' 2>/dev/null || { echo "This environment lacks JupyterLab: pip install jupyterlab" >&2; exit 2; }
    "$python" -m reorderlib fetch || true
    exec "$python" -m jupyterlab --LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb "$@" ;;
  *) here="$PWD"; cd "$caller"; exec "$python" -P -m reorderlib run --workspace "$here" "$@" ;;
esac
