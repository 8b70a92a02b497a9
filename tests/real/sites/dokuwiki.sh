#!/usr/bin/env bash
# DokuWiki with its default template and settings: a public wiki that members edit, with one namespace for them alone. See README.md.
source "$(dirname "$0")/common.sh"
PACKAGES="php-cgi php-cli php-gd php-xml dokuwiki"

urls() { printf "$URL/doku.php?id=%s\n" "$@"; }

# save ID DAYS_AGO AUTHOR SUMMARY: stores standard input as a revision. DokuWiki's own tools cannot date one.
save() {
  local path=${1//://} time=$((EPOCHSECONDS - $2 * 86400)) kind=C
  mkdir -p data/{pages,attic,meta}/"$(dirname "$path")"
  [ ! -e "data/pages/$path.txt" ] || kind=E
  tee "data/pages/$path.txt" | gzip >"data/attic/$path.$time.txt.gz"
  touch -d "@$time" "data/pages/$path.txt"
  printf '%s\t127.0.0.1\t%s\t%s\t%s\t%s\t\t\n' "$time" "$kind" "$1" "$3" "$4" | tee -a "data/meta/$path.changes" >>changes
}

build() {
  mkdir -p www/conf data/{cache,index,locks,log,media,media_attic,media_meta,tmp}
  # Debian's preload.php would point every copy at the system's own settings.
  tar -C /usr/share/dokuwiki --exclude=preload.php --exclude=testing --exclude=.htaccess -ch . | tar -C www -x
  cp /etc/dokuwiki/{*.conf,dokuwiki.php,license.php,manifest.json,mediameta.php,plugins.required.php} www/conf
  cat >www/conf/local.php <<END
<?php
\$conf = ['title' => 'Island Notes', 'savedir' => '$DIR/data', 'useacl' => 1, 'superuser' => '@admin', 'dnslookups' => 0, 'subscribers' => 1] + \$conf;
END
  printf '%s\n' '* @ALL 1' '* @user 8' 'members:* @ALL 0' 'members:* @user 8' >www/conf/acl.auth.php
  echo "$LOGIN:$(printf %s "$PASSWORD" | md5sum | cut -c-32):The keeper:keeper@example.org:admin,user" >www/conf/users.auth.php
  picture data/media/island.png

  local title topic season fact one two id last=start n=0
  local -A lists
  printf '%s\n\n' "====== Island Notes ======" "Notes from a field station on a small island. {{island.png?200|The island}}" >start
  while IFS=$'\t' read -r title topic season fact one two; do
    id=$(slug "$topic:$title")
    ((n++ % 3)) || echo "$fact" | save "$id" 90 "" "First notes"
    # DokuWiki marks a page noindex,nofollow for five days after an edit, so the last two are real pages with that mark.
    printf '%s\n\n' "====== $title ======" "$fact" "===== In ${season,} =====" "$one" "===== From the log =====" "$two" "See also [[:$last]]." |
      save "$id" $((2 * (31 - n))) "$LOGIN" "Written up"
    [ -n "${lists[$topic]:-}" ] || echo "  * [[${topic,}:start|$topic]], such as the [[$id]]" >>start
    lists[$topic]+="  * [[$id|$title]]"$'\n'
    urls "$id" >>pages.new
    last=$id
  done <articles.tsv
  for topic in "${!lists[@]}"; do
    printf '%s\n\n' "====== $topic ======" "What the station knows about its ${topic,}." "${lists[$topic]}" | save "${topic,}:start" 30 "$LOGIN" "Listed"
    urls "${topic,}:start" >>pages.new
  done
  for title in "${PRIVATE[@]}"; do
    id=$(slug "members:$title")
    printf '%s\n\n' "====== $title ======" "$SECRET Ask the warden before you change the ${title,}." | save "$id" 20 "$LOGIN" "For members"
    echo "  * [[$id]]" >>start
    urls "$id" >>private.txt
  done
  echo "  * [[wish_list|A page that nobody has written yet]]" >>start
  save start 10 "$LOGIN" "Front page" <start
  urls start >>pages.new
  sort -n changes >data/meta/_dokuwiki.changes
  php www/bin/indexer.php -q
  web "$DIR/www"
}

log_in() {
  ask -c cookies.txt "$URL/doku.php" -d "do=login&u=$LOGIN&p=$PASSWORD&r=1"
  [ "$(logged_in)" = "logged in" ]
}

state() {
  find data/pages data/media -type f -exec md5sum {} + | sort -k2
  find data/attic data/locks data/meta data/cache -path 'data/attic/*.gz' -o -name '*.lock' -o -name '*.mlist' -o -name '*.draft' | sort
  md5sum www/conf/*.php
  logged_in
}

edit() {
  sed 's/It nests in old rabbit burrows/It digs a tunnel of its own in soft turf/' data/pages/birds/puffin.txt >puffin
  php www/bin/dwpage.php --user "$LOGIN" commit -m Correction puffin birds:puffin >/dev/null
  urls birds:puffin
}

main "$@"
