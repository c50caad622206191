sources = [
  'buffer.cc',
  'buffer_pool.cc',
  'error.cc',
  'executor.cc',
  'fork_safe_mutex.cc',
  'host_limits.cc',
  'limits.cc',
  'meter.cc',
  'pages.cc',
  'parallel.cc',
  'process.cc',
  'thread_pool.cc',
  'vector_targets.cc',
  'window.cc',
]

vector_sources = ['streaming.cc']
