# What the scripts share. Sourcing it moves to the repository's root.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rowtap
PYTHON=/usr/bin/python3 # the one that sees Debian's python3-* packages

BUILD_PACKAGES=(g++ cmake ninja-build ccache pkg-config libfmt-dev libcli11-dev libisal-dev libmariadb-dev libssl-dev
  libzstd-dev zlib1g-dev nlohmann-json3-dev libcpp-httplib-dev libcurl4-openssl-dev libhiredis-dev libspdlog-dev
  libsqlite3-dev libtomlplusplus-dev prometheus-cpp-dev libasio-dev libcctz-dev libpcre2-dev libprotozero-dev tzdata
  librdkafka-dev libzookeeper-st-dev)
UNIT_TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev)
JAVA_PACKAGES=(default-jdk-headless maven)
# The programs alone: mariadb-server would also set up and start a system service.
MARIADB_PACKAGES=(mariadb-server-core mariadb-client-core)

step() {
  echo "==> $*" >&2
}

die() {
  echo "$0: $*" >&2
  exit 1
}

# Prints the comment at the head of the running script, and exits.
usage() {
  sed -n '2,/^$/s/^# \?//p' "scripts/$(basename "$0")" >&2
  exit 2
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root or sudo: $*"
  fi
}

# Installs those of the named Debian packages that are missing. It never removes one that is in their way.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    step "no apt-get here; assuming the equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  step "installing ${missing[*]}"
  as_root apt-get -qq update || step "apt-get update failed; trying the package lists as they are"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
    --no-remove "${missing[@]}" >/dev/null || die "apt-get could not install: ${missing[*]}"
}

# Ninja's own choice is two more than the cores, which small machines pay for in memory.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# build PRESET [-DSETTING=VALUE...] [TARGET...]
build() {
  local preset=$1 argument settings=() targets=()
  shift
  for argument in "$@"; do
    if [[ $argument == -D* ]]; then settings+=("$argument"); else targets+=(--target "$argument"); fi
  done
  cmake --preset "$preset" "${settings[@]}" --log-level=WARNING >/dev/null &&
    cmake --build --preset "$preset" "${targets[@]}" >&2
}
