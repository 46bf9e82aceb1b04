#!/usr/bin/env bash
# Build tfbind for Linux aarch64 and run tools/smoke.py on it, under emulation. It takes about 4 GB in FOLDER.
# It needs Debian, root, and: apt-get install qemu-user gcc-aarch64-linux-gnu mmdebstrap
# Usage: tools/arm.sh PYTHON_WITH_PIP FOLDER [AREA ...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd) host_python=$1 folder=$(realpath -m "$2")
shift 2
system=$folder/system packages=$folder/packages

if [ ! -x "$system/usr/bin/python3" ]; then
  mkdir -p "$folder"
  mmdebstrap --variant=extract --architectures=arm64 --include=python3,python3-dev,libstdc++6 \
    "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$system"
fi
python() { qemu-aarch64 -L "$system" -E PYTHONPATH="$packages:$folder/source" "$system/usr/bin/python3" "$@"; }
version=$(python -c 'import sys; print(*sys.version_info[:2], sep=".")')

if [ ! -d "$packages" ]; then
  python -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
    <"$root/pyproject.toml" >"$folder/requirements.txt"
  "$host_python" -m pip install --quiet --no-compile --only-binary :all: --python-version "$version" \
    --platform manylinux2014_aarch64 --platform=manylinux_2_{26,27,28,34}_aarch64 \
    --target "$packages" setuptools -r "$folder/requirements.txt"
fi

rm -rf "$folder/source" && mkdir "$folder/source" && cp -r "$root/tfbind" "$folder/source"
rm -f "$folder"/source/tfbind/_native/*.so
CC="aarch64-linux-gnu-gcc -idirafter $system/usr/include -I$system/usr/include/python$version" \
  python "$root/build_ffi.py" "$folder/source"
python -P "$root/tools/smoke.py" "$@"
