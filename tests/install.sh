#!/usr/bin/env bash
# Installs `stoker` and trains the README's example as a new user would: outside the checkout and
# without its lock file, from a git address and from the output of `cargo package`. It tries the
# last commit, and takes a quarter of an hour on two cores.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}
cd "$scratch"
git clone -q "$checkout" clone
sample=$scratch/clone/datasets/fashion-mnist-sample

readme_block() { awk -v start="^\`\`\`$1" '$0 ~ start {on = 1; next} on && /^```/ {exit} on' clone/README.md; }

try_program() {
  "$1/bin/stoker" check "$sample" | grep ' 0 bad'
  "$1/bin/stoker" preview mnist-train "$sample" -o "$1/grid.png"
  test -s "$1/grid.png"
}

# usage: try_example NAME SOURCE [CARGO OPTIONS]
try_example() {
  cargo new -q --vcs none "$1"
  readme_block toml | sed "1d; s|path = \"[^\"]*\"|$2|" >>"$1/Cargo.toml"
  # The bundled sample stands in for the download.
  readme_block rust | sed 's/download(true)/download(false)/' >"$1/src/main.rs"
  BURN_STOKER_CACHE=$sample CARGO_PROFILE_DEV_DEBUG=false cargo run -q --manifest-path "$1/Cargo.toml" "${@:3}" |
    awk 'NR == 1 {first = $2} END {print "loss", first, "to", $2; exit !(NR > 1 && $2 < first / 2)}'
}

echo "== From git"
cargo install -q --git "file://$scratch/clone" --root from-git stoker-cli
try_program from-git
try_example with-git "git = \"file://$scratch/clone\""

echo "== From packages"
cargo package -q --manifest-path clone/Cargo.toml --target-dir packed --no-verify --exclude-lockfile \
  -p stoker-core -p stoker-store -p stoker-jpeg -p stoker-vision -p stoker-data \
  -p stoker-loader -p stoker-derive -p burn-stoker -p stoker-cli
patches=()
for crate in stoker-core stoker-store stoker-jpeg stoker-vision stoker-data stoker-loader stoker-derive burn-stoker stoker-cli; do
  mkdir "$crate"
  tar -xzf packed/package/"$crate"-*.crate -C "$crate" --strip-components 1
  [[ $crate == stoker-cli ]] || patches+=(--config "patch.crates-io.$crate.path='$scratch/$crate'")
done
cargo install -q --path stoker-cli --root from-packages "${patches[@]}"
try_program from-packages
try_example with-packages 'version = "0.3"' "${patches[@]}"
echo "== All worked"
