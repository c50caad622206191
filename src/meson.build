# TensorFlow shows its own versions of these to every module that Python loads after it. RE2
# is another, but Debian's archive of it cannot go into a module.
hidden = get_option('python') ? ['farmhash', 'libzstd', 'openssl'] : []

found = {}
missing = []
foreach name, package : {
  'fmt': 'libfmt-dev',
  'libhwy': 'libhwy-dev',
  'libhwy-contrib': 'libhwy-dev',
  'libisal': 'libisal-dev',
  'libutf8proc': 'libutf8proc-dev',
  'libzstd': 'libzstd-dev',
  'openssl': 'libssl-dev',
  're2': 'libre2-dev',
  'simdjson': 'libsimdjson-dev',
  'tbb': 'libtbb-dev',
}
  found += {name: dependency(name, method: 'pkg-config', required: false, static: name in hidden)}
  missing += found[name].found() or package in missing ? [] : package
endforeach
foreach header, package : {
  'boost/url/url.hpp': 'libboost1.81-dev',
  'dlpack/dlpack.h': 'libdlpack-dev',
  'farmhash.h': 'libfarmhash-dev',
  'fast_float/fast_float.h': 'libfast-float-dev',
  'highwayhash/sip_hash.h': 'libhighwayhash-dev',
  'protozero/version.hpp': 'libprotozero-dev',
}
  missing += cpp.has_header(header) ? [] : package
endforeach
if missing.length() > 0
  error('Libraries are missing. On Debian 12, run: sudo apt-get install pkg-config', ' '.join(missing))
endif

public_dependencies = [found['fmt'], dependency('threads')]
private_dependencies = [cpp.find_library('farmhash', static: 'farmhash' in hidden)]
foreach name, library : found
  private_dependencies += name == 'fmt' ? [] : library
endforeach

# Python may have loaded the system's libstdc++ already, which can be older than the compiler's.
own_runtime = ['-static-libstdc++', '-Wl,--exclude-libs,ALL']

pattern_source = 'feedmill/ops/strings/pattern.cc'
pattern_library = []
own_pattern = []
if get_option('python')
  pattern_library = shared_library(
    'feedmill_pattern',
    pattern_source,
    dependencies: found['re2'],
    link_args: own_runtime,
    install: true,
    install_dir: import('python').find_installation(pure: false).get_install_dir() / 'feedmill',
  )
else
  own_pattern = [pattern_source]
endif

library_options = {
  # Unless asked, g++ at -O2 vectorizes only loops whose length it knows.
  'cpp_args': ['-ftree-vectorize', '-fno-math-errno', '-fno-trapping-math']
  + ('address' in get_option('b_sanitize') ? ['-DFEEDMILL_SANITIZES_ADDRESSES'] : []),
  'dependencies': public_dependencies + private_dependencies,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}

# Each folder lists its sources, which are compiled in groups, and its vector_sources, which include
# themselves once for each CPU and so are compiled alone.
parts = []
not_headers = [pattern_source.replace('feedmill/', '')]
foreach folder : ['ops', 'serialization', 'transforms', 'sources', 'engine', 'io', 'tensor', 'runtime']
  vector_sources = []
  subdir('feedmill' / folder)
  not_headers += folder / 'meson.build'
  foreach unity, names : {'on': sources, 'off': vector_sources}
    paths = []
    foreach name : names
      paths += 'feedmill' / folder / name
      not_headers += folder / name
    endforeach
    if paths.length() > 0
      parts += static_library(
        unity == 'on' ? folder : folder + '_vectors',
        paths,
        kwargs: library_options,
        override_options: unity == 'on' ? [] : ['unity=off'],
      )
    endif
  endforeach
endforeach

feedmill_library = static_library(
  'feedmill',
  own_pattern,
  kwargs: library_options,
  link_whole: parts,
  install: not get_option('python'),
)

feedmill_dep = declare_dependency(
  # Nothing refers to the files that define ops by symbol.
  link_whole: feedmill_library,
  link_with: pattern_library,
  include_directories: '.',
  dependencies: public_dependencies,
)
meson.override_dependency('feedmill', feedmill_dep)

if not get_option('python')
  install_subdir('feedmill', install_dir: get_option('includedir'), exclude_files: not_headers)
  archive = '${prefix}' / get_option('libdir') / 'libfeedmill.a'
  import('pkgconfig').generate(
    name: 'feedmill',
    description: 'A streaming dataset engine for sparse, ragged and variable-length training data',
    libraries: [
      f'-Wl,--whole-archive,@archive@,--no-whole-archive',
      public_dependencies,
      private_dependencies,
    ],
  )
  install_data('feedmill-config.cmake', install_dir: get_option('libdir') / 'cmake/feedmill')
endif
