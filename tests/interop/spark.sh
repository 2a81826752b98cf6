#!/usr/bin/env bash
# Real Spark, with two executors on this machine, writes what one process writes. No HBase runs.
#   SPARK_ROOT=FOLDER adds a run over that HBase root directory.
# stacks: 4.3.0
set -euo pipefail
top=$(cd "$INTEROP/../.." && pwd)
# shellcheck source=tests/lab/toolchain.sh
source "$(dirname "$LAB")/toolchain.sh"
require java 'Java 25'

environment=$cache/pyspark-$STACK
if [[ ! -x $environment/bin/spark-submit ]]; then
  python3 -m venv "$environment"
  "$environment/bin/pip" -q --disable-pip-version-check install "pyspark==$STACK"
fi
SPARK_HOME=$(echo "$environment"/lib/python*/site-packages/pyspark)
export SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.13 PYSPARK_PYTHON=$environment/bin/python
export SPARK_LOCAL_DIRS=$PWD/spark
trap 'rm -rf "$SPARK_HOME/work"' EXIT # the executors' copies of the package

# The package's launcher logs every attempt, and misbehaves when a file asks it to.
mkdir work spark package
tarball=$(env -C "$top" contrib/packaging/tarball "$REKINDLE" "$PWD/package")
tar -xzf "$tarball" -C package
launcher=$(echo package/*/bin/rekindle)
mv "$launcher" "$launcher-itself"
sed "s|@FOLDER@|$PWD|" "$INTEROP/spark/launcher" >"$launcher"
chmod +x "$launcher"
(cd package && tar -czf ../package.tar.gz ./*/)

# on_spark ARGUMENT...: starts the driver in either way that docs/spark.md gives. Only the plain one keeps standard
# error out of the report.
on_spark() {
  : >attempts
  local options driver=("$top/contrib/spark/rekindle_spark.py" --package package.tar.gz --work work --task-memory 64M)
  read -ra options <<<"${SETTINGS:-}"
  options+=(--master 'local-cluster[2,1,1024]' --num-executors 2 --executor-cores 1 --executor-memory 1g
    --conf spark.executor.memoryOverhead=1g --conf spark.ui.enabled=false --conf spark.ui.showConsoleProgress=false
    --conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1)
  if [[ ${PLAIN:-} ]]; then
    PYSPARK_SUBMIT_ARGS="${options[*]} pyspark-shell" "$PYSPARK_PYTHON" "${driver[@]}" "$@"
  else
    "$environment/bin/spark-submit" "${options[@]}" "${driver[@]}" "$@"
  fi
}

# compare STATUS ARGUMENT...
compare() {
  echo "== ${*:2}"
  local alone=0 spread=0
  rm -rf out alone
  "$REKINDLE" "${@:2}" --json >alone.json || alone=$?
  [[ ! -e out ]] || mv out alone
  on_spark "${@:2}" --json >spread.json || spread=$?
  [[ $alone == "$1" && $spread == "$1" ]] || { echo "exit statuses $alone and $spread, not $1" && exit 1; }
  [[ ${PLAIN:-} ]] || sed -i '/^rekindle: /d' spread.json
  diff alone.json spread.json
  [[ -s attempts && ! $(ls -A work) ]]
  [[ -e alone ]] || return 0
  # Large tables are cut into files at other places, so cells are compared rather than bytes.
  diff <(cells alone) <(cells out) >cells.diff
  diff -r alone/stats out/stats
}

# cells OUT
cells() {
  local family
  for family in "$1"/hfiles/*/*; do
    echo "${family#"$1"}"
    "$REKINDLE" hfile dump --format cells "$family"/* || echo "$family cannot be read"
  done
}

# ran_twice PATTERN
ran_twice() { sort attempts | uniq -d | grep -- "$1"; }

mkdir case
tar -xf "$top/tests/fixtures/cases/topology.tar.zst" -C case
root=$(find case -maxdepth 2 -name root)

compare 1 verify "$root"
PLAIN=1 compare 0 stats "$root" --width 300 -o out

# One executor dies in the middle of a parcel. Another dies once a task has written HFiles, and takes map output with it.
touch kill-map kill-reduce
compare 0 rebuild "$root" --method reconcile -o out
[[ ! -e kill-map && ! -e kill-reduce ]]
ran_twice --map
ran_twice --reduce

touch repeat
SETTINGS='--conf spark.speculation=true --conf spark.speculation.multiplier=1 --conf spark.speculation.quantile=0.1' \
  compare 0 rebuild "$root" --method replay --overlap 1ms -o out
ran_twice --reduce
rm repeat

echo '== a task that always fails'
touch fail
status=0
on_spark rebuild "$root" -o failed >failed.log || status=$?
[[ $status == 74 && ! $(compgen -G '*failed' || true) && ! -e .failed.partial && ! $(ls -A work) ]]
grep '^rekindle: .*ended with status 74: the disk is on fire' failed.log
rm fail

[[ ! ${SPARK_ROOT:-} ]] || compare 0 rebuild "$SPARK_ROOT" --method full -o out
