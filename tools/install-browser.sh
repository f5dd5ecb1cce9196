#!/bin/sh
# Makes sure of Chromium and npm for the site's tests. As root it installs them with apt; otherwise it says how.
set -e
missing=
command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null ||
    missing=chromium
command -v npm >/dev/null || missing="$missing npm"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "The site's tests need these on PATH: $missing" >&2
    echo "  Debian: sudo apt install $missing" >&2
    exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends fonts-liberation $missing
