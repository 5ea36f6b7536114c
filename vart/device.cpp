// SPDX-License-Identifier: MIT
#include "device.hpp"

#include <chrono>
#include <thread>

#include "error.hpp"

namespace accelq
{
namespace
{

// It is long enough for a design to be unloaded and loaded again.
constexpr std::chrono::seconds PATIENCE(10);
constexpr std::chrono::milliseconds PAUSE(20);

// Runs are synchronous, and for those the ioctl is the faster door.
std::shared_ptr<accelq_device> try_to_open()
{
	accelq_device_options options = {};
	accelq_device *opened;

	options.door = ACCELQ_DOOR_IOCTL;
	if (accelq_open(&options, &opened))
		return nullptr;
	return { opened, accelq_close };
}

bool has_core(unsigned int cores)
{
	const std::shared_ptr<accelq_device> device = try_to_open();
	struct accelq_device_info info;

	return device && !accelq_device_info(device.get(), &info) &&
	       (info.online_cores & (cores ?: ~0U));
}

} // namespace

std::shared_ptr<accelq_device> open_device(Process &process)
{
	std::shared_ptr<accelq_device> device = process.device.lock();
	struct accelq_device_info info;

	// The design may have been unloaded and loaded again, while an old runner lives on.
	if (device && !accelq_device_info(device.get(), &info))
		return device;

	device = try_to_open();
	if (!device)
		refuse(accelq_error());
	process.device = device;
	process.models.clear();
	return device;
}

bool await_core(unsigned int cores)
{
	const auto end = std::chrono::steady_clock::now() + PATIENCE;

	while (!has_core(cores)) {
		if (std::chrono::steady_clock::now() > end)
			return false;
		std::this_thread::sleep_for(PAUSE);
	}
	return true;
}

} // namespace accelq
