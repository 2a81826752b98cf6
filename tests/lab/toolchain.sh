# shellcheck shell=bash
# Finds Java and the jars of a stack, and caches both. Sourced.

cache=${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rekindle-lab}
mkdir -p "$cache"

# require COMMAND WHAT
require() {
  command -v "$1" >/dev/null || { echo "lab: $1 is not on the path; install $2" >&2 && exit 69; }
}

java8_home() {
  local home=${JAVA8_HOME:-$cache/jdk8}
  if [[ ! -x $home/bin/javac ]]; then
    if [[ ${JAVA8_HOME:-} ]] || ! command -v micromamba >/dev/null; then
      echo "lab: HBase 1.x needs Java 8. Set JAVA8_HOME to a JDK 8, or unset it and install micromamba, which fetches one." >&2
      exit 69
    fi
    micromamba create -q -y -p "$home" -c conda-forge openjdk=8 >&2 || exit
  fi
  echo "$home"
}

# classpath_file POM: prints the name of a file that holds the class path of the POM's dependencies.
classpath_file() {
  local file
  file=$cache/$(basename "$1" .xml)-$(cksum <"$1" | cut -d' ' -f1).classpath
  if [[ ! -s $file ]]; then
    require mvn Maven
    mvn -q -B -Dstyle.color=never -f "$1" dependency:build-classpath -Dmdep.outputFile="$file" >&2 || exit
  fi
  echo "$file"
}
