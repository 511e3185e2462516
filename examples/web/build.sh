#!/usr/bin/env bash
# Builds the page into output/web, with what the quickstart has saved. docs/guides/serving.md says what it needs.
set -euo pipefail
cd "$(dirname "$0")"
saved=../../output/quickstart
site=../../output/web

if [[ ! -e $saved/model.bpk ]]; then
  echo "There is no model yet; first run: cargo run --release --example quickstart" >&2
  exit 1
fi

# The versions that the library is tested with.
cp ../../Cargo.lock .

# usage: build PACKAGE PROFILE
build() {
  cargo build --package "$1" --profile "$2"
  wasm-bindgen --target web --no-typescript --remove-name-section --out-dir "$site" \
    "${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/$2/$1.wasm"
}
build preprocess release
build model model
cp index.html main.js "$saved"/{pipeline.toml,model.bpk,classes.json} "$site"
echo "Serve it with: python3 -m http.server --bind 127.0.0.1 --directory output/web"
