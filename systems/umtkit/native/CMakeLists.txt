# The extension module. The root's build includes this file, and the base image builds it alone.
cmake_minimum_required(VERSION 3.18)
project(umtkit LANGUAGES CXX)

find_package(Python 3.11 COMPONENTS Interpreter Development.Module REQUIRED)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.[ch]pp)
list(SORT sources)

# umtkit compares this hash with its sources on import, so that an outdated build cannot be used.
set(hashes "")
foreach(source IN LISTS sources)
  file(SHA256 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 source_hash "${hashes}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set_source_files_properties(bindings.cpp PROPERTIES COMPILE_DEFINITIONS UMTKIT_SOURCE_HASH="${source_hash}")

nanobind_add_module(_native NOMINSIZE ${sources})
target_compile_features(_native PRIVATE cxx_std_20)
target_compile_options(_native PRIVATE -Wall -Wextra -fopenmp-simd -fno-math-errno)
target_link_libraries(_native PRIVATE Threads::Threads)
install(TARGETS _native LIBRARY DESTINATION umtkit)
