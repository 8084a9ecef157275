#!/usr/bin/env bash
# Lints the pages' scripts, opens real traces and a benchmark's report in Chromium and Firefox, and reads
# a heap snapshot with an independent parser. Run it from the repository's root.
#
#   VM        the binary to check (default: target/release/vm)
#   CHROMIUM  a browser (default: chromium on PATH, installed from Debian if it is missing)
#   FIREFOX   the other (default: firefox-esr, likewise)
set -eu

VM=$(realpath "${VM:-target/release/vm}")
if [ ! -x "$VM" ]; then
    echo "$VM is missing: run cargo build --release, or set VM" >&2
    exit 1
fi

source crates/inspect/page/checks/browsers.sh
export VM

cd "$(dirname "$0")"
npm ci --no-audit --no-fund
npx prettier --check "**/*.{js,mjs}"
npx eslint --max-warnings 0 .
npx tsc
test_in_both_browsers checks/page.test.mjs checks/snapshot.test.mjs
