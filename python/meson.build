python = import('python').find_installation(pure: false)

# Both packages ship headers, and nanobind its source, without pkg-config files.
located = run_command(
  python,
  '-c', 'import nanobind, numpy; print(nanobind.source_dir(), numpy.get_include(), sep="\\n")',
  check: true,
).stdout().strip().split('\n')
nanobind_root = located[0] / '..'
binding_args = ['-fno-strict-aliasing']
foreach folder : [nanobind_root / 'include', nanobind_root / 'ext/robin_map/include', located[1]]
  binding_args += '-isystem' + folder
endforeach

nanobind = static_library(
  'nanobind',
  located[0] / 'nb_combined.cpp',
  cpp_args: binding_args + ['-w', '-DNB_COMPACT_ASSERTIONS'],
  dependencies: python.dependency(),
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

extension = python.extension_module(
  '_core',
  files(
    'bindings/arrays.cc',
    'bindings/arrow.cc',
    'bindings/composite.cc',
    'bindings/datasets.cc',
    'bindings/elements.cc',
    'bindings/expressions.cc',
    'bindings/features.cc',
    'bindings/files.cc',
    'bindings/from_numpy.cc',
    'bindings/integers.cc',
    'bindings/interpreter.cc',
    'bindings/iterator.cc',
    'bindings/module.cc',
    'bindings/op_function.cc',
    'bindings/ops.cc',
    'bindings/remote.cc',
    'bindings/to_numpy.cc',
    'bindings/transforms.cc',
    'bindings/user_code.cc',
  ),
  cpp_args: binding_args,
  dependencies: feedmill_dep,
  link_args: own_runtime + '-Wl,-Bsymbolic',
  link_with: nanobind,
  install: true,
  install_rpath: '$ORIGIN',
  subdir: 'feedmill',
)

alias_target('python-module', extension)

install_subdir(
  'feedmill',
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['__pycache__'],
)
