#!/usr/bin/env bash
# usage: benches/bundle/build.sh PHOTOS [OUT.tar.xz]
# Packs what tries a GPU on a Linux machine with no network and no compiler. PHOTOS is a folder of
# JPEG files, of which the first 32 go along.
set -euo pipefail
photos=$(realpath "${1:?name a folder of JPEG photos}")
checkout=$(cd "$(dirname "$0")/../.." && pwd)
out=$(realpath -m "${2:-$checkout/output/stoker-bundle.tar.xz}")
limit=45000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/stoker-bundle
mkdir -p "$bundle/data/photos/all" "$(dirname "$out")"

mapfile -d '' -n 32 chosen < <(find -L "$photos" -type f \( -iname '*.jpg' -o -iname '*.jpeg' \) -print0 | sort -z)
((${#chosen[@]})) || { echo "$photos has no JPEG files; name another folder" >&2; exit 1; }
for number in "${!chosen[@]}"; do cp "${chosen[number]}" "$bundle/data/photos/all/$number.jpg"; done

# burn's `vulkan` compiles kernels to SPIR-V, which reaches a GPU's matrix units.
cargo build --manifest-path "$checkout/Cargo.toml" --locked --release --message-format json-render-diagnostics \
  -p stoker-cli -p stoker-tests -p stoker-benches \
  --features stoker-tests/wgpu,stoker-benches/wgpu,stoker-cli/fusion,burn/vulkan \
  --bin stoker --test devices --bench backends >"$scratch/built"
for name in stoker devices backends; do
  program=$(grep -oP "\"executable\":\"\K[^\"]*/$name(-[0-9a-f]{16})?(?=\")" "$scratch/built")
  strip -o "$bundle/$name" "$program"
done
cp "$checkout/benches/bundle/run" "$bundle/"

# The programs are mostly the same code, which only a dictionary of their size finds.
tar -C "$scratch" -c stoker-bundle | xz --threads=1 --x86 --lzma2=preset=6,dict=192MiB >"$out"
size=$(stat -c %s "$out")
echo "$out: $((size / 1000000)) MB"
((size < limit)) || { echo "that is past $((limit / 1000000)) MB; name smaller photos" >&2; exit 1; }
