# shellcheck shell=bash
# Made-up machines for hwloc, with the models' GPUs in them. Sourced after common.sh.

if [[ $(taskset -c 0,1 nproc) != 2 ]]; then
  echo "skipped: this needs processors 0 and 1"
  exit 77
fi
first_bus=$((0x3b))
[[ $VENDOR == cuda ]] || first_bus=$((0xc0))

# sets PROCESSOR_MASK [NODE_MASK]
sets() {
  printf 'cpuset="%#x" complete_cpuset="%#x" nodeset="%#x" complete_nodeset="%#x"' \
    "$1" "$1" "${2-$1}" "${2-$1}"
}

# domain TYPE PROCESSOR NODE GPU: an object that holds one of each.
domain() {
  local bus own
  printf -v bus %02x $((first_bus + $4))
  own=$(sets $((1 << $2)) $((1 << $3)))
  cat <<END
<object type="$1" os_index="$2" $own>
  <object type="NUMANode" os_index="$3" $own local_memory="1073741824"/>
  <object type="PU" os_index="$2" $own/>
  <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[$bus-$bus]">
    <object type="PCIDev" pci_busid="0000:$bus:00.0" pci_type="0302 [0000:0000] [0000:0000] 00"/>
  </object>
</object>
END
}

# use_machine MASK ALLOWED_MASK: its objects are on standard input.
use_machine() {
  export HWLOC_XMLFILE=$PWD/machine.xml
  cat >"$HWLOC_XMLFILE" <<END
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" $(sets "$1") allowed_cpuset="$2" allowed_nodeset="$2">
$(cat)
</object>
</topology>
END
}
