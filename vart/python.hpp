// SPDX-License-Identifier: MIT
#ifndef VART_PYTHON_HPP
#define VART_PYTHON_HPP

namespace accelq
{

// If the caller is a Python program that has imported AMD's binding, runs arrays.py in it, once.
void guard_python_arrays();

} // namespace accelq

#endif
