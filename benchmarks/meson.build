executable('workloads', 'workloads.cc', dependencies: feedmill_dep)
