# Several devices in one process, on the driver models.
if(NOT gfx90a IN_LIST SLUICE_FLAVOURS)
  return()
endif()

# One program has every image. The first AMD one must lose to the second, except where it alone fits.
set(triples amdgcn-amd-amdhsa x86_64-pc-linux-gnu)
set(flags -Xopenmp-target=amdgcn-amd-amdhsa --offload-arch=gfx906:xnack+,gfx90a -nogpulib)
set(vendors hsa)
if(sm90 IN_LIST SLUICE_FLAVOURS)
  get_property(sm90_flags GLOBAL PROPERTY SLUICE_FLAVOUR_sm90_FLAGS)
  list(PREPEND triples nvptx64-nvidia-cuda)
  list(APPEND flags -Xopenmp-target=nvptx64-nvidia-cuda ${sm90_flags})
  list(APPEND vendors cuda)
endif()
list(JOIN triples , triples)
set_property(GLOBAL PROPERTY SLUICE_FLAVOUR_mixed_VERSION 19)
set_property(GLOBAL PROPERTY SLUICE_FLAVOUR_mixed_FLAGS -fopenmp-targets=${triples} ${flags})
sluice_add_openmp_program(several FLAVOUR mixed SOURCES several.c OPTIONS -lomptarget.devicertl)

function(add_devices_test name script)
  add_test(NAME devices/${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(devices/${name} PROPERTIES LABELS devices TIMEOUT 180 SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};${ARGN}")
endfunction()

foreach(vendor IN LISTS vendors)
  add_devices_test(${vendor} one_vendor.sh VENDOR=${vendor})
  add_devices_test(locality/${vendor} locality.sh VENDOR=${vendor})
endforeach()
add_devices_test(amd amd.sh VENDOR=hsa)
if(cuda IN_LIST vendors)
  add_devices_test(two-vendors two_vendors.sh "VENDOR=cuda hsa")
endif()
