execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# From Python 3.12 on, one binary serves every later version.
nanobind_add_module(pixkern_python STABLE_ABI NB_DOMAIN pixkern NB_SUPPRESS_WARNINGS NOMINSIZE
  binding/arguments.cpp binding/arrays.cpp binding/call.cpp binding/files.cpp binding/framework.cpp
  binding/layout.cpp binding/module.cpp binding/operations.cpp binding/options.cpp
  binding/jpeg.cpp binding/pairs.cpp binding/search.cpp binding/templates.cpp)
get_target_property(nanobind_library pixkern_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -Wno-shadow)
target_link_libraries(pixkern_python PRIVATE pixkern fmt::fmt)
target_compile_definitions(pixkern_python PRIVATE PIXKERN_VERSION="${PROJECT_VERSION}")
set(package ${CMAKE_CURRENT_BINARY_DIR}/pixkern)
set_target_properties(pixkern_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

if(SKBUILD)
  install(TARGETS pixkern pixkern_python LIBRARY DESTINATION pixkern)
else()
  # The build folder holds a package that can be imported in place.
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pixkern/*.py* pixkern/py.typed)
  foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
  endforeach()
endif()
