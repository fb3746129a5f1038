# Zig's linker makes no bundles for macOS. Python loads a dynamic library just as well.
if(APPLE)
  set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS -shared)
endif()
