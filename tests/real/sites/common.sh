# What the sites share: the verbs, the text and the web server. See README.md.
# A site's script sources this, sets PACKAGES, defines build, log_in, state and edit, and calls `main "$@"`.
# Those functions run in DIR. build writes pages.new and private.txt, and calls `web`.
set -euo pipefail
LOGIN=keeper PASSWORD=puffin-test-password
SECRET="Only members may read this."

packages() { echo "nginx-light curl iproute2 $PACKAGES"; }
installed() { [ "$(dpkg-query -Wf '${db:Status-Status}\n' $(packages) 2>&1 | sort -u)" = installed ]; }

install() {
  local policy=/usr/sbin/policy-rc.d
  installed && return
  if [ ! -e $policy ]; then # Debian starts the services that it installs, unless this file forbids it.
    printf '#!/bin/sh\nexit 101\n' >$policy && chmod +x $policy
    trap "rm $policy" EXIT
  fi
  apt-get update -qq || true # Another apt may hold the lock; the lists at hand may do.
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-unsafe-io \
    install -y -qq --no-install-recommends $(packages) >/dev/null
}

# Thirty lines of: title, topic, season, and three paragraphs, with tabs between. The same every time.
articles() {
  local who=("The warden" "A visiting student" "Our oldest volunteer" "The boatman" "The night watch" "A party from the mainland" "The cook")
  local did=(sketched measured photographed "argued about" "wrote up" "asked after" "went looking for" "kept an eye on" "read about")
  local where=("from the north landing" "below the chapel" "in the lee of the wall" "near the old quarry" "along the sheep track" "at the top of the gully")
  local when=("before breakfast" "in thick fog" "as the tide turned" "after the gale" "by torchlight" "on a rare calm evening" "between showers")
  local end=("and filled a notebook" "but came back none the wiser" "and means to go again" "while the kettle boiled dry" "and lost a glove doing so")
  local seasons=(Spring Summer Autumn Winter) n=0 title topic fact
  RANDOM=7
  while IFS='|' read -r title topic fact; do
    printf '%s\t%s\t%s\t%s' "$title" "$topic" "${seasons[n++ % 4]}" "$fact"
    for _ in 1 2; do
      printf '\t'
      for _ in $(seq $((2 + n % 4))); do
        printf '%s %s the %s %s %s, %s. ' "${who[RANDOM % 7]}" "${did[RANDOM % 9]}" "${title,}" "${where[RANDOM % 6]}" "${when[RANDOM % 7]}" "${end[RANDOM % 5]}"
      done
    done
    echo
  done <<'END'
Puffin|Birds|It nests in old rabbit burrows and carries sand eels crosswise in its bill.
Storm petrel|Birds|No heavier than a sparrow, it comes ashore only after dark and purrs inside dry walls.
Gannet|Birds|It folds its wings at the last instant and hits the water like a thrown spear.
Oystercatcher|Birds|Some hammer mussels open and others prise them, and the chicks learn their parents' way.
Rock pipit|Birds|A drab little bird that picks flies from rotting wrack all through the year.
Fulmar|Birds|Climbers give its ledges a wide berth, because it spits oil that never washes out.
Thrift|Plants|Pink cushions of it cover the cliff top wherever the sheep cannot reach.
Sea campion|Plants|Its white flowers thrive on ground that the gulls have manured.
Bluebell|Plants|There is no wood here, so it grows under bracken, which gives much the same shade.
Scurvy grass|Plants|Sailors chewed the bitter leaves, and one taste explains why they preferred limes.
Tree mallow|Plants|It escaped from the keepers' garden and now has to be cut back from the burrows.
Golden samphire|Plants|A fleshy daisy that roots in cracks within reach of the spray.
Grey seal|Shore|The white pups are born in the caves and treble their weight before they are weaned.
Limpet|Shore|Each one grinds a scar in the rock and returns to it when the water falls.
Kelp forest|Shore|Only the lowest tides uncover its brown fronds, glossy as wet leather.
Beadlet anemone|Shore|What looks like a blob of jam will sting a neighbour that settles too close.
Shore crab|Shore|Turn a stone gently, look at what is under it, and put it back the same way up.
Dog whelk|Shore|It drills through a barnacle with great patience and drinks the contents.
Lighthouse|Buildings|The granite was dressed on the mainland and every block was numbered for the crossing.
Bird hide|Buildings|Built of driftwood and tarred felt, it seats four people who know each other well.
Lime kiln|Buildings|Farmers burnt limestone here to sweeten the thin, sour fields.
Boathouse|Buildings|The winch still works, provided that somebody remembers to grease it.
Rain tank|Buildings|All our washing water comes off the roof, so a dry month is a grubby one.
Fog signal|Buildings|Its horn has been silent for years, and swallows nest in the engine room.
Ringing round|Work|The nets are opened at dawn and emptied before any bird can get cold.
Beach survey|Work|We log every piece of litter on one marked stretch, and rope is always the commonest.
Moth trap|Work|A lamp over a box of egg cartons shows which migrants the south wind has brought.
Weather log|Work|Pressure, wind and cloud have been entered in the same ledgers since the station opened.
Supply boat|Work|Flour, gas and letters come when the swell allows, and everyone turns out to carry.
Wall repair|Work|Lay one stone on two and two on one, and leave gaps for the petrels.
END
}
PRIVATE=("Rota" "Accounts" "Nest sites")

