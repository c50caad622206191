project(
  'feedmill',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.3',
  default_options: [
    'cpp_std=c++20',
    'warning_level=2',
    'debug=false',
    'optimization=2',
    'b_ndebug=true',
  ],
)

# Fused multiply-adds would make results depend on the CPU.
add_project_arguments('-ffp-contract=off', language: 'cpp')

# g++ 12 reports these falsely, inside std::optional and Boost's small_vector.
add_project_arguments(
  meson.get_compiler('cpp').get_supported_arguments(
    '-Wno-maybe-uninitialized',
    '-Wno-stringop-overread',
  ),
  language: 'cpp',
)

subdir('src')
if get_option('python')
  subdir('python')
endif
if get_option('examples')
  subdir('examples')
  subdir('benchmarks')
endif
if get_option('tests')
  subdir('tests')
endif
