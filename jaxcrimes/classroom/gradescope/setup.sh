#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Its harness needs the system's
# python3 as it is, so everything goes into runtime/, beside source/.
set -euo pipefail
umask 022

source=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(dirname "$source")
runtime=$root/runtime
python=$runtime/venv/bin/python
version=$(cat "$source/python-version")

make_environment() {
  "$1" -c "import sys; sys.exit('%d.%d' % sys.version_info[:2] != '$version')" 2>/dev/null &&
    "$1" -m venv --clear "$runtime/venv" >/dev/null 2>&1
}

use_installed_python() {
  local candidate
  while IFS= read -r candidate; do
    if make_environment "$candidate"; then return; fi
  done < <(
    echo "/usr/bin/python$version"
    type -ap "python$version" python3 python
    compgen -G "$(pyenv root 2>/dev/null)/versions/$version.*/bin/python"
  )
  return 1
}

download_python() {
  if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
  fi
  python3 -m pip install --upgrade --target "$runtime/uv" uv
  UV_PYTHON_INSTALL_DIR=$runtime/python "$runtime/uv/bin/uv" venv --no-cache --clear --seed \
    --managed-python --python "$version" "$runtime/venv"
}

# Where it is absent or cannot work, students' code runs as an unprivileged user instead.
install_bubblewrap() {
  command -v bwrap >/dev/null ||
    { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y bubblewrap; } ||
    echo "bubblewrap could not be installed, so there will be no sandbox." >&2
}

mkdir -p "$runtime"
install_bubblewrap
use_installed_python || download_python
"$python" -m pip install --no-cache-dir --prefer-binary -r "$source/requirements.txt"

packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
cp -R "$source/jaxcrimes" "$packages/"
"$python" -m compileall -q "$packages/jaxcrimes"
chmod -R go+rX "$runtime"
chmod 700 "$source"

"$python" -P -m jaxcrimes.classroom.gradescope._run "$root" self-test
