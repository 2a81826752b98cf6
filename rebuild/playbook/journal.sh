# shellcheck shell=bash
# OUT/load.journal records what earlier runs of load.sh did, so that a later one can tell its own changes to the
# cluster from anybody else's. One entry a line:
#   altering INDEX LETTERS      about to ask for these states
#   altered INDEX LETTER TIME   the state that resulted
#   filling TABLE ID            found or made empty, with no region newer than ID; it is now ours to fill
#   loading TABLE               about to run the loader
#   loaded TABLE                loaded, and checked afterwards
#   staged - FOLDER             a folder in HDFS that may need removing, or "gone"

journal='' # the path, or empty in a dry run
declare -A noted=()

# shellcheck disable=SC2034
remember() {
  noted[$1 $2]=${3:-yes}
  [[ $1 != altered ]] || noted[altering $2]=''
}

read_journal() {
  local kind subject detail
  [[ -e $1 ]] || return 0
  while read -r kind subject detail; do remember "$kind" "$subject" "$detail"; done <"$1"
}

# note KIND SUBJECT [DETAIL]
note() {
  remember "$@"
  [[ ! $journal ]] || printf '%s\n' "$*" | dd of="$journal" oflag=append conv=notrunc,fsync status=none ||
    stop "$FAILED" "cannot write $journal"
}
