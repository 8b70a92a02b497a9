#!/bin/sh
# Runs $RORQUAL_CHROMIUM as `nobody`, since Chromium has no sandbox for root.
# Only root may enter the profile that Playwright made, so this makes another. Chromium takes the last that is named.
exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --inh-caps=-all sh -ec '
  cd /
  HOME=$(mktemp -d -t rorqual-chromium.XXXXXX 2>/dev/null || mktemp -d /tmp/rorqual-chromium.XXXXXX)
  trap "rm -rf \"\$HOME\"" EXIT
  export HOME TMPDIR="$HOME"
  "$RORQUAL_CHROMIUM" "$@" --user-data-dir="$HOME/profile"
' chromium "$@"
