# Every program of a local job loads this library, so it must bring no other library with it.
add_library(_libc_tracer MODULE functions.cpp links.cpp trace.cpp)
set_target_properties(_libc_tracer PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
target_compile_features(_libc_tracer PRIVATE cxx_std_20)
target_compile_options(_libc_tracer PRIVATE -Wall -Wextra -fno-exceptions -fno-sanitize=all)
target_link_options(_libc_tracer PRIVATE LINKER:--as-needed -fno-sanitize=all)
target_link_libraries(_libc_tracer PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS _libc_tracer LIBRARY DESTINATION umtbench)
