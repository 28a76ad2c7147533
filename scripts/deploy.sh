# shellcheck shell=bash disable=SC2154
# Packs Carom and checks what is in deploy/, for ./run. It needs common.sh, packages.sh and python.sh.

# pack BUILD FOLDER
pack() (
  # The packages' folders take their modes from it.
  umask 022
  cpack --config "$1/CPackConfig.cmake" -B "$2" >&2
)

# make_packages BUILD, once the programs are built.
make_packages() {
  install_missing "${deb_packages[@]}" python3 patchelf
  rm -rf "$1/packages"
  pack "$1" "$1/packages"
  ls "$1"/packages/*.deb
  "$python" "$repository/scripts/bundle.py" tarball "$1" "$1/packages"
}

# test_deploy BUILD [PYTEST_OPTION...], once the programs are built.
test_deploy() {
  install_missing "${deb_packages[@]}" "${deploy_test_packages[@]}" "${python_packages[@]}" "${wheel_packages[@]}" \
    python3-venv
  if command -v apt-get >/dev/null; then
    use_prometheus "$1-tools/prometheus"
  fi
  if command -v micromamba >/dev/null; then
    use_deploy_tools "$1-tools/deploy"
  fi
  say "Testing the packages and deploy/"
  CAROM_BUILD=$1 "$python" -m pytest -q -ra "$repository/tests/deploy" "${@:2}"
}

# use_prometheus FOLDER. It unpacks Debian's package, since installing that would start a server on every address.
use_prometheus() {
  if [[ ! -x $1/usr/bin/promtool ]]; then
    mkdir -p "$1"
    (cd "$1" && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb)
  fi
  export PATH=$1/usr/bin:$PATH
}

# use_deploy_tools FOLDER. Debian lacks these.
use_deploy_tools() {
  [[ -x $1/bin/helm ]] ||
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
      'kubernetes-server=1.34' 'kubernetes-client=1.34' 'kubernetes-helm=4' etcd docker-compose >&2
  export PATH=$1/bin:$PATH
}

# test_image FOLDER [BUILDAH_OPTION...]. It needs no container engine and no registry. FOLDER keeps the layers.
test_image() {
  local folder=$1 container buildah=(buildah --storage-driver vfs --root "$1/storage" --runroot "$1/run")
  ((EUID == 0)) || fail "building the image without a container engine needs root"
  install_missing buildah mmdebstrap
  export BUILDAH_ISOLATION=chroot

  if ! "${buildah[@]}" inspect --type image carom-base &>/dev/null; then
    say "Making a base image of Debian 12"
    mkdir -p "$folder"
    mmdebstrap --quiet --variant=minbase bookworm "$folder/base.tar"
    container=$("${buildah[@]}" from scratch)
    "${buildah[@]}" add --quiet "$container" "$folder/base.tar" /
    "${buildah[@]}" commit --quiet --rm "$container" carom-base
  fi

  say "Building the image"
  "${buildah[@]}" build --layers --pull-never --build-arg BASE=carom-base --tag carom \
    --file "$repository/deploy/Dockerfile" "${@:2}" "$repository"

  say "Running its server"
  container=$("${buildah[@]}" from --pull-never carom)
  "${buildah[@]}" run --volume "$repository/tests/deploy:/mnt:ro" "$container" bash /mnt/inside_image.sh
  "${buildah[@]}" rm "$container" >/dev/null
}
