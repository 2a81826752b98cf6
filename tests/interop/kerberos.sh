#!/usr/bin/env bash
# WebHDFS of a real, highly available HDFS under Kerberos: with a ticket, with a token and with neither. No HBase runs.
# stacks: 5.2
set -euo pipefail
top=$(cd "$INTEROP/../.." && pwd) lab=$(dirname "$LAB")
# shellcheck source=tests/lab/toolchain.sh
source "$lab/toolchain.sh"
require curl curl

tar -xf "$top/tests/fixtures/cases/first.tar.zst"
mkdir classes kdc first/root/été # HDFS lists this name first
jars=$(<"$(classpath_file "$lab/stacks/$STACK.xml")")
bin=$(java_bin 17)
"$bin/javac" -nowarn -proc:none -d classes -cp "$jars" "$INTEROP/kerberos/SecureHdfs.java"
cp "$lab/src/log4j.properties" classes
coproc HDFS {
  LC_ALL=C.UTF-8 exec "$bin/java" -Dlab.log=INFO,file -Djava.net.preferIPv4Stack=true -XX:TieredStopAtLevel=1 \
    --add-opens=java.{base/java.lang,security.jgss/sun.security.krb5}=ALL-UNNAMED -cp "classes:$jars" \
    SecureHdfs "$PWD/first/root"
}
trap 'kill "$HDFS_PID"' EXIT
read -r standby active <&"${HDFS[0]}"
"$INTEROP/support/loopback-only" "$HDFS_PID"
address=webhdfs://$standby,$active/hbase
export KRB5_CONFIG=$PWD/kdc/krb5.conf KRB5CCNAME=FILE:$PWD/no-tickets KRB5_CLIENT_KTNAME=$PWD/no-keytab

with_ticket() { KRB5CCNAME=FILE:$PWD/tickets KRB5_CLIENT_KTNAME=$PWD/keytab "$@"; }

"$REKINDLE" rebuild first/root -o local -q
"$INTEROP/support/exits" 74 kinit "$REKINDLE" plan "$address"

HADOOP_USER_NAME=other with_ticket "$REKINDLE" rebuild "$address" -o by-ticket
diff -r {local,by-ticket}/hfiles
# Only reads that start before the first token has come have one made.
tokens=$(grep -c 'Creating password for identifier' cluster.log)
echo "$tokens tokens were issued"
((tokens >= 1 && tokens <= 8))

with_ticket curl -sSf --noproxy '*' --negotiate -u : -o token "http://$active/webhdfs/v1/?op=GETDELEGATIONTOKEN"
"$REKINDLE" rebuild "$address" --token-file token -o by-token
diff -r {local,by-token}/hfiles
