#!/bin/sh
# Lints the trace page's script, steps through real traces in Chromium, and reads a heap snapshot
# with an independent parser. Run it from the repository's root.
#
#   VM        the binary to check (default: target/release/vm)
#   CHROMIUM  the browser (default: chromium on PATH, installed from Debian if it is missing)
set -eu

VM=$(realpath "${VM:-target/release/vm}")
if [ ! -x "$VM" ]; then
    echo "$VM is missing: run cargo build --release, or set VM" >&2
    exit 1
fi

if [ -z "${CHROMIUM:-}" ] && ! command -v chromium >/dev/null; then
    if [ "$(id -u)" = 0 ]; then sudo=; else sudo=sudo; fi
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
fi
CHROMIUM=${CHROMIUM:-$(command -v chromium)}
export VM CHROMIUM

cd "$(dirname "$0")"
npm ci --no-audit --no-fund
npx prettier --check "**/*.{js,mjs}"
npx eslint --max-warnings 0 .
npx tsc
node --test checks/*.test.mjs
