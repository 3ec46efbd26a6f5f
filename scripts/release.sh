#!/usr/bin/env bash
# Builds the release archives of the commit at HEAD, and their checksums.
#
#   scripts/release.sh FOLDER [OS/ARCH...]
#
# With no targets, it builds Linux, macOS and Windows, each for amd64 and arm64.
#
# Releasing:
#   1. In CHANGELOG.md, give "Unreleased" its version. Commit, and run .ci/run.
#   2. git tag v0.1.0
#   3. scripts/release.sh dist
#   4. Push the tag, which is all that `go install` needs, and publish the files in dist with it.
#
# Go stamps the programs with the tag, or with a pseudo-version if there is none. The same commit
# and tag give the same bytes, with the same Go and git. Uncommitted changes are left out.
set -euo pipefail
export CGO_ENABLED=0 GOWORK=off LC_ALL=C TZ=UTC

if [[ $# -eq 0 || $1 == -* || $1 =~ ^(linux|darwin|windows)/ ]]; then
  echo "usage: $0 FOLDER [OS/ARCH...]" >&2
  exit 2
fi
folder=$1
shift
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
for target; do
  if ! go tool dist list | grep -xF -- "$target" >/dev/null; then
    echo "$0: $target is no target; name one like linux/amd64, from \`go tool dist list\`" >&2
    exit 2
  fi
done
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A fresh clone holds no stray file, which would be built in or would mark the version as dirty.
cd "$(dirname "$0")/.."
git clone --quiet --shared --no-checkout . "$work/source"
git -C "$work/source" checkout --quiet --detach "$(git rev-parse HEAD)"
cd "$work/source"

# notices prints the licences of the code that the programs link, which must travel with them.
notices() {
  {
    printf 'Go\t%s\n' "$(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{printf "%s\t%s" .Path .Dir}}{{end}}{{end}}' ./cmd/... | sort -u
  } | while IFS=$'\t' read -r module source; do
    printf '\n==== %s\n\n' "$module"
    find "$source/" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 | sort -z | xargs -0 cat
  done
}

archives=()
for target; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  built=$work/$GOOS-$GOARCH
  go build -buildvcs=true -trimpath -ldflags '-s -w' -o "$built/" ./cmd/...
  notices >"$built/THIRD-PARTY.txt"

  version=$(go version -m "$built/charter$(go env GOEXE)" | awk '$1 == "mod" { print $3 }')
  name=charter_${version}_${GOOS}_$GOARCH
  if [ "$GOOS" = windows ]; then archive=$name.zip; else archive=$name.tar.gz; fi
  files=("$built"/*)
  # git gives every entry the commit's time and one owner, in either format.
  git -c tar.umask=022 archive --output "$folder/$archive" --prefix "$name/" "${files[@]/#/--add-file=}" \
    HEAD LICENSE README.md CHANGELOG.md docs
  archives+=("$archive")
done

cd "$folder"
shasum -a 256 "${archives[@]}" | tee checksums.txt
