#!/usr/bin/env bash
# Shaarli, a list of notes and bookmarks, some of them private. See README.md.
source "$(dirname "$0")/common.sh"
PACKAGES="php-cgi php-cli shaarli"

token() { ask -c cookies.txt "$URL/$1" | sed -n 's/.*name="token" value="\([0-9a-f]*\)".*/\1/p' | head -1; }
sign_in() { ask -c cookies.txt "$URL/login" -d "login=$LOGIN&password=$PASSWORD&longlastingsession=on&token=$(token login)"; }

# save TITLE TAGS TEXT [FIELDS]: posts a note, and prints its URL.
save() {
  local answer
  answer=$(ask -D - -o /dev/null "$URL/admin/shaare" -d "token=$(token admin/tools)&lf_url=&${4:-}" \
    --data-urlencode "lf_title=$1" --data-urlencode "lf_tags=$2" --data-urlencode "lf_description=$3")
  [[ $answer =~ Location:\ [^#]*#([A-Za-z0-9_@-]+) ]] && echo "$URL/shaare/${BASH_REMATCH[1]}"
}

build() {
  local title topic season fact one two
  mkdir -p www data/{data,tmp,cache,pagecache}
  # The web fonts are links to files that Debian lacks.
  tar -C /usr/share/shaarli --exclude=./doc --exclude=./cache --exclude="*.woff*" -ch . | tar -C www -x
  # Debian's copy has the system's folders written into it.
  sed -i "s|/usr/share/shaarli/|$DIR/www/|" www/{index,autoload}.php
  sed -i -E "s#/var/(lib|cache)/shaarli#$DIR/data#" www/application/config/ConfigManager.php
  FALLBACK='/index.php$is_args$args' web "$DIR/www"
  ask -c cookies.txt "$URL/install" -d "setlogin=$LOGIN&setpassword=$PASSWORD&title=Island+Notes&language=en"
  sign_in
  while IFS=$'\t' read -r title topic season fact one two; do
    save "$title" "${topic,} ${season,}" "$fact"$'\n\n'"$one"$'\n\n'"$two" >>pages.new
  done <articles.tsv
  for title in "${PRIVATE[@]}"; do
    save "$title" office "$SECRET Ask the warden before you change the ${title,}." lf_private=on >>private.txt
  done
  printf '%s\n' "$URL/" "$URL/tags/cloud" >>pages.new
}

log_in() { [ "$(logged_in)" = "logged in" ]; }

state() {
  md5sum data/data/{datastore,config.json}.php
  # The filters of the list are kept in the login's session, so a link that sets one hides pages from whoever shares it.
  ask "$URL/" | grep -c 'class="anchor"' || true
  logged_in
}

edit() {
  local url text
  url=$(head -1 pages.txt)
  text=$(head -1 articles.tsv | cut -f4- | sed 's/It nests in old rabbit burrows/It digs a tunnel of its own in soft turf/; s/\t/\n\n/g')
  save Puffin "birds spring" "$text" "lf_id=$(ask "$url" | sed -n 's/.*data-id="\([0-9]*\)".*/\1/p' | head -1)"
}

main "$@"
