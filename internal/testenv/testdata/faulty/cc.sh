# A C compiler that puts fault.h into a library's table.
for argument; do
  case $argument in
  */table.c) exec cc -include "$(dirname "$0")/fault.h" -I"$(dirname "$argument")" "$@" ;;
  esac
done
exec cc "$@"
