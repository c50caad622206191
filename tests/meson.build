test(
  'feedmill_tests',
  executable(
    'feedmill_tests',
    'engine/iterator_test.cc',
    'engine/own_operator_test.cc',
    'ops/ops_test.cc',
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
