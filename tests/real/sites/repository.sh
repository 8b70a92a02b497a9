# What the repository browsers share: a public Git repository and one for members, and a login by the web server. See README.md.
# A site's script sources this, and defines `view REPOSITORY blob|tree PATH`, which prints a URL, and `browser`, which serves them.
source "$(dirname "$0")/common.sh"
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=$LOGIN GIT_AUTHOR_EMAIL=keeper@example.org
export GIT_COMMITTER_NAME=$LOGIN GIT_COMMITTER_EMAIL=keeper@example.org

# commit REPOSITORY MINUTES_AGO MESSAGE
commit() {
  local date="$((EPOCHSECONDS - $2 * 60)) +0000"
  git -C "work/$1" add .
  GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git -C "work/$1" commit -q -m "$3"
}

# start REPOSITORY DESCRIPTION
start() {
  mkdir -p "work/$1" "git/$(dirname "$1")"
  git init -q -b main --separate-git-dir "git/$1" "work/$1"
  echo "$2" >"git/$1/description"
}

# views REPOSITORY: the URL of each file and folder.
views() {
  local kind path
  git -C "git/$1" ls-tree -rt --format='%(objecttype) %(path)' HEAD | while read -r kind path; do view "$1" "$kind" "$path"; done
}

build() {
  local title topic season fact one two path n=0
  start notes.git "Notes from a field station on a small island"
  while IFS=$'\t' read -r title topic season fact one two; do
    path=$(slug "$topic/$title.txt")
    mkdir -p "work/notes.git/${topic,}"
    printf '%s\n\n' "$title" "$fact" "In ${season,}" "$one" "From the log" "$two" | fmt -w 100 >"work/notes.git/$path"
    # The last commit is seconds old and the first is months old, so the pages show ages in every unit.
    ((++n % 6)) && continue
    commit notes.git $(((30 - n) ** 4 / 4)) "Write up the ${topic,}"
    ((n != 18)) || git -C work/notes.git tag -a first-season -m "The first season"
  done <articles.tsv
  start members/office.git "The station's papers"
  for title in "${PRIVATE[@]}"; do
    echo "$SECRET Ask the warden before you change the ${title,}." >"work/members/office.git/$(slug "$title").txt"
  done
  commit members/office.git 300 "File the papers"
  { echo "$URL/"; views notes.git; } >pages.new
  views members/office.git >private.txt
  fcgiwrap -s "unix:$DIR/app.sock" &
  browser
}

# guarded PROGRAM SETTING VALUE: nginx's locations for a browser. It has no accounts, so nginx keeps strangers out of members/.
guarded() {
  echo "location = /robots.txt { return 404; }
    location / { set \$access \"\$cookie_member \$request_uri\"; if (\$access ~ '^(?!$PASSWORD ).*members(/|%2F)') { return 403; }
      fastcgi_param $2 $3; $(cgi "$1") }"
}

log_in() {
  printf '# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tmember\t%s\n' "$PASSWORD" >cookies.txt
  [ "$(logged_in)" = "logged in" ]
}

state() {
  git -C git/notes.git show-ref
  logged_in
}

edit() {
  sed -i 's/It nests in old rabbit burrows/It digs a tunnel of its own in soft turf/' work/notes.git/birds/puffin.txt
  commit notes.git 0 Correction
  view notes.git blob birds/puffin.txt
}
