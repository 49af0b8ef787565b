# shellcheck shell=bash
# Reads isas.txt, for scripts that run in the repository's root.

isas() {
  awk '!/^#/ { print $1 }' scripts/support/isas.txt
}

isas_above_baseline() {
  isas | grep -vx baseline
}

# Prints nothing for an unknown name.
machine_of() {
  awk -v isa="$1" '!/^#/ && $1 == isa { print $2 }' scripts/support/isas.txt
}

# Prints the feature avx512 if this CPU might run those kernels, for a build that no emulator will run.
avx512_if_native() {
  if [ ! -r /proc/cpuinfo ] || grep -qw avx512f /proc/cpuinfo; then echo avx512; fi
}
