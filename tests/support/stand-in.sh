#!/usr/bin/env bash
# Make a stand-in for the Dockerfile's base image, for buildah where no registry can be reached:
# the same Debian release from debootstrap, with the same Python from conda-forge. Run it as root.
#   stand-in.sh python:3.15-slim-trixie buildah --root …
set -euo pipefail

image=$1 && shift
python=${image#python:} && python=${python%%-*}
root=$(mktemp -d) && chmod 755 "$root"
trap 'rm -rf --one-file-system "$root"' EXIT

# The official image has these packages too, so they do not count as ours.
debootstrap --variant=minbase --include=ca-certificates,netbase,tzdata "${image##*-}" "$root"
micromamba create --yes --quiet --always-copy --channel conda-forge \
  --prefix "$root/opt/python" --relocate-prefix /opt/python "python=$python" pip

# Python lives in /usr/local, with conda's libraries where Debian's programs do not find them.
mkdir -p "$root/usr/local/lib/python$python"
mv "$root/opt/python/lib/python$python/site-packages" "$root/usr/local/lib/python$python/"
chroot "$root" /opt/python/bin/python -m venv --without-pip /usr/local
printf '#!/bin/sh\nexec python -m pip "$@"\n' >"$root/usr/local/bin/pip"
chmod +x "$root/usr/local/bin/pip"
# As in the official image, nothing is compiled ahead, and apt keeps no downloads and no manuals.
find "$root" -xdev -name __pycache__ -prune -exec rm -rf {} +
rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/cache/apt/*.bin "$root"/var/lib/apt/lists/*
cat >"$root/etc/apt/apt.conf.d/99-stand-in" <<'CONF'
DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
CONF
printf 'path-exclude /usr/share/%s/*\n' man locale >"$root/etc/dpkg/dpkg.cfg.d/stand-in"

# It reaches the package registries as this machine does.
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/machine-certificates.crt"
printf '[global]\ncert = /etc/machine-certificates.crt\n' >"$root/etc/pip.conf"
apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date >>"$root/etc/apt/apt.conf.d/99-stand-in"

container=$("$@" from scratch)
"$@" add --quiet "$container" "$root" /
"$@" config --env PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
"$@" commit --quiet --rm "$container" "docker.io/library/$image"
