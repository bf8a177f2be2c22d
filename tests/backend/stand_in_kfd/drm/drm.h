#pragma once

// linux/kfd_ioctl.h includes this, which Debian does not ship, and needs only these types of it.
#include <linux/types.h>
