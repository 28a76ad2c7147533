# shellcheck shell=bash disable=SC2154
# Packs Carom and checks what is in deploy/, for ./run. It needs common.sh, packages.sh and python.sh.

# build_debs BUILD, once the programs are built.
build_debs() {
  install_missing "${deb_packages[@]}"
  rm -rf "$1/packages"
  cpack --config "$1/CPackConfig.cmake" -B "$1/packages" >&2
  ls "$1"/packages/*.deb
}

# test_deploy BUILD [PYTEST_OPTION...], once the programs are built.
test_deploy() {
  install_missing "${deb_packages[@]}" "${deploy_test_packages[@]}"
  if command -v micromamba >/dev/null; then
    use_deploy_tools "$1-tools/deploy"
  fi
  say "Testing the packages and deploy/"
  CAROM_BUILD=$1 "$python" -m pytest -q -ra "$repository/tests/deploy" "${@:2}"
}

# use_deploy_tools FOLDER. Debian lacks these, but for Prometheus, whose package would start it on every address.
use_deploy_tools() {
  [[ -x $1/bin/helm ]] ||
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
      'kubernetes-server=1.34' 'kubernetes-client=1.34' 'kubernetes-helm=4' etcd prometheus docker-compose >&2
  export PATH=$1/bin:$PATH
}

# test_image [BUILDAH_OPTION...]. It needs no container engine and no registry.
test_image() {
  ((EUID == 0)) || fail "building the image without a container engine needs root"
  install_missing buildah mmdebstrap
  image_folder=$(mktemp -d)
  trap 'rm -rf --one-file-system "$image_folder"' EXIT
  local base container buildah=(buildah --storage-driver vfs --root "$image_folder/storage" --runroot "$image_folder/run")
  export BUILDAH_ISOLATION=chroot

  say "Making a base image of Debian 12"
  mmdebstrap --quiet --variant=minbase bookworm "$image_folder/base.tar"
  base=$("${buildah[@]}" from scratch)
  "${buildah[@]}" add --quiet "$base" "$image_folder/base.tar" /
  "${buildah[@]}" commit --quiet --rm "$base" carom-base

  say "Building the image"
  "${buildah[@]}" build --pull-never --build-arg BASE=carom-base --tag carom --file "$repository/deploy/Dockerfile" \
    "$@" "$repository"

  say "Running its server"
  container=$("${buildah[@]}" from --pull-never carom)
  "${buildah[@]}" run "$container" bash -s <"$repository/tests/deploy/inside_image.sh"
}
