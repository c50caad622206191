example_programs = {}
foreach name : ['handle_store', 'padded_batches', 'saved_expression', 'serialized_batches', 'wordnet']
  example_programs += {name: executable(name, name + '.cc', dependencies: feedmill_dep)}
endforeach

if get_option('python')
  alias_target('demo', example_programs['wordnet'], extension)
endif
