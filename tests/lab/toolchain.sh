# shellcheck shell=bash
# Finds Java and the jars of a stack, and caches both. Sourced.

cache=${LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rekindle-lab}
mkdir -p "$cache"

# require COMMAND WHAT
require() {
  command -v "$1" >/dev/null || { echo "lab: $1 is not on the path; install $2" >&2 && exit 69; }
}

# java_bin VERSION: prints the folder of that JDK's commands. HBase 1.x needs Java 8. The later stacks need 17, because
# their Hadoop relies on the security manager's API, which Java 24 disabled.
java_bin() {
  local variable=JAVA$1_HOME debian=("/usr/lib/jvm/java-$1-openjdk-"*) home=$cache/jdk$1
  [[ ! -x ${debian[0]:-}/bin/javac ]] || home=${debian[0]}
  home=${!variable:-$home}
  if [[ ! -x $home/bin/javac ]]; then
    if [[ ${!variable:-} ]] || ! command -v micromamba >/dev/null; then
      echo "lab: this needs Java $1. Set $variable to such a JDK, or unset it and install micromamba, which fetches one." >&2
      exit 69
    fi
    micromamba create -q -y -p "$home" -c conda-forge "openjdk=$1" >&2 || exit
  fi
  echo "$home/bin"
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
