#!/usr/bin/env bash
# cgit, with blame, statistics, snapshots and the log's links turned on, and no cache. See README.md.
source "$(dirname "$0")/repository.sh"
PACKAGES="git cgit fcgiwrap"

view() { echo "$URL/$1/tree/$3"; }

browser() {
  printf '%s\n' css=/static/cgit.css logo=/static/cgit.png favicon=/static/favicon.ico virtual-root=/ "root-title=Island Notes" \
    enable-{blame,index-links,commit-graph,log-filecount,log-linecount}=1 max-stats=year snapshots=tar.gz "scan-path=$DIR/git" >cgitrc
  web "$DIR" "location /static/ { alias /usr/share/cgit/; } $(guarded /usr/lib/cgit/cgit.cgi CGIT_CONFIG "$DIR/cgitrc")"
}

main "$@"
