#!/bin/sh
# cc, except that a baked kernel of some tile widths is swapped for a faulty one.
case "$*" in *baked.c*) ;; *) exec cc "$@" ;; esac
for arg; do
    shift
    case $arg in
    */baked.c) set -- "$@" -I"$(dirname "$arg")" "$(dirname "$0")/faulty.c" ;;
    *) set -- "$@" "$arg" ;;
    esac
done
exec cc "$@"
