#version 460
// The kernels of tests/backend/kernels.hpp, and that of the runtime's tour, for Vulkan. KERNEL is replaced by a name.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#define KERNEL

layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };

#ifdef affine
layout(push_constant) uniform Arguments { Floats y, x, factor; float offset; };
#else
layout(push_constant) uniform Arguments { Words x, y; uint n; };
#endif

#ifdef reverse
layout(constant_id = 1000) const uint shared_bytes = 4;
shared uint scratch[shared_bytes / 4];
#endif

void main() {
    const uint index = gl_GlobalInvocationID.x;
#if defined(scale)
    if (index < n) y.at[index] += 3 * x.at[index];
#elif defined(reverse)
    const uint first = shared_bytes / 4 - gl_WorkGroupSize.x;
    scratch[first + index] = index;
    barrier();
    y.at[index] = scratch[first + n - index];
#elif defined(coordinates)
    const uint place = ((gl_WorkGroupID.z * 3 + gl_WorkGroupID.y) * 2 + gl_WorkGroupID.x) * 30 + gl_LocalInvocationIndex;
    atomicAdd(y.at[place], place);
#elif defined(low_address_bits)
    y.at[0] = uint(uint64_t(x)) % 256;
#elif defined(affine)
    y.at[index] = fma(factor.at[0], x.at[index], offset);
#else
    y.at[0] = n;
#endif
}
