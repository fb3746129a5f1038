# Which compilers can build the core, and how each takes GCC's options.

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR
    "exactgbm needs Clang, since Microsoft's compiler lacks the vector types of its kernels. "
    "In the Visual Studio Installer, add the component \"C++ Clang tools for Windows\". Then run:\n"
    "  python -m pip install . -Ccmake.args=-TClangCL\n")
endif()

# Like target_compile_options. clang-cl takes GCC's options only after a prefix.
function(target_gcc_options target scope)
  set(options ${ARGN})
  if(MSVC)
    list(TRANSFORM options PREPEND "/clang:")
  endif()
  target_compile_options(${target} ${scope} ${options})
endfunction()
