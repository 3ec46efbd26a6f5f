#!/usr/bin/env bash
# Makes ui.png, beside this script, from a small project. It needs Go, Chromium and pngquant.
set -euo pipefail
docs=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null && wait; rm -rf "$work"' EXIT
go build -C "$docs/.." -o "$work/bin/" ./cmd/charter
export PATH="$work/bin:$PATH" XDG_CACHE_HOME="$work/cache"
unset CHARTER_STORE CHARTER_RUN
mkdir "$work/shop" && cd "$work/shop"

put() { printf '%b' "$2" | charter put "$1" >/dev/null; }
start() {
  charter subscribe "$1" "$2" >/dev/null
  charter start "$1" "${@:3}" --json | grep -o '"requestId":"[^"]*' | sed -n '1s/.*"//p'
}

charter init >/dev/null
put specs/api.md '# API\n\n## Auth\n\nClients send an API key.\n\n## Limits\n\nSixty requests a minute.\n'
put specs/checkout.md '# Checkout\n\nWe take cards.\n'
for item in login refunds; do put "work/$item.md" "---\nkind: work\n---\n# Build $item\n"; done

start translator specs/checkout.md --mode between-step >/dev/null
start planner specs/checkout.md --work work/refunds.md >/dev/null
start tester specs/ --read 'specs/api.md#Limits' >/dev/null
start reviewer specs/ --mode task-boundary >/dev/null
builder=$(start builder specs/ --work work/login.md --read 'specs/api.md#Auth' --claim src/auth/)
architect=$(start architect specs/ --claim 'specs/api.md#Auth')

printf '## Auth\n\nClients send a short-lived token.\n' >auth.md
charter submit "$architect" --put 'specs/api.md#Auth=auth.md' -m 'Replace keys with tokens' >/dev/null
charter submit "$builder" --touch src/auth/keys.go -m 'Check API keys' >/dev/null 2>&1 || [ $? = 3 ]

mkfifo announcement
charter ui --port 0 --json >announcement &
server=$!
IFS='"' read -r _ _ _ link _ <announcement

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
[ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
chromium "${flags[@]}" --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir="$work/browser" \
  --hide-scrollbars --window-size=1120,710 --virtual-time-budget=500 --screenshot="$work/ui.png" "$link" 2>/dev/null
pngquant --nofs --strip --force --output "$docs/ui.png" "$work/ui.png"
