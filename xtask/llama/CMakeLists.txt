# The parts of llama.cpp that `cargo xtask operators` and `smollm` run, and no more, since it builds slowly.
cmake_minimum_required(VERSION 3.19)
project(client C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(BUILD_SHARED_LIBS ON)
set(GGML_VULKAN ON)
add_subdirectory(${LLAMA} llama.cpp EXCLUDE_FROM_ALL)

add_executable(test-backend-ops ${LLAMA}/tests/test-backend-ops.cpp)
target_link_libraries(test-backend-ops ggml)
add_executable(generate generate.cpp)
target_link_libraries(generate llama)

# The time of a run is spent elsewhere: in ggml's CPU back end, or in the driver.
target_compile_options(llama PRIVATE -O0)
target_compile_options(ggml-vulkan PRIVATE -O1)
target_compile_options(test-backend-ops PRIVATE -O2)
