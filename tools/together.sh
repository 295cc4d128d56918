# shellcheck shell=bash

# Runs the named functions at the same time, and fails if any of them fails. Each line of output
# begins with the name of its function.
together() {
    local job pids=() failed=0 began=$SECONDS
    echo "== $*"
    for job in "$@"; do
        (
            "$job" 2>&1 </dev/null | while IFS= read -r line || [ -n "$line" ]; do
                printf '%s| %s\n' "$job" "$line"
            done
            echo "== $job passed in $((SECONDS - began)) s"
        ) &
        pids+=($!)
    done
    for job in "$@"; do
        wait "${pids[0]}" || { echo "== $job FAILED"; failed=1; }
        pids=("${pids[@]:1}")
    done
    return $failed
}
