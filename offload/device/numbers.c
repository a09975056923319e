#include "device/numbers.h"

struct device *numbered_devices[MOST_DEVICES];
atomic_int numbered_device_count;
