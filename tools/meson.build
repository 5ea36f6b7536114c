# SPDX-License-Identifier: MIT
# The tests use all of the command, so with them only what is disabled is left out.
needs = {'command': ['jansson'], 'curses': ['ncursesw'], 'ini': ['inih'],
         'tracefs': ['libtracefs', 'libtraceevent']}
feature_sources = {'command': [], 'curses': 'top/screen.c', 'ini': 'workload/ini.c',
                   'tracefs': ['trace/perfetto.c', 'trace/record.c', 'trace/summary.c',
                               'trace/svg.c', 'trace/timeline.c', 'trace/trace.c']}
command_sources = files('accelq.c', 'cli.c', 'options.c', 'estimate.c', 'session.c', 'sysfs.c', 'info.c',
                        'usage.c', '../common/admission.c',
                        'perf/arrivals.c', 'perf/perf.c', 'perf/report.c', 'perf/worker.c',
                        'plan/admit.c', 'plan/advice.c', 'plan/plan.c', 'plan/streams.c',
                        'top/json.c', 'top/prometheus.c', 'top/table.c', 'top/top.c',
                        'workload/stages.c', 'workload/workload.c')
command_deps = [accelq_dep, isa_dep, protobuf_dep, m_dep, dependency('threads')]
command_args = ['-DVERSION="@0@"'.format(meson.project_version())]
have = {}

foreach feature, packages : needs
  deps = []
  tested = get_option('tests') and not get_option(feature).disabled()
  foreach package : packages
    deps += dependency(package, required: tested ? true : get_option(feature),
                       include_type: 'system')
  endforeach
  if feature == 'command'
    # By name, as libmagic has no .pc file in older releases.
    deps += cc.find_library('magic', has_headers: 'magic.h',
                            required: tested ? true : get_option(feature))
  endif
  found = true
  foreach dep : deps
    found = found and dep.found()
  endforeach
  if found
    command_deps += deps
    command_sources += files(feature_sources[feature])
  endif
  if found and feature == 'ini' and cc.has_header_symbol('ini.h', 'ini_max_line', dependencies: deps)
    command_args += '-DHAVE_INI_VARIABLES'
  endif
  command_args += '-DHAVE_@0@=@1@'.format(feature.to_upper(), found.to_int())
  have += {feature: found}
endforeach

subdir('check')
subdir('infer')
subdir('overlay')
subdir('run')

if have['command']
  foreach name : ['', '-check', '-infer', '-info', '-overlay', '-perf', '-plan', '-run', '-switch',
                  '-top', '-trace']
    install_man('man/accelq@0@.1'.format(name))
  endforeach

  executable('accelq', command_sources,
             custom_target('perfetto.pb-c', input: 'trace/perfetto.proto',
                           output: ['perfetto.pb-c.c', 'perfetto.pb-c.h'],
                           command: [find_program('protoc-c'), '--c_out=@OUTDIR@', '@INPUT@',
                                     '--proto_path=@CURRENT_SOURCE_DIR@/trace']),
             c_args: command_args,
             dependencies: command_deps,
             install: true)
  install_data('completion.bash', rename: 'accelq',
               install_dir: get_option('datadir') / 'bash-completion/completions')
endif

subdir('examples')
