# The folders of src, from the bottom up. Each may include headers of itself and of the folders that it names, and of
# no others. It can name only folders above it in this file. All may use support and the public headers.
layer(support)
layer(number)
layer(io number)
layer(runtime)

layer(lang number io runtime)
layer(lang/sass number runtime lang)
layer(lang/ptx number runtime lang lang/sass)
layer(lang/cuda runtime lang lang/sass lang/ptx)
layer(lang/amd_objects io runtime lang)
layer(lang/amdgpu number io runtime lang lang/amd_objects)
layer(lang/spirv number io runtime lang)
layer(lang/table lang/sass lang/ptx lang/cuda lang/amdgpu lang/spirv)

layer(model/evidence)
layer(model/core number runtime)
layer(model/hazards runtime model/core)
layer(model/nvidia number runtime model/core)
layer(model/bulk number runtime model/core model/nvidia)
layer(model/driver model/core)
layer(model/ptx number runtime lang lang/ptx model/evidence model/core model/hazards model/nvidia model/bulk model/driver)
layer(model/sass number runtime lang lang/sass model/evidence model/core model/hazards model/nvidia model/bulk model/driver)
layer(model/rdna number runtime lang/amd_objects lang/amdgpu model/core model/hazards)

layer(backend runtime lang)
layer(backend/host runtime)
layer(backend/remote runtime)
layer(backend/cuda runtime lang lang/cuda)
layer(backend/hsa runtime lang lang/amd_objects lang/amdgpu backend/host)
layer(backend/vulkan runtime lang/spirv backend/host)
layer(backend/pipe runtime lang backend/remote)
layer(backend/worker backend backend/remote backend/cuda)
layer(backend/compiler lang/cuda backend/cuda backend/worker)
layer(backend/model runtime lang model/core model/hazards model/nvidia model/ptx model/sass model/rdna
  backend/host backend/compiler)
layer(backend/table runtime lang lang/amdgpu backend
  backend/cuda backend/hsa backend/vulkan backend/model backend/pipe backend/worker)

layer(fixtures io runtime)
layer(resources io runtime lang lang/sass lang/cuda lang/amd_objects fixtures)

# The jobs see languages and devices only through the seams in lang and backend.
layer(jobs/common number io lang backend)
layer(jobs/run io lang jobs/common)
layer(jobs/diff number io runtime lang backend jobs/common)
layer(jobs/recording number io runtime lang backend jobs/common)
layer(jobs/tensor number io lang)
layer(jobs/timing number runtime lang jobs/common)
layer(jobs/replay runtime lang backend fixtures)
layer(jobs/compare number io fixtures)
layer(jobs/inspect lang backend resources)

layer(capture runtime lang lang/sass lang/cuda backend/cuda fixtures)
layer(cuda/log)
layer(cuda/state runtime lang/sass lang/cuda model/core model/hazards model/nvidia model/sass backend backend/host backend/model
  io fixtures capture cuda/log)
layer(cuda/calls runtime lang/cuda model/hazards model/nvidia cuda/state)
layer(cuda/blas number runtime cuda/state cuda/calls)
layer(cuda/libraries cuda/log cuda/state)

layer(report number io runtime lang resources
  jobs/common jobs/run jobs/diff jobs/recording jobs/tensor jobs/timing jobs/replay jobs/compare)
layer(compat jobs/replay report)
layer(compat/oracle number lang lang/amdgpu jobs/common jobs/run report)
layer(frontend io runtime resources jobs/common jobs/diff jobs/tensor jobs/timing jobs/replay jobs/inspect report compat)
layer(cli io runtime lang/amdgpu lang/spirv backend/worker jobs/recording report frontend)
layer(cli/commands io lang backend/pipe resources jobs/common jobs/run jobs/diff jobs/recording report compat frontend cli)
layer(cli/oracle report compat/oracle frontend cli)
layer(cli/capture io fixtures jobs/common capture report frontend cli)
layer(cli/emulate io runtime fixtures lang/cuda cuda/log frontend cli)
