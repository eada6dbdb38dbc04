#!/bin/sh
# Builds the tree that every function runs from. The Dockerfile only calls this.
#   install.sh packages TARGET    the pinned libraries: slow, and seldom changed
#   install.sh code TARGET        lvpipe, its handlers and its models: a second or two
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
target=$2
python=${PYTHON:-python3}
unset PYTHONPYCACHEPREFIX

case $1 in
  packages)
    "$python" -m pip install --quiet --no-cache-dir --no-compile --no-deps --only-binary :all: \
      --target "$target" --requirement "$root/infra/requirements.txt"
    rm -rf "$target"/*/tests "$target"/*/*/tests "$target"/pyarrow/include
    set -- "$target"
    ;;
  code)
    mkdir -p "$target"
    set -- "$target/lvpipe" "$target/handlers"
    rm -rf "$@" "$target/models"
    cp -R "$root/lvpipe" "$root/handlers" "$root/models" "$target"
    rm -rf "$target/lvpipe/cli" "$target/lvpipe/export" "$target/lvpipe/training" "$target/models/work"
    ;;
  *)
    echo "Usage: install.sh packages|code TARGET" >&2
    exit 2
    ;;
esac
# Lambda's file system is read-only, and its files' times are not the build's.
"$python" -m compileall -q -f -j 0 --invalidation-mode unchecked-hash "$@"
