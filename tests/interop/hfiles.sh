#!/usr/bin/env bash
# Real HBase reads what the HFile writer's unit tests write: cells, seeks, bloom filters and metadata. No cluster runs.
# stacks: 5.2 4.14
set -euo pipefail
top=$(cd "$INTEROP/../.." && pwd) lab=$(dirname "$LAB")
# shellcheck source=tests/lab/toolchain.sh
source "$lab/toolchain.sh"

mkdir samples
make -s -C "$top" build/unit-tests
HFILE_SAMPLES=$PWD/samples "$top/build/unit-tests" --filter 'hfile_writer/round_trips_*'

# samples CODECS
samples() { find "$PWD/samples" -type f -regextype egrep -regex ".*/($1)-[^/]*[0-9]" | sort; }

# read_back POM API JAVA_VERSION FILES [CODEC=CLASS]...
read_back() {
  local bin jars classes files codec opens=()
  bin=$(java_bin "$3")
  jars=$(<"$(classpath_file "$1")") classes=$(mktemp -d classes.XXXXXX)
  mapfile -t files <<<"$4"
  local sources=("$INTEROP"/hfiles/{ReadBack,"$2"/OpenFile}.java)
  [[ $1 != */2.6.xml ]] || sources+=("$lab/formats/src/2.6/StandIns.java")
  "$bin/javac" -nowarn -proc:none -d "$classes" -cp "$jars" "${sources[@]}"
  cp "$lab/src/log4j.properties" "$classes"
  {
    echo '<configuration>'
    for codec in "${@:5}"; do
      echo "<property><name>hbase.io.compress.${codec%=*}.codec</name><value>${codec#*=}</value></property>"
    done
    echo '</configuration>'
  } >"$classes/core-site.xml"
  [[ $2 == 1 ]] || opens=(--add-opens=java.base/{java.nio,sun.nio.ch,java.lang,java.io}"=ALL-UNNAMED")
  "$bin/java" -Dlab.log=ERROR,console "${opens[@]}" -cp "$classes:$jars" org.apache.hadoop.hbase.regionserver.ReadBack "${files[@]}"
  echo "$(basename "$1"): ${#files[@]} files right"
}

if [[ $STACK == 4.* ]]; then
  # HBase 1 has no filter of row prefixes, and its other codecs need Hadoop's native library.
  read_back "$lab/stacks/$STACK.xml" 1 8 "$(samples 'NONE|GZ' | grep -v ROWPREFIX)"
  exit
fi
read_back "$lab/stacks/$STACK.xml" 2 17 "$(samples 'NONE|GZ')"

own=org.apache.hadoop.hbase.io.compress
read_back "$lab/formats/stacks/2.6.xml" 2 17 "$(samples 'LZO|SNAPPY|LZ4|BZIP2|ZSTD|BROTLI')" \
  "lzo=$own.aircompressor.LzoCodec" "zstd=$own.zstd.ZstdCodec" "bzip2=StandIns\$Bzip2"
read_back "$lab/formats/stacks/2.6.xml" 2 17 "$(samples 'ZSTD_BARE|SNAPPY|LZ4')" \
  "zstd=StandIns\$BareZstd" "snappy=$own.xerial.SnappyCodec" "lz4=$own.lz4.Lz4Codec"
