#!/usr/bin/env bash
# run.sh FUZZER SECONDS [TARGET...]: fuzzes each target, or all, one on each core.
# The corpus and any finding stay beside the fuzzer, and a later run goes on from that corpus.
# Leaks are looked for once, at the end: after each input, the threads would be taken for some.
set -euo pipefail
fuzzer=$1 seconds=$2
shift 2

fuzz() {
  export FUZZ_TARGET=$1 FUZZ_FOLDER=$fuzzer-runs/$1
  mkdir -p "$FUZZ_FOLDER/corpus"
  if "$fuzzer" "$FUZZ_FOLDER/corpus" -artifact_prefix="$FUZZ_FOLDER/" -seed=1 -max_len=2048 \
    -max_total_time="$seconds" -timeout=20 -detect_leaks=0 -entropic=0 -len_control=10 -print_funcs=0 \
    -malloc_limit_mb=256 -rss_limit_mb=2048 \
    >"$FUZZ_FOLDER/log" 2>&1; then
    echo "$1: $(tail -1 "$FUZZ_FOLDER/log")"
  else
    grep -v '^#[0-9]' "$FUZZ_FOLDER/log" | tail -80
    echo "$1 failed. To see it again: FUZZ_TARGET=$1 FUZZ_FOLDER=$FUZZ_FOLDER FUZZ_SHOW=1 $fuzzer FILE"
    return 1
  fi
}

export -f fuzz
export fuzzer seconds
if (($#)); then printf '%s\n' "$@"; else "$fuzzer"; fi | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$0"'
