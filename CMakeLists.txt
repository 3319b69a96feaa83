cmake_minimum_required(VERSION 3.18)
project(umtbench LANGUAGES CXX)

add_subdirectory(systems/umtkit/native)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_subdirectory(harness/umtbench/runtimes/local/tracing/libc)
endif()

# A wheel carries the suites, templates and systems; an editable install reads them from the checkout.
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY suites reports systems DESTINATION umtbench/bundled
          PATTERN __pycache__ EXCLUDE REGEX "/(systems/umtkit|reports/leaderboard)$" EXCLUDE)
endif()
