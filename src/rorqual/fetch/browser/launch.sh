#!/bin/sh
# launch.sh PROGRAM [FLAG...]: runs Chromium in a profile that is removed when it ends, even if its caller was killed.
# It speaks the DevTools protocol on descriptors 3 and 4, which are this script's input and output.
cd /
HOME=$(mktemp -d -t rorqual-chromium.XXXXXX 2>/dev/null || mktemp -d /tmp/rorqual-chromium.XXXXXX) || exit
trap 'rm -rf "$HOME"' EXIT
trap exit TERM
export HOME TMPDIR="$HOME"
"$@" --remote-debugging-pipe --user-data-dir="$HOME/profile" 3<&0 4>&1 </dev/null >/dev/null
