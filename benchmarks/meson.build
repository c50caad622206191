executable('workloads', 'workloads.cc', dependencies: feedmill_dep)
google_benchmark = dependency('benchmark', required: false, disabler: true)
executable('overheads', 'overheads.cc', dependencies: [feedmill_dep, google_benchmark])
