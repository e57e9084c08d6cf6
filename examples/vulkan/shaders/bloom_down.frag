#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "blur.glsl"

void main() {
    colour = max(blurred() - threshold, 0);
}
