// SPDX-License-Identifier: MIT
#ifndef VART_ATTR_HPP
#define VART_ATTR_HPP

#include <xir/graph/graph.hpp>

#include "error.hpp"

namespace accelq
{

// A copy of an attribute, which is empty if that is missing. XIR's typed getter would copy the
// weights twice.
template <typename T> class Attr
{
public:
	template <typename Owner>
	Attr(const Owner *owner, const char *key)
	    : value(owner->has_attr(key) ? owner->get_attr(key) : xir::any(T()))
	{
		if (!xir::stdx::any_cast<T>(&value))
			refuse("damaged xmodel: '" + owner->get_name() + "' has a " + key +
			       " of the wrong type");
	}

	const T &operator*() const
	{
		return *xir::stdx::any_cast<T>(&value);
	}

	const T *operator->() const
	{
		return &**this;
	}

private:
	const xir::any value;
};

} // namespace accelq

#endif
