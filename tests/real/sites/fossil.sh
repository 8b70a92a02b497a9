#!/usr/bin/env bash
# Fossil, with a wiki, tickets and files. The tickets are for members. See README.md.
source "$(dirname "$0")/common.sh"
PACKAGES="fossil fcgiwrap"

run() { FOSSIL_HOME=$DIR USER=$LOGIN fossil "$@"; }
wiki() { run wiki "$1" "$2" --mimetype markdown -R "$DIR/notes.fossil"; }
wiki_url() { echo "$URL/wiki?name=${1// /+}"; }

build() {
  local title topic season fact one two path n=0
  run init --admin-user "$LOGIN" --project-name "Island Notes" notes.fossil
  run user password "$LOGIN" "$PASSWORD" -R notes.fossil
  # By default a stranger gets links only by running a script. With "h" they are plain, and without "r" the tickets are closed.
  run user capabilities nobody ghjoz -R notes.fossil
  run open notes.fossil --workdir work
  printf '%s\n\n' "Notes from a field station on a small island." >front
  while IFS=$'\t' read -r title topic season fact one two; do
    printf '%s\n\n' "$fact" "## In ${season,}" "$one" "## From the log" "$two" >"text.$title"
    if [ "$topic" = Work ]; then
      path=$(slug "$title.txt")
      cp "text.$title" "work/$path"
      (cd work && run add "$path" && run commit --no-warnings -m "Write up the ${title,}")
      echo "$URL/file?name=$path&ci=tip" >>pages.new
    else
      if ((n++ % 3)); then wiki create "$title" <"text.$title"; else
        wiki create "$title" <<<"$fact"
        wiki commit "$title" <"text.$title"
      fi
      echo "* [$title]($(wiki_url "$title"))" >>front
      wiki_url "$title" >>pages.new
    fi
  done <articles.tsv
  for title in "${PRIVATE[@]}"; do
    path=$(run ticket add title "$title" status Open comment "$SECRET Ask the warden before you change the ${title,}." -R notes.fossil | grep -oE '[0-9a-f]{40}')
    echo "* [$title]($URL/tktview/$path)" >>front
    echo "$URL/tktview/$path" >>private.txt
  done
  wiki create "Island Notes" <front
  printf '%s\n' "$URL/index" "$URL/timeline" >>pages.new
  printf '%s\n' "#!$(command -v fossil)" "repository: $DIR/notes.fossil" >notes.cgi
  chmod +x notes.cgi
  FOSSIL_HOME=$DIR fcgiwrap -s "unix:$DIR/app.sock" &
  web "$DIR" "location / { $(cgi "$DIR/notes.cgi") }"
}

log_in() {
  ask -c cookies.txt -e "$URL/login" "$URL/login" -d "u=$LOGIN&p=$PASSWORD&remember=1&in=Login"
  [ "$(logged_in)" = "logged in" ]
}

state() {
  run sql -R notes.fossil "select 'artifact', uuid from blob order by rid; select 'user', login, cap from user order by uid; select 'shunned', uuid from shun"
  logged_in
}

edit() {
  sed 's/It nests in old rabbit burrows/It digs a tunnel of its own in soft turf/' text.Puffin | wiki commit Puffin >/dev/null
  wiki_url Puffin
}

main "$@"
