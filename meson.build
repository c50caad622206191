project(
  'feedmill',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.4',
  default_options: [
    'cpp_std=c++23',
    'warning_level=2',
    'debug=false',
    'optimization=2',
    'b_ndebug=true',
    # Reading headers is most of what a source costs, so several are compiled as one.
    'unity=on',
    'unity_size=14',
  ],
)

cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<16')
  error('Feedmill needs GCC 16, and this is', cpp.version() + '. CXX names another compiler.')
endif

# Fused multiply-adds would make results depend on the CPU.
add_project_arguments('-ffp-contract=off', language: 'cpp')

# g++ reports these falsely, inside std::optional and Boost's small_vector.
add_project_arguments(
  cpp.get_supported_arguments(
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
