#!/usr/bin/env bash
# gitweb, with blame turned on. Every URL is the same path with another query. See README.md.
source "$(dirname "$0")/repository.sh"
PACKAGES="git gitweb libcgi-pm-perl fcgiwrap"

# A file has many URLs, and this is the one that the tree links to. It names the content's hash, so an edit makes a new page.
view() { echo "$URL/?p=$1;a=$2;f=$3;h=$(git -C "git/$1" rev-parse "HEAD:$3");hb=HEAD"; }

browser() {
  cat >gitweb.conf <<END
\$projectroot = '$DIR/git'; \$site_name = 'Island Notes'; \$feature{blame}{default} = [1]; \$my_uri = '/'; \$base_url = '$URL/';
END
  web /usr/share/gitweb "location /static/ { } $(guarded /usr/share/gitweb/gitweb.cgi GITWEB_CONFIG "$DIR/gitweb.conf")"
}

main "$@"
