# In a build for another platform, the interpreter that runs Cython is not the headers' own.
if(CMAKE_CROSSCOMPILING)
  set(cython ${Python_EXECUTABLE} -m cython)
  find_package(Python 3.11 REQUIRED COMPONENTS Development.Module)
else()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  set(cython ${Python_EXECUTABLE} -m cython)
endif()
if(SKBUILD_SOABI)
  set(Python_SOABI ${SKBUILD_SOABI})
endif()
if(WIN32 AND NOT MSVC)
  add_compile_definitions(MS_WIN64)  # Python's headers define it only for Microsoft's compiler
endif()
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(_core MODULE WITH_SOABI ${binding_sources})
target_link_libraries(_core PRIVATE exactgbm_core pybind11::headers)
# The bindings hold no hot loop. They compile much faster at a lower level, and as one file.
target_gcc_options(_core PRIVATE -O1)
set_target_properties(_core PROPERTIES UNITY_BUILD ${EXACTGBM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS _core DESTINATION exactgbm)

# The Cython modules reach the core through row_entry.h alone. `path` has no extension.
function(add_cython_module path)
  get_filename_component(name ${path} NAME)
  get_filename_component(package ${path} DIRECTORY)
  string(REPLACE "/" "." module ${path})
  set(source ${PROJECT_SOURCE_DIR}/python/${path}.pyx)
  file(GLOB declarations ${PROJECT_SOURCE_DIR}/python/${path}.pxd)
  add_custom_command(OUTPUT ${name}.cpp
    COMMAND ${cython} --cplus --module-name ${module} ${source} -o ${name}.cpp
    DEPENDS ${source} ${declarations} VERBATIM)
  Python_add_library(${name} MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/csrc)
  install(TARGETS ${name} DESTINATION ${package})
endfunction()

add_cython_module(exactgbm/_model/row)
add_cython_module(exactgbm/cython_api)
