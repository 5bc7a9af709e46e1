# shellcheck shell=bash
# Shared by .ci/run and the checks.

# conda_tool NAME VERSION: puts that conda-forge package's programs first on PATH.
conda_tool() {
  local prefix="$CI_TOOLS/conda/$1-$2"
  [ -d "$prefix/bin" ] ||
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1=$2"
  export PATH="$prefix/bin:$PATH"
}

# selftest BINARY: runs its --selftest in a home folder and a project of its own.
selftest() {
  local scratch status=0
  scratch=$(mktemp -d)
  mkdir "$scratch/project"
  (cd "$scratch/project" && env -i HOME="$scratch" "$1" --selftest) || status=$?
  rm -rf "$scratch"
  return "$status"
}

# debian_tool NAME: installs the Debian package of that name, unless its program is there.
debian_tool() {
  command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -qq --yes "$1"; }
}
