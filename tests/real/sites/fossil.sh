#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"
PACKAGES="fossil"
main "$@"
