/* LLVM's plugin refuses a driver that lacks these, though only its record-and-replay calls them. */
#include "model.h"

UNMODELLED(cuMemAddressFree)
UNMODELLED(cuMemAddressReserve)
UNMODELLED(cuMemCreate)
UNMODELLED(cuMemGetAllocationGranularity)
UNMODELLED(cuMemMap)
UNMODELLED(cuMemRelease)
UNMODELLED(cuMemSetAccess)
UNMODELLED(cuMemUnmap)
