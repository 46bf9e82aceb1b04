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
# The library crashes unless it can read the model of the CPU, as on any Arm kernel. These say Neoverse N1.
mkdir -p "$system/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
  mkdir -p "$system/sys/devices/system/cpu/cpu$core/regs/identification"
  echo 0x00000000414fd0c1 >"$system/sys/devices/system/cpu/cpu$core/regs/identification/midr_el1"
  printf 'processor\t: %s\nFeatures\t: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp\n' "$core"
  printf 'CPU %s\t: %s\n' implementer 0x41 architecture 8 variant 0x4 part 0xd0c revision 1
  echo
done >"$system/proc/cpuinfo"
python() { qemu-aarch64 -cpu neoverse-n1 -L "$system" -E PYTHONPATH="$packages:$folder/source" "$system/usr/bin/python3" "$@"; }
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
