cmake_minimum_required(VERSION 3.20)
project(exactgbm LANGUAGES CXX)
include(cmake/compiler.cmake)

option(EXACTGBM_PYTHON "Build the Python extension modules" ON)
option(EXACTGBM_TESTS "Build the C++ tests" OFF)
option(EXACTGBM_WERROR "Treat compiler warnings as errors" OFF)
option(EXACTGBM_UNITY "Compile each folder of the core as one file, which is much quicker" OFF)
set(EXACTGBM_KERNEL_OPTIONS "" CACHE STRING "More compiler options for the *_kernels.cpp files")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(exactgbm_options INTERFACE)
target_include_directories(exactgbm_options INTERFACE csrc)
# A fused multiply-add rounds differently, so the bits would depend on the processor.
target_gcc_options(exactgbm_options INTERFACE
  -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow)
if(EXACTGBM_WERROR)
  target_gcc_options(exactgbm_options INTERFACE -Werror)
endif()
if(MSVC)
  target_compile_options(exactgbm_options INTERFACE /EHsc)
  target_compile_definitions(exactgbm_options INTERFACE _CRT_SECURE_NO_WARNINGS)
  target_link_libraries(exactgbm_options INTERFACE synchronization)
elseif(WIN32)
  target_link_libraries(exactgbm_options INTERFACE api-ms-win-core-synch-l1-2-0)
  # There GCC does not align the stack for AVX.
  target_compile_options(exactgbm_options INTERFACE
    $<$<CXX_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS csrc/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "csrc/bindings/")
set(kernel_sources ${core_sources})
list(FILTER kernel_sources INCLUDE REGEX "_kernels\\.cpp$")
list(FILTER core_sources EXCLUDE REGEX "_kernels\\.cpp$")

find_package(Threads REQUIRED)
add_library(exactgbm_core STATIC ${core_sources})
target_link_libraries(exactgbm_core PUBLIC exactgbm_options Threads::Threads)
set_target_properties(exactgbm_core PROPERTIES UNITY_BUILD ${EXACTGBM_UNITY} UNITY_BUILD_MODE GROUP)
# GCC takes the sources that such a file includes for headers.
target_compile_options(exactgbm_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
foreach(source ${core_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# Compiles every *_kernels.cpp into the namespace `target`; see csrc/runtime/simd.h.
function(add_kernels target)
  add_library(kernels_${target} OBJECT ${kernel_sources})
  target_link_libraries(kernels_${target} PRIVATE exactgbm_options)
  target_compile_definitions(kernels_${target} PRIVATE EXACTGBM_TARGET=${target})
  target_gcc_options(kernels_${target} PRIVATE ${ARGN} ${EXACTGBM_KERNEL_OPTIONS})
  target_sources(exactgbm_core PRIVATE $<TARGET_OBJECTS:kernels_${target}>)
endfunction()

add_kernels(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" EXACTGBM_X86)
if(EXACTGBM_X86)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  add_kernels(avx2 ${avx2_flags})
  add_kernels(avx512 ${avx2_flags}
    -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()

if(EXACTGBM_PYTHON)
  add_subdirectory(csrc/bindings)
endif()

if(EXACTGBM_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
