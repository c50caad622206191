google_benchmark = dependency('benchmark', required: false, disabler: true)
foreach name : ['operators', 'ops', 'overheads', 'workloads']
  executable(name, name + '.cc', dependencies: [feedmill_dep, google_benchmark], override_options: ['unity=off'])
endforeach
