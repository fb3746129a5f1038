# A build for another processor compiles GoogleTest too. FETCHCONTENT_SOURCE_DIR_GOOGLETEST names a
# copy of its sources, which saves the download.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(GTest QUIET)
endif()
if(NOT GTest_FOUND)
  include(FetchContent)
  FetchContent_Declare(googletest
    GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.15.2 GIT_SHALLOW ON)
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF CACHE BOOL "")
  FetchContent_MakeAvailable(googletest)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(core_tests ${test_sources})
target_include_directories(core_tests PRIVATE .)
target_link_libraries(core_tests PRIVATE exactgbm_core GTest::gtest_main)
target_gcc_options(core_tests PRIVATE -O1)
# Most of the time goes into GoogleTest's headers, which files that are compiled together share.
set_target_properties(core_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)

include(GoogleTest)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
