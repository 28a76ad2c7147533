# shellcheck shell=bash
# The two builds with Clang and its sanitizers, for ./run. See docs/internals/testing.md.

# build_with_clang FOLDER SANITIZERS
build_with_clang() {
  # shellcheck disable=SC2154 # From packages.sh.
  install_missing "${build_packages[@]}" "${clang_packages[@]}"
  configure "$1" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCAROM_SANITIZE="$2" \
    -DCMAKE_BUILD_TYPE=Instrumented -DCMAKE_CXX_FLAGS_INSTRUMENTED=-O1 -DCAROM_VIEWER=OFF -DCAROM_WEB=OFF
  compile "$1" all
}

# build_sanitized FOLDER: the core's tests and the fuzzers.
build_sanitized() {
  build_with_clang "$1" fuzzer-no-link,address,undefined,float-cast-overflow
}

# test_sanitized FOLDER
test_sanitized() {
  build_sanitized "$1"
  ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel "$(nproc)"
}

# test_threads FOLDER
test_threads() {
  # The suites that use threads or pin a hash. Instrumented code is ten times slower, so the rest are left out.
  local suites='BeginSnapshot|Clouds|Crowds|EventQuotas|Pinned|Repeatability|SphereGrid|TickDigest|Undo' left_out
  suites+='|Cursors|Guests|HostedGame|Inputs|Lobby|Many|Overload|Pacing|Recovery|Running|Seats|StoredGame'
  suites+='|ViewsOfASession|Waiting|WorkerPool|Workers'
  left_out='^Crowds\.(Nothing|Keep|Copy)|^TickDigest\.(IsTheSame|Leaves|Shows)'
  left_out+='|InACubeASheetOrALine|GivesItsMomentAfter|NotFloodedByAnother'
  build_with_clang "$1" thread
  TSAN_OPTIONS=halt_on_error=1 ctest --test-dir "$1" --output-on-failure --no-tests=error \
    --parallel "$(nproc)" --tests-regex "(^|/)($suites)\." --exclude-regex "$left_out"
}

# run_fuzzer FOLDER TARGET SECONDS RUNS [SEED_FILE...]
# With SECONDS empty, it takes RUNS inputs from a fixed seed, and neither reads nor keeps a corpus.
run_fuzzer() {
  local folder=$1 target=$2 seconds=$3 runs=$4 file files=''
  local log=$folder/$target.log options=(-max_len=16384 -timeout=120 -reload=0 -print_final_stats=1)
  for file in "${@:5}" "$folder/seeds/$target"/*; do
    [[ -f $file ]] && files+=${files:+,}$file
  done
  [[ -n $files ]] || fail "there are no seeds for $target"
  printf '%s' "$files" >"$folder/seeds/$target.list"
  options+=(-seed_inputs="@$folder/seeds/$target.list" -artifact_prefix="$folder/found/$target-")
  [[ -f $folder/seeds/$target.dict ]] && options+=(-dict="$folder/seeds/$target.dict")
  mkdir -p "$folder/found" "$folder/corpus/$target"
  if [[ -n $seconds ]]; then
    options+=(-max_total_time="$seconds" -entropic_scale_per_exec_time=1 "$folder/corpus/$target")
  else
    # Compared values include addresses and the time of day, which would make each run another.
    options+=(-seed=1 -runs="$runs" -use_cmp=0 -use_memmem=0)
  fi
  if ! UBSAN_OPTIONS=print_stacktrace=1 "$folder/bin/${target}_fuzzer" "${options[@]}" >"$log" 2>&1; then
    tail -n 100 "$log" >&2
    fail "the fuzzer of $target failed. Its input is in $folder/found, and its log is $log"
  fi
  say "$target: $(grep DONE "$log")"
}

# fuzz ROOT FOLDER [SECONDS]
fuzz() {
  local root=$1 folder=$2 seconds=${3-}
  [[ $seconds =~ ^([1-9][0-9]*)?$ ]] || fail "\"$seconds\" is not a whole number of seconds above zero"
  build_sanitized "$folder"
  rm -rf "$folder/seeds"
  "$folder/bin/make_seeds" "$folder/seeds"
  run_fuzzer "$folder" frames "$seconds" 10000
  run_fuzzer "$folder" records "$seconds" 3000
  run_fuzzer "$folder" commands "$seconds" 2000
  run_fuzzer "$folder" scenes "$seconds" 3000 "$root"/examples/*.yaml "$root"/tests/fuzz/seeds/*
  run_fuzzer "$folder" scripts "$seconds" 3000 "$root"/tests/fuzz/scripts/*.lua
  run_fuzzer "$folder" meshes "$seconds" 20000
  run_fuzzer "$folder" snapshots "$seconds" 2000 "$root"/tests/session/samples/*.carom
  run_fuzzer "$folder" recordings "$seconds" 2000 "$root"/tests/recording/samples/*.carec
}
