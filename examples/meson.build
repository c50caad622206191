example_options = {'dependencies': feedmill_dep, 'override_options': ['unity=off']}
example_programs = {}
foreach name : ['handle_store', 'padded_batches', 'saved_expression', 'serialized_batches', 'wordnet']
  example_programs += {name: executable(name, name + '.cc', kwargs: example_options)}
endforeach

if get_option('python')
  alias_target('demo', example_programs['wordnet'], extension)
endif

torch = get_option('libtorch')
if torch != ''
  executable(
    'libtorch',
    'libtorch.cc',
    # After the system's headers, since LibTorch brings its own fmt and DLPack.
    cpp_args: ['-idirafter' + torch / 'include', '-idirafter' + torch / 'include/torch/csrc/api/include', '-O0'],
    link_args: ['-L' + torch / 'lib', '-ltorch_cpu', '-lc10'],
    build_rpath: torch / 'lib',
    build_by_default: false,
    kwargs: example_options,
  )
endif
