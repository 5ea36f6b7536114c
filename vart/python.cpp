// SPDX-License-Identifier: MIT
// The runner itself brings in the check on Python's arrays. An import hook would be lost in a
// virtual environment, under "python3 -I", and wherever PYTHONPATH is replaced.
#include "python.hpp"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "error.hpp"

// These are the same in every Python 3. They are weak, so they are null in any other program.
#define PYTHON extern "C" __attribute__((weak))
struct PyObject;
PYTHON int Py_IsInitialized();
PYTHON int PyGILState_Check();
PYTHON PyObject *PyImport_GetModuleDict();
PYTHON PyObject *PyDict_GetItemString(PyObject *dict, const char *key);
PYTHON PyObject *PyDict_New();
PYTHON PyObject *PyRun_FileExFlags(FILE *file, const char *name, int start, PyObject *globals,
				   PyObject *locals, int close_it, void *flags);
PYTHON void PyErr_Print();
PYTHON void Py_DecRef(PyObject *object);

void accelq::guard_python_arrays()
{
	static const char path[] = VART_DIR "/arrays.py";
	const int py_file_input = 257;
	static std::atomic<bool> done;

	// The binding makes runners with the interpreter's lock held. Two threads may both get past
	// this, and then arrays are merely checked twice.
	if (done || !PyGILState_Check || !Py_IsInitialized() || !PyGILState_Check() ||
	    !PyDict_GetItemString(PyImport_GetModuleDict(), "vart"))
		return;

	FILE *file = fopen(path, "re");

	if (!file)
		refuse(std::string(path) + ": " + strerror(errno));

	PyObject *globals = PyDict_New();
	PyObject *result = globals ? PyRun_FileExFlags(file, path, py_file_input, globals, globals,
						       0, nullptr) :
				     nullptr;

	fclose(file);
	Py_DecRef(globals);
	if (!result) {
		PyErr_Print();
		refuse(std::string("Python could not run ") + path);
	}
	Py_DecRef(result);
	done = true;
}
