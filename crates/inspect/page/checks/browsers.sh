# Finds or installs Chromium and Firefox, for the checks of the trace page and of the playground. It is
# sourced from the repository's root.

source .ci/toolchain.sh
chromium=${CHROMIUM:-$(find_or_install chromium)}
firefox=${FIREFOX:-$(find_or_install firefox-esr)}

# test_in_both_browsers FILE [OTHER...]
#
# Runs a file of tests in the two browsers at once, since each spends much of its time waiting. The other
# files need no browser, and run once.
test_in_both_browsers() {
    local log status=0
    log=$(mktemp)
    FIREFOX=$firefox node --test "$1" >"$log" 2>&1 &
    local in_firefox=$!
    CHROMIUM=$chromium FIREFOX= node --test "$@" || status=$?
    wait "$in_firefox" || status=$?
    echo "== In Firefox"
    cat "$log"
    rm "$log"
    return "$status"
}
