test(
  'feedmill_tests',
  executable(
    'feedmill_tests',
    'engine/iterator_test.cc',
    'engine/own_operator_test.cc',
    'engine/stress_test.cc',
    'ops/ops_test.cc',
    'runtime/buffer_pool_test.cc',
    'runtime/host_limits_test.cc',
    'runtime/planted_test.cc',
    'runtime/window_test.cc',
    'serialization/sparse_tensors_map_test.cc',
    'sources/files_test.cc',
    'tensor/values_test.cc',
    'transforms/operators_test.cc',
    dependencies: [
      feedmill_dep,
      dependency('gmock', main: true),
      dependency('libhwy'),
    ],
  ),
)

# It needs clang and the flags that `./dev fuzz` gives.
executable(
  'fuzzer',
  'fuzz/harness.cc',
  'fuzz/messages.cc',
  'fuzz/mutator.cc',
  'fuzz/ops.cc',
  'fuzz/record_files.cc',
  'fuzz/stored.cc',
  dependencies: [feedmill_dep, dependency('libzstd')],
  build_by_default: false,
  link_args: '-fsanitize=fuzzer',
)
