#!/usr/bin/env bash
# Redmine on SQLite: a public project with issues, a wiki and a forum, and a private one. See README.md.
source "$(dirname "$0")/common.sh"
PACKAGES="redmine redmine-sqlite ruby-webrick sqlite3"

# Debian's Redmine keeps each instance in a folder below its own, so the name leads from there to DIR.
redmine() { cd /usr/share/redmine && REDMINE_INSTANCE=../../../..$DIR RAILS_ENV=production SCHEMA=$DIR/schema.rb exec "$@"; }

build() {
  mkdir -p config log tmp files public
  echo "production: {adapter: sqlite3, database: $DIR/redmine.sqlite, timeout: 9000}" >config/database.yml
  echo "$PASSWORD" | sha256sum >config/secret_key.txt
  printf '%s\n' "${PRIVATE[@]}" >private.titles
  cat >site.rb <<END
DIR, URL, LOGIN, PASSWORD, SECRET = '$DIR', '$URL', '$LOGIN', '$PASSWORD', '$SECRET'
END
  cat >>site.rb <<'END'
Dir.chdir(DIR)
Redmine::DefaultData::Loader.load('en')
Setting.host_name = URL.delete_prefix('http://')
Setting.notified_events = []
Setting.autologin = 7
keeper = User.current = User.find_by_login('admin')
keeper.update!(login: LOGIN, password: PASSWORD, firstname: 'The', lastname: 'Keeper', must_change_passwd: false)
notes = Project.create!(name: 'Island Notes', identifier: 'notes', description: 'A field station on a small island.').reload
office = Project.create!(name: 'Office', identifier: 'office', is_public: false).reload
[notes, office].each { |project| Member.create!(project: project, principal: keeper, roles: [Role.givable.first]) }
board = Board.create!(project: notes, name: 'Sightings', description: 'What was seen, and where.')
pages = ['', 'projects', 'projects/notes', 'projects/notes/wiki', 'issues', "projects/notes/boards/#{board.id}"]
write = lambda do |title, text|
  page = notes.wiki.find_or_new_page(title)
  content = page.content || WikiContent.new(page: page)
  content.assign_attributes(text: text, author: keeper)
  page.save_with_content(content)
  page
end
issue = ->(project, title, text) { Issue.create!(project: project, tracker: Tracker.first, author: keeper, subject: title, description: text) }
titles = []
File.readlines('articles.tsv', chomp: true).each_with_index do |line, n|
  title, topic, season, fact, one, two = line.split("\t")
  case topic
  when 'Birds', 'Plants'
    write.(title, fact) if n % 3 == 0
    page = write.(title, "h1. #{title}\n\n#{fact}\n\nh2. In #{season}\n\n#{one}\n\nh2. From the log\n\n#{two}")
    titles << title
    pages << "projects/notes/wiki/#{page.title}"
  when 'Shore'
    thread = Message.create!(board: board, author: keeper, subject: title, content: "#{fact}\n\n#{one}")
    Message.create!(board: board, author: keeper, parent: thread, subject: "RE: #{title}", content: two)
    pages << "boards/#{board.id}/topics/#{thread.id}"
  else
    task = issue.(notes, title, "#{fact}\n\n#{one}").reload
    task.init_journal(keeper, two)
    task.save!
    pages << "issues/#{task.id}"
  end
end
write.('Wiki', "h1. Island Notes\n\n" + titles.map { |title| "* [[#{title}]]\n" }.join)
File.write('pages.new', pages.map { |path| "#{URL}/#{path}\n" }.join)
File.readlines('private.titles', chomp: true).each do |title|
  task = issue.(office, title, "#{SECRET} Ask the warden before you change the #{title}.")
  File.write('private.txt', "#{URL}/issues/#{task.id}\n", mode: 'a')
end
END
  cat >server.rb <<END
\$LOAD_PATH.concat(Dir['/usr/share/rubygems-integration/all/gems/webrick-*/lib']) # Redmine's Gemfile names no server.
require 'webrick'
server = WEBrick::HTTPServer.new(DoNotListen: true, AccessLog: [], ServerName: '127.0.0.1')
server.listeners << Class.new(UNIXServer) {
  # WEBrick expects the addresses of a TCP socket.
  def accept_nonblock(**) = accept.tap { |client| %i[addr peeraddr].each { |name| client.define_singleton_method(name) { |*| ['AF_INET', 0, '127.0.0.1', '127.0.0.1'] } } }
}.new('$DIR/app.sock')
server.mount('/', Rack::Handler::WEBrick, Rails.application)
server.start
END
  (redmine bin/rake db:migrate)
  (redmine bin/rails runner "$DIR/site.rb")
  (redmine bin/rails runner "$DIR/server.rb") &
  web /usr/share/redmine/public 'location / { try_files $uri @app; } location @app { proxy_pass http://app; proxy_set_header Host $http_host; }'
}

log_in() {
  local token
  token=$(ask -c cookies.txt "$URL/login" | sed -n 's/.*name="csrf-token" content="\([^"]*\)".*/\1/p')
  ask -c cookies.txt "$URL/login" -d "username=$LOGIN&password=$PASSWORD&autologin=1" --data-urlencode "authenticity_token=$token"
  [ "$(logged_in)" = "logged in" ]
}

state() {
  sqlite3 -cmd '.timeout 9000' redmine.sqlite "
    select 'project', id, status from projects; select 'issue', id, lock_version from issues; select 'note', id from journals;
    select 'wiki', page_id, version from wiki_contents; select 'message', id, updated_on from messages;
    select 'watched', watchable_type, watchable_id from watchers; select 'user', id, status from users"
  logged_in
}

edit() {
  (redmine bin/rails runner "content = WikiPage.find_by_title('Puffin').content
    content.update!(text: content.text.sub('It nests in old rabbit burrows', 'It digs a tunnel of its own in soft turf'))")
  echo "$URL/projects/notes/wiki/Puffin"
}

main "$@"
