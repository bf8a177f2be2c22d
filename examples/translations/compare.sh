#!/bin/sh
# Holds tempting translations to GLSL, and careful ones, against the instructions that they stand for:
#     examples/translations/compare.sh build/assay [VULKAN_DEVICE]
# What a tempting one gives may depend on the driver. It exits with 1 if a careful one differs.
assay=$1
device=${2:-vulkan}
here=$(dirname "$0")
status=0

# against LABEL GLSL, with the instruction and its inputs in $instruction and $inputs
against() {
    # shellcheck disable=SC2086
    report=$("$assay" diff "$instruction" "$2" --isa-b glsl -d model --device-b "$device" --nan any -q $inputs)
    verdict=$?
    printf '  %-28s %s\n' "$1" "$(echo "$report" | head -n 1)"
    return $verdict
}
tempting() { against "$1" "$operands d = $1;"; }
careful() { against "$1" "@$here/$1" || status=1; }
start() {
    instruction=$1 operands=$2 inputs=$3
    echo "$instruction"
}

start 'shl.b32 d, a, b' 'in uint a, b; out uint d;' --edges
tempting 'a << (b & 31u)'
careful shift.glsl

start 'v_cvt_pkrtz_f16_f32 v10, v4, v5' 'in float a, b; out uint d;' '--random 1e5'
tempting 'packHalf2x16(vec2(a, b))'
careful half_pack.glsl

for extreme in min max; do
    start "$extreme.f32 d, a, b" 'in float a, b; out float d;' --edges
    tempting "$extreme(a, b)"
    careful $extreme.glsl
done

start 'fma.rn.f32 d, a, b, c' 'in float a, b, c; out float d;' '--random 1e5 --range a=1:2 --range b=1:2 --range c=-4:-1e-30'
tempting 'a * b + c'
tempting 'fma(a, b, c)'
careful fma.glsl

exit $status
