# Shared by .ci/run and .ci/full: finds the test data and starts real model servers on loopback.
#
# FLARE_TEST_TOOLS is a folder with `vllm-server` and `llama-server`, scripts that take MODEL and PORT.
# FLARE_TEST_DATA is a folder of public evaluation sets. Both default to a `shared` folder beside the checkout.

beside=$(dirname "$PWD")/shared
[[ -n ${FLARE_TEST_TOOLS:-} || ! -d $beside/tools ]] || export FLARE_TEST_TOOLS=$beside/tools
[[ -n ${FLARE_TEST_DATA:-} || ! -d $beside/data ]] || export FLARE_TEST_DATA=$beside/data

test_model=HuggingFaceTB/SmolLM2-135M-Instruct
logs=$(mktemp -d)
missed=()
declare -A server_ids server_urls

stop_servers() {
  for id in "${server_ids[@]}"; do kill -- "-$id" 2>/dev/null || true; done
  for reason in "${missed[@]}"; do printf '\n!!!!!!!! NOT TESTED: %s !!!!!!!!\n' "$reason" >&2; done
}
trap stop_servers EXIT

# start_server TOOL [FLAGS...]
start_server() {
  local tool=${FLARE_TEST_TOOLS:-}/$1 port
  [[ -f $tool ]] || return 0
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  # One thread: beside the tests, a second one would only wait for a core.
  OMP_NUM_THREADS=1 VLLM_CPU_OMP_THREADS_BIND=nobind VLLM_CPU_KVCACHE_SPACE=1 \
    setsid bash "$tool" "$test_model" "$port" "${@:2}" >"$logs/$1.log" 2>&1 &
  server_ids[$1]=$!
  server_urls[$1]=http://127.0.0.1:$port
}

# await_server TOOL VARIABLE: exports the server's URL once it answers.
await_server() {
  local deadline=$((SECONDS + 600))
  while [[ -n ${server_ids[$1]:-} ]] && kill -0 "${server_ids[$1]}" 2>/dev/null && ((SECONDS < deadline)); do
    if curl -fsS --noproxy '*' "${server_urls[$1]}/health" >/dev/null 2>&1; then
      export "$2=${server_urls[$1]}"
      return 0
    fi
    sleep 2
  done
  [[ ! -f $logs/$1.log ]] || tail -n 30 "$logs/$1.log" >&2
  missed+=("$1 could not be started, so the tests that need it were skipped")
}

need_package() {
  command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -y -qq "$1"; } >/dev/null ||
    missed+=("$1 could not be installed, so the tests that need it were skipped")
}
