# SPDX-License-Identifier: MIT
# The tests run every example, so with them none is optional, and only then are they installed.
# The exception is gstreamer.c, which its own test builds.
stb_dep = dependency('stb', required: get_option('tests') and accelq_image_dep.found(),
                     include_type: 'system')

examples = {'minimal': [], 'mnist': [], 'outputs': []}
example_deps = [accelq_dep, m_dep]
if accelq_image_dep.found() and stb_dep.found()
  examples += {'camera': [], 'cascade': ['yolox.c'], 'detect': ['yolox.c']}
  example_deps += [accelq_image_dep, stb_dep]
endif

foreach name, sources : examples
  executable(name, name + '.c', sources,
             dependencies: example_deps,
             install: get_option('tests'),
             install_dir: get_option('libexecdir') / 'accelq')
endforeach
