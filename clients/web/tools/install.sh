#!/usr/bin/env bash
# Installs the lockfile's packages, unless node_modules was made from the same lockfile.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v npm >/dev/null || ! printf 'v18.20\n%s\n' "$(node --version)" | sort --version-sort --check=quiet; then
  echo "The web viewer needs npm and Node.js 18.20 or later. CMake's -DCAROM_WEB=OFF leaves it out." >&2
  exit 1
fi
cmp --silent package-lock.json node_modules/.installed && exit
npm ci --include=dev --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error
cp package-lock.json node_modules/.installed
