#version 450
#extension GL_GOOGLE_include_directive : require
#include "blur.glsl"

layout(binding = 1) uniform sampler2D same_size;

void main() {
    colour = blurred() + texture(same_size, place);
}
