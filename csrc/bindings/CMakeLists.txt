find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE exactgbm_core)
# The bindings hold no hot loop, and compile much faster at a lower level.
target_compile_options(_core PRIVATE -O1)
install(TARGETS _core DESTINATION exactgbm)

# The Cython modules reach the core through row_entry.h alone. `path` has no extension.
function(add_cython_module path)
  get_filename_component(name ${path} NAME)
  get_filename_component(package ${path} DIRECTORY)
  string(REPLACE "/" "." module ${path})
  set(source ${PROJECT_SOURCE_DIR}/python/${path}.pyx)
  file(GLOB declarations ${PROJECT_SOURCE_DIR}/python/${path}.pxd)
  add_custom_command(OUTPUT ${name}.cpp
    COMMAND Python::Interpreter -m cython --cplus --module-name ${module} ${source} -o ${name}.cpp
    DEPENDS ${source} ${declarations} VERBATIM)
  Python_add_library(${name} MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/csrc)
  install(TARGETS ${name} DESTINATION ${package})
endfunction()

add_cython_module(exactgbm/_model/row)
add_cython_module(exactgbm/cython_api)
