#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"
PACKAGES="redmine redmine-sqlite ruby-webrick sqlite3"
main "$@"
