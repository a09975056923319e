# shellcheck shell=bash
# Sourced by the scripts that build in ./build.

# A folder that is already configured keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B build -DBUILD_TESTING=ON "$@"
}
