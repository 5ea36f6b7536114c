// SPDX-License-Identifier: MIT
/* Other drivers that have the DPU, as sysfs shows them to any user. */
#include <endian.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/check/check.h"
#include "tools/xclbin_format.h"
#include "tools/xrt_names.h"

#define DRIVERS "/sys/bus/platform/drivers"
#define MAX_LISTED 128
#define MAX_REG_CELLS (4 * ACCELQ_MAX_CORES)
#define RELEASE_ZOCL \
	"load a copy of the application made by 'accelq overlay --app', or reboot and let no program load the xclbin that contains the DPU"

/* The IP_LAYOUT of zocl's xclbin. */
struct listing {
	uint32_t count;
	struct xclbin_block units[MAX_LISTED];
};

/* Returns how many bytes the first file that matches gave. */
static size_t read_match(const char *pattern, void *data, size_t size)
{
	FILE *file = NULL;
	glob_t found;

	if (!glob(pattern, 0, NULL, &found))
		file = fopen(found.gl_pathv[0], "rbe");
	globfree(&found);
	if (!file)
		return 0;
	size = fread(data, 1, size, file);
	fclose(file);
	return size;
}

/* Leaves only DPU cores in it. */
static void read_listing(struct listing *listing)
{
	size_t size = read_match(DRIVERS "/zocl-drm/*/ip_layout", listing, sizeof(*listing));

	listing->count = 0;
	for (struct xclbin_block *u = listing->units; (char *)(u + 1) <= (char *)listing + size;
	     u++) {
		u->name[sizeof(u->name) - 1] = '\0';
		if (names_a_dpu(u->name))
			listing->units[listing->count++] = *u;
	}
}

static const char *complaint(const struct xclbin_block *unit)
{
	return clean(text("zocl lists %s at %#" PRIx64 ", so XRT has the DPU; " RELEASE_ZOCL,
			  unit->name, unit->address));
}

void blame_rivals(const char *device)
{
	struct listing listing;
	glob_t bound;

	/* Of a driver's entries, only a device has a link back to it. */
	if (!glob(DRIVERS "/xlnx-dpu/*/driver", 0, NULL, &bound)) {
		const char *name = bound.gl_pathv[0] + strlen(DRIVERS "/xlnx-dpu/");

		name = text("%.*s", (int)strcspn(name, "/"), name);
		fail(EXIT_FAILURE,
		     "%s does not exist: AMD's xlnx_dpu driver has the DPU; write %s to " DRIVERS
		     "/xlnx-dpu/unbind, then to " DRIVERS
		     "/accelq/bind, or boot with initcall_blacklist=xlnx_dpu_drv_init",
		     device, name);
	}
	globfree(&bound);
	read_listing(&listing);
	if (listing.count)
		fail(EXIT_FAILURE, "%s does not exist: %s", device, complaint(listing.units));
}

/* By address, as a design may leave some of its cores to XRT. */
void check_zocl(struct rig *rig, unsigned int cores, const char *device)
{
	uint32_t reg[MAX_REG_CELLS];
	size_t size = read_match(
		text("/sys/class/misc/accelq%u/device/of_node/reg", device_number(device)), reg,
		sizeof(reg));
	size_t stride = size / sizeof(*reg) / rig->device.num_cores;
	struct listing listing;

	read_listing(&listing);
	rig->status = 0;
	for (rig->core = 0; stride && rig->core < rig->device.num_cores; rig->core++) {
		const uint32_t *cells = &reg[rig->core * stride];
		uint64_t address = be32toh(cells[0]);

		if (stride > 2)
			address = address << 32 | be32toh(cells[1]);
		for (unsigned int i = 0; i < listing.count; i++)
			if (cores >> rig->core & 1 && listing.units[i].address == address)
				report(rig, "zocl", VERDICT_FAIL, NULL,
				       complaint(&listing.units[i]));
	}
}
