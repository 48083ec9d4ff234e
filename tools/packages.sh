# shellcheck shell=bash
# Installing what the scripts need. Source it from the project's root.

# What building and testing the Python package takes.
# shellcheck disable=SC2034  # The scripts that source this use it.
python_requirements=(nanobind==3.1.0 numpy==2.4.6 ml_dtypes==0.7.0 pytest==9.2.0)

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

# install_missing PACKAGE...: installs those Debian packages that are not there yet.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu; the equivalents of these must be installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || say "Some package lists could not be updated"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# pip_install REQUIREMENT...: installs into the project's own Python environment, .tools/venv.
pip_install() {
  if [[ ! -x .tools/venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_missing python3-venv
    python3 -m venv .tools/venv
  fi
  .tools/venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# conda_install PREFIX PACKAGE: installs from conda-forge. Fails if there is no conda client.
conda_install() {
  local conda
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $conda ]] &&
    "$conda" create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge "$2"
}

# Puts nvdisasm in .tools/bin, where hgemmsim looks for it, unless there is one already.
fetch_nvdisasm() {
  if [[ -x .tools/bin/nvdisasm ]] || command -v nvdisasm >/dev/null; then
    say "nvdisasm is already installed"
    return
  fi
  local program
  say "Fetching nvdisasm"
  if conda_install .tools/conda cuda-nvdisasm=13.0; then
    program=.tools/conda/bin/nvdisasm
  else
    pip_install 'nvidia-cuda-nvdisasm==13.0.*' 2>/dev/null || pip_install 'nvidia-cuda-nvdisasm==13.*'
    program=$(find .tools/venv -type f -name nvdisasm -print -quit)
  fi
  [[ -x $program ]] || die "the package did not hold nvdisasm"
  mkdir -p .tools/bin
  ln -sfr "$program" .tools/bin/nvdisasm
  say "$(.tools/bin/nvdisasm --version | grep release) is in .tools/bin"
}

# fetch_toolchain RELEASE REQUIREMENT...: puts the ptxas and the nvdisasm of these wheels in
# .tools/toolchains/RELEASE.
fetch_toolchain() {
  local folder=.tools/toolchains/$1
  [[ ! -x $folder/ptxas ]] || return 0
  say "Fetching the tools of CUDA $1"
  pip_install --no-deps --upgrade --target "$folder/wheels" "${@:2}"
  find "$folder/wheels" -type f \( -name ptxas -o -name nvdisasm \) -exec mv -t "$folder" {} +
  rm -r "${folder:?}/wheels"
}

# The releases that tests/agreement/toolchains_test.cpp runs, beside the installed one.
fetch_toolchains() {
  fetch_toolchain 12.0 nvidia-cuda-nvcc-cu12==12.0.140
  fetch_toolchain 12.9 nvidia-cuda-nvcc-cu12==12.9.86
  fetch_toolchain 13.5 nvidia-cuda-nvcc==13.5.37 nvidia-cuda-nvdisasm==13.5.76
  # PyPI has no nvdisasm 12. Without a conda client, the installed one reads these cubins too.
  local old=.tools/toolchains/12.0
  if [[ ! -x $old/nvdisasm ]] && conda_install $old/conda cuda-nvdisasm=12.1; then
    ln -sfr $old/conda/bin/nvdisasm $old/nvdisasm
  fi
}

# Puts CUTLASS's headers in .tools/cutlass/include, where tools/test.sh looks for them.
fetch_cutlass() {
  local folder=.tools/cutlass
  [[ ! -d $folder/include ]] || return 0
  say "Fetching the headers of CUTLASS"
  pip_install --no-deps --upgrade --target $folder/wheel nvidia-cutlass==4.2.0.0
  mv $folder/wheel/cutlass_library/source/include $folder
  rm -r $folder/wheel
}

# fetch_sources FOLDER PACKAGE...: unpacks these source packages of this distribution, each into
# FOLDER/PACKAGE. It reads the archives that apt already uses, and changes none of apt's settings.
fetch_sources() {
  local folder=$PWD/$1 package
  [[ ! -d $folder ]] || return 0
  install_missing dpkg-dev
  say "Fetching the sources of ${*:2}"
  local draft=$folder.part
  rm -rf "$draft"
  mkdir -p "$draft/apt/lists/partial" "$draft/apt/none"
  # shellcheck disable=SC2016  # apt expands these.
  apt-get indextargets --format 'deb-src [signed-by=KEYRING] $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' "Codename: $(source /etc/os-release && echo "$VERSION_CODENAME")" |
    sed "s,KEYRING,/usr/share/keyrings/$(source /etc/os-release && echo "$ID")-archive-keyring.gpg," |
    sort -u >"$draft/apt/sources.list"
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$draft/apt/sources.list" -o Dir::Cache="$draft/apt"
    -o Dir::Etc::SourceParts="$draft/apt/none" -o Dir::State::Lists="$draft/apt/lists"
    -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  for package in "${@:2}"; do
    (cd "$draft/apt" && "${apt[@]}" source --only-source --download-only "$package" >/dev/null)
    dpkg-source --no-check --no-copy -q -x "$draft/apt/$package"_*.dsc "$draft/$package"
  done
  rm -r "$draft/apt"
  mv "$draft" "$folder"
}

# What building the browser lab takes: Emscripten, the sources of the simulator's libraries, and
# the page's libraries.
fetch_lab_tools() {
  install_missing libcpp-httplib-dev libjs-chart.js libjs-codemirror libjs-marked python3
  fetch_sources .tools/sources fmtlib highway libmd libzstd spdlog yaml-cpp
  [[ -x .tools/emscripten/bin/emcmake ]] || command -v emcmake >/dev/null ||
    conda_install .tools/emscripten emscripten=4.0.9 ||
    die "the lab needs Emscripten 4: put emcmake on PATH, or install micromamba or conda"
}

# Chromium and Firefox, with their WebDriver servers, for the tests of the lab.
fetch_browsers() {
  install_missing chromium chromium-driver firefox-esr
  [[ -x .tools/geckodriver/bin/geckodriver ]] || conda_install .tools/geckodriver geckodriver=0.37
  pip_install "${python_requirements[@]}" selenium==4.51.0
}
