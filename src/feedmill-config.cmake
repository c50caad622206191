# find_package(feedmill) gives the target feedmill::feedmill, from the pkg-config file beside this.
cmake_policy(VERSION 4.4)
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

if(NOT TARGET feedmill::feedmill)
  pkg_check_modules(feedmill REQUIRED IMPORTED_TARGET GLOBAL
                    "${CMAKE_CURRENT_LIST_DIR}/../../pkgconfig/feedmill.pc")
  add_library(feedmill::feedmill INTERFACE IMPORTED GLOBAL)
  target_link_libraries(feedmill::feedmill INTERFACE PkgConfig::feedmill)
  target_compile_features(feedmill::feedmill INTERFACE cxx_std_23)
endif()
