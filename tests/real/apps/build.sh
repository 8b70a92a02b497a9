#!/usr/bin/env bash
# build.sh OUT: installs the packages and builds the apps in OUT. Writes nothing beside this file.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: build.sh OUT}/apps" && cd "$1"
cp -R "$here"/{catalogue,docsify,shoelace,shop,swagger} apps
echo '{"private": true}' >package.json
xargs npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error <"$here/packages.txt"
cp node_modules/docsify/dist/{docsify.min.js,themes/core.min.css} apps/docsify
cp node_modules/swagger-ui-dist/{swagger-ui-bundle.js,swagger-ui.css} apps/swagger
for main in apps/*/main.js*; do
  node_modules/.bin/esbuild "$main" --bundle --minify --jsx=automatic --log-level=error --outfile="$(dirname "$main")/bundle.js"
done
