# shellcheck shell=bash
# What load.sh and rekindle-recover share: messages, a lock, and the calls to hbase and sqlline.py. Both need only
# bash 4.2 and coreutils besides. Each call starts a JVM, so requests are queued and sent together.

# shellcheck disable=SC2034
readonly REFUSED=3 USAGE=64 DAMAGED=65 FAILED=74 LOCKED=75
zookeeper=${REKINDLE_ZOOKEEPER:-}
scratch='' lock=''
requests=()
declare -A answers=()

# Names come from the cluster, and must not reach a terminal as control characters.
say() {
  local text=$*
  printf '%s: %s\n' "${0##*/}" "${text//[[:cntrl:]]/?}" >&2
}

# stop STATUS MESSAGE...
stop() {
  say "${@:2}"
  exit "$1"
}

now_ms() { date +%s%3N; }
shown_time() { date -u -d "@$(($1 / 1000))" +%FT%TZ; }

require_commands() {
  local name
  for name in "$@"; do
    command -v "$name" >/dev/null || stop "$USAGE" "$name is not on the PATH"
  done
}

# A cleanup function must be set as the EXIT trap before this, and must call release_scratch.
open_scratch() {
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  scratch=$(mktemp -d) || exit "$FAILED"
}

release_scratch() {
  [[ ! $scratch ]] || rm -rf -- "$scratch"
  [[ ! $lock ]] || rm -f -- "$lock"
}

# take_lock PATH: the lock is a link to "HOST PID", which a killed run may have left.
take_lock() {
  local host process
  if [[ -L $1 ]]; then
    read -r host process <<<"$(readlink -- "$1")"
    if [[ $host != "$HOSTNAME" || -d /proc/$process ]]; then
      stop "$LOCKED" "another run (process $process on $host) holds $1; remove that if the run is gone"
    fi
    rm -f -- "$1"
  fi
  ln -sT -- "$HOSTNAME $$" "$1" || stop "$([[ -L $1 ]] && echo "$LOCKED" || echo "$FAILED")" "cannot take the lock $1"
  lock=$1
}

# attempt WHAT COMMAND...: keeps the command's output in $scratch/log, and shows its end after a failure.
attempt() {
  "${@:2}" </dev/null >"$scratch/log" 2>&1 && return 0 # a bare return in a trap gives the status from before it
  local line
  while IFS= read -r line; do say "| $line"; done < <(tail -n 25 "$scratch/log")
  say "$1 failed"
  return "$FAILED"
}

# hex NAME...: each as a word that cluster.rb decodes
hex() {
  local LC_ALL=C name i code
  for name in "$@"; do
    printf ' x'
    for ((i = 0; i < ${#name}; i++)); do
      printf -v code %d "'${name:i:1}"
      printf %02x $((code & 255))
    done
  done
}

# request VERB ID ARGUMENTS: after send_requests, its answer is ${answers[VERB ID]}.
request() { requests+=("$*"); }

send_requests() {
  local mark verb id fields sent=("${requests[@]}")
  requests=()
  printf '%s\n' "${sent[@]}" >"$scratch/requests"
  cat "${BASH_SOURCE[0]%/*}/cluster.rb" >"$scratch/cluster.rb" # bundle: cluster.rb
  attempt "talking to HBase" hbase org.jruby.Main "$scratch/cluster.rb" "$scratch/requests" || return "$FAILED"
  local count=0
  while read -r mark verb id fields; do
    [[ $mark == rekindle && "$verb $id $fields" =~ ^[a-z0-9,\ -]*$ ]] || continue
    answers[$verb $id]=$fields
    count=$((count + 1))
  done <"$scratch/log"
  ((count == ${#sent[@]})) || { say "hbase answered $count of ${#sent[@]} requests" && return "$FAILED"; }
}

# request_index ID CATALOG TENANT SCHEMA NAME PARENT
request_index() { request index "$1" "$(hex "${@:2}")"; }

# read_index ID: sets the live_* variables from the last answer.
# shellcheck disable=SC2034
read_index() {
  read -r live_state live_state_time live_disable_timestamp live_sequence_number live_parent_sequence_number \
    live_async_time live_cache_ms <<<"${answers[index $1]}"
}

# Does Phoenix maintain an index in this state, and restamp the state if a write to it fails? In w it does not restamp.
is_steady() { [[ $1 == [baied] ]]; }

# java_escaped TEXT: UTF-8 text as the \uXXXX escapes of a properties file.
java_escaped() {
  local digits i byte point=0 pending=0
  digits=$(hex "$1")
  for ((i = 2; i < ${#digits}; i += 2)); do
    byte=$((16#${digits:i:2}))
    if ((pending)); then
      point=$((point << 6 | byte & 63)) pending=$((pending - 1))
    else
      pending=$(((byte >= 192) + (byte >= 224) + (byte >= 240)))
      point=$((pending ? byte & 63 >> pending : byte))
    fi
    if ((!pending && point < 65536)); then
      printf '\\u%04x' "$point"
    elif ((!pending)); then
      printf '\\u%04x\\u%04x' $((0xd7c0 + (point >> 10))) $((0xdc00 + (point & 1023)))
    fi
  done
}

# sqlline_can_name TENANT SCHEMA NAME PARENT: sqlline cuts and joins lines before Phoenix sees them, an identifier
# has no escape for a double quote, and a JDBC URL has none for its separators.
sqlline_can_name() { [[ $1 != *[\;=]* && $2$3$4 != *[[:cntrl:]\"\;]* ]]; }

# alter_statement ACTION SCHEMA NAME PARENT
alter_statement() { printf 'ALTER INDEX "%s" ON %s"%s" %s' "$3" "${2:+\"$2\".}" "$4" "$1"; }

statement_count=0 statement_tenant=''

# queue_alter ACTION TENANT SCHEMA NAME PARENT, for names that sqlline_can_name accepts.
queue_alter() {
  local properties=$scratch/connection-$statement_count
  if [[ $2 != "$statement_tenant" ]]; then
    printf '%s\n' "url=$(java_escaped "jdbc:phoenix${zookeeper:+:$zookeeper}${2:+;TenantId=$2}")" \
      driver=org.apache.phoenix.jdbc.PhoenixDriver user=none password=none >"$properties"
    printf '!properties %s\n' "$properties" >>"$scratch/statements.sql"
    statement_tenant=$2
  fi
  printf '%s;\n' "$(alter_statement "$1" "${@:3}")" >>"$scratch/statements.sql"
  statement_count=$((statement_count + 1))
}

# sqlline's exit status does not prove that a statement ran, so callers read the state back.
send_statements() {
  mv "$scratch/statements.sql" "$scratch/sent.sql"
  statement_count=0 statement_tenant=''
  PHOENIX_OPTS="${PHOENIX_OPTS:-} -Dfile.encoding=UTF-8" attempt sqlline.py sqlline.py "$zookeeper" "$scratch/sent.sql"
}
