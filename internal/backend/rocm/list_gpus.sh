PATH=${ROCM_PATH:-/opt/rocm}/bin:${PATH-} rocminfo 2>/dev/null | PATH=${PATH:+$PATH:}/usr/bin:/bin awk '
    $1 == "Name:" && $2 ~ /^gfx/ { gfx = $2; sub(/:.*/, "", gfx) }
    $1 == "Compute" && $2 == "Unit:" && gfx != "" { print gfx "/" $3 + 0; gfx = "" }'