picture() { php -r '$i = imagecreate(480, 320); imagecolorallocate($i, 30, 90, 140);
  imagefilledellipse($i, 240, 170, 260, 120, imagecolorallocate($i, 90, 160, 70)); imagepng($i, $argv[1]);' "$1"; }

wait_for() { for _ in $(seq 600); do "$@" 2>/dev/null && return; sleep 0.1; done; echo "gave up waiting for: $*" >&2; return 1; }

slug() { local name=${1,,}; echo "${name// /_}"; }

# web ROOT [LOCATIONS]: starts nginx. Without LOCATIONS of its own, ROOT is a PHP application, and FALLBACK serves what is no file.
web() {
  local php='index index.php; location / { try_files $uri $uri/ '"${FALLBACK:-=404}"'; }
    location ~ \.php(/|$) { fastcgi_split_path_info ^(.+?\.php)(/.*)$; include /etc/nginx/fastcgi.conf;
      fastcgi_param PATH_INFO $fastcgi_path_info if_not_empty; fastcgi_param HTTP_HOST $http_host; fastcgi_pass app; }'
  if [ $# = 1 ]; then
    mkdir -p logins
    PHP_FCGI_CHILDREN=2 php-cgi -b "$DIR/app.sock" -d session.save_path="$DIR/logins" -d sendmail_path=/bin/true -d error_log="$DIR/php.log" &
  fi
  cat >nginx.conf <<END
daemon off; master_process off; pid nginx.pid; events {}
http { include /etc/nginx/mime.types; upstream app { server unix:$DIR/app.sock; }
  $(printf '%s_temp_path tmp; ' client_body proxy fastcgi uwsgi scgi)
  log_format plain '\$status \$request_method \$request_uri \$sent_http_content_type'; access_log access.log plain;
  server { listen ${URL#http://}; server_name 127.0.0.1; root $1; ${2:-$php} } }
END
  wait_for test -S app.sock
  nginx -p "$DIR" -c nginx.conf -e error.log &
  wait_for curl -s --noproxy '*' -o /dev/null "$URL/"
}

# cgi PROGRAM: nginx's directives for a CGI program at the root of the site, which fcgiwrap runs.
cgi() {
  printf 'fastcgi_param %s; ' "SCRIPT_FILENAME $1" 'SCRIPT_NAME ""' 'PATH_INFO $uri' 'QUERY_STRING $args' 'REQUEST_METHOD $request_method' \
    'REQUEST_URI $request_uri' 'REMOTE_ADDR $remote_addr' 'CONTENT_TYPE $content_type' 'CONTENT_LENGTH $content_length' 'GATEWAY_INTERFACE CGI/1.1'
  echo 'fastcgi_pass app;'
}

ask() { curl -sS --noproxy '*' -b cookies.txt "$@"; }

# Whether the cookies still open a private page.
logged_in() { [[ $(ask "$(head -1 private.txt)" | sed "s/&nbsp;/ /g") == *"$SECRET"* ]] && echo "logged in" || echo "logged out"; }

main() {
  case "${1:-} $#" in
    "install 1" | "installed 1") "$1" ;;
    "serve 3")
      mkdir -p "$2" && cd "$2"
      [ -z "$(ls -A)" ] || { echo "$2 is not empty" >&2; exit 2; }
      DIR=$PWD URL=http://127.0.0.1:$3 PATH=$PATH:/usr/sbin
      trap '[ -e pages.txt ] || echo "not built: see $DIR/build.log" >&3; kill $(jobs -p) 2>/dev/null || true; wait' EXIT
      trap 'exit 0' TERM INT
      echo "$URL" >url.txt
      articles >articles.tsv
      exec 3>&1 >build.log 2>&1
      build
      log_in
      : >access.log
      mv pages.new pages.txt
      echo "serving $URL/" >&3
      wait ;;
    "state 2" | "edit 2") cd "$2"; DIR=$PWD URL=$(cat url.txt); "$1" ;;
    *) echo "usage: $0 install | installed | serve DIR PORT | state DIR | edit DIR" >&2; exit 2 ;;
  esac
}
